-- Notes that a process is alive, and forgets some that are not. Joined to lib/clock.lua.
--
-- KEYS    when each process was last heard from, and what it said
-- ARGV    for how many ms a process may be silent, its name, its report
local heard, said = KEYS[1], KEYS[2]
local silence_ms, name, report = unpack(ARGV)
local now = now_ms()

for _, gone in ipairs(redis.call('ZRANGEBYSCORE', heard, '-inf', now - silence_ms, 'LIMIT', 0, 100)) do
  redis.call('ZREM', heard, gone)
  redis.call('HDEL', said, gone)
end
redis.call('ZADD', heard, now, name)
redis.call('HSET', said, name, report)
redis.call('PEXPIRE', heard, silence_ms)
redis.call('PEXPIRE', said, silence_ms)
