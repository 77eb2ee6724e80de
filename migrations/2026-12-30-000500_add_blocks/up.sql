SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'vouchers' AND column_name = 'blocked'),
    'DO 0',
    'ALTER TABLE vouchers ADD blocked BOOLEAN NOT NULL DEFAULT FALSE'
);
PREPARE step FROM @step;
EXECUTE step;
