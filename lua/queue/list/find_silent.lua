-- Finds a worker that has held its messages for too long. Joined to lib/clock.lua.
--
-- KEYS    the set of busy workers
-- ARGV    how long is too long, in ms
-- Result  the worker, or nil
local busy, patience_ms = KEYS[1], ARGV[1]

return redis.call('ZRANGEBYSCORE', busy, '-inf', now_ms() - patience_ms, 'LIMIT', 0, 1)[1]
