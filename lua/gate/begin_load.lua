-- Claims a sale that is not open for one loader.
--
-- KEYS    the sale
-- ARGV    the load token
-- Result  the state it was in, or "" when it was missing
local sale, token = KEYS[1], ARGV[1]

local state = redis.call('HGET', sale, 'state')
if not state then
  redis.call('UNLINK', sale)
  redis.call('HSET', sale, 'state', token, 'stock', 0, 'released', 0, 'begins', 0, 'ends', 0, 'paused', 0,
    'listed', 0, 'version', 0, 'settled', 0, 'checksum', 0, 'newest', '0', 'doubted', 0)
elseif state ~= 'open' then
  redis.call('HSET', sale, 'state', token)
end
return state or ''
