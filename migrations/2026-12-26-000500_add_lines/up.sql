-- `lined` is true while a sale's units go only to its line. `line` is src/domain/line.rs as JSON.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'lined'),
  'DO 0',
  'ALTER TABLE sales
     ADD audience_role  VARCHAR(255),
     ADD audience_until DATETIME(6),
     ADD lined          BOOLEAN NOT NULL DEFAULT FALSE,
     ADD line           TEXT,
     ADD KEY lined_sales (lined)'
);
PREPARE step FROM @step;
EXECUTE step;

-- Apart from the sale's row, which is cached and shown.
CREATE TABLE IF NOT EXISTS draw_seeds (
  voucher_id BIGINT NOT NULL PRIMARY KEY,
  seed       VARBINARY(32) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- Written only under the lock on the sale's row. An entry that has lost stays WAITING: the sale's `line` tells.
CREATE TABLE IF NOT EXISTS entries (
  voucher_id BIGINT NOT NULL,
  -- Counts the sale's entrants as they first arrive.
  id         BIGINT NOT NULL,
  buyer_id   VARBINARY(255) NOT NULL,
  -- A 0 and the ticket, or a 1 and the count of arrivals. The lowest is served first.
  line_rank  VARBINARY(33) NOT NULL,
  status     VARCHAR(8) CHARACTER SET ascii NOT NULL,
  -- Counts the tickets in their order, once the draw has closed.
  number     BIGINT,
  created_at DATETIME(6) NOT NULL,
  PRIMARY KEY (voucher_id, id),
  UNIQUE KEY one_entry_per_buyer (buyer_id, voucher_id),
  KEY entries_by_rank (voucher_id, line_rank, status)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
