-- Reads a cache entry. A key of another type is dropped, and so is a miss like any other.
--
-- KEYS    the entry
-- Result  the value, and the time until which it is fresh
local entry = KEYS[1]

local fields = redis.pcall('HMGET', entry, 'value', 'fresh_until')
if fields.err then
  redis.call('UNLINK', entry)
  return { false, false }
end
return fields
