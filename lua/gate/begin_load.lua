-- Claims a sale that is not open for one loader, by making the load's token its status. A missing sale is created
-- empty.
--
-- KEYS    the sale
-- ARGV    the load token
-- Result  its status before, or "" when it was missing
local sale, token = KEYS[1], ARGV[1]

local status = redis.call('HGET', sale, 'status')
if not status then
  redis.call('UNLINK', sale)
  redis.call('HSET', sale, 'status', token, 'version', 0, 'orders', 0, 'settled', 0, 'checksum', 0, 'newest', '0')
elseif status ~= 'open' then
  redis.call('HSET', sale, 'status', token)
end
return status or ''
