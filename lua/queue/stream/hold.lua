-- Notes how many messages the reader has taken, since XREAD leaves no trace. It is a script, so that it works when
-- Redis is full.
--
-- KEYS    the count of held messages
-- ARGV    the count
redis.call('SET', KEYS[1], ARGV[1])
