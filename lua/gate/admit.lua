-- Decides the buyers of some sales in arrival order, records the winners as unsettled, and enqueues them.
-- Joined to lib/sale.lua, lib/terms.lua, lib/ids.lua and one queue's enqueue.lua.
--
-- KEYS    the partition's unsettled set, its id counter, its queue, its leases, its exhausted sales, then each sale
-- ARGV    partition, nonce, backlog limit, a role that all the buyers have or "",
--         then for each sale its voucher id, the number of its buyers, and their fields
-- Result  for each sale one string, with an answer per buyer: a letter that mirrors `Admission` in
--         src/gate/admit.rs, followed for A and O by the order id. After answers of R come a space and the role.
local unsettled, counter, queue, leases, exhausted = unpack(KEYS, 1, 5)
local partition, nonce, backlog_limit, role = tonumber(ARGV[1]), ARGV[2], tonumber(ARGV[3]), ARGV[4]
local FIRST_SALE, FIRST_VOUCHER, OWN_FIELDS = 6, 5, 4
local ACCEPTED, ALREADY_ORDERED, BACKLOG_FULL, NOT_LOADED, LEASED = 'A', 'O', 'B', 'L', 'W'

local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local room, has_leases

-- How many can win, what the rest will hear, and what follows the answers.
local function find_places(sale, terms)
  local refusal = why_closed(terms, role, now, sale.buyers)
  if refusal then
    return 0, refusal, refusal == NEEDS_ROLE and ' ' .. terms.audience.role or nil
  end
  local places = remaining(terms, now, sale.buyers)
  sale.places = places
  if not room then
    room, has_leases = backlog_limit - redis.call('ZCARD', unsettled), redis.call('EXISTS', leases) == 1
  end
  if has_leases and now < tonumber(redis.call('HGET', leases, sale.voucher) or 0) then
    return 0, LEASED
  end
  return math.min(places, room), room < places and BACKLOG_FULL or SOLD_OUT
end

local function decide(sale, buyers)
  local stored = redis.call('HMGET', sale.key, 'status', 'terms', 'held', 'buyers',
    unpack(ARGV, sale.at + 1, sale.at + buyers))
  local answers, winners, first_turn = sale.answers, sale.winners, {}
  if stored[1] ~= 'open' then
    answers[1] = string.rep(NOT_LOADED, buyers)
    return
  end
  sale.buyers = tonumber(stored[4])
  local places, refusal, ending = find_places(sale, read_terms(stored[2], stored[3] == '1'))
  for turn = 1, buyers do
    local field, value = ARGV[sale.at + turn], stored[OWN_FIELDS + turn]
    if first_turn[field] then
      sale.repeats[turn] = first_turn[field]
    elseif value then
      -- Our own nonce: the client sent this batch twice, and the first answer was lost.
      first_turn[field] = turn
      answers[turn] = (string.sub(value, 18) == nonce and ACCEPTED or ALREADY_ORDERED) .. id_of(value)
    elseif #winners < places then
      first_turn[field] = turn
      winners[#winners + 1] = turn
      room = room - 1
    else
      answers[turn] = refusal
    end
  end
  answers[buyers + 1] = ending
end

-- Decide everyone before writing anything: a script that fails halfway is not rolled back.
local sales, at, all_winners = {}, FIRST_VOUCHER, 0
for index = FIRST_SALE, #KEYS do
  local sale = { key = KEYS[index], voucher = ARGV[at], at = at + 1, answers = {}, winners = {}, repeats = {} }
  local buyers = tonumber(ARGV[sale.at])
  decide(sale, buyers)
  sales[#sales + 1], at, all_winners = sale, sale.at + buyers + 1, all_winners + #sale.winners
end

if all_winners > 0 then
  local ids, members, order_keys = make_ids(counter, partition, time, all_winners), {}, {}
  for _, sale in ipairs(sales) do
    sale.fields = {}
    for i, turn in ipairs(sale.winners) do
      local n = #order_keys + 1
      local field, id = ARGV[sale.at + turn], ids[n]
      sale.answers[turn], sale.newest = ACCEPTED .. id, id
      order_keys[n] = order_key(id, sale.voucher, field)
      sale.fields[2 * i - 1], sale.fields[2 * i] = field, 'P' .. id .. nonce
      members[2 * n - 1], members[2 * n] = '0', order_keys[n]
    end
  end
  redis.call('ZADD', unsettled, unpack(members))
  for _, sale in ipairs(sales) do
    if sale.newest then
      redis.call('HSET', sale.key, 'newest', sale.newest, 'buyers', sale.buyers + #sale.winners, unpack(sale.fields))
      -- A list cannot tell from MySQL that it is sold out, until its last order is there.
      if #sale.winners == sale.places then
        redis.call('ZREMRANGEBYLEX', exhausted, '-', '(' .. string.sub(redis.call('ZRANGE', unsettled, 0, 0)[1], 1, 16))
        redis.call('ZADD', exhausted, 0, order_key(sale.newest, sale.voucher, ''))
      end
    end
  end
  enqueue(queue, cjson.encode({ version = 1, orders = order_keys }), backlog_limit)
end

local results = {}
for index, sale in ipairs(sales) do
  for turn, first in pairs(sale.repeats) do
    sale.answers[turn] = ALREADY_ORDERED .. string.sub(sale.answers[first], 2)
  end
  results[index] = table.concat(sale.answers)
end
return results
