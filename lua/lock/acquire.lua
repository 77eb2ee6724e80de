-- Takes a lock. A script, so that it works when Redis is full, and when it is sent twice.
--
-- KEYS    the lock
-- ARGV    the owner's token, the lease in ms
-- Result  1 if the caller holds it
local lock, token, lease_ms = KEYS[1], ARGV[1], ARGV[2]

local holder = redis.call('SET', lock, token, 'NX', 'PX', lease_ms) and token or redis.call('GET', lock)
return holder == token and 1 or 0
