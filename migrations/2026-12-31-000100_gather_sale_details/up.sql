-- What no query looks for moves into one column, as JSON, where a new field of a sale needs no migration.
-- It is `Details` of src/ledger/sales/sale_rows.rs, and NULL if that has nothing.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'details'),
    'DO 0',
    'ALTER TABLE sales ADD details TEXT'
);
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'audience_role'),
    'UPDATE sales SET touched_at = touched_at, details = JSON_OBJECT(
        ''payment_window_seconds'', payment_window_seconds,
        ''audience_role'', audience_role,
        ''audience_until'', TIMESTAMPDIFF(MICROSECOND, ''1970-01-01'', audience_until),
        ''offered_after'', TIMESTAMPDIFF(MICROSECOND, ''1970-01-01'', offered_after),
        ''pause_decided_at'', TIMESTAMPDIFF(MICROSECOND, ''1970-01-01'', pause_decided_at)
     ) WHERE COALESCE(payment_window_seconds, audience_role, offered_after, pause_decided_at) IS NOT NULL',
    'DO 0'
);
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'audience_role'),
    'ALTER TABLE sales
        DROP payment_window_seconds, DROP audience_role, DROP audience_until, DROP offered_after, DROP pause_decided_at',
    'DO 0'
);
PREPARE step FROM @step;
EXECUTE step;
