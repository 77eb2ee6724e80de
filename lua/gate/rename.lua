-- Moves an order to its buyer's alias, in one step, so that its unit is never free. Joined to lib/sale.lua.
--
-- KEYS    the sale, the partition's unsettled set
-- ARGV    voucher id, order id, the order's old field, its new field
local sale, unsettled = KEYS[1], KEYS[2]
local voucher, id, old, new = unpack(ARGV)

local value = redis.call('HGET', sale, old)
if value and id_of(value) == id then
  redis.call('HDEL', sale, old)
  -- If the alias has the order already, a late writer has had it counted under both names. Count it once.
  if redis.call('HSETNX', sale, new, value) == 0 then
    redis.call('HINCRBY', sale, 'orders', -1)
    if is_settled(value) then
      take_from_tally(sale, id)
    end
  end
end
if redis.call('ZREM', unsettled, order_key(id, voucher, old)) == 1 then
  redis.call('ZADD', unsettled, 0, order_key(id, voucher, new))
end
