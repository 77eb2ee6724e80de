-- Reads a sale at one instant. Joined to lib/inspect.lua.
--
-- KEYS    the sale, the partition's unsettled set, its held pauses
-- ARGV    voucher id
-- Result  nil, or the JSON of what `inspect` gives
local sale = inspect(KEYS[1], KEYS[2], KEYS[3], ARGV[1])
return sale and cjson.encode(sale)
