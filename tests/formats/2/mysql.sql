SET NAMES utf8mb4;
SET FOREIGN_KEY_CHECKS = 0;

CREATE TABLE `__diesel_schema_migrations` (
  `version` varchar(50) NOT NULL,
  `run_on` timestamp NOT NULL DEFAULT current_timestamp(),
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261225000000', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000000', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000100', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000200', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000300', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000400', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000500', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000600', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000700', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000800', '2026-12-29 14:10:46');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000900', '2026-12-29 14:10:46');

CREATE TABLE `creation_keys` (
  `kind` varchar(16) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `idempotency_key` varbinary(1020) NOT NULL,
  `input_digest` varbinary(32) NOT NULL,
  `id` bigint(20) NOT NULL,
  PRIMARY KEY (`kind`,`idempotency_key`),
  KEY `keys_by_id` (`kind`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `creation_keys` (`kind`, `idempotency_key`, `input_digest`, `id`) VALUES ('shops', 'k', 0x784042434AC57DE3C107FF0E2E9085C76CCF5E28CA6BCBEAE491FB43C08DE4CB, '7');
INSERT INTO `creation_keys` (`kind`, `idempotency_key`, `input_digest`, `id`) VALUES ('shop_types', 'k', 0xA3470970D97FC324E31EE943132119B044CEA3D740E575039DDA96C300D51F52, '3');

CREATE TABLE `draw_seeds` (
  `voucher_id` bigint(20) NOT NULL,
  `seed` varbinary(32) NOT NULL,
  PRIMARY KEY (`voucher_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `draw_seeds` (`voucher_id`, `seed`) VALUES ('7', 0x3A23A4EF69F806F299203D5BD72F0BC5B1537FD6546AA74A8DD48E1CF31CA029);
INSERT INTO `draw_seeds` (`voucher_id`, `seed`) VALUES ('8', 0xA02F08A29E0A0AB05A8BF2BDD955682F24492ABAF5F0671445715785D7D1C935);

CREATE TABLE `entries` (
  `voucher_id` bigint(20) NOT NULL,
  `id` bigint(20) NOT NULL,
  `buyer_id` varbinary(255) NOT NULL,
  `line_rank` varbinary(33) NOT NULL,
  `status` varchar(8) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `number` bigint(20) DEFAULT NULL,
  `created_at` datetime(6) NOT NULL,
  PRIMARY KEY (`voucher_id`,`id`),
  UNIQUE KEY `one_entry_per_buyer` (`buyer_id`,`voucher_id`),
  KEY `entries_by_rank` (`voucher_id`,`line_rank`,`status`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '1', 'buyer-0', 0x00A58973B9F9A561D961E33DDF12BACCA3708279F2C9FC4696830F948E1C1D9951, 'LEFT', '4', '2026-12-29 14:10:49.254843');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '2', 'buyer-5', 0x00FB8BA0BE7305FCF4193CB2ED54383EAB21C6D8BCDF51F4F4E547A5D834E48CA7, 'WAITING', '6', '2026-12-29 14:10:49.262305');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '3', 'buyer-1', 0x0082713FB08CE554EC19390650CBD2C87ABD16FEF426235AB0DDDC674FA06DD953, 'WON', '2', '2026-12-29 14:10:49.262305');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '4', 'buyer-2', 0x00222E45C164083B1BB2653529BFE8F1553C3E83FC5CB0FAC9BB7737524928987C, 'WON', '1', '2026-12-29 14:10:49.262305');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '5', 'buyer-3', 0x00B6A611F8E2404539B2BC7EB1E298E34DC5AE2F4E091EACB08C091D6B290EED77, 'WAITING', '5', '2026-12-29 14:10:49.262305');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '6', 'buyer-4', 0x0089E85E94D69D47D8E0D1E605D1C494477509424455DCA6EFD2F39D00F21F3EEE, 'WAITING', '3', '2026-12-29 14:10:49.262305');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '7', 'left', '\0\0\0\0\0\0\0', 'LEFT', NULL, '2026-12-29 14:10:50.414722');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '8', 'late', '\0\0\0\0\0\0\0', 'WAITING', NULL, '2026-12-29 14:10:50.424479');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('8', '1', 'ann', 0x00938CAAF48FA75120D940FF6C9121FB393FCCC668B44D628FB1D3B701F52C0534, 'WAITING', NULL, '2026-12-29 14:10:50.478802');

CREATE TABLE `events` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `kind` varchar(32) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `size` int(11) NOT NULL,
  `payload` mediumblob NOT NULL,
  `happened_at` datetime(6) NOT NULL,
  `state` varchar(8) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `asked_at` datetime(6) NOT NULL,
  `attempts` int(11) NOT NULL,
  `due_at` datetime(6) NOT NULL,
  `claim` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `events_by_time` (`happened_at`),
  KEY `events_by_turn` (`state`,`due_at`,`kind`,`size`,`asked_at`)
) ENGINE=InnoDB AUTO_INCREMENT=36 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('1', 'order.confirmed', '1', '[{\"o\":245196465205915649,\"v\":1,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798553446857568,\"d\":1798554346857568}]', '2096-12-29 14:10:46.857568', 'WAITING', '2096-12-29 14:10:46.857568', '0', '2026-12-29 14:10:46.857568', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('2', 'order.confirmed', '1', '[{\"o\":245196465266941953,\"v\":1,\"b\":\"Ann\",\"s\":\"CONFIRMED\",\"t\":1798553446872313,\"d\":1798554346872313}]', '2096-12-29 14:10:46.872313', 'WAITING', '2096-12-29 14:10:46.872313', '0', '2026-12-29 14:10:46.872313', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('3', 'order.confirmed', '1', '[{\"o\":245196465300226049,\"v\":1,\"b\":\"买家:1\",\"s\":\"CONFIRMED\",\"t\":1798553446880085,\"d\":1798554346880085}]', '2096-12-29 14:10:46.880085', 'WAITING', '2096-12-29 14:10:46.880085', '0', '2026-12-29 14:10:46.880085', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('4', 'order.confirmed', '1', '[{\"o\":245196465333583873,\"v\":1,\"b\":\"cat\",\"s\":\"CONFIRMED\",\"t\":1798553446888380,\"d\":1798554346888380}]', '2096-12-29 14:10:46.888380', 'WAITING', '2096-12-29 14:10:46.888380', '0', '2026-12-29 14:10:46.888380', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('5', 'order.confirmed', '1', '[{\"o\":245196465368006657,\"v\":1,\"b\":\"dan\",\"s\":\"CONFIRMED\",\"t\":1798553446896409,\"d\":1798554346896409}]', '2096-12-29 14:10:46.896409', 'WAITING', '2096-12-29 14:10:46.896409', '0', '2026-12-29 14:10:46.896409', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('6', 'order.paid', '1', '[{\"o\":245196465266941953,\"v\":1,\"b\":\"Ann\",\"s\":\"PAID\",\"t\":1798553446904497,\"d\":1798554346872313,\"p\":[\"2026-12-29T14:10:46.904497Z\",\"pay-1\"]}]', '2096-12-29 14:10:46.904497', 'WAITING', '2096-12-29 14:10:46.904497', '0', '2026-12-29 14:10:46.904497', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('7', 'order.paid', '1', '[{\"o\":245196465300226049,\"v\":1,\"b\":\"买家:1\",\"s\":\"PAID\",\"t\":1798553446911109,\"d\":1798554346880085,\"p\":[\"2026-12-29T14:10:46.911109Z\",\"pay-2\"]}]', '2096-12-29 14:10:46.911109', 'WAITING', '2096-12-29 14:10:46.911109', '0', '2026-12-29 14:10:46.911109', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('8', 'order.redeemed', '1', '[{\"o\":245196465300226049,\"v\":1,\"b\":\"买家:1\",\"s\":\"REDEEMED\",\"t\":1798553446918615,\"d\":1798554346880085,\"p\":[\"2026-12-29T14:10:46.911109Z\",\"pay-2\"]}]', '2096-12-29 14:10:46.918615', 'WAITING', '2096-12-29 14:10:46.918615', '0', '2026-12-29 14:10:46.918615', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('9', 'order.cancelled', '1', '[{\"o\":245196465333583873,\"v\":1,\"b\":\"cat\",\"s\":\"CANCELLED\",\"t\":1798553446926006,\"d\":1798554346888380}]', '2096-12-29 14:10:46.926006', 'WAITING', '2096-12-29 14:10:46.926006', '0', '2026-12-29 14:10:46.926006', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('10', 'order.paid', '1', '[{\"o\":245196465368006657,\"v\":1,\"b\":\"dan\",\"s\":\"PAID\",\"t\":1798553446933385,\"d\":1798554346896409,\"p\":[\"2026-12-29T14:10:46.933385Z\",\"pay-3\"]}]', '2096-12-29 14:10:46.933385', 'WAITING', '2096-12-29 14:10:46.933385', '0', '2026-12-29 14:10:46.933385', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('11', 'order.refunded', '1', '[{\"o\":245196465368006657,\"v\":1,\"b\":\"dan\",\"s\":\"REFUNDED\",\"t\":1798553446938884,\"d\":1798554346896409,\"p\":[\"2026-12-29T14:10:46.933385Z\",\"pay-3\"]}]', '2096-12-29 14:10:46.938884', 'WAITING', '2096-12-29 14:10:46.938884', '0', '2026-12-29 14:10:46.938884', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('12', 'order.confirmed', '1', '[{\"o\":245196465626554370,\"v\":2,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798553446960941}]', '2096-12-29 14:10:46.960941', 'WAITING', '2096-12-29 14:10:46.960941', '0', '2026-12-29 14:10:46.960941', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('13', 'order.confirmed', '1', '[{\"o\":245196465723813891,\"v\":3,\"b\":\"eve\",\"s\":\"CONFIRMED\",\"t\":1798553446984263,\"d\":1798553447984263}]', '2096-12-29 14:10:46.984263', 'WAITING', '2096-12-29 14:10:46.984263', '0', '2026-12-29 14:10:46.984263', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('14', 'order.confirmed', '1', '[{\"o\":245196466020331524,\"v\":4,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798553447007741}]', '2096-12-29 14:10:47.007741', 'WAITING', '2096-12-29 14:10:47.007741', '0', '2026-12-29 14:10:47.007741', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('15', 'order.expired', '1', '[{\"o\":245196465723813891,\"v\":3,\"b\":\"eve\",\"s\":\"EXPIRED\",\"t\":1798553448055383,\"d\":1798553447984263}]', '2096-12-29 14:10:48.055383', 'WAITING', '2096-12-29 14:10:48.055383', '0', '2026-12-29 14:10:48.055383', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('16', 'order.rejected', '1', '[{\"o\":245196470814724097,\"v\":1,\"b\":\"ann\",\"s\":\"REJECTED\",\"t\":1798553448196012,\"r\":\"DUPLICATE\"}]', '2096-12-29 14:10:48.196012', 'WAITING', '2096-12-29 14:10:48.196012', '0', '2026-12-29 14:10:48.196012', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('17', 'order.confirmed', '2', '[{\"o\":245196480357117959,\"v\":7,\"b\":\"buyer-2\",\"s\":\"CONFIRMED\",\"t\":1798553450361600},{\"o\":245196480357118023,\"v\":7,\"b\":\"buyer-1\",\"s\":\"CONFIRMED\",\"t\":1798553450361600}]', '2096-12-29 14:10:50.361600', 'DONE', '2096-12-29 14:10:50.361600', '0', '2026-12-29 14:10:58.434337', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('18', 'order.confirmed', '1', '[{\"o\":245196480911724553,\"v\":9,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798553450497626}]', '2096-12-29 14:10:50.497626', 'DONE', '2096-12-29 14:10:50.497626', '0', '2026-12-29 14:10:58.651693', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('19', 'order.confirmed', '1', '[{\"o\":245196481015386121,\"v\":9,\"b\":\"bob\",\"s\":\"CONFIRMED\",\"t\":1798553450522979}]', '2096-12-29 14:10:50.522979', 'DONE', '2096-12-29 14:10:50.522979', '0', '2026-12-29 14:10:58.651693', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('23', 'order.confirmed', '1', '[{\"o\":245196481251057674,\"v\":10,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798553450580647}]', '2096-12-29 14:10:50.580647', 'DONE', '2096-12-29 14:10:50.580647', '0', '2026-12-29 14:10:58.651693', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('25', 'order.confirmed', '1', '[{\"o\":245196481336074250,\"v\":10,\"b\":\"bob\",\"s\":\"CONFIRMED\",\"t\":1798553450601047}]', '2096-12-29 14:10:50.601047', 'DONE', '2096-12-29 14:10:50.601047', '0', '2026-12-29 14:10:58.651693', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('26', 'order.paid', '1', '[{\"o\":245196480911724553,\"v\":9,\"b\":\"ann\",\"s\":\"PAID\",\"t\":1798553450538840,\"p\":[\"2026-12-29T14:10:50.538840Z\",\"r-1\"]}]', '2096-12-29 14:10:50.538840', 'WAITING', '2096-12-29 14:10:50.538840', '1', '2026-12-29 14:10:54.708353', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('27', 'order.redeemed', '1', '[{\"o\":245196480911724553,\"v\":9,\"b\":\"ann\",\"s\":\"REDEEMED\",\"t\":1798553450551536,\"p\":[\"2026-12-29T14:10:50.538840Z\",\"r-1\"]}]', '2096-12-29 14:10:50.551536', 'WAITING', '2096-12-29 14:10:50.551536', '1', '2026-12-29 14:10:55.044409', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('28', 'order.redemption_undone', '1', '[{\"o\":245196480911724553,\"v\":9,\"b\":\"ann\",\"s\":\"PAID\",\"t\":1798553450558686,\"p\":[\"2026-12-29T14:10:50.538840Z\",\"r-1\"]}]', '2096-12-29 14:10:50.558686', 'WAITING', '2096-12-29 14:10:50.558686', '1', '2026-12-29 14:10:56.199412', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('29', 'order.paid', '1', '[{\"o\":245196481251057674,\"v\":10,\"b\":\"ann\",\"s\":\"PAID\",\"t\":1798553450594135,\"p\":[\"2026-12-29T14:10:50.594135Z\",\"pay-4\"]}]', '2096-12-29 14:10:50.594135', 'WAITING', '2096-12-29 14:10:50.594135', '1', '2026-12-29 14:10:56.042414', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('31', 'order.cancelled', '1', '[{\"o\":245196481336074250,\"v\":10,\"b\":\"bob\",\"s\":\"CANCELLED\",\"t\":1798553450826284}]', '2096-12-29 14:10:50.826284', 'WAITING', '2096-12-29 14:10:50.826284', '1', '2026-12-29 14:10:55.124085', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('32', 'order.confirmed', '1', '[{\"o\":245196483265458188,\"v\":12,\"b\":\"written\",\"s\":\"CONFIRMED\",\"t\":1798553451025188}]', '2096-12-29 14:10:51.025188', 'WAITING', '2096-12-29 14:10:51.025188', '0', '2026-12-29 14:10:51.025188', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('33', 'order.confirmed', '1', '[{\"o\":245196483825057805,\"v\":13,\"b\":\"written\",\"s\":\"CONFIRMED\",\"t\":1798553451159762}]', '2096-12-29 14:10:51.159762', 'WAITING', '2096-12-29 14:10:51.159762', '0', '2026-12-29 14:10:51.159762', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('34', 'order.confirmed', '1', '[{\"o\":245196484437491726,\"v\":14,\"b\":\"written\",\"s\":\"CONFIRMED\",\"t\":1798553451311213}]', '2096-12-29 14:10:51.311213', 'WAITING', '2096-12-29 14:10:51.311213', '0', '2026-12-29 14:10:51.311213', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('35', 'order.confirmed', '1', '[{\"o\":245196485069459471,\"v\":15,\"b\":\"written\",\"s\":\"CONFIRMED\",\"t\":1798553451465704}]', '2096-12-29 14:10:51.465704', 'WAITING', '2096-12-29 14:10:51.465704', '0', '2026-12-29 14:10:51.465704', NULL);

CREATE TABLE `id_counters` (
  `name` varchar(16) NOT NULL,
  `last_id` bigint(20) NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('shops', '7');
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('shop_types', '3');
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('vouchers', '15');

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
  `redeemed_by` varbinary(255) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_order_per_buyer` (`buyer_id`,`voucher_id`),
  UNIQUE KEY `one_order_per_payment` (`payment_reference`),
  UNIQUE KEY `one_order_per_code` (`code`),
  KEY `orders_by_voucher` (`voucher_id`),
  KEY `orders_by_change` (`updated_at`),
  KEY `orders_by_deadline` (`status`,`pay_by`),
  KEY `orders_by_status` (`status`,`updated_at`),
  KEY `orders_by_voucher_and_status` (`voucher_id`,`status`,`updated_at`),
  KEY `orders_by_confirmation` (`confirmed_at`,`voucher_id`),
  KEY `orders_by_payment` (`paid_at`,`voucher_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196465205915649', '1', 'ann', 'CONFIRMED', '2026-12-29 14:10:46.855163', '2026-12-29 14:10:46.857568', '2026-12-29 14:10:46.857568', '2096-12-29 14:25:46.857568', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196465266941953', '1', 'Ann', 'PAID', '2026-12-29 14:10:46.870062', '2026-12-29 14:10:46.872313', '2026-12-29 14:10:46.904497', '2026-12-29 14:25:46.872313', 'MR0VH0K9EQP0', '2026-12-29 14:10:46.904497', 'pay-1', NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196465300226049', '1', '买家:1', 'REDEEMED', '2026-12-29 14:10:46.878188', '2026-12-29 14:10:46.880085', '2026-12-29 14:10:46.918615', '2026-12-29 14:25:46.880085', '7DFKBT3AS2CP', '2026-12-29 14:10:46.911109', 'pay-2', '2026-12-29 14:10:46.918615', 'scan-1', 'operator');
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196465333583873', '1', 'cat', 'CANCELLED', '2026-12-29 14:10:46.886332', '2026-12-29 14:10:46.888380', '2026-12-29 14:10:46.926006', '2026-12-29 14:25:46.888380', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196465368006657', '1', 'dan', 'REFUNDED', '2026-12-29 14:10:46.894736', '2026-12-29 14:10:46.896409', '2026-12-29 14:10:46.938884', '2026-12-29 14:25:46.896409', 'EDZZS93XJHF7', '2026-12-29 14:10:46.933385', 'pay-3', NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196465626554370', '2', 'ann', 'CONFIRMED', '2026-12-29 14:10:46.957858', '2026-12-29 14:10:46.960941', '2026-12-29 14:10:46.960941', NULL, 'SJVMT9ZY6MFT', NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196465723813891', '3', 'eve', 'EXPIRED', '2026-12-29 14:10:46.981603', '2026-12-29 14:10:46.984263', '2026-12-29 14:10:48.055383', '2026-12-29 14:10:47.984263', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196466020331524', '4', 'ann', 'CONFIRMED', '2026-12-29 14:10:47.005419', '2026-12-29 14:10:47.007741', '2026-12-29 14:10:47.007741', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196480357117959', '7', 'buyer-2', 'CONFIRMED', '2026-12-29 14:10:50.359883', '2026-12-29 14:10:50.361600', '2026-12-29 14:10:50.361600', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196480357118023', '7', 'buyer-1', 'CONFIRMED', '2026-12-29 14:10:50.359883', '2026-12-29 14:10:50.361600', '2026-12-29 14:10:50.361600', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196480911724553', '9', 'ann', 'PAID', '2026-12-29 14:10:50.495285', '2026-12-29 14:10:50.497626', '2026-12-29 14:10:50.558686', NULL, 'DY5PNVFX6DCE', '2026-12-29 14:10:50.538840', 'r-1', NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196481015386121', '9', 'bob', 'CONFIRMED', '2026-12-29 14:10:50.520593', '2026-12-29 14:10:50.522979', '2026-12-29 14:10:50.522979', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196481251057674', '10', 'ann', 'PAID', '2026-12-29 14:10:50.578130', '2026-12-29 14:10:50.580647', '2026-12-29 14:10:50.594135', NULL, 'ZGAVA0VAWB4Q', '2026-12-29 14:10:50.594135', 'pay-4', NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196481336074250', '10', 'bob', 'CANCELLED', '2026-12-29 14:10:50.598886', '2026-12-29 14:10:50.601047', '2026-12-29 14:10:50.826284', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196483265458188', '12', 'written', 'CONFIRMED', '2026-12-29 14:10:51.021351', '2026-12-29 14:10:51.025188', '2026-12-29 14:10:51.025188', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196483825057805', '13', 'written', 'CONFIRMED', '2026-12-29 14:10:51.157972', '2026-12-29 14:10:51.159762', '2026-12-29 14:10:51.159762', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196484437491726', '14', 'written', 'CONFIRMED', '2026-12-29 14:10:51.307492', '2026-12-29 14:10:51.311213', '2026-12-29 14:10:51.311213', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`) VALUES ('245196485069459471', '15', 'written', 'CONFIRMED', '2026-12-29 14:10:51.461781', '2026-12-29 14:10:51.465704', '2026-12-29 14:10:51.465704', NULL, NULL, NULL, NULL, NULL, NULL, NULL);

CREATE TABLE `outdated_entries` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `kind` varchar(16) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `subject` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=51 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE `past_offers` (
  `voucher_id` bigint(20) NOT NULL,
  `through` datetime(6) NOT NULL,
  `offer` text NOT NULL,
  PRIMARY KEY (`voucher_id`,`through`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `past_offers` (`voucher_id`, `through`, `offer`) VALUES ('9', '2026-12-29 14:10:50.511949', '{\"price\":{\"amount\":\"10.00\",\"currency\":\"CNY\"},\"rules\":null,\"subtitle\":null,\"title\":\"Before\",\"validity\":{\"days\":null,\"from\":null,\"until\":\"2099-06-01T00:00:00Z\"},\"value\":{\"amount\":\"10.00\",\"currency\":\"CNY\"}}');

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
INSERT INTO `rejected_orders` (`id`, `voucher_id`, `buyer_id`, `reason`, `updated_at`) VALUES ('245196470814724097', '1', 'ann', 'DUPLICATE', '2026-12-29 14:10:48.196012');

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
  `cut_off` datetime(6) DEFAULT NULL,
  `cut_off_as_of` datetime(6) DEFAULT NULL,
  `pause_decided_at` datetime(6) DEFAULT NULL,
  `touched_at` datetime(6) NOT NULL DEFAULT current_timestamp(6) ON UPDATE current_timestamp(6),
  `audience_role` varchar(255) DEFAULT NULL,
  `audience_until` datetime(6) DEFAULT NULL,
  `lined` tinyint(1) NOT NULL DEFAULT 0,
  `line` text DEFAULT NULL,
  `called_off_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`voucher_id`),
  KEY `live_sales` (`retired`),
  KEY `sales_by_beginning` (`begins_at`),
  KEY `lined_sales` (`lined`),
  KEY `called_off_sales` (`called_off_at`),
  CONSTRAINT `never_oversold` CHECK (`recorded` - `released` <= `stock`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('1', '8', '2', '2020-01-01 00:00:00.123456', '2099-01-01 00:00:00.000000', '0', '1', '3', '5', '778964997', '1', '900', '0', '0', '2026-12-29 14:10:46.829279', '0', NULL, NULL, NULL, '2026-12-29 14:10:48.197813', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('2', '3', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '3923386370', '0', NULL, '1', '0', '2026-12-29 14:10:46.947443', '0', NULL, NULL, NULL, '2026-12-29 14:10:46.962148', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('3', '3', '1', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '2', '1', '4020645891', '0', '1', '0', '0', '2026-12-29 14:10:46.972372', '0', NULL, NULL, NULL, '2026-12-29 14:10:48.059189', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('4', '3', '0', '2020-01-01 00:00:00.000000', '2020-02-01 00:00:00.000000', '0', '1', '2', '1', '22196228', '0', NULL, '0', '1', '2026-12-29 14:10:47.022595', '1', '2026-12-29 14:10:47.026133', '2026-12-29 14:10:47.022595', NULL, '2026-12-29 14:10:47.876122', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('5', '3', '0', '2098-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '1', '1', '2', '0', '0', '0', NULL, '0', '0', '2026-12-29 14:10:47.043544', '0', '2026-12-29 14:10:47.046200', '2026-12-29 14:10:47.043544', '2026-12-29 14:10:47.042525', '2026-12-29 14:10:47.048302', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('7', '2', '0', '2026-12-29 14:10:50.266000', '2099-01-01 00:00:00.000000', '0', '1', '2', '2', '2948161614', '0', NULL, '0', '0', '2026-12-29 14:10:49.269554', '0', '2026-12-29 14:10:49.235843', '2026-12-29 14:10:49.269554', NULL, '2026-12-29 14:10:50.459262', NULL, NULL, '1', '{\"arrivals\":8,\"changes\":4,\"draw\":{\"entries_open_at\":\"2026-12-29T14:10:49.235843Z\",\"result\":{\"entrants\":6,\"last_winning\":[130,113,63,176,140,229,84,236,25,57,6,80,203,210,200,122,189,22,254,244,38,35,90,176,221,220,103,79,160,109,217,83],\"seed\":[58,35,164,239,105,248,6,242,153,32,61,91,215,47,11,197,177,83,127,214,84,106,167,74,141,212,142,28,243,28,160,41]},\"seed_hash\":[244,67,29,140,91,241,46,224,0,177,185,44,66,240,86,226,107,72,250,238,95,206,97,63,119,49,191,233,90,235,49,42]},\"last_number\":6,\"lost_through\":\"Front\",\"numbered_through\":{\"Ticket\":[255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255]},\"owed\":0,\"served_number\":2,\"served_through\":{\"Ticket\":[130,113,63,176,140,229,84,236,25,57,6,80,203,210,200,122,189,22,254,244,38,35,90,176,221,220,103,79,160,109,217,83]},\"waiting\":4,\"waiting_list\":true}', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('8', '1', '0', '2098-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '0', '0', '0', NULL, '0', '0', '2026-12-29 14:10:50.465527', '0', '2026-12-29 14:10:50.465527', '2026-12-29 14:10:50.465527', NULL, '2026-12-29 14:10:50.480365', 'gold', NULL, '1', '{\"arrivals\":1,\"changes\":0,\"draw\":{\"entries_open_at\":\"2026-12-29T14:10:50.465527Z\",\"result\":null,\"seed_hash\":[7,202,188,40,219,90,251,89,10,157,247,120,18,212,193,93,250,88,118,83,82,222,2,203,61,247,151,76,43,15,89,142]},\"last_number\":0,\"lost_through\":\"Front\",\"numbered_through\":\"Front\",\"owed\":0,\"served_number\":0,\"served_through\":\"Front\",\"waiting\":1,\"waiting_list\":false}', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('9', '2', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '2', '4161036306', '0', NULL, '0', '0', '2026-12-29 14:10:50.484823', '0', NULL, NULL, NULL, '2026-12-29 14:10:50.525092', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('10', '2', '1', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '3', '2', '526090260', '0', NULL, '0', '1', '2026-12-29 14:10:50.609527', '0', '2026-12-29 14:10:50.612805', '2026-12-29 14:10:50.609527', NULL, '2026-12-29 14:10:50.829433', NULL, NULL, '0', NULL, '2026-12-29 14:10:50.609527');
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('11', '2', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '0', '0', '0', NULL, '0', '0', '2026-12-29 14:10:50.621651', '0', NULL, NULL, NULL, '2026-12-29 14:10:50.622101', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('12', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '87453708', '0', NULL, '0', '0', '2026-12-29 14:10:50.999756', '0', NULL, NULL, NULL, '2026-12-29 14:10:51.027758', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('13', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '647053325', '0', NULL, '0', '0', '2026-12-29 14:10:51.144268', '0', NULL, NULL, NULL, '2026-12-29 14:10:51.163567', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('14', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '1259487246', '0', NULL, '0', '0', '2026-12-29 14:10:51.294768', '0', NULL, NULL, NULL, '2026-12-29 14:10:51.313033', NULL, NULL, '0', NULL, NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `free`, `was_open`, `changed_at`, `retired`, `cut_off`, `cut_off_as_of`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`) VALUES ('15', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '1891454991', '0', NULL, '0', '0', '2026-12-29 14:10:51.440574', '0', NULL, NULL, NULL, '2026-12-29 14:10:51.467988', NULL, NULL, '0', NULL, NULL);

CREATE TABLE `shop_types` (
  `id` bigint(20) NOT NULL,
  `name` varchar(128) NOT NULL,
  `icon` varchar(1024) DEFAULT NULL,
  `position` int(11) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `shop_types` (`id`, `name`, `icon`, `position`) VALUES ('1', 'Food', 'https://shop.example/food.png', '2');
INSERT INTO `shop_types` (`id`, `name`, `icon`, `position`) VALUES ('2', '茶', NULL, '1');
INSERT INTO `shop_types` (`id`, `name`, `icon`, `position`) VALUES ('3', 'Fairs', NULL, '0');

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
  `search_name` varbinary(4608) DEFAULT NULL,
  `search_source` varbinary(512) DEFAULT NULL,
  `search_is_stale` tinyint(1) GENERATED ALWAYS AS (!(`search_source` <=> cast(`name` as char charset binary))) STORED,
  PRIMARY KEY (`id`),
  KEY `shops_by_type` (`type_id`),
  KEY `shops_by_place` (`latitude`,`longitude`),
  KEY `shops_to_fold` (`search_is_stale`),
  CONSTRAINT `shops_ibfk_1` FOREIGN KEY (`type_id`) REFERENCES `shop_types` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `shops` (`id`, `name`, `folded_name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`, `search_source`) VALUES ('1', 'Corner Noodles', 'corner noodles', '1', '1 Canal Road', 'Old Town', '120.148123456789', '30.25', '[\"a,b.png\",\"https://shop.example/c.png\"]', '10–22', '35.50', 'CNY', '4.7', 'corner noodles', 'Corner Noodles');
INSERT INTO `shops` (`id`, `name`, `folded_name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`, `search_source`) VALUES ('2', 'Café Crème Brûlée', 'café crème brûlée', NULL, '1 Canal Road', NULL, '120.148123456789', '30.2421875', '[]', NULL, NULL, NULL, NULL, 'cafe creme brulee', 'Café Crème Brûlée');
INSERT INTO `shops` (`id`, `name`, `folded_name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`, `search_source`) VALUES ('3', 'Luigi’s Pizza', 'luigi’s pizza', NULL, '1 Canal Road', NULL, '120.148123456789', '30.234375', '[]', NULL, NULL, NULL, NULL, 'luigi\'s pizza', 'Luigi’s Pizza');
INSERT INTO `shops` (`id`, `name`, `folded_name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`, `search_source`) VALUES ('4', 'ＴＯＫＹＯ Ｒａｍｅｎ', 'ｔｏｋｙｏ ｒａｍｅｎ', NULL, '1 Canal Road', NULL, '120.148123456789', '30.2265625', '[]', NULL, NULL, NULL, NULL, 'tokyo ramen', 'ＴＯＫＹＯ Ｒａｍｅｎ');
INSERT INTO `shops` (`id`, `name`, `folded_name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`, `search_source`) VALUES ('5', '西湖茶馆 🍵', '西湖茶馆 🍵', '2', '1 Canal Road', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL, '西湖茶馆 🍵', '西湖茶馆 🍵');
INSERT INTO `shops` (`id`, `name`, `folded_name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`, `search_source`) VALUES ('6', 'Пельменная Ёлка', 'пельменная ёлка', NULL, '1 Canal Road', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL, 'пельменная елка', 'Пельменная Ёлка');
INSERT INTO `shops` (`id`, `name`, `folded_name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`, `search_source`) VALUES ('7', 'Campaigns', 'campaigns', NULL, '2 Fair Street', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL, 'campaigns', 'Campaigns');

CREATE TABLE `undone_scans` (
  `order_id` bigint(20) NOT NULL,
  `redeemed_at` datetime(6) NOT NULL,
  `redemption_key` varbinary(1020) NOT NULL,
  PRIMARY KEY (`order_id`,`redeemed_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `undone_scans` (`order_id`, `redeemed_at`, `redemption_key`) VALUES ('245196480911724553', '2026-12-29 14:10:50.551536', 'undone');

CREATE TABLE `unreadable_messages` (
  `digest` varbinary(32) NOT NULL,
  `message` blob NOT NULL,
  `reason` varchar(255) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  PRIMARY KEY (`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `unreadable_messages` (`digest`, `message`, `reason`, `created_at`) VALUES (0xEF875A1705A5FDAC206BE996F4DC1F726EA6B68861EB741C37DEF7277F179E37, 'junk', 'not a message: expected value at line 1 column 1', '2026-12-29 14:10:48.201212');

CREATE TABLE `uptime` (
  `id` tinyint(4) NOT NULL,
  `stamped_at` datetime(6) DEFAULT NULL,
  `serving_since` datetime(6) DEFAULT NULL,
  `outage_from` datetime(6) DEFAULT NULL,
  `grace_seconds` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `uptime` (`id`, `stamped_at`, `serving_since`, `outage_from`, `grace_seconds`) VALUES ('1', '2026-12-29 14:10:52.207192', '2026-12-29 14:10:46.698254', NULL, '0');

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
  `usable_from` datetime(6) DEFAULT NULL,
  `usable_until` datetime(6) DEFAULT NULL,
  `usable_days` int(11) DEFAULT NULL,
  `search_name` varbinary(9180) DEFAULT NULL,
  `search_source` varbinary(1020) DEFAULT NULL,
  `search_is_stale` tinyint(1) GENERATED ALWAYS AS (!(`search_source` <=> cast(`title` as char charset binary))) STORED,
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_voucher_per_key` (`idempotency_key`),
  KEY `vouchers_by_shop` (`shop_id`),
  KEY `vouchers_to_fold` (`search_is_stale`),
  CONSTRAINT `vouchers_ibfk_1` FOREIGN KEY (`shop_id`) REFERENCES `shops` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('1', '1', 'Lunch for two', 'Until 14:00', 'One for each table.\nNo \"takeaway\".', '47.50', '100.00', 'CNY', '1', 'lunch-1', 0xE446B18C84E11108187DAF9FB068A759159BCFD0ABB7DE45E338CF250D9C8754, NULL, NULL, NULL, 'lunch for two', 'Lunch for two');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('2', '2', 'Free', NULL, NULL, '0.00', '10.00', 'CNY', '1', NULL, 0x9AE27C3B9874E816FD24CA179079EB4C41384A5B407D7095E05BDE30467F9BEF, NULL, NULL, NULL, 'free', 'Free');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('3', '2', 'Pay at once', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0x99169F68FC209649AB2E2DD94E88FA967D451A58D874D7A621B2FE9C731B52AF, NULL, NULL, NULL, 'pay at once', 'Pay at once');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('4', '2', 'Long over', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xB5364B92E55D53312D06079C19E3B85D075D84860CC7F90093E21A55EC90236A, NULL, NULL, NULL, 'long over', 'Long over');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('5', '1', 'Upcoming', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xBDDF5EB5990E7D66A39F3A5D14944554164BA2461B073033BCBA639883368785, NULL, NULL, NULL, 'upcoming', 'Upcoming');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('6', '1', 'A draft without a sale', NULL, NULL, '10.00', '10.00', 'CNY', '0', NULL, 0xEFB60F4DFB96975F6815249DEFF12D166B9FCEEC6E0A6B055F23470862420149, NULL, NULL, NULL, 'a draft without a sale', 'A draft without a sale');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('7', '7', 'Lunch', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xBB533292A6B6EEF213E02D2C36050F6974F2A8D039A98092A75B899A1721899C, NULL, NULL, NULL, 'lunch', 'Lunch');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('8', '7', 'Still open', NULL, NULL, '1.00', '2.00', 'EUR', '1', 'draw-1', 0xC605CB7A17B942636418A77744C08FA6F271574BE2453F0163CF0899EB05A953, NULL, NULL, '30', 'still open', 'Still open');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('9', '7', 'After', NULL, 'Weekdays only.', '10.00', '10.00', 'CNY', '1', NULL, 0x9D949056A801BFF348C002D92921438F7A0D9C54BEE7ED2AE8E8EABBEBC15B2F, NULL, '2099-06-01 00:00:00.000000', NULL, 'after', 'After');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('10', '7', 'Lunch', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xA8F95714651EC04B7CFAEF3D5E7463A60D6EB42708BEA490C8282A745969E265, NULL, NULL, NULL, 'lunch', 'Lunch');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('11', '7', 'Lunch', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xA8F95714651EC04B7CFAEF3D5E7463A60D6EB42708BEA490C8282A745969E265, NULL, NULL, NULL, 'lunch', 'Lunch');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('12', '3', 'stream-group', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0x8F661DF80D3A0E2A5024D5E3A2096842BC7D40FE58CE3F35D276A64B35C9C84E, NULL, NULL, NULL, 'stream-group', 'stream-group');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('13', '3', 'stream', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xC8FDFF25E8280C571514FA5611645D6A80FEF6B3320255F88BE52A57E0216796, NULL, NULL, NULL, 'stream', 'stream');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('14', '3', 'list', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0xF67F46953222CD6C95CBCF03055A38AC6D0141A922C5DA9B1E6651C913D91201, NULL, NULL, NULL, 'list', 'list');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `idempotency_key`, `input_digest`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `search_source`) VALUES ('15', '3', 'pubsub', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, 0x90B1F5CC838EFE4D0E9D6CE03B10F3EC02EA2D4877E3789B9835947B54E123B1, NULL, NULL, NULL, 'pubsub', 'pubsub');

CREATE TABLE `webhooks` (
  `id` tinyint(4) NOT NULL,
  `since` datetime(6) NOT NULL,
  `seen_at` datetime(6) NOT NULL,
  `kinds` varchar(255) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `last_error` varchar(255) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `webhooks` (`id`, `since`, `seen_at`, `kinds`, `last_error`) VALUES ('1', '2026-12-29 14:10:49.190561', '2026-12-29 14:10:50.215709', 'order.confirmed,order.paid,order.redeemed,order.redemption_undone,order.cancelled,order.expired,order.refunded,order.rejected', NULL);
