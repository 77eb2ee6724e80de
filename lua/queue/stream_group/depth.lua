-- Counts a stream's messages at one instant. It has no group until a worker has run.
--
-- KEYS    the stream
-- ARGV    the group
-- Result  all its messages, and those that are held
local pending = redis.pcall('XPENDING', KEYS[1], ARGV[1])
return { redis.call('XLEN', KEYS[1]), pending[1] or 0 }
