-- The shop within which a manager's reference is unique, or 0 for one that is unique in all.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'reference_shop_id'),
  'DO 0',
  'ALTER TABLE orders
     ADD reference_shop_id BIGINT NOT NULL DEFAULT 0,
     DROP KEY one_order_per_payment,
     ADD UNIQUE KEY one_order_per_payment (payment_reference, reference_shop_id)'
);
PREPARE step FROM @step;
EXECUTE step;

ALTER TABLE vouchers
  DROP KEY one_voucher_per_key,
  ADD UNIQUE KEY one_voucher_per_key (idempotency_key, shop_id);
