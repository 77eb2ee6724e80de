-- The `list` queue's `enqueue`, for gate/admit.lua. The list exceeds `limit` only when no worker reads it. Its oldest
-- message is then dropped, and the sweeper writes those orders.
local function enqueue(queue, message, limit)
  if redis.call('LPUSH', queue, message) > limit then
    redis.call('RPOP', queue)
  end
end
