-- Takes a lock. It is a script, so that it works when Redis is full, and gives the same answer when it is sent twice.
--
-- KEYS    the lock
-- ARGV    the owner's token, its life in ms
-- Result  1 if the caller holds it
local lock, token, life_ms = KEYS[1], ARGV[1], ARGV[2]

local holder = redis.call('SET', lock, token, 'NX', 'PX', life_ms) and token or redis.call('GET', lock)
return holder == token and 1 or 0
