-- Seals a sale, so that it admits nobody until the loader has read its terms anew. A sale with too many orders is left
-- as it is.
--
-- KEYS    the sale
-- ARGV    the most orders that the sale may have
-- Result  1 sealed, 0 too many orders, nil not loaded
local sale, most_orders = KEYS[1], tonumber(ARGV[1])

local status, orders = unpack(redis.call('HMGET', sale, 'status', 'orders'))
if status ~= 'open' and status ~= 'sealed' then
  return nil
end
if tonumber(orders) > most_orders then
  return 0
end
redis.call('HSET', sale, 'status', 'sealed')
return 1
