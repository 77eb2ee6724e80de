-- A voucher's key is unique within its shop, and any other within 0. Without a digest, any input is a repeat.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'creation_keys' AND column_name = 'shop_id'),
  'DO 0',
  'ALTER TABLE creation_keys
     ADD shop_id BIGINT NOT NULL DEFAULT 0,
     MODIFY input_digest VARBINARY(32),
     DROP PRIMARY KEY,
     ADD PRIMARY KEY (kind, shop_id, idempotency_key)'
);
PREPARE step FROM @step;
EXECUTE step;
