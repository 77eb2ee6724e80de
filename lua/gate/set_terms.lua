-- Sets a sale's terms if they are newer. With the current load token it also opens the sale.
-- A pause that the gate holds stays, until the ledger has decided on it or on a later one.
--
-- KEYS    the sale, the partition's held pauses, its leases
-- ARGV    voucher id, when the ledger last decided on a pause, a load token or "",
--         version, stock, released, begins, ends, paused, listed, the rules or ""
-- Result  1 if the sale is now open, and 1 if a process may still hold a lease on its earlier terms
local sale, pauses, leases = KEYS[1], KEYS[2], KEYS[3]
local voucher, decided_at, token, version, stock, released, begins, ends, paused, listed, rules = unpack(ARGV)

local state, own_version = unpack(redis.call('HMGET', sale, 'state', 'version'))
local held_at = redis.call('HGET', pauses, voucher)
local is_newer = state and tonumber(version) > tonumber(own_version)
if held_at and tonumber(held_at) > tonumber(decided_at) then
  paused = 1
elseif held_at then
  redis.call('HDEL', pauses, voucher)
  is_newer = is_newer or version == own_version
end

if is_newer then
  redis.call('HSET', sale, 'version', version, 'stock', stock, 'released', released, 'begins', begins,
    'ends', ends, 'paused', paused, 'listed', listed)
  if rules == '' then
    redis.call('HDEL', sale, 'rules')
  else
    redis.call('HSET', sale, 'rules', rules)
  end
end
if state == token then
  state = 'open'
  redis.call('HSET', sale, 'state', state)
end
local time = redis.call('TIME')
local is_leased = tonumber(redis.call('HGET', leases, voucher) or 0) > time[1] * 1000000 + time[2]
return { state == 'open' and 1 or 0, is_leased and 1 or 0 }
