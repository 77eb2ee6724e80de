-- The addresses of a voucher's pictures, as JSON, and NULL if it has none.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'vouchers' AND column_name = 'images'),
    'DO 0',
    'ALTER TABLE vouchers ADD images MEDIUMTEXT CHARACTER SET utf8mb4'
);
PREPARE step FROM @step;
EXECUTE step;

SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'shops' AND column_name = 'blocked'),
    'DO 0',
    'ALTER TABLE shops ADD blocked BOOLEAN NOT NULL DEFAULT FALSE, ADD KEY blocked_shops (blocked)'
);
PREPARE step FROM @step;
EXECUTE step;

-- The blocked shops whose vouchers may not all be blocked yet, so that a worker can finish after a crash.
CREATE TABLE IF NOT EXISTS shop_blocks (
  shop_id    BIGINT         NOT NULL PRIMARY KEY,
  blocked_by VARBINARY(255) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- A copy of `sales.waves` that a key can sort. src/ledger/sales/wave_rows.rs explains the columns.
CREATE TABLE IF NOT EXISTS sale_waves (
  sale_id   BIGINT      NOT NULL,
  comes_at  DATETIME(6) NOT NULL,
  next_from DATETIME(6) NOT NULL,
  withheld  BIGINT      NOT NULL,
  PRIMARY KEY (sale_id, comes_at),
  KEY waves_by_time (comes_at, sale_id, next_from, withheld)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

REPLACE INTO sale_waves (sale_id, comes_at, next_from, withheld)
SELECT voucher_id, comes_at, IF(withheld >= stock, '1970-01-01', GREATEST(begins_at, COALESCE(previous, begins_at))), withheld
FROM (
  SELECT voucher_id, stock, begins_at, comes_at,
         LAG(comes_at) OVER (PARTITION BY voucher_id ORDER BY comes_at) AS previous,
         SUM(units) OVER (PARTITION BY voucher_id ORDER BY comes_at DESC) AS withheld
  FROM (
    SELECT voucher_id, MIN(stock) AS stock, MIN(begins_at) AS begins_at, SUM(units) AS units,
           CAST('1970-01-01' AS DATETIME(6)) + INTERVAL comes MICROSECOND AS comes_at
    FROM sales, JSON_TABLE(sales.waves, '$[*]' COLUMNS (comes BIGINT PATH '$.at', units INT PATH '$.units')) AS wave
    GROUP BY voucher_id, comes
  ) AS by_time
) AS summed;
