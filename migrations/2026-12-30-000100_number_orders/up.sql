-- A buyer's orders in a sale are numbered from 0.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'per_buyer'),
    'DO 0',
    'ALTER TABLE sales ADD per_buyer INT NOT NULL DEFAULT 1, ADD retries INT NOT NULL DEFAULT 0'
);
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'number'),
    'DO 0',
    'ALTER TABLE orders
        ADD number TINYINT UNSIGNED NOT NULL DEFAULT 0,
        DROP KEY one_order_per_buyer,
        ADD UNIQUE KEY one_order_per_number (buyer_id, voucher_id, number)'
);
PREPARE step FROM @step;
EXECUTE step;
