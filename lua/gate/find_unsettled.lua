-- Looks up unsettled orders by id.
--
-- KEYS    the partition's unsettled set
-- ARGV    order ids
-- Result  the order keys of those that are unsettled
local unsettled = KEYS[1]

local order_keys = {}
for _, id in ipairs(ARGV) do
  order_keys[#order_keys + 1] = redis.call('ZRANGEBYLEX', unsettled, '[' .. id .. ':', '(' .. id .. ';', 'LIMIT', 0, 1)[1]
end
return order_keys
