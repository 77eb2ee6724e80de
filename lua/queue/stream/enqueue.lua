-- For `stream` and `stream-group`. `limit` only bites when no worker reads this queue,
-- and then the sweeper carries what is cut off.
local function enqueue(queue, message, limit)
  redis.call('XADD', queue, 'MAXLEN', '~', limit, '*', 'orders', message)
end
