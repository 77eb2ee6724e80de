-- No order admitted after `cut_off` is confirmed. It counts only while `cut_off_as_of` equals `changed_at`, so a
-- change by the first release, which may have reopened the sale, voids it.
-- `pause_decided_at` ranks the last pause or resume against a pause that the gate has held by itself.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'cut_off'),
  'DO 0',
  'ALTER TABLE sales
     ADD cut_off          DATETIME(6),
     ADD cut_off_as_of    DATETIME(6),
     ADD pause_decided_at DATETIME(6)'
);
PREPARE step FROM @step;
EXECUTE step;
