CREATE TABLE IF NOT EXISTS voucher_changes (
    id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    voucher_id BIGINT NOT NULL,
    changed_at DATETIME(6) NOT NULL,
    changed_by VARBINARY(255) NOT NULL,
    action     VARCHAR(32) CHARACTER SET ascii NOT NULL,
    -- A list of `ChangedField` of src/domain/catalogue/history.rs, as JSON.
    fields     MEDIUMTEXT NOT NULL,
    KEY changes_by_voucher (voucher_id, changed_at),
    KEY changes_by_author (changed_by)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
