-- Fills a cache item, if the permit from permit.lua still holds.
--
-- KEYS    the item
-- ARGV    the permit, the value, the time until which it is fresh, how long the item lives in ms
local item = KEYS[1]
local permit, value, fresh_until, life_ms = unpack(ARGV)

if redis.call('HGET', item, 'permit') == permit then
  redis.call('HDEL', item, 'permit')
  redis.call('HSET', item, 'value', value, 'fresh_until', fresh_until)
  redis.call('PEXPIRE', item, life_ms)
end
