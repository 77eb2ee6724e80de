-- Tells the reconciler's next round where to go on. It is a script so that a full Redis takes it.
--
-- KEYS    the voucher after which the last round stopped
-- ARGV    its new id
redis.call('SET', KEYS[1], ARGV[1])
