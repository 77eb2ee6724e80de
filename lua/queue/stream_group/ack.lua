-- Acknowledges messages and deletes them. Trimming instead would take other workers' messages too.
--
-- KEYS    the stream
-- ARGV    the group, then message ids
local stream, group = KEYS[1], ARGV[1]

redis.call('XACK', stream, group, unpack(ARGV, 2))
redis.call('XDEL', stream, unpack(ARGV, 2))
