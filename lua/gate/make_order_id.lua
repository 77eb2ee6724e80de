-- Makes one order id without admitting anybody. Joined to lib/ids.lua.
--
-- KEYS    the partition's id counter
-- ARGV    partition
-- Result  the id
local counter, partition = KEYS[1], tonumber(ARGV[1])

return make_ids(counter, partition, redis.call('TIME'), 1)[1]
