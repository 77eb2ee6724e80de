-- Gives each round of the reconciler to one worker, so that more workers cost no more.
--
-- KEYS    the mark of the round that is running, the count of rounds
-- ARGV    a round's length in ms
-- Result  the round's number, or nil if another worker has it
local running, rounds, length_ms = KEYS[1], KEYS[2], ARGV[1]

return redis.call('SET', running, 1, 'NX', 'PX', length_ms) and redis.call('INCR', rounds)
