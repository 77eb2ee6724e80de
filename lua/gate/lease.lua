-- Grants a lease: a promise that a closed sale with no pending order admits nobody for a short time. admit.lua keeps
-- the promise. The top of src/services/checkout/refusals.rs shows with a timeline why that is safe. Joined to
-- lib/terms.lua and lib/inspect.lua.
--
-- KEYS    the sale, the partition's unsettled set, its held pauses, its leases
-- ARGV    voucher id, the longest lease in microseconds, the most orders
-- Result  nil; or the JSON of what `inspect` gives, the time, and the lease's end, both in microseconds
local leases, voucher, longest, most_orders = KEYS[4], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

local sale = inspect(KEYS[1], KEYS[2], KEYS[3], voucher)
if not sale then
  return nil
end
local terms, time = read_terms(sale.terms, sale.held), redis.call('TIME')
local now, audience = time[1] * 1000000 + time[2], terms.audience or {}
local could_admit = not why_closed(terms, audience.role, now, sale.orders)
if could_admit or sale.orders ~= sale.settled.count or sale.orders > most_orders or is_behind_line(KEYS[1], terms) then
  return nil
end

-- The lease ends early at any time when the terms would give another answer by themselves.
local _, next_wave = remaining(terms, now, sale.orders)
local lease_end = math.min(now + longest, next_wave or math.huge)
for _, turn in ipairs({ terms.begins_at, terms.ends_at, audience['until'] }) do
  lease_end = turn > now and math.min(turn, lease_end) or lease_end
end
-- Store the latest end of all leases, since one that was granted on earlier terms may end after this one.
local last_end = math.max(lease_end, tonumber(redis.call('HGET', leases, voucher) or 0))
redis.call('HSET', leases, voucher, string.format('%.0f', last_end))
redis.call('PEXPIRE', leases, math.ceil(2 * longest / 1000))
return { cjson.encode(sale), now, lease_end }
