-- Makes order ids, as 16 hex digits each, since Lua's numbers cannot hold 63 bits. The high half counts seconds. The
-- low half is a 26-bit sequence above the 6-bit partition. The sequence is never below 64 times the clock's
-- microsecond, so ids stay unique even when `counter` is lost.
--
-- `open_ids` returns two functions. The first makes an id. The second stores the counter, and returns the last id's
-- time in microseconds.
local function open_ids(counter, partition, time)
  local EPOCH, SEQUENCES = 1741464196, 67108864
  local second, sequence = tonumber(time[1]) - EPOCH, tonumber(time[2]) * 64 - 1
  local last = redis.call('HMGET', counter, 'second', 'sequence')
  local last_second, last_sequence = tonumber(last[1]) or 0, tonumber(last[2]) or 0
  if last_second > second or (last_second == second and last_sequence > sequence) then
    second, sequence = last_second, last_sequence
  end

  local function next_id()
    sequence = sequence + 1
    if sequence == SEQUENCES then
      second, sequence = second + 1, 0
    end
    return string.format('%08x%08x', second, sequence * 64 + partition)
  end
  local function close()
    redis.call('HSET', counter, 'second', second, 'sequence', sequence)
    return (second + EPOCH) * 1000000 + math.min(math.floor(sequence / 64), 999999)
  end
  return next_id, close
end
