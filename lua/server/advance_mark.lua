-- Raises a mark, which is the time up to which this node has heard of every change of some kind. A mark that is lower
-- than expected shows that the node has lost data, and is left as it is. See src/redis/marks.rs.
--
-- KEYS    the partition's mark
-- ARGV    the mark that it must have reached, and the new one, both in microseconds
-- Result  1 if it had reached it
local mark, least, new = tonumber(redis.call('GET', KEYS[1]) or 0), tonumber(ARGV[1]), tonumber(ARGV[2])

if mark >= least and new > mark then
  redis.call('SET', KEYS[1], ARGV[2])
end
return mark >= least and 1 or 0
