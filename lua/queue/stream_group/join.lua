-- Keeps a worker in the writers' group, and takes out those that have gone. A script, so that it works when Redis is full.
--
-- KEYS    the stream
-- ARGV    the group, the worker, for how many ms a worker may be silent
local stream, group, worker, silence_ms = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])

-- At the start of the stream, so that no backlog is skipped.
local reply = redis.pcall('XGROUP', 'CREATE', stream, group, '0', 'MKSTREAM')
if reply.err and not string.find(reply.err, 'BUSYGROUP', 1, true) then
  return reply
end
-- This reads nothing. Before Redis 7.2, a worker that only waits is not seen.
redis.call('XREADGROUP', 'GROUP', group, worker, 'STREAMS', stream, '9999999999999999')

for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', stream, group)) do
  local name, pending, idle_ms = consumer[2], consumer[4], consumer[6]
  -- Its messages would go with it, so they must have been claimed first.
  if pending == 0 and idle_ms > silence_ms then
    redis.call('XGROUP', 'DELCONSUMER', stream, group, name)
  end
end
