-- Stops admission until the loader has read the sale's terms anew, unless too many have won.
--
-- KEYS    the sale
-- ARGV    the most buyers that the sale may have
-- Result  1 sealed, 0 too many buyers, nil not loaded
local sale, most_buyers = KEYS[1], tonumber(ARGV[1])

local status, buyers = unpack(redis.call('HMGET', sale, 'status', 'buyers'))
if status ~= 'open' and status ~= 'sealed' then
  return nil
end
if tonumber(buyers) > most_buyers then
  return 0
end
redis.call('HSET', sale, 'status', 'sealed')
return 1
