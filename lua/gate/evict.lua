-- Removes orders that MySQL does not hold. A buyer is freed only while pointing at that very order.
-- Evicting an unsettled order is a rejection, which is a reason to doubt the sale.
--
-- KEYS    the sale, the partition's unsettled set
-- ARGV    voucher id, the channel for wake-ups, then an id and a buyer's field for each order
local sale, unsettled = KEYS[1], KEYS[2]
local voucher, channel = ARGV[1], ARGV[2]

local removed = 0
for i = 3, #ARGV, 2 do
  local id, field = ARGV[i], ARGV[i + 1]
  local value = redis.call('HGET', sale, field)
  if value and id_of(value) == id then
    redis.call('HDEL', sale, field)
    if is_settled(value) then
      add_to_tally(sale, -1, -weight(id))
    end
  end
  removed = removed + redis.call('ZREM', unsettled, order_key(id, voucher, field))
end

if removed > 0 then
  if redis.call('EXISTS', sale) == 1 then
    redis.call('HSET', sale, 'doubted', 1)
  end
  redis.call('PUBLISH', channel, '')
end
