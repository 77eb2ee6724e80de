local function enqueue(queue, message)
  redis.call('PUBLISH', queue, message)
end
