-- Finds out whether Redis takes writes, and changes nothing. A full Redis passes, since it still deletes.
--
-- KEYS    a key that never exists
-- Result  why Redis refuses, or nil
if not redis.REDIS_VERSION then
  return 'TOO_OLD'
end
local reply = redis.pcall('DEL', KEYS[1])
return type(reply) == 'table' and reply.err
