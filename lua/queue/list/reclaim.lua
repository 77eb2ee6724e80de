-- Puts a silent worker's messages back at the front of the queue.
--
-- KEYS    the list, the worker's processing list, the set of busy workers
-- ARGV    the worker
-- Result  how many messages it held
local list, processing, busy, worker = KEYS[1], KEYS[2], KEYS[3], ARGV[1]

local held = redis.call('LLEN', processing)
for _ = 1, held do
  redis.call('LMOVE', processing, list, 'RIGHT', 'RIGHT')
end
redis.call('ZREM', busy, worker)
return held
