-- The sales whose last unit went to an order that may still be unsettled.
--
-- KEYS    the partition's unsettled set, and its exhausted sales: each as that order's id, ":" and the voucher id
-- ARGV    the most to give
-- Result  voucher ids
local oldest, sales = redis.call('ZRANGE', KEYS[1], 0, 0)[1], {}
if oldest then
  for i, member in ipairs(redis.call('ZRANGEBYLEX', KEYS[2], '[' .. string.sub(oldest, 1, 16), '+', 'LIMIT', 0, ARGV[1])) do
    sales[i] = string.sub(member, 18)
  end
end
return sales
