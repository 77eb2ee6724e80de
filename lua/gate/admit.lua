-- Decides a batch of buyers in arrival order, records the winners as unsettled, and enqueues them.
-- Joined to lib/sale.lua, lib/ids.lua and one queue's enqueue.lua.
--
-- KEYS    the sale, the partition's unsettled set, its id counter, its queue
-- ARGV    voucher id, partition, nonce, backlog limit, a role that all the buyers have or "", then each buyer's field
-- Result  one answer per buyer, in one string: a letter that mirrors `Admission` in
--         src/gate/admit.rs, followed for A and O by the order id. After answers of R come a space and the role.
local sale, unsettled, counter, queue = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local voucher, partition, nonce, backlog_limit = ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])
local role, FIRST_BUYER = ARGV[5], 6
local ACCEPTED, ALREADY_ORDERED, NOT_FOUND, NOT_STARTED, ENDED = 'A', 'O', 'F', 'N', 'E'
local PAUSED, SOLD_OUT, BACKLOG_FULL, NOT_LOADED, NEEDS_ROLE = 'P', 'S', 'B', 'L', 'R'

local state, stock, released, begins, ends, paused, listed, rules_json =
  unpack(redis.call('HMGET', sale, 'state', 'stock', 'released', 'begins', 'ends', 'paused', 'listed', 'rules'))
if state ~= 'open' then
  return string.rep(NOT_LOADED, #ARGV - FIRST_BUYER + 1)
end

-- How many can win, and what the rest will hear.
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local rules = rules_json and cjson.decode(rules_json) or {}
local audience = rules.audience
local places, refusal = 0, SOLD_OUT
if listed ~= '1' then
  refusal = NOT_FOUND
elseif rules.called_off_at then
  refusal = ENDED
elseif audience and audience.role ~= role and now < (audience['until'] or math.huge) then
  refusal = NEEDS_ROLE
elseif now < tonumber(begins) then
  refusal = NOT_STARTED
elseif now >= tonumber(ends) then
  refusal = ENDED
elseif paused == '1' then
  refusal = PAUSED
elseif not rules.lined then
  places = stock + released - count_buyers(sale, rules_json)
  if places > 0 then
    local room = backlog_limit - redis.call('ZCARD', unsettled)
    if room < places then
      places, refusal = room, BACKLOG_FULL
    end
  end
end

-- Decide everyone before writing anything: a script that fails halfway is not rolled back.
local held = redis.call('HMGET', sale, unpack(ARGV, FIRST_BUYER))
local answers, winners, first_turn, repeats = {}, {}, {}, {}
for turn = 1, #held do
  local field, value = ARGV[FIRST_BUYER + turn - 1], held[turn]
  if first_turn[field] then
    repeats[turn] = first_turn[field]
  elseif value then
    -- Our own nonce: the client sent this batch twice, and the first answer was lost.
    first_turn[field] = turn
    answers[turn] = (string.sub(value, 18) == nonce and ACCEPTED or ALREADY_ORDERED) .. id_of(value)
  elseif #winners < places then
    first_turn[field] = turn
    winners[#winners + 1] = turn
  else
    answers[turn] = refusal
  end
end

if #winners > 0 then
  local ids = make_ids(counter, partition, time, #winners)
  local fields, members, order_keys = {}, {}, {}
  for i, turn in ipairs(winners) do
    local field, id = ARGV[FIRST_BUYER + turn - 1], ids[i]
    answers[turn] = ACCEPTED .. id
    order_keys[i] = order_key(id, voucher, field)
    fields[2 * i - 1], fields[2 * i] = field, 'P' .. id .. nonce
    members[2 * i - 1], members[2 * i] = '0', order_keys[i]
  end
  redis.call('ZADD', unsettled, unpack(members))
  redis.call('HSET', sale, 'newest', ids[#ids], unpack(fields))
  enqueue(queue, cjson.encode({ version = 1, orders = order_keys }), backlog_limit)
end

for turn, first in pairs(repeats) do
  answers[turn] = ALREADY_ORDERED .. string.sub(answers[first], 2)
end
return table.concat(answers) .. (refusal == NEEDS_ROLE and ' ' .. audience.role or '')
