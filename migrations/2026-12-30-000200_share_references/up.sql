-- An order's place among those of one payment. Every payment has a 0, so the key still lets a reference be used once.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'reference_part'),
    'DO 0',
    'ALTER TABLE orders
        ADD reference_part TINYINT UNSIGNED NOT NULL DEFAULT 0,
        DROP KEY one_order_per_payment,
        ADD UNIQUE KEY one_payment_per_reference (payment_reference, reference_shop_id, reference_part)'
);
PREPARE step FROM @step;
EXECUTE step;
