-- Finds a worker that has held its messages for too long. Joined to lib/clock.lua.
--
-- KEYS    the set of busy workers
-- ARGV    how long is too long, in ms
-- Result  the worker, or nil
local busy, silence_ms = KEYS[1], ARGV[1]

return redis.call('ZRANGEBYSCORE', busy, '-inf', now_ms() - silence_ms, 'LIMIT', 0, 1)[1]
