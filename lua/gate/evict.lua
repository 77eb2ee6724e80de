-- Removes orders that MySQL does not hold. A buyer's field is deleted only if it still holds that very order. Evicting
-- an unsettled order means that the ledger has rejected it, so the sale is marked as needing a repair.
--
-- KEYS, ARGV  as for `for_each_sale` in lib/sale.lua
local unsettled = KEYS[1]

for_each_sale(function(sale, voucher, ids, fields)
  local removed = 0
  for i, id in ipairs(ids) do
    local value = redis.call('HGET', sale, fields[i])
    if value and id_of(value) == id then
      redis.call('HDEL', sale, fields[i])
      redis.call('HINCRBY', sale, 'orders', -1)
      if is_settled(value) then
        take_from_tally(sale, id)
      end
    end
    removed = removed + redis.call('ZREM', unsettled, order_key(id, voucher, fields[i]))
  end

  if removed > 0 and redis.call('EXISTS', sale) == 1 then
    redis.call('HSET', sale, 'doubted', 1)
  end
end)
