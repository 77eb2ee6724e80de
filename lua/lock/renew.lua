-- Extends a lock's life for its owner.
--
-- KEYS    the lock
-- ARGV    the owner's token, its life in ms
-- Result  1 if the caller still holds it
local lock, token, life_ms = KEYS[1], ARGV[1], ARGV[2]

return redis.call('GET', lock) == token and redis.call('PEXPIRE', lock, life_ms) or 0
