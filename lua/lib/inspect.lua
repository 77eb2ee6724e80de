-- Reads all that is known of a sale, as `Reading` of src/gate/inspect.rs, or nil unless it is open.
local function inspect(sale, unsettled, pauses, voucher)
  local status, terms, held, orders, settled, checksum, newest, needs_repair =
    unpack(redis.call('HMGET', sale, 'status', 'terms', 'held', 'orders', 'settled', 'checksum', 'newest', 'doubted'))
  if status ~= 'open' then
    return nil
  end

  -- More pending orders than unsettled ones that are old enough: nothing will ever settle the rest.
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
