-- `standing` is a sale's state apart from the clock, so that a key can hold it and still change only when that does.
-- Each key has all that src/catalogue/voucher_conditions.rs asks of a sale, so a list reads no rows.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'standing'),
  'DO 0',
  'ALTER TABLE sales
     ADD standing VARCHAR(10) CHARACTER SET ascii AS (CASE
       WHEN called_off_at IS NOT NULL THEN ''ENDED''
       WHEN paused THEN ''PAUSED''
       WHEN lined OR recorded - released >= stock THEN ''SOLD_OUT''
       ELSE ''OPEN'' END) STORED,
     DROP KEY sales_by_beginning,
     ADD KEY sales_by_beginning (begins_at, voucher_id, ends_at, standing, listed, shop_id),
     ADD KEY sales_by_end (ends_at, voucher_id, begins_at, standing, listed, shop_id),
     ADD KEY sales_by_standing (standing, ends_at, begins_at, listed, shop_id),
     ADD KEY sales_by_shop (shop_id, ends_at, begins_at, standing, listed)'
);
PREPARE step FROM @step;
EXECUTE step;
