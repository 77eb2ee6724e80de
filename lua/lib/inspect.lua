-- Reads a sale's terms and counts, as `Reading` of src/gate/inspect.rs. It returns nil unless the sale is open.
local function inspect(sale, unsettled, pauses, voucher)
  local status, terms, held, orders, settled, checksum, newest, needs_repair =
    unpack(redis.call('HMGET', sale, 'status', 'terms', 'held', 'orders', 'settled', 'checksum', 'newest', 'doubted'))
  if status ~= 'open' then
    return nil
  end

  -- Every pending order should be in the unsettled set, with an id no higher than `newest`. If the set has too few such
  -- ids, it has lost orders. Nothing will ever settle those, so the sale needs a repair.
  local pending = orders - settled
  local stranded = pending > 0 and pending > redis.call('ZLEXCOUNT', unsettled, '-', '(' .. newest .. ';')
  return {
    terms = terms,
    held = held == '1',
    holds_pause = held == '1' and redis.call('HEXISTS', pauses, voucher) == 1,
    orders = tonumber(orders),
    settled = { count = tonumber(settled), checksum = tonumber(checksum) },
    needs_repair = stranded or needs_repair == '1',
  }
end
