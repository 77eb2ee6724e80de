-- A scan keeps its shop. With that in a key that the writer has already, a branch's scans are found without their rows.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'redeemed_shop_id'),
    'DO 0',
    'ALTER TABLE orders
        ADD redeemed_shop_id BIGINT,
        DROP KEY orders_by_voucher_and_status,
        ADD KEY orders_by_voucher_and_status (voucher_id, status, updated_at, id, redeemed_shop_id)'
);
PREPARE step FROM @step;
EXECUTE step;

UPDATE orders SET redeemed_shop_id = shop_id WHERE status = 'REDEEMED' AND redeemed_shop_id IS NULL;

SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'undone_scans' AND column_name = 'shop_id'),
    'DO 0',
    'ALTER TABLE undone_scans ADD shop_id BIGINT NOT NULL DEFAULT 0, ADD KEY undone_scans_by_shop (shop_id)'
);
PREPARE step FROM @step;
EXECUTE step;

UPDATE undone_scans JOIN orders ON orders.id = order_id SET undone_scans.shop_id = orders.shop_id
WHERE undone_scans.shop_id = 0;
