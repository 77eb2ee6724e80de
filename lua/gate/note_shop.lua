-- Notes a sale's shop. It is a script, so that it works when Redis is full, where a sealed sale must still reopen.
--
-- KEYS    the shops of the partition's sales
-- ARGV    voucher id, shop id
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
