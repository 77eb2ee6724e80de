-- Keeps a worker in the writers' consumer group, and removes the workers that have gone. It is a script, so that it
-- works when Redis is full.
--
-- KEYS    the stream
-- ARGV    the group, the worker, for how many ms a worker may be silent
local stream, group, worker, silence_ms = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])

-- A new group begins at the start of the stream, so that no backlog is skipped.
local reply = redis.pcall('XGROUP', 'CREATE', stream, group, '0', 'MKSTREAM')
if reply.err and not string.find(reply.err, 'BUSYGROUP', 1, true) then
  return reply
end
-- This read returns nothing, but marks the worker as alive. Before Redis 7.2, a worker that only waits looks idle.
redis.call('XREADGROUP', 'GROUP', group, worker, 'STREAMS', stream, '9999999999999999')

for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', stream, group)) do
  local name, pending, idle_ms = consumer[2], consumer[4], consumer[6]
  -- Deleting a consumer drops its pending messages, so it stays until others have claimed them.
  if pending == 0 and idle_ms > silence_ms then
    redis.call('XGROUP', 'DELCONSUMER', stream, group, name)
  end
end
