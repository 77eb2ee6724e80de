SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'called_off_at'),
  'DO 0',
  'ALTER TABLE sales
     ADD called_off_at DATETIME(6),
     ADD KEY called_off_sales (called_off_at)'
);
PREPARE step FROM @step;
EXECUTE step;
