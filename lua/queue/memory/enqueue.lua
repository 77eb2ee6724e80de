-- The `memory` queue's `enqueue`, for gate/admit.lua. It does nothing, since the process enqueues the winners itself
-- once it has the answers.
local function enqueue() end
