-- Records orders that MySQL has committed: they leave the unsettled set, and each buyer points at
-- MySQL's order. The writer and the loader both use it, and repeating it changes nothing.
--
-- KEYS, ARGV  as for `for_each_sale` in lib/sale.lua
local unsettled = KEYS[1]

local order_keys = {}
for_each_sale(function(sale, voucher, ids, fields)
  for i, id in ipairs(ids) do
    order_keys[#order_keys + 1] = order_key(id, voucher, fields[i])
  end
  if redis.call('EXISTS', sale) == 0 then
    return
  end
  local changes, count, sum = {}, 0, 0
  for i, value in ipairs(redis.call('HMGET', sale, unpack(fields))) do
    local same = value and id_of(value) == ids[i]
    local settled = value and is_settled(value)
    if not (same and settled) then
      if settled then
        count, sum = count - 1, sum - weight(id_of(value))
      end
      count, sum = count + 1, sum + weight(ids[i])
      changes[#changes + 1] = fields[i]
      changes[#changes + 1] = 'S' .. (same and string.sub(value, 2) or ids[i])
    end
  end
  if #changes > 0 then
    local added = redis.call('HSET', sale, unpack(changes))
    if added > 0 then
      redis.call('HINCRBY', sale, 'orders', added)
    end
    add_to_tally(sale, count, sum)
  end
end)

redis.call('ZREM', unsettled, unpack(order_keys))
