-- A row holds the events of one kind that one transaction has made, so a thousand confirmations cost one insert.
CREATE TABLE IF NOT EXISTS events (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  kind        VARCHAR(32) CHARACTER SET ascii NOT NULL,
  size        INT NOT NULL,
  -- A list of src/domain/event.rs, as JSON.
  payload     MEDIUMBLOB NOT NULL,
  happened_at DATETIME(6) NOT NULL,
  -- WAITING, DONE or FAILED.
  state       VARCHAR(8) CHARACTER SET ascii NOT NULL,
  -- When it happened, or was last asked to be sent again. Attempts end three days later.
  asked_at    DATETIME(6) NOT NULL,
  attempts    INT NOT NULL,
  -- The next attempt. While a worker has claimed the row, it is the end of that worker's lease.
  due_at      DATETIME(6) NOT NULL,
  claim       BIGINT,
  KEY events_by_time (happened_at),
  KEY events_by_turn (state, due_at, kind, size, asked_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- One row, which the workers that have a `webhook_url` keep. What was due before `since` is history, and is not sent.
CREATE TABLE IF NOT EXISTS webhooks (
  id         TINYINT NOT NULL PRIMARY KEY,
  since      DATETIME(6) NOT NULL,
  seen_at    DATETIME(6) NOT NULL,
  kinds      VARCHAR(255) CHARACTER SET ascii NOT NULL,
  last_error VARCHAR(255)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
