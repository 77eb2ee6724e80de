-- Puts a silent worker's messages back at the front of the queue.
--
-- KEYS    the list, the worker's processing list, the set of busy workers
-- ARGV    the worker
local list, processing, busy, worker = KEYS[1], KEYS[2], KEYS[3], ARGV[1]

for _ = 1, redis.call('LLEN', processing) do
  redis.call('LMOVE', processing, list, 'RIGHT', 'RIGHT')
end
redis.call('ZREM', busy, worker)
