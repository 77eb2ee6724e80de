SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'vouchers' AND column_name = 'also_at'),
    'DO 0',
    'ALTER TABLE vouchers ADD also_at TEXT'
);
PREPARE step FROM @step;
EXECUTE step;

-- Finds the vouchers with `also_at` by any of their shops, their own too. One that is taken off the list keeps its row,
-- which leads to the scans that were made there.
CREATE TABLE IF NOT EXISTS voucher_shops (
    shop_id    BIGINT NOT NULL,
    voucher_id BIGINT NOT NULL,
    is_current BOOLEAN NOT NULL,
    PRIMARY KEY (shop_id, voucher_id),
    KEY shops_by_voucher (voucher_id),
    FOREIGN KEY (shop_id) REFERENCES shops (id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
