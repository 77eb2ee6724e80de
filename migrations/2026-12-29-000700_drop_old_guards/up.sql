-- A cut-off was void once the first release had changed its sale.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'cut_off_as_of'),
  'UPDATE sales SET cut_off = NULL WHERE NOT cut_off_as_of <=> changed_at',
  'DO 0'
);
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'cut_off_as_of'),
  'ALTER TABLE sales DROP cut_off_as_of',
  'DO 0'
);
PREPARE step FROM @step;
EXECUTE step;

-- Our sessions are in UTC, and earlier ones may have been east of it.
UPDATE sales SET touched_at = UTC_TIMESTAMP(6) WHERE touched_at > UTC_TIMESTAMP(6);

SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'outdated_entries' AND column_name = 'id'),
  'RENAME TABLE outdated_entries TO outdated_items',
  'DO 0'
);
PREPARE step FROM @step;
EXECUTE step;
