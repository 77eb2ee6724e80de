-- Takes or renews the lock that all processes of one mode share. Joined to lib/clock.lua.
-- If Redis has lost the lock and another mode has slipped in, the mode that has run for longer takes it back.
--
-- KEYS    the lock
-- ARGV    the mode, the lock's life in ms, and since when the mode has run, unless the caller is new
-- Result  the mode that holds it, and since when that has run
local lock, mode, life_ms, since = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])

local holder, held_since = unpack(redis.call('HMGET', lock, 'mode', 'since'))
held_since = tonumber(held_since)
if holder == mode then
  since = math.min(since or held_since, held_since)
elseif holder and (not since or held_since <= since) then
  return { holder, held_since }
end
since = since or now_ms()
redis.call('HSET', lock, 'mode', mode, 'since', since)
redis.call('PEXPIRE', lock, life_ms)
return { mode, since }
