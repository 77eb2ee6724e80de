-- One row, which API processes stamp while they can take payments. A gap in the stamps is an outage.
CREATE TABLE IF NOT EXISTS uptime (
  id            TINYINT NOT NULL PRIMARY KEY,
  stamped_at    DATETIME(6),
  serving_since DATETIME(6),
  -- The last stamp before the latest outage, and the least grace in force since. Only the audit reads them.
  outage_from   DATETIME(6),
  grace_seconds BIGINT
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

INSERT INTO uptime (id) VALUES (1) ON DUPLICATE KEY UPDATE id = id;
