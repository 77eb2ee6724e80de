-- Looks up unsettled orders by id.
--
-- KEYS    the partition's unsettled set
-- ARGV    order ids
-- Result  the entries of those that are unsettled
local unsettled = KEYS[1]

local entries = {}
for _, id in ipairs(ARGV) do
  entries[#entries + 1] = redis.call('ZRANGEBYLEX', unsettled, '[' .. id .. ':', '(' .. id .. ';', 'LIMIT', 0, 1)[1]
end
return entries
