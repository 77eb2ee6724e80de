-- Tells the reconciler which sales are busy. MySQL keeps it, in its own time zone, whichever release writes the row.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'touched_at'),
  'DO 0',
  'ALTER TABLE sales
     ADD touched_at DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6)'
);
PREPARE step FROM @step;
EXECUTE step;
