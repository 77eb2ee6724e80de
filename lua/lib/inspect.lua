-- Reads all that is known of a sale: nil unless it is open; else its rules or "{}", and a list of version, stock,
-- released, begins, ends, paused, listed, settled, checksum, buyers, 1 if there is reason to doubt it, and 1 if the gate
-- holds a pause. Joined to lib/sale.lua.
local function inspect(sale, unsettled, pauses, voucher)
  local fields = redis.call('HMGET', sale, 'version', 'stock', 'released', 'begins', 'ends', 'paused', 'listed',
    'settled', 'checksum', 'state', 'newest', 'doubted', 'rules')
  local paused, _, settled, _, state, newest, doubted, rules = unpack(fields, 6)
  if state ~= 'open' then
    return nil
  end
  local buyers = count_buyers(sale, rules)

  -- More pending buyers than unsettled orders old enough to be theirs: nothing will ever settle the rest.
  local pending = buyers - tonumber(settled)
  local stranded = pending > 0 and pending > redis.call('ZLEXCOUNT', unsettled, '-', '(' .. newest .. ';')
  fields[10], fields[11] = buyers, (stranded or doubted == '1') and 1 or 0
  fields[12] = paused == '1' and redis.call('HEXISTS', pauses, voucher) or 0
  return { rules or '{}', { unpack(fields, 1, 12) } }
end
