-- Copies a sale's unsettled orders back into its hash, which has lost them. Each call reads one page of the unsettled
-- set.
--
-- KEYS    the sale, the partition's unsettled set
-- ARGV    voucher id, the order key to start after or "", page size
-- Result  the page's last order key, or nil at the end
local sale, unsettled = KEYS[1], KEYS[2]
local voucher, after, page_size = ARGV[1], ARGV[2], ARGV[3]

local newest = redis.call('HGET', sale, 'newest')
if not newest then
  return nil
end
local page = redis.call('ZRANGEBYLEX', unsettled, '(' .. after, '+', 'LIMIT', 0, page_size)
for _, member in ipairs(page) do
  local id, owner, field = string.match(member, '^(%x+):(%d+)([#:].+)$')
  if owner == voucher and #id == 16 then
    redis.call('HINCRBY', sale, 'orders', redis.call('HSETNX', sale, field, 'P' .. id))
    newest = id > newest and id or newest
  end
end
redis.call('HSET', sale, 'newest', newest)
return page[#page]
