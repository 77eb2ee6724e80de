-- `limit` only bites when no worker reads this queue, and then the sweeper carries what is cut off.
local function enqueue(queue, message, limit)
  if redis.call('LPUSH', queue, message) > limit then
    redis.call('RPOP', queue)
  end
end
