-- An hmdp database as copies of it really are. Its times are in Asia/Shanghai.
SET NAMES utf8mb4, sql_mode = '';

CREATE TABLE tb_shop_type (
    id BIGINT UNSIGNED PRIMARY KEY, create_time TIMESTAMP NULL, name VARCHAR(32), icon VARCHAR(255), sort INT UNSIGNED
) CHARSET = utf8mb4;
CREATE TABLE tb_shop (
    owner VARCHAR(32), id BIGINT UNSIGNED PRIMARY KEY, NAME VARCHAR(255), type_id BIGINT UNSIGNED, images VARCHAR(1024),
    area VARCHAR(128), address VARCHAR(255), x DOUBLE, y DOUBLE, avg_price BIGINT, sold INT, score INT(2) UNSIGNED ZEROFILL,
    open_hours VARCHAR(32)
) CHARSET = utf8mb4;
CREATE TABLE tb_voucher (
    id BIGINT UNSIGNED PRIMARY KEY, shop_id BIGINT UNSIGNED, title VARCHAR(255), sub_title VARCHAR(255), rules VARCHAR(1024),
    stock INT, pay_value BIGINT UNSIGNED, actual_value BIGINT, type TINYINT(1) UNSIGNED, status TINYINT(1) UNSIGNED
) CHARSET = utf8mb4;
CREATE TABLE tb_seckill_voucher (
    voucher_id BIGINT UNSIGNED PRIMARY KEY, stock INT, status INT, begin_time DATETIME, end_time DATETIME
);
CREATE TABLE tb_voucher_order (id BIGINT PRIMARY KEY, user_id BIGINT UNSIGNED, voucher_id BIGINT UNSIGNED, status TINYINT);
CREATE TABLE tb_user (id BIGINT UNSIGNED PRIMARY KEY, phone VARCHAR(11));
CREATE TABLE tb_blog (id BIGINT UNSIGNED PRIMARY KEY);

INSERT INTO tb_shop_type (id, name, icon, sort) VALUES (1, '美食', '/types/food.png', 2), (2, NULL, '', NULL);

INSERT INTO tb_shop (id, name, type_id, images, area, address, x, y, avg_price, score, open_hours) VALUES
    (1, '河边面馆 🍜', 1, 'https://img.example/1.jpg, /imgs/2.jpg,', '运河', '运河路1号', 120.15, 30.32, 80, 47, '10:00-22:00'),
    (2, 'Nothing known', NULL, NULL, NULL, 'Somewhere', NULL, NULL, NULL, NULL, NULL),
    (300, REPEAT('长', 130), 9, REPEAT('a.png,', 21), ' ', '', 0, 0, -1, 99, ''),
    (18446744073709551615, 'Too far', 1, '', '', 'Beyond', 1, 1, 1, 1, '');

INSERT INTO tb_voucher (id, shop_id, title, sub_title, rules, pay_value, actual_value, type, status) VALUES
    (1, 1, '50元代金券', '周一至周日', '全场通用\\n无需预约', 4750, 5000, 0, 1),
    (2, 1, 'On sale', NULL, NULL, 1, 10000, 1, 1),
    (3, 1, 'Sold out', '', '', 100, 200, 1, 1),
    (4, 1, 'Long over', NULL, NULL, 100, 200, 1, 1),
    (5, 1, 'No sale row', NULL, NULL, 100, 200, 1, 1),
    (6, 1, 'Zero dates', NULL, NULL, 100, 200, 1, 1),
    (7, 2, 'Oversold', NULL, NULL, 100, NULL, 1, 2),
    (8, 2, NULL, NULL, NULL, 100, 200, 0, NULL),
    (9, 77, 'No shop', NULL, NULL, 100, 200, 0, 1),
    (1900000000000000001, 300, 'A snowflake id', NULL, NULL, 0, 200, 1, 1),
    (1900000000000000002, 1, 'No price', NULL, NULL, NULL, 200, 0, 1);

INSERT INTO tb_seckill_voucher (voucher_id, stock, begin_time, end_time) VALUES
    (2, 3, '2022-01-26 10:00:00', '2099-01-01 08:00:00'),
    (3, 0, '2022-01-26 10:00:00', '2099-01-01 08:00:00'),
    (4, 17, '1970-01-01 00:00:01', '2022-01-27 00:00:00'),
    (6, 100, '0000-00-00 00:00:00', '2099-01-01 08:00:00'),
    (7, -9, '2022-01-26 10:00:00', '2099-01-01 08:00:00'),
    (8, 1, '2022-01-26 10:00:00', '2099-01-01 08:00:00'),
    (55, 1, NULL, NULL),
    (1900000000000000001, 1, '2022-01-26 10:00:00', '2099-01-01 08:00:00');

INSERT INTO tb_voucher_order VALUES (1, 1010, 2, 1), (2, 1011, 2, 2), (3, 1010, 3, 1);
INSERT INTO tb_user VALUES (1010, NULL), (1011, NULL);
