-- Sets a sale's terms if they are newer. With the current load token it also opens the sale.
--
-- KEYS    the sale
-- ARGV    a load token or "", version, stock, released, begins, ends, paused, listed
-- Result  1 if the sale is now open
local sale = KEYS[1]
local token, version, stock, released, begins, ends, paused, listed = unpack(ARGV)

local state, held_version = unpack(redis.call('HMGET', sale, 'state', 'version'))
if not state then
  return 0
end
if tonumber(version) > tonumber(held_version) then
  redis.call('HSET', sale, 'version', version, 'stock', stock, 'released', released, 'begins', begins,
    'ends', ends, 'paused', paused, 'listed', listed)
end
if state == token then
  state = 'open'
  redis.call('HSET', sale, 'state', state)
end
return state == 'open' and 1 or 0
