-- Whether a sale IN_WAVES has a unit left depends on the clock, so a list must read its row.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'sales' AND column_name = 'waves'),
    'DO 0',
    'ALTER TABLE sales
        ADD waves TEXT CHARACTER SET utf8mb4,
        MODIFY standing VARCHAR(10) CHARACTER SET ascii AS (CASE
            WHEN called_off_at IS NOT NULL THEN ''ENDED''
            WHEN paused THEN ''PAUSED''
            WHEN lined OR recorded - released >= stock THEN ''SOLD_OUT''
            WHEN waves IS NOT NULL THEN ''IN_WAVES''
            ELSE ''OPEN'' END) STORED'
);
PREPARE step FROM @step;
EXECUTE step;
