-- Reads a cache item, and hands out the permit that a load must show to fill it.
-- Deleting the item voids the permit, so a load that began before an update cannot fill it after.
--
-- KEYS    the item
-- ARGV    a new permit, how long an item without a value lives in ms
-- Result  the permit, the value, and the time until which it is fresh
local item, permit, permit_ms = KEYS[1], ARGV[1], ARGV[2]

redis.call('HSETNX', item, 'permit', permit)
redis.call('PEXPIRE', item, permit_ms, 'NX')
return redis.call('HMGET', item, 'permit', 'value', 'fresh_until')
