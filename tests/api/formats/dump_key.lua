-- Writes a key as the commands that make it again. DUMP would tie it to this server's version.
--
-- KEYS    the key
-- Result  the commands, as JSON
local key, commands = KEYS[1], {}

local function add(...)
  commands[#commands + 1] = { ... }
end

local function by_name(flat)
  local fields = {}
  for i = 1, #flat, 2 do
    fields[flat[i]] = flat[i + 1]
  end
  return fields
end

local kind = redis.call('TYPE', key).ok
if kind == 'string' then
  add('SET', key, redis.call('GET', key))
elseif kind == 'hash' then
  add('HSET', key, unpack(redis.call('HGETALL', key)))
elseif kind == 'list' then
  add('RPUSH', key, unpack(redis.call('LRANGE', key, 0, -1)))
elseif kind == 'zset' then
  for _, member in ipairs(redis.call('ZRANGE', key, 0, -1)) do
    add('ZADD', key, redis.call('ZSCORE', key, member), member)
  end
elseif kind == 'stream' then
  for _, entry in ipairs(redis.call('XRANGE', key, '-', '+')) do
    add('XADD', key, entry[1], unpack(entry[2]))
  end
  for _, flat in ipairs(redis.call('XINFO', 'GROUPS', key)) do
    local group = by_name(flat)
    add('XGROUP', 'CREATE', key, group.name, group['last-delivered-id'], 'MKSTREAM')
    for _, taken in ipairs(redis.call('XPENDING', key, group.name, '-', '+', 1000)) do
      add('XCLAIM', key, group.name, taken[2], '0', taken[1], 'IDLE', '3600000', 'FORCE', 'JUSTID')
    end
  end
else
  return redis.error_reply('cannot dump ' .. key .. ', which is a ' .. kind)
end

local life = redis.call('PTTL', key)
if life >= 0 then
  add('PEXPIRE', key, tostring(life))
end
return cjson.encode(commands)
