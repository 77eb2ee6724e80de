-- Lists the processes that are alive. Joined to lib/clock.lua.
--
-- KEYS    when each process was last heard from, and what it said
-- ARGV    for how many ms a process may be silent, the most to give
-- Result  their reports
local names = redis.call('ZRANGEBYSCORE', KEYS[1], now_ms() - ARGV[1], '+inf', 'LIMIT', 0, ARGV[2])
return #names > 0 and redis.call('HMGET', KEYS[2], unpack(names)) or {}
