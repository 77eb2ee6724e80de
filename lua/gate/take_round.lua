-- Gives each round of the reconciler to one worker, so that adding workers does not multiply the work.
--
-- KEYS    the mark of the round that is running, the voucher after which the last round stopped
-- ARGV    a round's length in ms
-- Result  that voucher's id or 0, or nil if another worker has the round
local running, cursor, length_ms = KEYS[1], KEYS[2], ARGV[1]

return redis.call('SET', running, 1, 'NX', 'PX', length_ms) and (redis.call('GET', cursor) or '0')
