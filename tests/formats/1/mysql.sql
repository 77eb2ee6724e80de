SET NAMES utf8mb4;
SET FOREIGN_KEY_CHECKS = 0;

CREATE TABLE `__diesel_schema_migrations` (
  `version` varchar(50) NOT NULL,
  `run_on` timestamp NOT NULL DEFAULT current_timestamp(),
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `__diesel_schema_migrations` VALUES ('20261225000000', '2026-12-26 12:16:53');

CREATE TABLE `id_counters` (
  `name` varchar(16) NOT NULL,
  `last_id` bigint(20) NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `id_counters` VALUES ('shops', '6');
INSERT INTO `id_counters` VALUES ('shop_types', '2');
INSERT INTO `id_counters` VALUES ('vouchers', '10');

CREATE TABLE `orders` (
  `id` bigint(20) NOT NULL,
  `voucher_id` bigint(20) NOT NULL,
  `buyer_id` varbinary(255) NOT NULL,
  `status` varchar(16) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `created_at` datetime(6) NOT NULL,
  `confirmed_at` datetime(6) NOT NULL,
  `updated_at` datetime(6) NOT NULL,
  `pay_by` datetime(6) DEFAULT NULL,
  `code` varchar(12) CHARACTER SET ascii COLLATE ascii_general_ci DEFAULT NULL,
  `paid_at` datetime(6) DEFAULT NULL,
  `payment_reference` varbinary(1020) DEFAULT NULL,
  `redeemed_at` datetime(6) DEFAULT NULL,
  `redemption_key` varbinary(1020) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_order_per_buyer` (`buyer_id`,`voucher_id`),
  UNIQUE KEY `one_order_per_payment` (`payment_reference`),
  UNIQUE KEY `one_order_per_code` (`code`),
  KEY `orders_by_voucher` (`voucher_id`),
  KEY `orders_by_change` (`updated_at`),
  KEY `orders_by_deadline` (`status`,`pay_by`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `orders` VALUES ('244053859820015617', '1', 'ann', 'CONFIRMED', '2026-12-26 12:16:53.281129', '2026-12-26 12:16:53.282603', '2026-12-26 12:16:53.282603', '2096-12-26 12:31:53.282603', NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` VALUES ('244053859867717633', '1', 'Ann', 'PAID', '2026-12-26 12:16:53.292775', '2026-12-26 12:16:53.294017', '2026-12-26 12:16:53.320783', '2026-12-26 12:31:53.294017', 'Y2TP794PR6TB', '2026-12-26 12:16:53.320783', 'pay-1', NULL, NULL);
INSERT INTO `orders` VALUES ('244053859895840769', '1', '买家:1', 'REDEEMED', '2026-12-26 12:16:53.299641', '2026-12-26 12:16:53.300314', '2026-12-26 12:16:53.332311', '2026-12-26 12:31:53.300314', 'X7D7WPBRK82T', '2026-12-26 12:16:53.325696', 'pay-2', '2026-12-26 12:16:53.332311', 'scan-1');
INSERT INTO `orders` VALUES ('244053859919728641', '1', 'cat', 'CANCELLED', '2026-12-26 12:16:53.305473', '2026-12-26 12:16:53.306250', '2026-12-26 12:16:53.337969', '2026-12-26 12:31:53.306250', NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` VALUES ('244053859949146113', '1', 'dan', 'REFUNDED', '2026-12-26 12:16:53.312655', '2026-12-26 12:16:53.313249', '2026-12-26 12:16:53.348644', '2026-12-26 12:31:53.313249', '856S6709YTJN', '2026-12-26 12:16:53.344735', 'pay-3', NULL, NULL);
INSERT INTO `orders` VALUES ('244053860156211202', '2', 'ann', 'CONFIRMED', '2026-12-26 12:16:53.363208', '2026-12-26 12:16:53.364304', '2026-12-26 12:16:53.364304', NULL, 'DKWGKTH2R2B7', NULL, NULL, NULL, NULL);
INSERT INTO `orders` VALUES ('244053860223959043', '3', 'eve', 'EXPIRED', '2026-12-26 12:16:53.379748', '2026-12-26 12:16:53.380887', '2026-12-26 12:16:54.474038', '2026-12-26 12:16:54.380887', NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` VALUES ('244053860311273476', '4', 'ann', 'CONFIRMED', '2026-12-26 12:16:53.401065', '2026-12-26 12:16:53.403132', '2026-12-26 12:16:53.403132', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` VALUES ('244053870371717127', '7', 'written', 'CONFIRMED', '2026-12-26 12:16:55.760076', '2026-12-26 12:16:55.761363', '2026-12-26 12:16:55.761363', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` VALUES ('244053870882119688', '8', 'written', 'CONFIRMED', '2026-12-26 12:16:55.884686', '2026-12-26 12:16:55.886996', '2026-12-26 12:16:55.886996', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` VALUES ('244053871571148809', '9', 'written', 'CONFIRMED', '2026-12-26 12:16:56.004330', '2026-12-26 12:16:56.006424', '2026-12-26 12:16:56.006424', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` VALUES ('244053871968473098', '10', 'written', 'CONFIRMED', '2026-12-26 12:16:56.101333', '2026-12-26 12:16:56.105386', '2026-12-26 12:16:56.105386', NULL, NULL, NULL, NULL, NULL, NULL);

CREATE TABLE `outdated_entries` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `kind` varchar(16) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `subject` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=33 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE `rejected_orders` (
  `id` bigint(20) NOT NULL,
  `voucher_id` bigint(20) NOT NULL,
  `buyer_id` varbinary(255) NOT NULL,
  `reason` varchar(16) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `updated_at` datetime(6) NOT NULL,
  PRIMARY KEY (`id`,`voucher_id`,`buyer_id`),
  KEY `rejections_by_voucher` (`voucher_id`),
  KEY `rejections_by_buyer` (`buyer_id`),
  KEY `rejections_by_change` (`updated_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `rejected_orders` VALUES ('244053865170898945', '1', 'ann', 'DUPLICATE', '2026-12-26 12:16:54.603616');

CREATE TABLE `sales` (
  `voucher_id` bigint(20) NOT NULL,
  `stock` int(11) NOT NULL,
  `released` bigint(20) NOT NULL,
  `begins_at` datetime(6) NOT NULL,
  `ends_at` datetime(6) NOT NULL,
  `paused` tinyint(1) NOT NULL,
  `listed` tinyint(1) NOT NULL,
  `version` bigint(20) NOT NULL,
  `recorded` bigint(20) NOT NULL,
  `checksum` bigint(20) NOT NULL,
  `rejected` bigint(20) NOT NULL,
  `payment_window_seconds` int(11) DEFAULT NULL,
  `free` tinyint(1) NOT NULL,
  `was_open` tinyint(1) NOT NULL,
  `changed_at` datetime(6) NOT NULL,
  `retired` tinyint(1) NOT NULL,
  PRIMARY KEY (`voucher_id`),
  KEY `live_sales` (`retired`),
  KEY `sales_by_beginning` (`begins_at`),
  CONSTRAINT `never_oversold` CHECK (`recorded` - `released` <= `stock`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `sales` VALUES ('1', '8', '2', '2020-01-01 00:00:00.123456', '2099-01-01 00:00:00.000000', '0', '1', '3', '5', '1814925317', '1', '900', '0', '0', '2026-12-26 12:16:53.255314', '0');
INSERT INTO `sales` VALUES ('2', '3', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '1487699970', '0', NULL, '1', '0', '2026-12-26 12:16:53.353254', '0');
INSERT INTO `sales` VALUES ('3', '3', '1', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '2', '1', '1555447811', '0', '1', '0', '0', '2026-12-26 12:16:53.373368', '0');
INSERT INTO `sales` VALUES ('4', '3', '0', '2020-01-01 00:00:00.000000', '2020-02-01 00:00:00.000000', '0', '1', '2', '1', '1642762244', '0', NULL, '0', '1', '2026-12-26 12:16:53.413537', '1');
INSERT INTO `sales` VALUES ('5', '3', '0', '2098-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '1', '1', '2', '0', '0', '0', NULL, '0', '0', '2026-12-26 12:16:53.429192', '0');
INSERT INTO `sales` VALUES ('7', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '3113271303', '0', NULL, '0', '0', '2026-12-26 12:16:55.747712', '0');
INSERT INTO `sales` VALUES ('8', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '3623673864', '0', NULL, '0', '0', '2026-12-26 12:16:55.872595', '0');
INSERT INTO `sales` VALUES ('9', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '17735689', '0', NULL, '0', '0', '2026-12-26 12:16:55.989766', '0');
INSERT INTO `sales` VALUES ('10', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '415059978', '0', NULL, '0', '0', '2026-12-26 12:16:56.086338', '0');

CREATE TABLE `shop_types` (
  `id` bigint(20) NOT NULL,
  `name` varchar(128) NOT NULL,
  `icon` varchar(1024) DEFAULT NULL,
  `position` int(11) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `shop_types` VALUES ('1', 'Food', 'https://shop.example/food.png', '2');
INSERT INTO `shop_types` VALUES ('2', '茶', NULL, '1');

CREATE TABLE `shops` (
  `id` bigint(20) NOT NULL,
  `name` varchar(128) NOT NULL,
  `folded_name` varbinary(1536) NOT NULL,
  `type_id` bigint(20) DEFAULT NULL,
  `address` varchar(255) NOT NULL,
  `area` varchar(128) DEFAULT NULL,
  `longitude` double DEFAULT NULL,
  `latitude` double DEFAULT NULL,
  `images` mediumtext NOT NULL,
  `open_hours` varchar(255) DEFAULT NULL,
  `average_price` varchar(32) DEFAULT NULL,
  `average_currency` char(3) DEFAULT NULL,
  `rating` double DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `shops_by_type` (`type_id`),
  KEY `shops_by_place` (`latitude`,`longitude`),
  CONSTRAINT `shops_ibfk_1` FOREIGN KEY (`type_id`) REFERENCES `shop_types` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `shops` VALUES ('1', 'Corner Noodles', 'corner noodles', '1', '1 Canal Road', 'Old Town', '120.148123456789', '30.25', '[\"a,b.png\",\"https://shop.example/c.png\"]', '10–22', '35.50', 'CNY', '4.7');
INSERT INTO `shops` VALUES ('2', 'Café Crème Brûlée', 'café crème brûlée', NULL, '1 Canal Road', NULL, '120.148123456789', '30.2421875', '[]', NULL, NULL, NULL, NULL);
INSERT INTO `shops` VALUES ('3', 'Luigi’s Pizza', 'luigi’s pizza', NULL, '1 Canal Road', NULL, '120.148123456789', '30.234375', '[]', NULL, NULL, NULL, NULL);
INSERT INTO `shops` VALUES ('4', 'ＴＯＫＹＯ Ｒａｍｅｎ', 'ｔｏｋｙｏ ｒａｍｅｎ', NULL, '1 Canal Road', NULL, '120.148123456789', '30.2265625', '[]', NULL, NULL, NULL, NULL);
INSERT INTO `shops` VALUES ('5', '西湖茶馆 🍵', '西湖茶馆 🍵', '2', '1 Canal Road', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL);
INSERT INTO `shops` VALUES ('6', 'Пельменная Ёлка', 'пельменная ёлка', NULL, '1 Canal Road', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL);

CREATE TABLE `unreadable_messages` (
  `digest` varbinary(32) NOT NULL,
  `message` blob NOT NULL,
  `reason` varchar(255) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  PRIMARY KEY (`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `unreadable_messages` VALUES (0xEF875A1705A5FDAC206BE996F4DC1F726EA6B68861EB741C37DEF7277F179E37, 'junk', 'not a message: expected value at line 1 column 1', '2026-12-26 12:16:54.612489');

CREATE TABLE `vouchers` (
  `id` bigint(20) NOT NULL,
  `shop_id` bigint(20) NOT NULL,
  `title` varchar(255) NOT NULL,
  `subtitle` varchar(255) DEFAULT NULL,
  `rules` text DEFAULT NULL,
  `price` varchar(32) NOT NULL,
  `value` varchar(32) NOT NULL,
  `currency` char(3) NOT NULL,
  `listed` tinyint(1) NOT NULL,
  `idempotency_key` varbinary(1020) DEFAULT NULL,
  `input_digest` varbinary(32) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_voucher_per_key` (`idempotency_key`),
  KEY `vouchers_by_shop` (`shop_id`),
  CONSTRAINT `vouchers_ibfk_1` FOREIGN KEY (`shop_id`) REFERENCES `shops` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `vouchers` VALUES ('1', '1', 'Lunch for two', 'Until 14:00', 'One for each table.\nNo \"takeaway\".', '47.50', '100.00', 'CNY', '1', 'lunch-1', 0xE446B18C84E11108187DAF9FB068A759159BCFD0ABB7DE45E338CF250D9C8754);
INSERT INTO `vouchers` VALUES ('2', '2', 'Free', NULL, NULL, '0.00', '10.00', 'CNY', '1', NULL, 0x9AE27C3B9874E816FD24CA179079EB4C41384A5B407D7095E05BDE30467F9BEF);
INSERT INTO `vouchers` VALUES ('3', '2', 'Pay at once', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0x99169F68FC209649AB2E2DD94E88FA967D451A58D874D7A621B2FE9C731B52AF);
INSERT INTO `vouchers` VALUES ('4', '2', 'Long over', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xB5364B92E55D53312D06079C19E3B85D075D84860CC7F90093E21A55EC90236A);
INSERT INTO `vouchers` VALUES ('5', '1', 'Upcoming', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xBDDF5EB5990E7D66A39F3A5D14944554164BA2461B073033BCBA639883368785);
INSERT INTO `vouchers` VALUES ('6', '1', 'A draft without a sale', NULL, NULL, '10.00', '10.00', 'CNY', '0', NULL, 0xEFB60F4DFB96975F6815249DEFF12D166B9FCEEC6E0A6B055F23470862420149);
INSERT INTO `vouchers` VALUES ('7', '3', 'stream-group', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0x8F661DF80D3A0E2A5024D5E3A2096842BC7D40FE58CE3F35D276A64B35C9C84E);
INSERT INTO `vouchers` VALUES ('8', '3', 'stream', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xC8FDFF25E8280C571514FA5611645D6A80FEF6B3320255F88BE52A57E0216796);
INSERT INTO `vouchers` VALUES ('9', '3', 'list', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xF67F46953222CD6C95CBCF03055A38AC6D0141A922C5DA9B1E6651C913D91201);
INSERT INTO `vouchers` VALUES ('10', '3', 'pubsub', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0x90B1F5CC838EFE4D0E9D6CE03B10F3EC02EA2D4877E3789B9835947B54E123B1);
