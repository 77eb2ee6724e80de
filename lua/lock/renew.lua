-- Extends a lock's lease for its owner.
--
-- KEYS    the lock
-- ARGV    the owner's token, the lease in ms
-- Result  1 if the caller still holds it
local lock, token, lease_ms = KEYS[1], ARGV[1], ARGV[2]

return redis.call('GET', lock) == token and redis.call('PEXPIRE', lock, lease_ms) or 0
