-- Each time that MySQL was found to have gone back in time. A row with voucher 0 is about the whole database.
CREATE TABLE IF NOT EXISTS setbacks (
  voucher_id   BIGINT      NOT NULL,
  noticed_at   DATETIME(6) NOT NULL,
  missing_from DATETIME(6) NOT NULL,
  restored     BIGINT      NOT NULL,
  lost         BIGINT      NOT NULL,
  PRIMARY KEY (voucher_id, noticed_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The latest of all stamps, of which Redis has a copy. Unlike `stamped_at`, it never falls while MySQL keeps its data.
SET @step = IF(
    EXISTS(SELECT 1 FROM information_schema.columns
           WHERE table_schema = DATABASE() AND table_name = 'uptime' AND column_name = 'newest_stamp'),
    'DO 0',
    'ALTER TABLE uptime ADD newest_stamp DATETIME(6)'
);
PREPARE step FROM @step;
EXECUTE step;
