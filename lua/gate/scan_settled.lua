-- Lists one page of a sale's buyers whose orders are not unsettled, and so must be in MySQL.
--
-- KEYS    the sale, the partition's unsettled set
-- ARGV    voucher id, HSCAN cursor, page size
-- Result  the next cursor, the order keys of those that were settled, and of those that have vanished while pending
local sale, unsettled = KEYS[1], KEYS[2]
local voucher, cursor, page_size = ARGV[1], ARGV[2], ARGV[3]

local next_cursor, page = unpack(redis.call('HSCAN', sale, cursor, 'MATCH', '[#:]*', 'COUNT', page_size))
local settled, vanished = {}, {}
for i = 1, #page, 2 do
  local member = order_key(id_of(page[i + 1]), voucher, page[i])
  if not redis.call('ZSCORE', unsettled, member) then
    table.insert(is_settled(page[i + 1]) and settled or vanished, member)
  end
end
return { next_cursor, settled, vanished }
