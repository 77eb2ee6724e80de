-- Reads a cache entry, and hands out the ticket that a load must show to fill it.
-- Deleting the entry voids the ticket, so a load that began before an update cannot fill it after.
--
-- KEYS    the entry
-- ARGV    a new ticket, how long an entry without a value lives in ms
-- Result  the ticket, the value, and the time until which it is fresh
local entry, ticket, ticket_ms = KEYS[1], ARGV[1], ARGV[2]

redis.call('HSETNX', entry, 'ticket', ticket)
redis.call('PEXPIRE', entry, ticket_ms, 'NX')
return redis.call('HMGET', entry, 'ticket', 'value', 'fresh_until')
