-- Takes or renews the tenure that all processes of one mode share. Joined to lib/clock.lua.
-- If Redis has lost the tenure and another mode has slipped in, the mode that has run for longer takes it back.
--
-- KEYS    the tenure
-- ARGV    the mode, the tenure in ms, and since when the mode has run, unless the caller is new
-- Result  the mode that holds it, and since when that has run
local tenure, mode, tenure_ms, since = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])

local holder, held_since = unpack(redis.call('HMGET', tenure, 'mode', 'since'))
held_since = tonumber(held_since)
if holder == mode then
  since = math.min(since or held_since, held_since)
elseif holder and (not since or held_since <= since) then
  return { holder, held_since }
end
since = since or now_ms()
redis.call('HSET', tenure, 'mode', mode, 'since', since)
redis.call('PEXPIRE', tenure, tenure_ms)
return { mode, since }
