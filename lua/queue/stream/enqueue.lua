-- The `enqueue` of `stream` and `stream-group`, for gate/admit.lua. The stream exceeds `limit` only when no worker
-- reads it. Its oldest messages are then trimmed, and the sweeper writes their orders.
local function enqueue(queue, message, limit)
  redis.call('XADD', queue, 'MAXLEN', '~', limit, '*', 'orders', message)
end
