-- Stores where the reconciler's next round goes on. It is a script, so that it works when Redis is full.
--
-- KEYS    the voucher after which the last round stopped
-- ARGV    its new id
redis.call('SET', KEYS[1], ARGV[1])
