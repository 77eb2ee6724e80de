-- `search_name` is the name as src/domain/text.rs folds it, which SQL cannot do, and `search_source` the name that it
-- was made from. The first release writes neither, so its shops show as stale, and a worker folds them.
-- MySQL has no ADD COLUMN IF NOT EXISTS, and this must be able to run twice.
SET @step = IF(
  EXISTS(SELECT 1 FROM information_schema.columns
         WHERE table_schema = DATABASE() AND table_name = 'shops' AND column_name = 'search_name'),
  'DO 0',
  'ALTER TABLE shops
     ADD search_name     VARBINARY(4608),
     ADD search_source   VARBINARY(512),
     ADD search_is_stale BOOLEAN AS (NOT (search_source <=> CAST(name AS BINARY))) STORED,
     ADD KEY shops_to_fold (search_is_stale)'
);
PREPARE step FROM @step;
EXECUTE step;
