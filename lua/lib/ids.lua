-- Makes `count` order ids, as 16 hex digits each, since Lua's numbers cannot hold 63 bits.
-- The high half counts seconds. The low half is a 26-bit sequence above the 6-bit partition.
-- The sequence never trails the clock, so ids stay unique even when `counter` is lost.
-- The second result is the time of the last id, in microseconds.
local function make_ids(counter, partition, time, count)
  local EPOCH, SEQUENCES = 1741464196, 67108864
  local second, sequence = tonumber(time[1]) - EPOCH, tonumber(time[2]) * 64 - 1
  local last = redis.call('HMGET', counter, 'second', 'sequence')
  local last_second, last_sequence = tonumber(last[1]) or 0, tonumber(last[2]) or 0
  if last_second > second or (last_second == second and last_sequence > sequence) then
    second, sequence = last_second, last_sequence
  end

  local ids = {}
  for i = 1, count do
    sequence = sequence + 1
    if sequence == SEQUENCES then
      second, sequence = second + 1, 0
    end
    ids[i] = string.format('%08x%08x', second, sequence * 64 + partition)
  end
  redis.call('HSET', counter, 'second', second, 'sequence', sequence)
  return ids, (second + EPOCH) * 1000000 + math.min(math.floor(sequence / 64), 999999)
end
