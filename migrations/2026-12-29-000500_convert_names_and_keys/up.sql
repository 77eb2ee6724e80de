-- Records that src/mysql/upgrade.rs has folded the old names, and copied the vouchers' keys.
DO 0;
