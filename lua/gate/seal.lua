-- Stops admission until the loader has read the sale's terms anew, unless too many have won.
--
-- KEYS    the sale
-- ARGV    the most buyers that the sale may have
-- Result  1 sealed, 0 too many buyers, nil not loaded
local sale, most_buyers = KEYS[1], tonumber(ARGV[1])

local state, rules = unpack(redis.call('HMGET', sale, 'state', 'rules'))
if state ~= 'open' and state ~= SEALED then
  return nil
end
if count_buyers(sale, rules) > most_buyers then
  return 0
end
redis.call('HSET', sale, 'state', SEALED)
return 1
