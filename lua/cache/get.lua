-- Reads a cache item. A key of the wrong type is deleted, and counts as a miss.
--
-- KEYS    the item
-- Result  the value, and the time until which it is fresh
local item = KEYS[1]

local fields = redis.pcall('HMGET', item, 'value', 'fresh_until')
if fields.err then
  redis.call('UNLINK', item)
  return { false, false }
end
return fields
