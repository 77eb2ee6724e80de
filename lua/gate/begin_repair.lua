-- Clears a sale's need of a repair as one begins, so that a later rejection asks for another.
--
-- KEYS    the sale
local sale = KEYS[1]

if redis.call('EXISTS', sale) == 1 then
  redis.call('HSET', sale, 'doubted', 0)
end
