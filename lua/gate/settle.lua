-- Records orders that MySQL has committed: they leave the unsettled set, and each buyer points at
-- MySQL's order. The writer and the loader both use it, and repeating it changes nothing.
--
-- KEYS    the sale, the partition's unsettled set
-- ARGV    voucher id, the channel for wake-ups, then an id and a buyer's field for each order
local sale, unsettled = KEYS[1], KEYS[2]
local voucher, channel = ARGV[1], ARGV[2]

local ids, fields, order_keys = {}, {}, {}
for i = 1, (#ARGV - 2) / 2 do
  ids[i], fields[i] = ARGV[2 * i + 1], ARGV[2 * i + 2]
  order_keys[i] = order_key(ids[i], voucher, fields[i])
end

if redis.call('EXISTS', sale) == 1 then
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
    redis.call('HSET', sale, unpack(changes))
    add_to_tally(sale, count, sum)
  end
end

if redis.call('ZREM', unsettled, unpack(order_keys)) > 0 then
  redis.call('PUBLISH', channel, '')
end
