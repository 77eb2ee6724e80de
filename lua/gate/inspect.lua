-- Reads all that is known of a sale, at one instant.
--
-- KEYS    the sale, the partition's unsettled set
-- Result  nil unless it is open; else version, stock, released, begins, ends, paused, listed,
--         settled, checksum, buyers, and 1 if there is reason to doubt it
local sale, unsettled = KEYS[1], KEYS[2]

local state, newest, doubted = unpack(redis.call('HMGET', sale, 'state', 'newest', 'doubted'))
if state ~= 'open' then
  return nil
end
local view = redis.call('HMGET', sale, 'version', 'stock', 'released', 'begins', 'ends', 'paused', 'listed',
  'settled', 'checksum')
local buyers = count_buyers(sale)

-- More pending buyers than unsettled orders old enough to be theirs: nothing will ever settle the rest.
local pending = buyers - tonumber(view[8])
local stranded = pending > 0 and pending > redis.call('ZLEXCOUNT', unsettled, '-', '(' .. newest .. ';')
view[10], view[11] = buyers, (stranded or doubted == '1') and 1 or 0
return view
