-- The search columns are those of `shops`, for the title.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'vouchers' AND column_name = 'usable_from'),
  'DO 0',
  'ALTER TABLE vouchers
     ADD usable_from     DATETIME(6),
     ADD usable_until    DATETIME(6),
     ADD usable_days     INT,
     ADD search_name     VARBINARY(9180),
     ADD search_source   VARBINARY(1020),
     ADD search_is_stale BOOLEAN AS (NOT (search_source <=> CAST(title AS BINARY))) STORED,
     ADD KEY vouchers_to_fold (search_is_stale)'
);
PREPARE step FROM @step;
EXECUTE step;

-- What a voucher offered to the orders that were made through a time, as the JSON of src/domain/offer.rs.
-- Later orders have the voucher as it stands.
CREATE TABLE IF NOT EXISTS past_offers (
  voucher_id BIGINT NOT NULL,
  through    DATETIME(6) NOT NULL,
  offer      TEXT NOT NULL,
  PRIMARY KEY (voucher_id, through)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The idempotency keys of shops and shop types.
CREATE TABLE IF NOT EXISTS creation_keys (
  kind            VARCHAR(16) CHARACTER SET ascii NOT NULL,
  idempotency_key VARBINARY(1020) NOT NULL,
  input_digest    VARBINARY(32) NOT NULL,
  id              BIGINT NOT NULL,
  PRIMARY KEY (kind, idempotency_key),
  KEY keys_by_id (kind, id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
