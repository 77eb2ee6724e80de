-- The process enqueues the winners itself once it has the answers.
local function enqueue() end
