-- Stores the reader's position, and trims the stream up to it.
--
-- KEYS    the stream, the position, the count of held messages
-- ARGV    the id of the last message written
local stream, position, id = KEYS[1], KEYS[2], ARGV[1]

redis.call('SET', position, id)
redis.call('XTRIM', stream, 'MINID', id)
redis.call('XDEL', stream, id)
redis.call('DEL', KEYS[3])
