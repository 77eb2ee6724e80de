-- The indexes are for src/ledger/books.rs. A new order goes to an end of both.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'redeemed_by'),
  'DO 0',
  'ALTER TABLE orders
     ADD redeemed_by VARBINARY(255),
     ADD KEY orders_by_confirmation (confirmed_at, voucher_id),
     ADD KEY orders_by_payment (paid_at, voucher_id)'
);
PREPARE step FROM @step;
EXECUTE step;

CREATE TABLE IF NOT EXISTS undone_scans (
  order_id       BIGINT NOT NULL,
  redeemed_at    DATETIME(6) NOT NULL,
  redemption_key VARBINARY(1020) NOT NULL,
  PRIMARY KEY (order_id, redeemed_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
