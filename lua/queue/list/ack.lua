-- Empties a worker's processing list.
--
-- KEYS    the worker's processing list, the set of busy workers
-- ARGV    the worker
local processing, busy, worker = KEYS[1], KEYS[2], ARGV[1]

redis.call('UNLINK', processing)
redis.call('ZREM', busy, worker)
