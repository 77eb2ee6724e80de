SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'sold_out_at'),
    'DO 0',
    'ALTER TABLE sales ADD sold_out_at DATETIME(6)'
);
PREPARE step FROM @step;
EXECUTE step;

-- Of an earlier sale it is known only if it is sold out, and no unit ever came back.
UPDATE sales
SET sold_out_at = (SELECT MAX(created_at) FROM orders WHERE orders.voucher_id = sales.voucher_id), touched_at = touched_at
WHERE sold_out_at IS NULL AND released = 0 AND recorded >= stock;
