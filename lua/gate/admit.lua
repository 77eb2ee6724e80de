-- Decides the buyers of some sales in arrival order, records their orders as unsettled, and enqueues them.
-- Joined to lib/sale.lua, lib/terms.lua, lib/ids.lua and one queue's enqueue.lua.
--
-- KEYS    the partition's unsettled set, its id counter, its queue, its leases, its exhausted sales, its fences, then
--         each sale
-- ARGV    partition, nonce, backlog limit, a role that all the buyers have or "", 1 if any waits for the commit,
--         then for each sale: its voucher id, the number of its buyers, their asks as one string, and for each buyer
--         the field of order number 0.
--         An ask is 18 bytes: one for the quantity, one for the quantity plus the orders that it replaces, and the id
--         of the latest order that the buyer may already have. The asks are "" if every buyer simply wants one unit.
-- Result  for each sale one string, with its buyers' answers in turn. An answer is a letter that src/gate/admit.rs
--         reads, and then 18 bytes for each of the buyer's orders: "+" if this call made it or else "=", its number as
--         a byte above "0", and its id. If the sale needs a role (letter R), a space and that role end the string.
--
-- For example, "A+0<id>O=0<id>S" answers three buyers: the first has won, the second already had an order, and the
-- third finds the sale sold out.
local unsettled, counter, queue, leases, exhausted, fences = unpack(KEYS, 1, 6)
local partition, nonce, backlog_limit, role = tonumber(ARGV[1]), ARGV[2], tonumber(ARGV[3]), ARGV[4]
local is_awaited = ARGV[5] == '1'
local FIRST_SALE, FIRST_VOUCHER, OWN_FIELDS, ORDER_BYTES, ASK_BYTES, ZERO = 7, 6, 4, 18, 18, 48
local ACCEPTED, ALREADY_ORDERED, OVER_LIMIT, NOT_ENOUGH = 'A', 'O', 'V', 'U'
local BACKLOG_FULL, NOT_LOADED, LEASED, OVERTAKEN, BEHIND_LINE = 'B', 'L', 'W', 'X', 'M'

local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local members, order_keys = {}, {}
-- These are set on first use, so that a batch for closed sales does not pay for them. `room` is how many more orders
-- the backlog can take.
local room, has_leases, next_id, close_ids

-- Writes a stored order for the answer. An order with this call's nonce counts as new: the client has sent this batch
-- twice, because the first answer was lost.
local function as_told(number, value)
  return (string.sub(value, 18) == nonce and '+' or '=') .. string.char(ZERO + number) .. id_of(value)
end

-- All the buyer's orders in the sale, in the answer's format. The functions below call this string `own`.
local function read_orders(sale, field, first, numbers)
  local own = first and as_told(0, first) or ''
  if numbers > 1 then
    local fields = {}
    for number = 1, numbers - 1 do
      fields[number] = order_field(number, field)
    end
    for number, value in ipairs(redis.call('HMGET', sale.key, unpack(fields))) do
      own = value and own .. as_told(number, value) or own
    end
  end
  return own
end

local function has_number(own, number)
  for at = 2, #own, ORDER_BYTES do
    if string.byte(own, at) == ZERO + number then
      return true
    end
  end
end

local function has_later(own, after)
  for at = 3, #own, ORDER_BYTES do
    if string.sub(own, at, at + 15) > after then
      return true
    end
  end
end

-- Makes `missing` orders with the buyer's lowest free numbers, and returns `own` with them added. They are only
-- collected here, and written at the end of the script.
local function make_orders(sale, buyer_field, own, missing)
  if not next_id then
    next_id, close_ids = open_ids(counter, partition, time)
  end
  local fields, number = sale.fields, 0
  for _ = 1, missing do
    while own ~= '' and has_number(own, number) do
      number = number + 1
    end
    local id, field, n, last = next_id(), order_field(number, buyer_field), #order_keys + 1, #fields
    order_keys[n] = order_key(id, sale.voucher, field)
    members[2 * n - 1], members[2 * n] = '0', order_keys[n]
    fields[last + 1], fields[last + 2] = field, 'P' .. id .. nonce
    own, sale.newest = own .. '+' .. string.char(ZERO + number) .. id, id
  end
  return own
end

-- Whether a process may still be refusing this sale's buyers under a lease. Nobody may win until the lease ends, as
-- src/services/checkout/refusals.rs explains. The first call also sets `room`.
local function is_leased(sale)
  if not room then
    room, has_leases = backlog_limit - redis.call('ZCARD', unsettled), redis.call('EXISTS', leases) == 1
  end
  return has_leases and now < tonumber(redis.call('HGET', leases, sale.voucher) or 0)
end

-- Whether the buyer is being erased. The erasure takes their orders away, and a further order would count on them.
local function is_fenced(field)
  return now < tonumber(redis.call('ZSCORE', fences, redis.sha1hex(field)) or 0)
end

-- Decides one sale's buyers, whose fields follow ARGV[at], and returns the sale's string of answers.
local function decide(sale, at, buyers, asks)
  local stored = redis.call('HMGET', sale.key, 'status', 'terms', 'held', 'orders', unpack(ARGV, at + 1, at + buyers))
  if stored[1] ~= 'open' then
    return string.rep(NOT_LOADED, buyers)
  end
  local terms, orders = read_terms(stored[2], stored[3] == '1'), tonumber(stored[4])
  local closed, left = why_closed(terms, role, now, orders), remaining(terms, now, orders)
  local leased, is_behind = not closed and is_leased(sale), is_behind_line(sale.key, terms)
  local per_buyer, most_orders = limits(terms)

  -- `told` has the orders of the buyers decided so far, since a buyer can be in one batch twice.
  local answers, told = {}, {}
  for turn = 1, buyers do
    local field, quantity, total, after = ARGV[at + turn], 1, 1, nil
    if asks ~= '' then
      local last = turn * ASK_BYTES
      quantity, total = string.byte(asks, last - 17, last - 16)
      after = string.sub(asks, last - 15, last)
    end
    local own = told[field] and string.gsub(told[field], '%+', '=')
      or read_orders(sale, field, stored[OWN_FIELDS + turn], most_orders)
    local made, letter = #own / ORDER_BYTES, ACCEPTED
    local missing = total - made
    if missing <= 0 or (after and has_later(own, after)) or (made >= most_orders and quantity <= per_buyer) then
      letter = string.find(own, '+', 1, true) and ACCEPTED or ALREADY_ORDERED
    elseif is_behind and made == 0 then
      letter = BEHIND_LINE
    elseif closed or left == 0 then
      letter = closed or SOLD_OUT
    elseif quantity > per_buyer or total > most_orders then
      letter = OVER_LIMIT
    elseif missing > left then
      letter = NOT_ENOUGH
    elseif missing > quantity or (made > 0 and is_fenced(field)) then
      letter = OVERTAKEN
    elseif leased or room <= 0 then
      letter = leased and LEASED or BACKLOG_FULL
    else
      own, left, room, orders = make_orders(sale, field, own, missing), left - missing, room - missing, orders + missing
    end
    answers[turn] = letter .. own
    if own ~= '' then
      told[field] = own
    end
  end
  sale.orders, sale.is_exhausted = orders, left == 0
  answers[buyers + 1] = closed == NEEDS_ROLE and ' ' .. terms.audience.role or nil
  return table.concat(answers)
end

-- Decide everyone before writing anything: a script that fails halfway is not rolled back.
local sales, results, at = {}, {}, FIRST_VOUCHER
for index = FIRST_SALE, #KEYS do
  local sale, buyers = { key = KEYS[index], voucher = ARGV[at], fields = {} }, tonumber(ARGV[at + 1])
  sales[#sales + 1], results[#results + 1] = sale, decide(sale, at + 2, buyers, ARGV[at + 2])
  at = at + buyers + 3
end

if next_id then
  close_ids()
  redis.call('ZADD', unsettled, unpack(members))
  for _, sale in ipairs(sales) do
    if sale.newest then
      redis.call('HSET', sale.key, 'newest', sale.newest, 'orders', sale.orders, unpack(sale.fields))
      -- Note that the sale is sold out, and drop the notes older than every unsettled order. Lists of vouchers come
      -- from MySQL, which learns that only when the last order is committed.
      if sale.is_exhausted then
        redis.call('ZREMRANGEBYLEX', exhausted, '-', '(' .. string.sub(redis.call('ZRANGE', unsettled, 0, 0)[1], 1, 16))
        redis.call('ZADD', exhausted, 0, order_key(sale.newest, sale.voucher, ''))
      end
    end
  end
  enqueue(queue, cjson.encode({ version = 1, orders = order_keys, awaited = is_awaited or nil }), backlog_limit)
end
return results
