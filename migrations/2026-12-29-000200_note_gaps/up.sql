-- The places in a line whose buyers have left. Numbers are given once, so those behind subtract these.
CREATE TABLE IF NOT EXISTS line_gaps (
  voucher_id BIGINT NOT NULL,
  line_rank  VARBINARY(33) NOT NULL,
  entry_id   BIGINT NOT NULL,
  PRIMARY KEY (voucher_id, line_rank, entry_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- A ticket has its number in a column, and an arrival in its rank.
INSERT IGNORE INTO line_gaps
SELECT voucher_id, line_rank, id FROM sales STRAIGHT_JOIN entries USING (voucher_id)
WHERE lined AND status = 'LEFT'
  AND IF(ASCII(line_rank) = 0, number, CAST(CONV(HEX(SUBSTRING(line_rank, 2, 8)), 16, 10) AS SIGNED))
    > CAST(JSON_EXTRACT(line, '$.served_number') AS SIGNED);
