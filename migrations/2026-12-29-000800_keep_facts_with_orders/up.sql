-- An order holds its shop, its amount and the version of its offer. Its sale has them ready for the writer.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'past_offers' AND column_name = 'version'),
  'DO 0',
  'ALTER TABLE past_offers ADD version INT NOT NULL DEFAULT 0'
);
PREPARE step FROM @step;
EXECUTE step;

UPDATE past_offers JOIN (
  SELECT voucher_id, through, ROW_NUMBER() OVER (PARTITION BY voucher_id ORDER BY through) - 1 AS place FROM past_offers
) AS numbered USING (voucher_id, through)
SET version = place;

SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'free'),
  'ALTER TABLE sales
     DROP free,
     ADD shop_id       BIGINT NOT NULL DEFAULT 0,
     ADD amount        DECIMAL(19, 4) NOT NULL DEFAULT 0,
     ADD currency      CHAR(3) CHARACTER SET ascii NOT NULL DEFAULT '''',
     ADD offer_version INT NOT NULL DEFAULT 0,
     ADD offered_after DATETIME(6)',
  'DO 0'
);
PREPARE step FROM @step;
EXECUTE step;

UPDATE sales JOIN vouchers ON vouchers.id = sales.voucher_id
SET sales.shop_id = vouchers.shop_id, sales.amount = vouchers.price, sales.currency = vouchers.currency,
  offer_version = (SELECT COUNT(*) FROM past_offers WHERE past_offers.voucher_id = vouchers.id),
  offered_after = (SELECT MAX(through) FROM past_offers WHERE past_offers.voucher_id = vouchers.id),
  touched_at = touched_at;

SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'shop_id'),
  'DO 0',
  'ALTER TABLE orders
     ADD shop_id       BIGINT NOT NULL DEFAULT 0,
     ADD amount        DECIMAL(19, 4) NOT NULL DEFAULT 0,
     ADD currency      CHAR(3) CHARACTER SET ascii NOT NULL DEFAULT '''',
     ADD offer_version INT NOT NULL DEFAULT 0'
);
PREPARE step FROM @step;
EXECUTE step;

-- A price could never change once its sale had an order.
UPDATE orders JOIN sales USING (voucher_id)
SET orders.shop_id = sales.shop_id, orders.amount = sales.amount, orders.currency = sales.currency,
  orders.offer_version = IF(sales.offer_version = 0, 0, (
    SELECT COUNT(*) FROM past_offers WHERE past_offers.voucher_id = orders.voucher_id AND through < orders.created_at
  ))
WHERE orders.shop_id = 0;

ALTER TABLE past_offers DROP PRIMARY KEY, ADD PRIMARY KEY (voucher_id, version);
