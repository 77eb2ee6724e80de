-- Times are UTC. What is compared byte for byte is VARBINARY, since collations fold case and spaces.
-- MySQL cannot roll back DDL, so every statement here can run twice.

-- Shop and voucher ids are taken under this row's lock, so they commit in order.
-- The cache's filter of known ids relies on that.
CREATE TABLE IF NOT EXISTS id_counters (
  name    VARCHAR(16) NOT NULL PRIMARY KEY,
  last_id BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

INSERT INTO id_counters VALUES ('shop_types', 0), ('shops', 0), ('vouchers', 0)
ON DUPLICATE KEY UPDATE last_id = last_id;

CREATE TABLE IF NOT EXISTS shop_types (
  id       BIGINT NOT NULL PRIMARY KEY,
  name     VARCHAR(128) NOT NULL,
  icon     VARCHAR(1024),
  position INT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS shops (
  id               BIGINT NOT NULL PRIMARY KEY,
  name             VARCHAR(128) NOT NULL,
  folded_name      VARBINARY(1536) NOT NULL,
  type_id          BIGINT,
  address          VARCHAR(255) NOT NULL,
  area             VARCHAR(128),
  longitude        DOUBLE,
  latitude         DOUBLE,
  images           MEDIUMTEXT NOT NULL,
  open_hours       VARCHAR(255),
  average_price    VARCHAR(32),
  average_currency CHAR(3),
  rating           DOUBLE,
  KEY shops_by_type (type_id),
  KEY shops_by_place (latitude, longitude),
  FOREIGN KEY (type_id) REFERENCES shop_types (id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS vouchers (
  id              BIGINT NOT NULL PRIMARY KEY,
  shop_id         BIGINT NOT NULL,
  title           VARCHAR(255) NOT NULL,
  subtitle        VARCHAR(255),
  rules           TEXT,
  price           VARCHAR(32) NOT NULL,
  value           VARCHAR(32) NOT NULL,
  currency        CHAR(3) NOT NULL,
  listed          BOOLEAN NOT NULL,
  idempotency_key VARBINARY(1020),
  input_digest    VARBINARY(32) NOT NULL,
  KEY vouchers_by_shop (shop_id),
  UNIQUE KEY one_voucher_per_key (idempotency_key),
  FOREIGN KEY (shop_id) REFERENCES shops (id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS sales (
  voucher_id             BIGINT NOT NULL PRIMARY KEY,
  stock                  INT NOT NULL,
  -- Units given back by cancelled, expired and refunded orders.
  released               BIGINT NOT NULL,
  begins_at              DATETIME(6) NOT NULL,
  ends_at                DATETIME(6) NOT NULL,
  paused                 BOOLEAN NOT NULL,
  listed                 BOOLEAN NOT NULL,
  -- Rises whenever a column above changes.
  version                BIGINT NOT NULL,
  -- The number of the sale's rows in `orders`, and a checksum of their ids.
  recorded               BIGINT NOT NULL,
  checksum               BIGINT NOT NULL,
  rejected               BIGINT NOT NULL,
  payment_window_seconds INT,
  free                   BOOLEAN NOT NULL,
  -- Whether the sale was open at any time before `changed_at`.
  was_open               BOOLEAN NOT NULL,
  changed_at             DATETIME(6) NOT NULL,
  -- The sale has left Redis for good, and MySQL answers for it.
  retired                BOOLEAN NOT NULL,
  KEY live_sales (retired),
  KEY sales_by_beginning (begins_at),
  CONSTRAINT never_oversold CHECK (recorded - released <= stock)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- Public: merchants report from it. A foreign key would cost a lookup for every order written.
CREATE TABLE IF NOT EXISTS orders (
  id                BIGINT NOT NULL PRIMARY KEY,
  voucher_id        BIGINT NOT NULL,
  buyer_id          VARBINARY(255) NOT NULL,
  status            VARCHAR(16) CHARACTER SET ascii NOT NULL,
  created_at        DATETIME(6) NOT NULL,
  confirmed_at      DATETIME(6) NOT NULL,
  updated_at        DATETIME(6) NOT NULL,
  pay_by            DATETIME(6),
  code              VARCHAR(12) CHARACTER SET ascii,
  paid_at           DATETIME(6),
  payment_reference VARBINARY(1020),
  redeemed_at       DATETIME(6),
  redemption_key    VARBINARY(1020),
  UNIQUE KEY one_order_per_buyer (buyer_id, voucher_id),
  UNIQUE KEY one_order_per_payment (payment_reference),
  UNIQUE KEY one_order_per_code (code),
  KEY orders_by_voucher (voucher_id),
  KEY orders_by_change (updated_at),
  KEY orders_by_deadline (status, pay_by)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The id alone is no key: an id that is already taken is one reason to reject an order.
CREATE TABLE IF NOT EXISTS rejected_orders (
  id         BIGINT NOT NULL,
  voucher_id BIGINT NOT NULL,
  buyer_id   VARBINARY(255) NOT NULL,
  reason     VARCHAR(16) CHARACTER SET ascii NOT NULL,
  updated_at DATETIME(6) NOT NULL,
  PRIMARY KEY (id, voucher_id, buyer_id),
  KEY rejections_by_voucher (voucher_id),
  KEY rejections_by_buyer (buyer_id),
  KEY rejections_by_change (updated_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS unreadable_messages (
  digest     VARBINARY(32) NOT NULL PRIMARY KEY,
  message    BLOB NOT NULL,
  reason     VARCHAR(255) NOT NULL,
  created_at DATETIME(6) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- Cache entries that a committed change has outdated. A row goes once Redis has dropped its entry.
CREATE TABLE IF NOT EXISTS outdated_entries (
  id      BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  kind    VARCHAR(16) CHARACTER SET ascii NOT NULL,
  subject BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
