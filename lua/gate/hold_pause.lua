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
-- A new id is later than all that were admitted, even if the clock has been set back.
local next_id, close_ids = open_ids(counter, partition, redis.call('TIME'))
next_id()
local now = string.format('%.0f', close_ids())
-- A repeat moves the pause's time. The history is still told of whoever was first.
local origin = string.match(redis.call('HGET', pauses, voucher) or '', ' .*') or ' ' .. now .. ' ' .. by
redis.call('HSET', pauses, voucher, now .. origin)
redis.call('HSET', sale, 'held', 1)
return 1
