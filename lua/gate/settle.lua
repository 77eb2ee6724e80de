-- Records orders that MySQL has committed: they leave the unsettled set, and each buyer's field gets MySQL's order,
-- even if it held another. The writer and the loader both use this script, and it is idempotent.
--
-- KEYS, ARGV  as for `for_each_sale` in lib/sale.lua
local unsettled = KEYS[1]

local order_keys = {}
for_each_sale(function(sale, voucher, ids, fields)
  for i, id in ipairs(ids) do
    order_keys[#order_keys + 1] = order_key(id, voucher, fields[i])
  end
  local stored = redis.call('HMGET', sale, 'status', 'settled', 'checksum', unpack(fields))
  if not stored[1] then
    return
  end
  local changes, count, sum = {}, tonumber(stored[2]), tonumber(stored[3])
  for i, id in ipairs(ids) do
    local value = stored[3 + i]
    local same, settled = value and id_of(value) == id, value and is_settled(value)
    if not (same and settled) then
      if settled then
        count, sum = count - 1, sum - weight(id_of(value))
      end
      count, sum = count + 1, sum + weight(id)
      changes[#changes + 1] = fields[i]
      changes[#changes + 1] = 'S' .. (same and string.sub(value, 2) or id)
    end
  end
  local added = #changes > 0 and redis.call('HSET', sale, 'settled', count, 'checksum', as_checksum(sum), unpack(changes)) or 0
  if added > 0 then
    redis.call('HINCRBY', sale, 'orders', added)
  end
end)

redis.call('ZREM', unsettled, unpack(order_keys))
