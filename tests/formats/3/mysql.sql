SET NAMES utf8mb4;
SET FOREIGN_KEY_CHECKS = 0;

CREATE TABLE `__diesel_schema_migrations` (
  `version` varchar(50) NOT NULL,
  `run_on` timestamp NOT NULL DEFAULT current_timestamp(),
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261225000000', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000000', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000100', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000200', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000300', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000400', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000500', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000600', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000700', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000800', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261226000900', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000000', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000100', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000200', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000300', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000400', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000500', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000600', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000700', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000800', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261229000900', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000000', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000100', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000200', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000300', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000400', '2026-12-31 11:54:21');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000500', '2026-12-31 11:54:22');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000600', '2026-12-31 11:54:22');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000700', '2026-12-31 11:54:22');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000800', '2026-12-31 11:54:22');
INSERT INTO `__diesel_schema_migrations` (`version`, `run_on`) VALUES ('20261230000900', '2026-12-31 11:54:22');

CREATE TABLE `creation_keys` (
  `kind` varchar(16) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `idempotency_key` varbinary(1020) NOT NULL,
  `input_digest` varbinary(32) DEFAULT NULL,
  `id` bigint(20) NOT NULL,
  `shop_id` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`kind`,`shop_id`,`idempotency_key`),
  KEY `keys_by_id` (`kind`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `creation_keys` (`kind`, `idempotency_key`, `input_digest`, `id`, `shop_id`) VALUES ('shops', 'k', 0x784042434AC57DE3C107FF0E2E9085C76CCF5E28CA6BCBEAE491FB43C08DE4CB, '7', '0');
INSERT INTO `creation_keys` (`kind`, `idempotency_key`, `input_digest`, `id`, `shop_id`) VALUES ('shop_types', 'k', 0xA3470970D97FC324E31EE943132119B044CEA3D740E575039DDA96C300D51F52, '3', '0');
INSERT INTO `creation_keys` (`kind`, `idempotency_key`, `input_digest`, `id`, `shop_id`) VALUES ('vouchers', 'lunch-1', 0xDC50B6A1E6B3AE53F71400684392EF2D51CB5C01EACDE34CE4A65E853FE325A1, '1', '1');
INSERT INTO `creation_keys` (`kind`, `idempotency_key`, `input_digest`, `id`, `shop_id`) VALUES ('vouchers', 'draw-1', 0x47646651C5456A7E7AA3BFDBE94486B8C010D2BD21C62EF6AACA5B88A4BAB7B9, '8', '7');
INSERT INTO `creation_keys` (`kind`, `idempotency_key`, `input_digest`, `id`, `shop_id`) VALUES ('vouchers', 'chain-1', 0x10DF086E61C8D76E43C26E1F00D6930998C4EB690166B56083849F496B97B672, '12', '8');

CREATE TABLE `draw_seeds` (
  `voucher_id` bigint(20) NOT NULL,
  `seed` varbinary(32) NOT NULL,
  PRIMARY KEY (`voucher_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `draw_seeds` (`voucher_id`, `seed`) VALUES ('7', 0x64A7764F25FA7CC6BB7A14FE37E4DCC93B83E0AB72BE0A1B030812963113960E);
INSERT INTO `draw_seeds` (`voucher_id`, `seed`) VALUES ('8', 0x034FAA8F41CA920A7781B2F45C67F772938192FA6D786A8D6549F8E367C270D2);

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
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '1', 'buyer-0', 0x007167EE959065E96F12A6F2ECD1597FB41D8A9916893EDC625B9F123B1859F4A2, 'LEFT', '4', '2026-12-31 11:54:24.627988');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '2', 'buyer-5', 0x00248828E19B046D8CBE7EFDD09DDC0A6A836658F6D25351EA74CEC8D078611A51, 'WON', '1', '2026-12-31 11:54:24.627988');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '3', 'buyer-1', 0x00C3E06873F047A0B7C2B80F25170FD8AC769506531817A93F10E5E97AD5773244, 'WAITING', '5', '2026-12-31 11:54:24.627988');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '4', 'buyer-3', 0x006F1E82BA05E26238D682808B03901147837A72927E8C396F189F63ABB1DCEC75, 'WAITING', '3', '2026-12-31 11:54:24.627988');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '5', 'buyer-4', 0x00DB481749B16FABFEE175A8E3FA78D9DEEA182DB070B82C5B1108D9FB9432FB71, 'WAITING', '6', '2026-12-31 11:54:24.627988');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '6', 'buyer-2', 0x003327562FD03FD5FC00E8CBFF2F5F9F8E5628FAC0E0EF925715B1AC32AC357E7E, 'WON', '2', '2026-12-31 11:54:24.627988');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '7', 'left', '\0\0\0\0\0\0\0', 'LEFT', NULL, '2026-12-31 11:54:25.962010');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('7', '8', 'late', '\0\0\0\0\0\0\0', 'WAITING', NULL, '2026-12-31 11:54:25.968833');
INSERT INTO `entries` (`voucher_id`, `id`, `buyer_id`, `line_rank`, `status`, `number`, `created_at`) VALUES ('8', '1', 'ann', 0x00EFFC4FCD2F0B29CA5FFBA83A5C4553F4C5B9F6CF7F617FCC6D690561B82D4666, 'WAITING', NULL, '2026-12-31 11:54:26.003091');

CREATE TABLE `erasures` (
  `alias` varbinary(255) NOT NULL,
  `buyer_id` varbinary(255) NOT NULL,
  `asked_at` datetime(6) NOT NULL,
  PRIMARY KEY (`alias`),
  KEY `erasures_by_time` (`asked_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `erasures` (`alias`, `buyer_id`, `asked_at`) VALUES ('erased-58e7fee1b5fbdab8dcc6663745c74dac', 'cashier', '2026-12-31 11:54:28.572341');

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
  KEY `events_by_turn` (`state`,`attempts`,`due_at`,`kind`,`size`,`asked_at`)
) ENGINE=InnoDB AUTO_INCREMENT=46 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('1', 'order.confirmed', '1', '[{\"o\":245903482860204033,\"v\":1,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798718062202294,\"d\":1798718962202294}]', '2096-12-31 11:54:22.202294', 'WAITING', '2096-12-31 11:54:22.202294', '0', '2026-12-31 11:54:22.202294', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('2', 'order.confirmed', '1', '[{\"o\":245903482901180417,\"v\":1,\"b\":\"Ann\",\"s\":\"CONFIRMED\",\"t\":1798718062211904,\"d\":1798718962211904}]', '2096-12-31 11:54:22.211904', 'WAITING', '2096-12-31 11:54:22.211904', '0', '2026-12-31 11:54:22.211904', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('3', 'order.confirmed', '1', '[{\"o\":245903482935574529,\"v\":1,\"b\":\"买家:1\",\"s\":\"CONFIRMED\",\"t\":1798718062220202,\"d\":1798718962220202}]', '2096-12-31 11:54:22.220202', 'WAITING', '2096-12-31 11:54:22.220202', '0', '2026-12-31 11:54:22.220202', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('4', 'order.confirmed', '1', '[{\"o\":245903482968244225,\"v\":1,\"b\":\"cat\",\"s\":\"CONFIRMED\",\"t\":1798718062228278,\"d\":1798718962228278}]', '2096-12-31 11:54:22.228278', 'WAITING', '2096-12-31 11:54:22.228278', '0', '2026-12-31 11:54:22.228278', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('5', 'order.confirmed', '1', '[{\"o\":245903483000356865,\"v\":1,\"b\":\"dan\",\"s\":\"CONFIRMED\",\"t\":1798718062235949,\"d\":1798718962235949}]', '2096-12-31 11:54:22.235949', 'WAITING', '2096-12-31 11:54:22.235949', '0', '2026-12-31 11:54:22.235949', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('6', 'order.paid', '1', '[{\"o\":245903482901180417,\"v\":1,\"b\":\"Ann\",\"s\":\"PAID\",\"t\":1798718062243428,\"d\":1798718962211904,\"p\":[\"2026-12-31T11:54:22.243428Z\",\"pay-1\"]}]', '2096-12-31 11:54:22.243428', 'WAITING', '2096-12-31 11:54:22.243428', '0', '2026-12-31 11:54:22.243428', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('7', 'order.paid', '1', '[{\"o\":245903482935574529,\"v\":1,\"b\":\"买家:1\",\"s\":\"PAID\",\"t\":1798718062252441,\"d\":1798718962220202,\"p\":[\"2026-12-31T11:54:22.252441Z\",\"pay-2\"]}]', '2096-12-31 11:54:22.252441', 'WAITING', '2096-12-31 11:54:22.252441', '0', '2026-12-31 11:54:22.252441', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('8', 'order.redeemed', '1', '[{\"o\":245903482935574529,\"v\":1,\"b\":\"买家:1\",\"s\":\"REDEEMED\",\"t\":1798718062261327,\"d\":1798718962220202,\"p\":[\"2026-12-31T11:54:22.252441Z\",\"pay-2\"]}]', '2096-12-31 11:54:22.261327', 'WAITING', '2096-12-31 11:54:22.261327', '0', '2026-12-31 11:54:22.261327', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('9', 'order.cancelled', '1', '[{\"o\":245903482968244225,\"v\":1,\"b\":\"cat\",\"s\":\"CANCELLED\",\"t\":1798718062270659,\"d\":1798718962228278}]', '2096-12-31 11:54:22.270659', 'WAITING', '2096-12-31 11:54:22.270659', '0', '2026-12-31 11:54:22.270659', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('10', 'order.paid', '1', '[{\"o\":245903483000356865,\"v\":1,\"b\":\"dan\",\"s\":\"PAID\",\"t\":1798718062278693,\"d\":1798718962235949,\"p\":[\"2026-12-31T11:54:22.278693Z\",\"pay-3\"]}]', '2096-12-31 11:54:22.278693', 'WAITING', '2096-12-31 11:54:22.278693', '0', '2026-12-31 11:54:22.278693', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('11', 'order.refunded', '1', '[{\"o\":245903483000356865,\"v\":1,\"b\":\"dan\",\"s\":\"REFUNDED\",\"t\":1798718062286274,\"d\":1798718962235949,\"p\":[\"2026-12-31T11:54:22.278693Z\",\"pay-3\"]}]', '2096-12-31 11:54:22.286274', 'WAITING', '2096-12-31 11:54:22.286274', '0', '2026-12-31 11:54:22.286274', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('12', 'order.confirmed', '1', '[{\"o\":245903483287015426,\"v\":2,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798718062306239}]', '2096-12-31 11:54:22.306239', 'WAITING', '2096-12-31 11:54:22.306239', '0', '2026-12-31 11:54:22.306239', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('13', 'order.confirmed', '1', '[{\"o\":245903483365249027,\"v\":3,\"b\":\"eve\",\"s\":\"CONFIRMED\",\"t\":1798718062325387,\"d\":1798718063325387}]', '2096-12-31 11:54:22.325387', 'WAITING', '2096-12-31 11:54:22.325387', '0', '2026-12-31 11:54:22.325387', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('14', 'order.confirmed', '1', '[{\"o\":245903483442102276,\"v\":4,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798718062344180}]', '2096-12-31 11:54:22.344180', 'WAITING', '2096-12-31 11:54:22.344180', '0', '2026-12-31 11:54:22.344180', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('15', 'order.expired', '1', '[{\"o\":245903483365249027,\"v\":3,\"b\":\"eve\",\"s\":\"EXPIRED\",\"t\":1798718063390413,\"d\":1798718063325387}]', '2096-12-31 11:54:23.390413', 'WAITING', '2096-12-31 11:54:23.390413', '0', '2026-12-31 11:54:23.390413', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('16', 'order.rejected', '1', '[{\"o\":245903488442114049,\"v\":1,\"b\":\"ann\",\"s\":\"REJECTED\",\"t\":1798718063607966,\"r\":\"DUPLICATE\"}]', '2096-12-31 11:54:23.607966', 'WAITING', '2096-12-31 11:54:23.607966', '0', '2026-12-31 11:54:23.607966', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('17', 'order.confirmed', '2', '[{\"o\":245903497956360199,\"v\":7,\"b\":\"buyer-5\",\"s\":\"CONFIRMED\",\"t\":1798718065741706},{\"o\":245903497956360263,\"v\":7,\"b\":\"buyer-2\",\"s\":\"CONFIRMED\",\"t\":1798718065741706}]', '2096-12-31 11:54:25.741706', 'DONE', '2096-12-31 11:54:25.741706', '0', '2026-12-31 11:54:33.807563', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('18', 'order.confirmed', '1', '[{\"o\":245903499295027209,\"v\":9,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798718066019956}]', '2096-12-31 11:54:26.019956', 'DONE', '2096-12-31 11:54:26.019956', '0', '2026-12-31 11:54:34.217556', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('19', 'order.confirmed', '1', '[{\"o\":245903499364495369,\"v\":9,\"b\":\"bob\",\"s\":\"CONFIRMED\",\"t\":1798718066036855}]', '2096-12-31 11:54:26.036855', 'DONE', '2096-12-31 11:54:26.036855', '0', '2026-12-31 11:54:34.217556', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('23', 'order.confirmed', '1', '[{\"o\":245903499539378186,\"v\":10,\"b\":\"ann\",\"s\":\"CONFIRMED\",\"t\":1798718066079371}]', '2096-12-31 11:54:26.079371', 'DONE', '2096-12-31 11:54:26.079371', '0', '2026-12-31 11:54:34.217556', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('25', 'order.confirmed', '1', '[{\"o\":245903499594137610,\"v\":10,\"b\":\"bob\",\"s\":\"CONFIRMED\",\"t\":1798718066093121}]', '2096-12-31 11:54:26.093121', 'DONE', '2096-12-31 11:54:26.093121', '0', '2026-12-31 11:54:34.217556', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('27', 'order.paid', '1', '[{\"o\":245903499295027209,\"v\":9,\"b\":\"ann\",\"s\":\"PAID\",\"t\":1798718066045021,\"p\":[\"2026-12-31T11:54:26.045021Z\",\"r-1\"]}]', '2096-12-31 11:54:26.045021', 'WAITING', '2096-12-31 11:54:26.045021', '1', '2026-12-31 11:54:30.884203', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('28', 'order.redeemed', '1', '[{\"o\":245903499295027209,\"v\":9,\"b\":\"ann\",\"s\":\"REDEEMED\",\"t\":1798718066056060,\"p\":[\"2026-12-31T11:54:26.045021Z\",\"r-1\"]}]', '2096-12-31 11:54:26.056060', 'WAITING', '2096-12-31 11:54:26.056060', '1', '2026-12-31 11:54:30.718958', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('29', 'order.redemption_undone', '1', '[{\"o\":245903499295027209,\"v\":9,\"b\":\"ann\",\"s\":\"PAID\",\"t\":1798718066063589,\"p\":[\"2026-12-31T11:54:26.045021Z\",\"r-1\"]}]', '2096-12-31 11:54:26.063589', 'WAITING', '2096-12-31 11:54:26.063589', '1', '2026-12-31 11:54:31.762817', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('30', 'order.paid', '1', '[{\"o\":245903499539378186,\"v\":10,\"b\":\"ann\",\"s\":\"PAID\",\"t\":1798718066086181,\"p\":[\"2026-12-31T11:54:26.086181Z\",\"pay-4\"]}]', '2096-12-31 11:54:26.086181', 'WAITING', '2096-12-31 11:54:26.086181', '1', '2026-12-31 11:54:31.877783', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('31', 'order.cancelled', '1', '[{\"o\":245903499594137610,\"v\":10,\"b\":\"bob\",\"s\":\"CANCELLED\",\"t\":1798718066210958}]', '2096-12-31 11:54:26.210958', 'WAITING', '2096-12-31 11:54:26.210958', '1', '2026-12-31 11:54:31.595169', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('32', 'order.confirmed', '2', '[{\"o\":245903500636123148,\"v\":12,\"b\":\"eve\",\"s\":\"CONFIRMED\",\"t\":1798718066347807},{\"o\":245903500636123212,\"v\":12,\"b\":\"eve\",\"n\":1,\"s\":\"CONFIRMED\",\"t\":1798718066347807}]', '2096-12-31 11:54:26.347807', 'WAITING', '2096-12-31 11:54:26.347807', '0', '2026-12-31 11:54:26.347807', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('33', 'order.cancelled', '1', '[{\"o\":245903500636123148,\"v\":12,\"b\":\"eve\",\"s\":\"CANCELLED\",\"t\":1798718066357092}]', '2096-12-31 11:54:26.357092', 'WAITING', '2096-12-31 11:54:26.357092', '0', '2026-12-31 11:54:26.357092', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('34', 'order.cancelled', '1', '[{\"o\":245903500636123212,\"v\":12,\"b\":\"eve\",\"n\":1,\"s\":\"CANCELLED\",\"t\":1798718066365568}]', '2096-12-31 11:54:26.365568', 'WAITING', '2096-12-31 11:54:26.365568', '0', '2026-12-31 11:54:26.365568', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('35', 'order.confirmed', '1', '[{\"o\":245903500740177932,\"v\":12,\"b\":\"erased-4195e5994639c16334f19b754c82620a\",\"s\":\"CONFIRMED\",\"t\":1798718066372608,\"e\":\"evt_98466a20524dd2774b3699b1949d918a\"}]', '2096-12-31 11:54:26.372608', 'WAITING', '2096-12-31 11:54:26.372608', '0', '2026-12-31 11:54:26.372608', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('36', 'order.cancelled', '1', '[{\"o\":245903500740177932,\"v\":12,\"b\":\"erased-4195e5994639c16334f19b754c82620a\",\"s\":\"CANCELLED\",\"t\":1798718066380033,\"e\":\"evt_88745602ed6854802055d16779b5ebc9\"}]', '2096-12-31 11:54:26.380033', 'WAITING', '2096-12-31 11:54:26.380033', '0', '2026-12-31 11:54:26.380033', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('37', 'order.confirmed', '2', '[{\"o\":245903500795428876,\"v\":12,\"b\":\"gus\",\"s\":\"CONFIRMED\",\"t\":1798718066386027},{\"o\":245903500795428940,\"v\":12,\"b\":\"gus\",\"n\":1,\"s\":\"CONFIRMED\",\"t\":1798718066386027}]', '2096-12-31 11:54:26.386027', 'WAITING', '2096-12-31 11:54:26.386027', '0', '2026-12-31 11:54:26.386027', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('38', 'order.paid', '2', '[{\"o\":245903500795428876,\"v\":12,\"b\":\"gus\",\"s\":\"PAID\",\"t\":1798718066393040,\"p\":[\"2026-12-31T11:54:26.393040Z\",\"pay-both\"]},{\"o\":245903500795428940,\"v\":12,\"b\":\"gus\",\"n\":1,\"s\":\"PAID\",\"t\":1798718066393040,\"p\":[\"2026-12-31T11:54:26.393040Z\",\"pay-both\"]}]', '2096-12-31 11:54:26.393040', 'WAITING', '2096-12-31 11:54:26.393040', '0', '2026-12-31 11:54:26.393040', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('39', 'order.redeemed', '1', '[{\"o\":245903500795428876,\"v\":12,\"b\":\"gus\",\"s\":\"REDEEMED\",\"t\":1798718066401083,\"p\":[\"2026-12-31T11:54:26.393040Z\",\"pay-both\"],\"i\":9}]', '2096-12-31 11:54:26.401083', 'WAITING', '2096-12-31 11:54:26.401083', '0', '2026-12-31 11:54:26.401083', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('40', 'order.redemption_undone', '1', '[{\"o\":245903500795428876,\"v\":12,\"b\":\"gus\",\"s\":\"PAID\",\"t\":1798718066407522,\"p\":[\"2026-12-31T11:54:26.393040Z\",\"pay-both\"]}]', '2096-12-31 11:54:26.407522', 'WAITING', '2096-12-31 11:54:26.407522', '0', '2026-12-31 11:54:26.407522', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('41', 'order.redeemed', '1', '[{\"o\":245903500795428876,\"v\":12,\"b\":\"gus\",\"s\":\"REDEEMED\",\"t\":1798718066414224,\"p\":[\"2026-12-31T11:54:26.393040Z\",\"pay-both\"],\"i\":9}]', '2096-12-31 11:54:26.414224', 'WAITING', '2096-12-31 11:54:26.414224', '0', '2026-12-31 11:54:26.414224', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('42', 'order.confirmed', '1', '[{\"o\":245903507464663054,\"v\":14,\"b\":\"written\",\"s\":\"CONFIRMED\",\"t\":1798718067966219}]', '2096-12-31 11:54:27.966219', 'WAITING', '2096-12-31 11:54:27.966219', '0', '2026-12-31 11:54:27.966219', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('43', 'order.confirmed', '1', '[{\"o\":245903508150124559,\"v\":15,\"b\":\"written\",\"s\":\"CONFIRMED\",\"t\":1798718068085223}]', '2096-12-31 11:54:28.085223', 'WAITING', '2096-12-31 11:54:28.085223', '0', '2026-12-31 11:54:28.085223', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('44', 'order.confirmed', '1', '[{\"o\":245903508720541696,\"v\":16,\"b\":\"written\",\"s\":\"CONFIRMED\",\"t\":1798718068224650}]', '2096-12-31 11:54:28.224650', 'WAITING', '2096-12-31 11:54:28.224650', '0', '2026-12-31 11:54:28.224650', NULL);
INSERT INTO `events` (`id`, `kind`, `size`, `payload`, `happened_at`, `state`, `asked_at`, `attempts`, `due_at`, `claim`) VALUES ('45', 'order.confirmed', '1', '[{\"o\":245903509288034305,\"v\":17,\"b\":\"written\",\"s\":\"CONFIRMED\",\"t\":1798718068362474}]', '2096-12-31 11:54:28.362474', 'WAITING', '2096-12-31 11:54:28.362474', '0', '2026-12-31 11:54:28.362474', NULL);

CREATE TABLE `id_counters` (
  `name` varchar(16) NOT NULL,
  `last_id` bigint(20) NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('evictions', '1798718068680791');
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('gaps:shops', '0');
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('gaps:shop_types', '0');
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('gaps:vouchers', '0');
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('imports', '0');
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('shops', '9');
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('shop_types', '3');
INSERT INTO `id_counters` (`name`, `last_id`) VALUES ('vouchers', '17');

CREATE TABLE `imported_items` (
  `kind` varchar(16) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `id` bigint(20) NOT NULL,
  `source` varchar(512) NOT NULL,
  `label` varchar(512) NOT NULL,
  PRIMARY KEY (`kind`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE `line_gaps` (
  `voucher_id` bigint(20) NOT NULL,
  `line_rank` varbinary(33) NOT NULL,
  `entry_id` bigint(20) NOT NULL,
  PRIMARY KEY (`voucher_id`,`line_rank`,`entry_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `line_gaps` (`voucher_id`, `line_rank`, `entry_id`) VALUES ('7', 0x007167EE959065E96F12A6F2ECD1597FB41D8A9916893EDC625B9F123B1859F4A2, '1');
INSERT INTO `line_gaps` (`voucher_id`, `line_rank`, `entry_id`) VALUES ('7', '\0\0\0\0\0\0\0', '7');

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
  `reference_shop_id` bigint(20) NOT NULL DEFAULT 0,
  `shop_id` bigint(20) NOT NULL DEFAULT 0,
  `amount` decimal(19,4) NOT NULL DEFAULT 0.0000,
  `currency` char(3) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL DEFAULT '',
  `offer_version` int(11) NOT NULL DEFAULT 0,
  `number` tinyint(3) unsigned NOT NULL DEFAULT 0,
  `reference_part` tinyint(3) unsigned NOT NULL DEFAULT 0,
  `redeemed_shop_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_order_per_number` (`buyer_id`,`voucher_id`,`number`),
  UNIQUE KEY `one_order_per_code` (`code`),
  UNIQUE KEY `one_payment_per_reference` (`payment_reference`,`reference_shop_id`,`reference_part`),
  KEY `orders_by_voucher` (`voucher_id`),
  KEY `orders_by_change` (`updated_at`),
  KEY `orders_by_deadline` (`status`,`pay_by`),
  KEY `orders_by_status` (`status`,`updated_at`),
  KEY `orders_by_confirmation` (`confirmed_at`,`voucher_id`),
  KEY `orders_by_payment` (`paid_at`,`voucher_id`),
  KEY `orders_by_voucher_and_status` (`voucher_id`,`status`,`updated_at`,`id`,`redeemed_shop_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903482860204033', '1', 'ann', 'CONFIRMED', '2026-12-31 11:54:22.200351', '2026-12-31 11:54:22.202294', '2026-12-31 11:54:22.202294', '2096-12-31 12:09:22.202294', NULL, NULL, NULL, NULL, NULL, NULL, '0', '1', '47.5000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903482901180417', '1', 'Ann', 'PAID', '2026-12-31 11:54:22.210355', '2026-12-31 11:54:22.211904', '2026-12-31 11:54:22.243428', '2026-12-31 12:09:22.211904', '05VWBRJ88Z65', '2026-12-31 11:54:22.243428', 'pay-1', NULL, NULL, NULL, '0', '1', '47.5000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903482935574529', '1', '买家:1', 'REDEEMED', '2026-12-31 11:54:22.218752', '2026-12-31 11:54:22.220202', '2026-12-31 11:54:22.261327', '2026-12-31 12:09:22.220202', '9MGGJCVTB6J8', '2026-12-31 11:54:22.252441', 'pay-2', '2026-12-31 11:54:22.261327', 'scan-1', 'operator', '0', '1', '47.5000', 'CNY', '0', '0', '0', '1');
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903482968244225', '1', 'cat', 'CANCELLED', '2026-12-31 11:54:22.226728', '2026-12-31 11:54:22.228278', '2026-12-31 11:54:22.270659', '2026-12-31 12:09:22.228278', NULL, NULL, NULL, NULL, NULL, NULL, '0', '1', '47.5000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903483000356865', '1', 'dan', 'REFUNDED', '2026-12-31 11:54:22.234568', '2026-12-31 11:54:22.235949', '2026-12-31 11:54:22.286274', '2026-12-31 12:09:22.235949', '1M1ZN83N0ZW7', '2026-12-31 11:54:22.278693', 'pay-3', NULL, NULL, NULL, '0', '1', '47.5000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903483287015426', '2', 'ann', 'CONFIRMED', '2026-12-31 11:54:22.304553', '2026-12-31 11:54:22.306239', '2026-12-31 11:54:22.306239', NULL, 'KR6E9QE5MY16', NULL, NULL, NULL, NULL, NULL, '0', '2', '0.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903483365249027', '3', 'eve', 'EXPIRED', '2026-12-31 11:54:22.323653', '2026-12-31 11:54:22.325387', '2026-12-31 11:54:23.390413', '2026-12-31 11:54:23.325387', NULL, NULL, NULL, NULL, NULL, NULL, '0', '2', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903483442102276', '4', 'ann', 'CONFIRMED', '2026-12-31 11:54:22.342416', '2026-12-31 11:54:22.344180', '2026-12-31 11:54:22.344180', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '2', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903497956360199', '7', 'buyer-5', 'CONFIRMED', '2026-12-31 11:54:25.740208', '2026-12-31 11:54:25.741706', '2026-12-31 11:54:25.741706', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '7', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903497956360263', '7', 'buyer-2', 'CONFIRMED', '2026-12-31 11:54:25.740208', '2026-12-31 11:54:25.741706', '2026-12-31 11:54:25.741706', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '7', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903499295027209', '9', 'ann', 'PAID', '2026-12-31 11:54:26.018455', '2026-12-31 11:54:26.019956', '2026-12-31 11:54:26.063589', NULL, '72ABKGK6DH89', '2026-12-31 11:54:26.045021', 'r-1', NULL, NULL, NULL, '7', '7', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903499364495369', '9', 'bob', 'CONFIRMED', '2026-12-31 11:54:26.035415', '2026-12-31 11:54:26.036855', '2026-12-31 11:54:26.036855', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '7', '10.0000', 'CNY', '1', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903499539378186', '10', 'ann', 'PAID', '2026-12-31 11:54:26.078111', '2026-12-31 11:54:26.079371', '2026-12-31 11:54:26.086181', NULL, 'X7GF8H0D2HCW', '2026-12-31 11:54:26.086181', 'pay-4', NULL, NULL, NULL, '0', '7', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903499594137610', '10', 'bob', 'CANCELLED', '2026-12-31 11:54:26.091480', '2026-12-31 11:54:26.093121', '2026-12-31 11:54:26.210958', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '7', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903500636123148', '12', 'eve', 'CANCELLED', '2026-12-31 11:54:26.345871', '2026-12-31 11:54:26.347807', '2026-12-31 11:54:26.357092', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '8', '5.0000', 'EUR', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903500636123212', '12', 'eve', 'CANCELLED', '2026-12-31 11:54:26.345871', '2026-12-31 11:54:26.347807', '2026-12-31 11:54:26.365568', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '8', '5.0000', 'EUR', '0', '1', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903500740177932', '12', 'erased-4195e5994639c16334f19b754c82620a', 'CANCELLED', '2026-12-31 11:54:26.371275', '2026-12-31 11:54:26.372608', '2026-12-31 11:54:26.380033', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '8', '5.0000', 'EUR', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903500795428876', '12', 'gus', 'REDEEMED', '2026-12-31 11:54:26.384764', '2026-12-31 11:54:26.386027', '2026-12-31 11:54:26.414224', NULL, 'D4CTHPBK9ETQ', '2026-12-31 11:54:26.393040', 'pay-both', '2026-12-31 11:54:26.414224', 'second', 'cashier', '0', '8', '5.0000', 'EUR', '0', '0', '0', '9');
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903500795428940', '12', 'gus', 'PAID', '2026-12-31 11:54:26.384764', '2026-12-31 11:54:26.386027', '2026-12-31 11:54:26.393040', NULL, '2MGEFVHHSFJ5', '2026-12-31 11:54:26.393040', 'pay-both', NULL, NULL, NULL, '0', '8', '5.0000', 'EUR', '0', '1', '1', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903507464663054', '14', 'written', 'CONFIRMED', '2026-12-31 11:54:27.964419', '2026-12-31 11:54:27.966219', '2026-12-31 11:54:27.966219', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '3', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903508150124559', '15', 'written', 'CONFIRMED', '2026-12-31 11:54:28.083192', '2026-12-31 11:54:28.085223', '2026-12-31 11:54:28.085223', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '3', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903508720541696', '16', 'written', 'CONFIRMED', '2026-12-31 11:54:28.222454', '2026-12-31 11:54:28.224650', '2026-12-31 11:54:28.224650', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '3', '10.0000', 'CNY', '0', '0', '0', NULL);
INSERT INTO `orders` (`id`, `voucher_id`, `buyer_id`, `status`, `created_at`, `confirmed_at`, `updated_at`, `pay_by`, `code`, `paid_at`, `payment_reference`, `redeemed_at`, `redemption_key`, `redeemed_by`, `reference_shop_id`, `shop_id`, `amount`, `currency`, `offer_version`, `number`, `reference_part`, `redeemed_shop_id`) VALUES ('245903509288034305', '17', 'written', 'CONFIRMED', '2026-12-31 11:54:28.361002', '2026-12-31 11:54:28.362474', '2026-12-31 11:54:28.362474', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0', '3', '10.0000', 'CNY', '0', '0', '0', NULL);

CREATE TABLE `outdated_items` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `kind` varchar(16) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `subject` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=60 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE `past_offers` (
  `voucher_id` bigint(20) NOT NULL,
  `through` datetime(6) NOT NULL,
  `offer` text NOT NULL,
  `version` int(11) NOT NULL DEFAULT 0,
  PRIMARY KEY (`voucher_id`,`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `past_offers` (`voucher_id`, `through`, `offer`, `version`) VALUES ('9', '2026-12-31 11:54:26.027526', '{\"price\":{\"amount\":\"10.00\",\"currency\":\"CNY\"},\"rules\":null,\"subtitle\":null,\"title\":\"Before\",\"validity\":{\"days\":null,\"from\":null,\"until\":\"2099-06-01T00:00:00Z\"},\"value\":{\"amount\":\"10.00\",\"currency\":\"CNY\"}}', '0');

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
INSERT INTO `rejected_orders` (`id`, `voucher_id`, `buyer_id`, `reason`, `updated_at`) VALUES ('245903488442114049', '1', 'ann', 'DUPLICATE', '2026-12-31 11:54:23.607966');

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
  `was_open` tinyint(1) NOT NULL,
  `changed_at` datetime(6) NOT NULL,
  `retired` tinyint(1) NOT NULL,
  `cut_off` datetime(6) DEFAULT NULL,
  `pause_decided_at` datetime(6) DEFAULT NULL,
  `touched_at` datetime(6) NOT NULL DEFAULT current_timestamp(6) ON UPDATE current_timestamp(6),
  `audience_role` varchar(255) DEFAULT NULL,
  `audience_until` datetime(6) DEFAULT NULL,
  `lined` tinyint(1) NOT NULL DEFAULT 0,
  `line` text DEFAULT NULL,
  `called_off_at` datetime(6) DEFAULT NULL,
  `shop_id` bigint(20) NOT NULL DEFAULT 0,
  `amount` decimal(19,4) NOT NULL DEFAULT 0.0000,
  `currency` char(3) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL DEFAULT '',
  `offer_version` int(11) NOT NULL DEFAULT 0,
  `offered_after` datetime(6) DEFAULT NULL,
  `standing` varchar(10) CHARACTER SET ascii COLLATE ascii_general_ci GENERATED ALWAYS AS (case when `called_off_at` is not null then 'ENDED' when `paused` then 'PAUSED' when `lined` <> 0 or `recorded` - `released` >= `stock` then 'SOLD_OUT' when `waves` is not null then 'IN_WAVES' else 'OPEN' end) STORED,
  `waves` text DEFAULT NULL,
  `per_buyer` int(11) NOT NULL DEFAULT 1,
  `retries` int(11) NOT NULL DEFAULT 0,
  `sold_out_at` datetime(6) DEFAULT NULL,
  PRIMARY KEY (`voucher_id`),
  KEY `live_sales` (`retired`),
  KEY `lined_sales` (`lined`),
  KEY `called_off_sales` (`called_off_at`),
  KEY `sales_by_beginning` (`begins_at`,`voucher_id`,`ends_at`,`standing`,`listed`,`shop_id`),
  KEY `sales_by_end` (`ends_at`,`voucher_id`,`begins_at`,`standing`,`listed`,`shop_id`),
  KEY `sales_by_standing` (`standing`,`ends_at`,`begins_at`,`listed`,`shop_id`),
  KEY `sales_by_shop` (`shop_id`,`ends_at`,`begins_at`,`standing`,`listed`),
  CONSTRAINT `never_oversold` CHECK (`recorded` - `released` <= `stock`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('1', '8', '2', '2020-01-01 00:00:00.123456', '2099-01-01 00:00:00.000000', '0', '1', '3', '5', '172761093', '1', '900', '0', '2026-12-31 11:54:22.187334', '0', NULL, NULL, '2026-12-31 11:54:23.609497', NULL, NULL, '0', NULL, NULL, '1', '47.5000', 'CNY', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('2', '3', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '1247449090', '0', NULL, '0', '2026-12-31 11:54:22.295171', '0', NULL, NULL, '2026-12-31 11:54:22.307399', NULL, NULL, '0', NULL, NULL, '2', '0.0000', 'CNY', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('3', '3', '1', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '2', '1', '1325682691', '0', '1', '0', '2026-12-31 11:54:22.314180', '0', NULL, NULL, '2026-12-31 11:54:23.393917', NULL, NULL, '0', NULL, NULL, '2', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('4', '3', '0', '2020-01-01 00:00:00.000000', '2020-02-01 00:00:00.000000', '0', '1', '2', '1', '1402535940', '0', NULL, '1', '2026-12-31 11:54:22.355105', '1', '2026-12-31 11:54:22.359965', NULL, '2026-12-31 11:54:23.203067', NULL, NULL, '0', NULL, NULL, '2', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('5', '3', '0', '2098-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '1', '1', '2', '0', '0', '0', NULL, '0', '2026-12-31 11:54:22.379762', '0', '2026-12-31 11:54:22.384239', '2026-12-31 11:54:22.378289', '2026-12-31 11:54:22.387449', NULL, NULL, '0', NULL, NULL, '1', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('7', '2', '0', '2026-12-31 11:54:25.633000', '2099-01-01 00:00:00.000000', '0', '1', '2', '2', '1768816718', '0', NULL, '0', '2026-12-31 11:54:24.636493', '0', '2026-12-31 11:54:24.610965', NULL, '2026-12-31 11:54:25.988126', NULL, NULL, '1', '{\"arrivals\":8,\"changes\":4,\"draw\":{\"entries_open_at\":\"2026-12-31T11:54:24.610965Z\",\"result\":{\"entrants\":6,\"last_winning\":[51,39,86,47,208,63,213,252,0,232,203,255,47,95,159,142,86,40,250,192,224,239,146,87,21,177,172,50,172,53,126,126],\"seed\":[100,167,118,79,37,250,124,198,187,122,20,254,55,228,220,201,59,131,224,171,114,190,10,27,3,8,18,150,49,19,150,14]},\"seed_hash\":[80,165,56,13,99,89,14,255,100,227,247,116,224,162,18,223,22,234,86,2,219,216,36,238,118,224,71,4,158,249,211,123]},\"last_number\":6,\"lost_through\":\"Front\",\"numbered_through\":{\"Ticket\":[255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255]},\"owed\":0,\"served_number\":2,\"served_through\":{\"Ticket\":[51,39,86,47,208,63,213,252,0,232,203,255,47,95,159,142,86,40,250,192,224,239,146,87,21,177,172,50,172,53,126,126]},\"waiting\":4,\"waiting_list\":true}', NULL, '7', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', '2026-12-31 11:54:25.740208');
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('8', '1', '0', '2098-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '0', '0', '0', NULL, '0', '2026-12-31 11:54:25.992305', '0', '2026-12-31 11:54:25.992305', NULL, '2026-12-31 11:54:26.004934', 'gold', NULL, '1', '{\"arrivals\":1,\"changes\":0,\"draw\":{\"entries_open_at\":\"2026-12-31T11:54:25.992305Z\",\"result\":null,\"seed_hash\":[183,67,78,18,131,83,178,245,58,142,13,35,250,66,254,146,19,55,180,5,54,83,107,208,194,186,85,114,86,182,145,184]},\"last_number\":0,\"lost_through\":\"Front\",\"numbered_through\":\"Front\",\"owed\":0,\"served_number\":0,\"served_through\":\"Front\",\"waiting\":1,\"waiting_list\":true}', NULL, '7', '1.0000', 'EUR', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('9', '2', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '2', '220651538', '0', NULL, '0', '2026-12-31 11:54:26.009271', '0', NULL, NULL, '2026-12-31 11:54:26.037969', NULL, NULL, '0', NULL, NULL, '7', '10.0000', 'CNY', '1', '2026-12-31 11:54:26.027526', NULL, '1', '0', '2026-12-31 11:54:26.035415');
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('10', '2', '1', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '3', '2', '694644756', '0', NULL, '1', '2026-12-31 11:54:26.100357', '0', '2026-12-31 11:54:26.104344', NULL, '2026-12-31 11:54:26.212676', NULL, NULL, '0', NULL, '2026-12-31 11:54:26.100357', '7', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', '2026-12-31 11:54:26.091480');
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('11', '2', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '0', '0', '0', NULL, '0', '2026-12-31 11:54:26.116210', '0', NULL, NULL, '2026-12-31 11:54:26.119240', NULL, NULL, '0', NULL, NULL, '7', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('12', '20', '3', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '4', '5', '3211137212', '0', NULL, '0', '2026-12-31 11:54:26.319511', '0', NULL, NULL, '2026-12-31 11:54:26.387282', NULL, NULL, '0', NULL, NULL, '8', '5.0000', 'EUR', '0', NULL, '[{\"at\":4039372800000000,\"units\":5}]', '2', '1', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('14', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '3950260238', '0', NULL, '0', '2026-12-31 11:54:27.948902', '0', NULL, NULL, '2026-12-31 11:54:27.968083', NULL, NULL, '0', NULL, NULL, '3', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('15', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '340754447', '0', NULL, '0', '2026-12-31 11:54:28.068742', '0', NULL, NULL, '2026-12-31 11:54:28.087016', NULL, NULL, '0', NULL, NULL, '3', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('16', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '911171584', '0', NULL, '0', '2026-12-31 11:54:28.207108', '0', NULL, NULL, '2026-12-31 11:54:28.226741', NULL, NULL, '0', NULL, NULL, '3', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', NULL);
INSERT INTO `sales` (`voucher_id`, `stock`, `released`, `begins_at`, `ends_at`, `paused`, `listed`, `version`, `recorded`, `checksum`, `rejected`, `payment_window_seconds`, `was_open`, `changed_at`, `retired`, `cut_off`, `pause_decided_at`, `touched_at`, `audience_role`, `audience_until`, `lined`, `line`, `called_off_at`, `shop_id`, `amount`, `currency`, `offer_version`, `offered_after`, `waves`, `per_buyer`, `retries`, `sold_out_at`) VALUES ('17', '5', '0', '2020-01-01 00:00:00.000000', '2099-01-01 00:00:00.000000', '0', '1', '1', '1', '1478664193', '0', NULL, '0', '2026-12-31 11:54:28.346071', '0', NULL, NULL, '2026-12-31 11:54:28.364352', NULL, NULL, '0', NULL, NULL, '3', '10.0000', 'CNY', '0', NULL, NULL, '1', '0', NULL);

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
  `search_name` varbinary(4608) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `shops_by_type` (`type_id`),
  KEY `shops_by_place` (`latitude`,`longitude`),
  CONSTRAINT `shops_ibfk_1` FOREIGN KEY (`type_id`) REFERENCES `shop_types` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `shops` (`id`, `name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`) VALUES ('1', 'Corner Noodles', '1', '1 Canal Road', 'Old Town', '120.148123456789', '30.25', '[\"a,b.png\",\"https://shop.example/c.png\"]', '10–22', '35.50', 'CNY', '4.7', 'corner noodles');
INSERT INTO `shops` (`id`, `name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`) VALUES ('2', 'Café Crème Brûlée', NULL, '1 Canal Road', NULL, '120.148123456789', '30.2421875', '[]', NULL, NULL, NULL, NULL, 'cafe creme brulee');
INSERT INTO `shops` (`id`, `name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`) VALUES ('3', 'Luigi’s Pizza', NULL, '1 Canal Road', NULL, '120.148123456789', '30.234375', '[]', NULL, NULL, NULL, NULL, 'luigi\'s pizza');
INSERT INTO `shops` (`id`, `name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`) VALUES ('4', 'ＴＯＫＹＯ Ｒａｍｅｎ', NULL, '1 Canal Road', NULL, '120.148123456789', '30.2265625', '[]', NULL, NULL, NULL, NULL, 'tokyo ramen');
INSERT INTO `shops` (`id`, `name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`) VALUES ('5', '西湖茶馆 🍵', '2', '1 Canal Road', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL, '西湖茶馆 🍵');
INSERT INTO `shops` (`id`, `name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`) VALUES ('6', 'Пельменная Ёлка', NULL, '1 Canal Road', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL, 'пельменная елка');
INSERT INTO `shops` (`id`, `name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`) VALUES ('7', 'Campaigns', NULL, '2 Fair Street', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL, 'campaigns');
INSERT INTO `shops` (`id`, `name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`) VALUES ('8', 'Chain 8', NULL, '1 Canal Road', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL, 'chain 8');
INSERT INTO `shops` (`id`, `name`, `type_id`, `address`, `area`, `longitude`, `latitude`, `images`, `open_hours`, `average_price`, `average_currency`, `rating`, `search_name`) VALUES ('9', 'Chain 9', NULL, '1 Canal Road', NULL, NULL, NULL, '[]', NULL, NULL, NULL, NULL, 'chain 9');

CREATE TABLE `undone_scans` (
  `order_id` bigint(20) NOT NULL,
  `redeemed_at` datetime(6) NOT NULL,
  `redemption_key` varbinary(1020) NOT NULL,
  `undone_at` datetime(6) DEFAULT NULL,
  `shop_id` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`order_id`,`redeemed_at`),
  KEY `undone_scans_by_scan` (`redeemed_at`),
  KEY `undone_scans_by_undo` (`undone_at`),
  KEY `undone_scans_by_shop` (`shop_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `undone_scans` (`order_id`, `redeemed_at`, `redemption_key`, `undone_at`, `shop_id`) VALUES ('245903499295027209', '2026-12-31 11:54:26.056060', 'undone', '2026-12-31 11:54:26.063589', '7');
INSERT INTO `undone_scans` (`order_id`, `redeemed_at`, `redemption_key`, `undone_at`, `shop_id`) VALUES ('245903500795428876', '2026-12-31 11:54:26.401083', 'first', '2026-12-31 11:54:26.407522', '9');

CREATE TABLE `unreadable_messages` (
  `digest` varbinary(32) NOT NULL,
  `message` blob NOT NULL,
  `reason` varchar(255) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  PRIMARY KEY (`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `unreadable_messages` (`digest`, `message`, `reason`, `created_at`) VALUES (0xEF875A1705A5FDAC206BE996F4DC1F726EA6B68861EB741C37DEF7277F179E37, 'junk', 'not a message: expected value at line 1 column 1', '2026-12-31 11:54:23.679537');

CREATE TABLE `uptime` (
  `id` tinyint(4) NOT NULL,
  `stamped_at` datetime(6) DEFAULT NULL,
  `serving_since` datetime(6) DEFAULT NULL,
  `outage_from` datetime(6) DEFAULT NULL,
  `grace_seconds` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `uptime` (`id`, `stamped_at`, `serving_since`, `outage_from`, `grace_seconds`) VALUES ('1', '2026-12-31 11:54:29.005742', '2026-12-31 11:54:22.036305', NULL, '0');

CREATE TABLE `voucher_changes` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `voucher_id` bigint(20) NOT NULL,
  `changed_at` datetime(6) NOT NULL,
  `changed_by` varbinary(255) NOT NULL,
  `action` varchar(32) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `fields` mediumtext NOT NULL,
  PRIMARY KEY (`id`),
  KEY `changes_by_voucher` (`voucher_id`,`changed_at`),
  KEY `changes_by_author` (`changed_by`)
) ENGINE=InnoDB AUTO_INCREMENT=24 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('1', '1', '2026-12-31 11:54:22.187334', 'operator', 'createVoucher', '[{\"after\":\"Lunch for two\",\"before\":null,\"name\":\"title\"},{\"after\":\"Until 14:00\",\"before\":null,\"name\":\"subtitle\"},{\"after\":\"One for each table.\\nNo \\\"takeaway\\\".\",\"before\":null,\"name\":\"rules\"},{\"after\":\"47.50 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"100.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"8\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00.123456Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"900\",\"before\":null,\"name\":\"paymentWindowSeconds\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('2', '2', '2026-12-31 11:54:22.295171', 'operator', 'createVoucher', '[{\"after\":\"Free\",\"before\":null,\"name\":\"title\"},{\"after\":\"0.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"3\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('3', '3', '2026-12-31 11:54:22.314180', 'operator', 'createVoucher', '[{\"after\":\"Pay at once\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"3\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"1\",\"before\":null,\"name\":\"paymentWindowSeconds\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('4', '4', '2026-12-31 11:54:22.332786', 'operator', 'createVoucher', '[{\"after\":\"Long over\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"3\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('5', '4', '2026-12-31 11:54:22.355105', 'operator', 'updateSale', '[{\"after\":\"2020-02-01T00:00:00Z\",\"before\":\"2099-01-01T00:00:00Z\",\"name\":\"endsAt\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('6', '5', '2026-12-31 11:54:22.367658', 'operator', 'createVoucher', '[{\"after\":\"Upcoming\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"3\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2098-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('7', '5', '2026-12-31 11:54:22.379762', 'operator', 'updateSale', '[{\"after\":\"true\",\"before\":\"false\",\"name\":\"paused\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('8', '6', '2026-12-31 11:54:22.392225', 'operator', 'createVoucher', '[{\"after\":\"A draft without a sale\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"false\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('9', '7', '2026-12-31 11:54:24.610965', 'operator', 'createVoucher', '[{\"after\":\"Lunch\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"2\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2026-12-31T12:24:24.608Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"2026-12-31T11:54:24.610965Z\",\"before\":null,\"name\":\"draw.entriesOpenAt\"},{\"after\":\"true\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('10', '7', '2026-12-31 11:54:24.636493', 'operator', 'updateSale', '[{\"after\":\"2026-12-31T11:54:25.633Z\",\"before\":\"2026-12-31T12:24:24.608Z\",\"name\":\"beginsAt\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('11', '8', '2026-12-31 11:54:25.992305', 'operator', 'createVoucher', '[{\"after\":\"Still open\",\"before\":null,\"name\":\"title\"},{\"after\":\"1.00 EUR\",\"before\":null,\"name\":\"price\"},{\"after\":\"2.00 EUR\",\"before\":null,\"name\":\"value\"},{\"after\":\"30\",\"before\":null,\"name\":\"validity.days\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"1\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2098-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"2026-12-31T11:54:25.992305Z\",\"before\":null,\"name\":\"draw.entriesOpenAt\"},{\"after\":\"true\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"gold\",\"before\":null,\"name\":\"audience.role\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('12', '9', '2026-12-31 11:54:26.009271', 'operator', 'createVoucher', '[{\"after\":\"Before\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"2099-06-01T00:00:00Z\",\"before\":null,\"name\":\"validity.until\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"2\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('13', '9', '2026-12-31 11:54:26.027526', 'operator', 'updateVoucher', '[{\"after\":\"After\",\"before\":\"Before\",\"name\":\"title\"},{\"after\":\"Weekdays only.\",\"before\":null,\"name\":\"rules\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('14', '10', '2026-12-31 11:54:26.069232', 'operator', 'createVoucher', '[{\"after\":\"Lunch\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"2\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('15', '10', '2026-12-31 11:54:26.100357', 'operator', 'cancelSale', '[{\"after\":\"2026-12-31T11:54:26.100357Z\",\"before\":null,\"name\":\"cancelledAt\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('16', '11', '2026-12-31 11:54:26.116210', 'operator', 'createVoucher', '[{\"after\":\"Lunch\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"2\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('17', '12', '2026-12-31 11:54:26.319511', 'operator', 'createVoucher', '[{\"after\":\"Two each\",\"before\":null,\"name\":\"title\"},{\"after\":\"5.00 EUR\",\"before\":null,\"name\":\"price\"},{\"after\":\"8.00 EUR\",\"before\":null,\"name\":\"value\"},{\"after\":\"9\",\"before\":null,\"name\":\"alsoAt\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"20\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"5 at 2098-01-01T00:00:00Z\",\"before\":null,\"name\":\"waves\"},{\"after\":\"2\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"1\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('18', '13', '2026-12-31 11:54:26.332167', 'operator', 'createVoucher', '[{\"after\":\"Blocked\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('19', '13', '2026-12-31 11:54:26.339126', 'operator', 'updateVoucher', '[{\"after\":\"false\",\"before\":\"true\",\"name\":\"listed\"},{\"after\":\"true\",\"before\":\"false\",\"name\":\"blocked\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('20', '14', '2026-12-31 11:54:27.948902', 'operator', 'createVoucher', '[{\"after\":\"stream-group\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"5\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('21', '15', '2026-12-31 11:54:28.068742', 'operator', 'createVoucher', '[{\"after\":\"stream\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"5\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('22', '16', '2026-12-31 11:54:28.207108', 'operator', 'createVoucher', '[{\"after\":\"list\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"5\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');
INSERT INTO `voucher_changes` (`id`, `voucher_id`, `changed_at`, `changed_by`, `action`, `fields`) VALUES ('23', '17', '2026-12-31 11:54:28.346071', 'operator', 'createVoucher', '[{\"after\":\"pubsub\",\"before\":null,\"name\":\"title\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"price\"},{\"after\":\"10.00 CNY\",\"before\":null,\"name\":\"value\"},{\"after\":\"true\",\"before\":null,\"name\":\"listed\"},{\"after\":\"false\",\"before\":null,\"name\":\"blocked\"},{\"after\":\"5\",\"before\":null,\"name\":\"stock\"},{\"after\":\"2020-01-01T00:00:00Z\",\"before\":null,\"name\":\"beginsAt\"},{\"after\":\"2099-01-01T00:00:00Z\",\"before\":null,\"name\":\"endsAt\"},{\"after\":\"false\",\"before\":null,\"name\":\"paused\"},{\"after\":\"false\",\"before\":null,\"name\":\"waitingList\"},{\"after\":\"1\",\"before\":null,\"name\":\"perBuyer\"},{\"after\":\"0\",\"before\":null,\"name\":\"retries\"}]');

CREATE TABLE `voucher_shops` (
  `shop_id` bigint(20) NOT NULL,
  `voucher_id` bigint(20) NOT NULL,
  `is_current` tinyint(1) NOT NULL,
  PRIMARY KEY (`shop_id`,`voucher_id`),
  KEY `shops_by_voucher` (`voucher_id`),
  CONSTRAINT `voucher_shops_ibfk_1` FOREIGN KEY (`shop_id`) REFERENCES `shops` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `voucher_shops` (`shop_id`, `voucher_id`, `is_current`) VALUES ('8', '12', '1');
INSERT INTO `voucher_shops` (`shop_id`, `voucher_id`, `is_current`) VALUES ('9', '12', '1');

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
  `usable_from` datetime(6) DEFAULT NULL,
  `usable_until` datetime(6) DEFAULT NULL,
  `usable_days` int(11) DEFAULT NULL,
  `search_name` varbinary(9180) NOT NULL,
  `also_at` text DEFAULT NULL,
  `blocked` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  KEY `vouchers_by_shop` (`shop_id`),
  CONSTRAINT `vouchers_ibfk_1` FOREIGN KEY (`shop_id`) REFERENCES `shops` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('1', '1', 'Lunch for two', 'Until 14:00', 'One for each table.\nNo \"takeaway\".', '47.50', '100.00', 'CNY', '1', NULL, NULL, NULL, 'lunch for two', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('2', '2', 'Free', NULL, NULL, '0.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'free', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('3', '2', 'Pay at once', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'pay at once', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('4', '2', 'Long over', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'long over', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('5', '1', 'Upcoming', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'upcoming', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('6', '1', 'A draft without a sale', NULL, NULL, '10.00', '10.00', 'CNY', '0', NULL, NULL, NULL, 'a draft without a sale', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('7', '7', 'Lunch', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'lunch', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('8', '7', 'Still open', NULL, NULL, '1.00', '2.00', 'EUR', '1', NULL, NULL, '30', 'still open', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('9', '7', 'After', NULL, 'Weekdays only.', '10.00', '10.00', 'CNY', '1', NULL, '2099-06-01 00:00:00.000000', NULL, 'after', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('10', '7', 'Lunch', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'lunch', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('11', '7', 'Lunch', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'lunch', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('12', '8', 'Two each', NULL, NULL, '5.00', '8.00', 'EUR', '1', NULL, NULL, NULL, 'two each', '[9]', '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('13', '8', 'Blocked', NULL, NULL, '10.00', '10.00', 'CNY', '0', NULL, NULL, NULL, 'blocked', NULL, '1');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('14', '3', 'stream-group', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'stream-group', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('15', '3', 'stream', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'stream', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('16', '3', 'list', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'list', NULL, '0');
INSERT INTO `vouchers` (`id`, `shop_id`, `title`, `subtitle`, `rules`, `price`, `value`, `currency`, `listed`, `usable_from`, `usable_until`, `usable_days`, `search_name`, `also_at`, `blocked`) VALUES ('17', '3', 'pubsub', NULL, NULL, '10.00', '10.00', 'CNY', '1', NULL, NULL, NULL, 'pubsub', NULL, '0');

CREATE TABLE `webhooks` (
  `id` tinyint(4) NOT NULL,
  `since` datetime(6) NOT NULL,
  `seen_at` datetime(6) NOT NULL,
  `kinds` varchar(255) CHARACTER SET ascii COLLATE ascii_general_ci NOT NULL,
  `last_error` varchar(255) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `webhooks` (`id`, `since`, `seen_at`, `kinds`, `last_error`) VALUES ('1', '2026-12-31 11:54:24.564547', '2026-12-31 11:54:25.598929', 'order.confirmed,order.paid,order.redeemed,order.redemption_undone,order.cancelled,order.expired,order.refunded,order.rejected', NULL);
