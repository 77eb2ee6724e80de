-- Moves the oldest messages to a worker's processing list, and notes when. Joined to lib/clock.lua.
-- Messages that are still there, after a lost answer or a failed ack, are handed out again.
--
-- KEYS    the list, the worker's processing list, the set of busy workers
-- ARGV    the worker, the most messages to move
-- Result  the messages
local list, processing, busy = KEYS[1], KEYS[2], KEYS[3]
local worker, count = ARGV[1], ARGV[2]

local messages = redis.call('LRANGE', processing, 0, -1)
if #messages == 0 then
  messages = redis.call('RPOP', list, count)
  if not messages then
    return {}
  end
  redis.call('RPUSH', processing, unpack(messages))
end
redis.call('ZADD', busy, now_ms(), worker)
return messages
