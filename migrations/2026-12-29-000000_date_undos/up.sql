-- It is NULL for older undos, which reports have always left out together with their scans.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'undone_scans' AND column_name = 'undone_at'),
  'DO 0',
  'ALTER TABLE undone_scans
     ADD undone_at DATETIME(6),
     ADD KEY undone_scans_by_scan (redeemed_at),
     ADD KEY undone_scans_by_undo (undone_at)'
);
PREPARE step FROM @step;
EXECUTE step;
