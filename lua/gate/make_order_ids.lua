-- Makes order ids without admitting anybody. Joined to lib/ids.lua.
--
-- KEYS    the partition's id counter
-- ARGV    partition, how many
-- Result  the ids
local counter, partition, count = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])

return (make_ids(counter, partition, redis.call('TIME'), count))
