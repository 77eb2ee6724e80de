-- For the pages of src/ledger/order_list.rs. A new order goes to the end of both, which costs the writer least.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.statistics
         WHERE table_schema = DATABASE() AND table_name = 'orders' AND index_name = 'orders_by_status'),
  'DO 0',
  'ALTER TABLE orders
     ADD KEY orders_by_status (status, updated_at),
     ADD KEY orders_by_voucher_and_status (voucher_id, status, updated_at)'
);
PREPARE step FROM @step;
EXECUTE step;
