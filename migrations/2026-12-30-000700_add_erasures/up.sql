-- Buyers whose orders and entries have their alias already. The row goes last, once nothing else holds the id.
CREATE TABLE IF NOT EXISTS erasures (
    alias    VARBINARY(255) NOT NULL PRIMARY KEY,
    buyer_id VARBINARY(255) NOT NULL,
    asked_at DATETIME(6) NOT NULL,
    KEY erasures_by_time (asked_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
