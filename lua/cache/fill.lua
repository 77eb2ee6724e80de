-- Fills a cache entry, if the ticket from claim.lua still holds.
--
-- KEYS    the entry
-- ARGV    the ticket, the value, the time until which it is fresh, how long the entry lives in ms
local entry = KEYS[1]
local ticket, value, fresh_until, life_ms = unpack(ARGV)

if redis.call('HGET', entry, 'ticket') == ticket then
  redis.call('HDEL', entry, 'ticket')
  redis.call('HSET', entry, 'value', value, 'fresh_until', fresh_until)
  redis.call('PEXPIRE', entry, life_ms)
end
