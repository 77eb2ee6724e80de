-- The layout of a sale's hash, for every script that touches one.
--
-- Each order is one field: ":ann" for Ann's order number 0, and "#1:ann" for her number 1. Its value is P (pending) or
-- S (settled), the order id as 16 hex digits, and the nonce of the batch that admitted it, which a loaded order lacks.
-- The other fields are:
--   status             "open"; "sealed" until the loader has read the terms anew; or the token of the loader at work
--   terms, version     the terms as MySQL has them, in JSON, and their version
--   held               1 while a pause that MySQL does not have yet overrides them
--   orders             the number of orders
--   settled, checksum  the number of those marked S, and the sum of their ids modulo 2^32
--   expected           how many orders MySQL may have once the line has given out its next ones
--   newest             the highest id admitted
--   doubted            1 if the ledger has rejected an order since the last repair began, so the sale needs another
-- A hash without a status is no sale, and the loader replaces it.

-- The field of a buyer's order: ":ann" (which is `first_field`) for number 0, and "#1:ann" for number 1.
local function order_field(number, first_field)
  return number == 0 and first_field or '#' .. number .. first_field
end

local function id_of(value)
  return string.sub(value, 2, 17)
end

-- Whether an order's value begins with "S", which is byte 83.
local function is_settled(value)
  return string.byte(value) == 83
end

-- What an order adds to the checksum: the low 32 bits of its id.
local function weight(id)
  return tonumber(string.sub(id, 9, 16), 16)
end

local function as_checksum(sum)
  return string.format('%.0f', sum % 4294967296)
end

local function take_from_tally(sale, id)
  redis.call('HINCRBY', sale, 'settled', -1)
  redis.call('HSET', sale, 'checksum', as_checksum(redis.call('HGET', sale, 'checksum') - weight(id)))
end

-- An order as the unsettled set and the queues carry it: its id, voucher and buyer. Keys sort by id, and so by time.
local function order_key(id, voucher, field)
  return id .. ':' .. voucher .. field
end

-- Reads the arguments of settle.lua and evict.lua. It calls `visit` with each sale's key and voucher id, its orders'
-- ids, and their fields.
--
-- KEYS    the partition's unsettled set, then each sale
-- ARGV    for each sale its voucher id, the number of its orders, and an id and a buyer's field for each of them
local function for_each_sale(visit)
  local at = 1
  for index = 2, #KEYS do
    local ids, fields = {}, {}
    for i = 1, tonumber(ARGV[at + 1]) do
      ids[i], fields[i] = ARGV[at + 2 * i], ARGV[at + 2 * i + 1]
    end
    visit(KEYS[index], ARGV[at], ids, fields)
    at = at + 2 * #ids + 2
  end
end
