-- Pauses a sale without the ledger. The time is kept apart from the sale's hash, which a reload replaces.
-- Joined to lib/ids.lua.
--
-- KEYS    the sale, the partition's held pauses, its id counter
-- ARGV    voucher id, partition, who asks
-- Result  1, or 0 if the gate does not have the sale
local sale, pauses, counter = KEYS[1], KEYS[2], KEYS[3]
local voucher, partition, by = ARGV[1], tonumber(ARGV[2]), ARGV[3]

if redis.call('EXISTS', sale) == 0 then
  return 0
end
-- Take the pause's time from a new order id, which is later than every admitted order even if the clock was set back.
local next_id, close_ids = open_ids(counter, partition, redis.call('TIME'))
next_id()
local now = string.format('%.0f', close_ids())
-- A repeated pause gets a new time, but keeps the time and the author of the first, which go into the sale's history.
local origin = string.match(redis.call('HGET', pauses, voucher) or '', ' .*') or ' ' .. now .. ' ' .. by
redis.call('HSET', pauses, voucher, now .. origin)
redis.call('HSET', sale, 'held', 1)
return 1
