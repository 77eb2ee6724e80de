-- What `flashgate import` has brought. A row outlasts its item, so that a repeat does not bring back what was deleted.
CREATE TABLE IF NOT EXISTS imported_items (
    kind   VARCHAR(16) CHARACTER SET ascii NOT NULL,
    id     BIGINT NOT NULL,
    source VARCHAR(512) NOT NULL,
    label  VARCHAR(512) NOT NULL,
    PRIMARY KEY (kind, id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- How many imports there have been, and how many ids they have passed over.
INSERT INTO id_counters VALUES ('imports', 0), ('gaps:shop_types', 0), ('gaps:shops', 0), ('gaps:vouchers', 0)
ON DUPLICATE KEY UPDATE last_id = last_id;
