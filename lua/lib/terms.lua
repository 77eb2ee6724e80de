-- Reads a sale's terms, which are `Terms` of src/domain/sale/mod.rs, and decides whether the sale is selling.

-- The reasons why a sale is closed, as the letters that `read_answer` in src/gate/admit.rs reads.
local NOT_FOUND, NEEDS_ROLE, NOT_STARTED, ENDED, PAUSED, SOLD_OUT = 'F', 'R', 'N', 'E', 'P', 'S'

local function read_terms(json, held)
  local terms = cjson.decode(json)
  terms.paused = terms.paused or held
  return terms
end

-- The most units that one buyer may hold, and the most orders, as `Limit` of src/domain/sale/limit.rs gives them.
local function limits(terms)
  local limit = terms.limit
  if limit then
    return limit.per_buyer, math.min(limit.per_buyer * (1 + limit.retries), 60)
  end
  return 1, 1
end

-- Whether the sale's line may have given out orders that the gate has not heard of.
local function is_behind_line(sale, terms)
  if terms.lined then
    local expected, settled = unpack(redis.call('HMGET', sale, 'expected', 'settled'))
    return tonumber(expected or 0) > tonumber(settled)
  end
end

-- Returns the units on sale at `now`, without those of later waves, and the time of the next wave or nil.
local function remaining(terms, now, orders)
  local left, waves, next_wave = terms.stock + terms.released - orders, terms.waves, nil
  for index = waves and #waves or 0, 1, -1 do
    if waves[index].at <= now then
      break
    end
    left, next_wave = left - waves[index].units, waves[index].at
  end
  return left, next_wave
end

-- Why a new buyer with that role gets nothing, or nil if the sale is selling. `Terms::closed_to` in Rust must agree.
local function why_closed(terms, role, now, orders)
  local audience = terms.audience
  if not terms.listed then
    return NOT_FOUND
  elseif terms.called_off_at then
    return ENDED
  elseif audience and audience.role ~= role and now < (audience['until'] or math.huge) then
    return NEEDS_ROLE
  elseif now >= terms.ends_at then
    return ENDED
  elseif now < terms.begins_at then
    return NOT_STARTED
  elseif terms.paused then
    return PAUSED
  elseif terms.lined or remaining(terms, now, orders) <= 0 then
    return SOLD_OUT
  end
end
