-- The rare facts about an order, as `Fact` of src/domain/order/journal.rs. Rows are only ever added.
CREATE TABLE IF NOT EXISTS order_journal (
    order_id     BIGINT NOT NULL,
    -- Rises with each fact of the order.
    place        INT NOT NULL,
    kind         VARCHAR(24) CHARACTER SET ascii NOT NULL,
    -- NULL for an undo from a release that kept no time for it.
    happened_at  DATETIME(6),
    done_by      VARBINARY(255),
    amount       DECIMAL(19, 4),
    currency     CHAR(3) CHARACTER SET ascii,
    reference    VARBINARY(1020),
    reason       BLOB,
    usable_until DATETIME(6),
    -- The scan that was undone.
    scanned_at   DATETIME(6),
    scanned_in   BIGINT,
    scan_key     VARBINARY(1020),
    scanned_by   VARBINARY(255),
    PRIMARY KEY (order_id, place),
    KEY facts_by_time (kind, happened_at),
    KEY facts_by_scan (kind, scanned_at),
    KEY facts_by_shop (scanned_in),
    KEY facts_by_reference (reference),
    KEY facts_by_author (done_by),
    KEY facts_by_scanner (scanned_by)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'undone_scans'),
    'INSERT IGNORE INTO order_journal (order_id, place, kind, happened_at, scanned_at, scanned_in, scan_key)
     SELECT order_id, ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY redeemed_at), ''REDEMPTION_UNDONE'',
         undone_at, redeemed_at, shop_id, redemption_key
     FROM undone_scans',
    'DO 0'
);
PREPARE step FROM @step;
EXECUTE step;
DROP TABLE IF EXISTS undone_scans;

SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'refunded_amount'),
    'DO 0',
    'ALTER TABLE orders ADD refunded_amount DECIMAL(19, 4) NOT NULL DEFAULT 0, ADD extended_until DATETIME(6)'
);
PREPARE step FROM @step;
EXECUTE step;

-- Earlier refunds become whole ones.
UPDATE orders SET refunded_amount = amount WHERE status = 'REFUNDED';
INSERT IGNORE INTO order_journal (order_id, place, kind, happened_at, amount, currency)
SELECT id, 0, 'REFUNDED', updated_at, amount, currency FROM orders WHERE status = 'REFUNDED';

-- A list of `Extension` of src/domain/catalogue/extension.rs, as JSON.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'vouchers' AND column_name = 'extensions'),
    'DO 0',
    'ALTER TABLE vouchers ADD extensions TEXT'
);
PREPARE step FROM @step;
EXECUTE step;

-- `Pruning` of src/domain/sale/pruning.rs.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'pruning'),
    'DO 0',
    'ALTER TABLE sales ADD pruning TINYINT UNSIGNED NOT NULL DEFAULT 0'
);
PREPARE step FROM @step;
EXECUTE step;
