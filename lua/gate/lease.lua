-- Promises that a sale which is closed, and has nothing pending, admits nobody for a short time.
-- Joined to lib/inspect.lua.
--
-- KEYS    the sale, the partition's unsettled set, its held pauses, its leases
-- ARGV    voucher id, the longest lease in microseconds, the most buyers
-- Result  nil; or the sale as `inspect` gives it, the time, and the lease's end, both in microseconds
local leases, voucher, longest, most_buyers = KEYS[4], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

local sale = inspect(KEYS[1], KEYS[2], KEYS[3], voucher)
if not sale then
  return nil
end
local rules, _, stock, released, begins, ends, paused, listed, settled, _, buyers = cjson.decode(sale[1]), unpack(sale[2])
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
begins, ends = tonumber(begins), tonumber(ends)
local is_stopped = listed ~= '1' or paused == '1' or rules.lined or rules.called_off_at
local could_admit = not is_stopped and begins <= now and now < ends and stock + released > buyers
if could_admit or buyers ~= tonumber(settled) or buyers > most_buyers then
  return nil
end

local lease_end = now + longest
for _, turn in ipairs({ begins, ends, rules.audience and rules.audience['until'] }) do
  lease_end = turn > now and math.min(turn, lease_end) or lease_end
end
-- Another process's lease, on earlier terms, may end later.
local last_end = math.max(lease_end, tonumber(redis.call('HGET', leases, voucher) or 0))
redis.call('HSET', leases, voucher, string.format('%.0f', last_end))
redis.call('PEXPIRE', leases, math.ceil(2 * longest / 1000))
return { sale, now, lease_end }
