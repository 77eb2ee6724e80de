-- Makes order ids without admitting anybody. Joined to lib/ids.lua.
--
-- KEYS    the partition's id counter
-- ARGV    partition, how many
-- Result  the ids
local counter, partition, count = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])

local ids, next_id, close_ids = {}, open_ids(counter, partition, redis.call('TIME'))
for i = 1, count do
  ids[i] = next_id()
end
close_ids()
return ids
