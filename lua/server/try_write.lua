-- Scripts have this field from Redis 7.0 on.
if not redis.REDIS_VERSION then
  return 'TOO_OLD'
end
local reply = redis.pcall('DEL', KEYS[1])
return type(reply) == 'table' and reply.err
