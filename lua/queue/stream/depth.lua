-- Counts a stream's messages at one instant.
--
-- KEYS    the stream, the position, the count of held messages
-- Result  all its messages, and those that are held
return { redis.call('XLEN', KEYS[1]), tonumber(redis.call('GET', KEYS[3]) or 0) }
