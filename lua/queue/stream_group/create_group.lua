-- Creates the writers' group at the start of the stream, so that no backlog is skipped.
-- A script, so that it works when Redis is full.
--
-- KEYS    the stream
-- ARGV    the group
local stream, group = KEYS[1], ARGV[1]

local reply = redis.pcall('XGROUP', 'CREATE', stream, group, '0', 'MKSTREAM')
if reply.err and not string.find(reply.err, 'BUSYGROUP', 1, true) then
  return reply
end
