-- First attempts are found apart from retries, so that no number of refused events delays a new one.
ALTER TABLE events
  DROP KEY events_by_turn,
  ADD KEY events_by_turn (state, attempts, due_at, kind, size, asked_at);
