SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'shops' AND column_name = 'search_source'),
  'ALTER TABLE shops
     DROP KEY shops_to_fold, DROP search_is_stale, DROP search_source, DROP folded_name,
     MODIFY search_name VARBINARY(4608) NOT NULL',
  'DO 0'
);
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'vouchers' AND column_name = 'search_source'),
  'ALTER TABLE vouchers
     DROP KEY vouchers_to_fold, DROP search_is_stale, DROP search_source,
     DROP KEY one_voucher_per_key, DROP idempotency_key, DROP input_digest,
     MODIFY search_name VARBINARY(9180) NOT NULL',
  'DO 0'
);
PREPARE step FROM @step;
EXECUTE step;
