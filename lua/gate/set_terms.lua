-- Sets a sale's terms if they are newer. With the current load token it also opens the sale. A pause that the gate
-- holds stays until the ledger has decided on it or on a later one. If the sale is leased, the caller waits until the
-- lease has ended (see src/services/checkout/refusals.rs).
--
-- KEYS    the sale, the partition's held pauses, its leases
-- ARGV    voucher id, when the ledger last decided on a pause, a load token or "", the terms
-- Result  1 if the sale is now open, and 1 if a process may still hold a lease on its earlier terms
local sale, pauses, leases = KEYS[1], KEYS[2], KEYS[3]
local voucher, decided_at, token, terms = unpack(ARGV)
local version = cjson.decode(terms).version

local status, own_version = unpack(redis.call('HMGET', sale, 'status', 'version'))
local held_at = redis.call('HGET', pauses, voucher)
local is_held = held_at and tonumber(string.match(held_at, '^%d+')) > tonumber(decided_at)
local is_decided = held_at and not is_held
if is_decided then
  redis.call('HDEL', pauses, voucher)
end

if status and (version > tonumber(own_version) or (is_decided and version == tonumber(own_version))) then
  redis.call('HSET', sale, 'terms', terms, 'version', version, 'held', is_held and 1 or 0)
end
if status == token then
  status = 'open'
  redis.call('HSET', sale, 'status', status)
end
local time = redis.call('TIME')
local is_leased = tonumber(redis.call('HGET', leases, voucher) or 0) > time[1] * 1000000 + time[2]
return { status == 'open' and 1 or 0, is_leased and 1 or 0 }
