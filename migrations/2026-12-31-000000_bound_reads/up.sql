-- Who has scanned codes of which voucher. An erasure reads only those vouchers' orders for a cashier's id.
CREATE TABLE IF NOT EXISTS scanners (
    scanned_by VARBINARY(255) NOT NULL,
    voucher_id BIGINT NOT NULL,
    PRIMARY KEY (scanned_by, voucher_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- A scan from before an erasure that is not finished belongs to that erasure's alias.
INSERT IGNORE INTO scanners (scanned_by, voucher_id)
SELECT DISTINCT
    COALESCE(
        (SELECT alias FROM erasures WHERE erasures.buyer_id = redeemed_by AND redeemed_at <= asked_at ORDER BY asked_at LIMIT 1),
        redeemed_by
    ),
    voucher_id
FROM orders WHERE redeemed_by IS NOT NULL;

-- The background loops read the sales that have changed lately, and no others.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.statistics
           WHERE table_schema = DATABASE() AND table_name = 'sales' AND index_name = 'sales_by_touch'),
    'DO 0',
    'ALTER TABLE sales DROP KEY lined_sales, ADD KEY sales_by_touch (lined, touched_at)'
);
PREPARE step FROM @step;
EXECUTE step;

-- A page of a shop's orders is read from here, and not sorted out of the orders of all its vouchers.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.statistics
           WHERE table_schema = DATABASE() AND table_name = 'orders' AND index_name = 'orders_by_shop'),
    'DO 0',
    'ALTER TABLE orders ADD KEY orders_by_shop (shop_id)'
);
PREPARE step FROM @step;
EXECUTE step;
