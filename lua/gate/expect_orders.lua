-- Notes that a line is about to give out orders, which MySQL will have before the gate does. The caller must first wait
-- out any lease (see src/services/checkout/refusals.rs), since its holder would refuse the new winners.
--
-- KEYS    the sale, the partition's leases
-- ARGV    voucher id, how many orders the sale will then have
-- Result  1 if a process may still hold a lease on the sale
local sale, leases, voucher, orders = KEYS[1], KEYS[2], ARGV[1], tonumber(ARGV[2])

local status, expected = unpack(redis.call('HMGET', sale, 'status', 'expected'))
if status and orders > tonumber(expected or 0) then
  redis.call('HSET', sale, 'expected', orders)
end
local time = redis.call('TIME')
return tonumber(redis.call('HGET', leases, voucher) or 0) > time[1] * 1000000 + time[2] and 1 or 0
