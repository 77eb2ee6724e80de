-- The `pubsub` queue's `enqueue`, for gate/admit.lua. Here `queue` is a channel.
local function enqueue(queue, message)
  redis.call('PUBLISH', queue, message)
end
