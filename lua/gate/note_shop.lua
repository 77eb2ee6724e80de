-- Notes a sale's shop. As a script it can do so in a full Redis, where a sealed sale must still reopen.
--
-- KEYS    the shops of the partition's sales
-- ARGV    voucher id, shop id
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
