-- Keeps a buyer who has orders from getting more while they are being erased. admit.lua reads it.
--
-- KEYS    the partition's fences: the SHA-1 of each buyer's field, scored with the end of its fence in microseconds
-- ARGV    the buyer's field, when the erasure began in microseconds, how long a fence lasts in milliseconds, and 1 to
--         put it up or 0 to lift it. The fence of an erasure that began later is not lifted.
local fences, buyer, began, life_ms, is_up = KEYS[1], redis.sha1hex(ARGV[1]), ARGV[2], ARGV[3], ARGV[4] == '1'

local ends = tonumber(began) + tonumber(life_ms) * 1000
if is_up then
  redis.call('ZREMRANGEBYSCORE', fences, '-inf', began)
  redis.call('ZADD', fences, 'GT', string.format('%.0f', ends), buyer)
  redis.call('PEXPIRE', fences, life_ms)
elseif tonumber(redis.call('ZSCORE', fences, buyer) or 0) <= ends then
  redis.call('ZREM', fences, buyer)
end
