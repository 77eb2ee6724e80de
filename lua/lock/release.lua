-- Frees a lock if the caller still owns it. A lock that has passed to another owner is left alone.
--
-- KEYS    the lock
-- ARGV    the owner's token
-- Result  1 if the caller held it
local lock, token = KEYS[1], ARGV[1]

return redis.call('GET', lock) == token and redis.call('DEL', lock) or 0
