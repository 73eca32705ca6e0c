CREATE TABLE indexed (k int, word text, tags int[], during int4range) USING columnar;
CREATE PROCEDURE load_indexed(first int, last int) LANGUAGE sql AS $$
    INSERT INTO indexed SELECT g, 'w' || g % 1000, ARRAY[g % 100, -(g % 7)], int4range(g, g + 1)
    FROM generate_series(first, last) g
$$;

-- Each index covers rows that were there when it was built, and rows that came later.
CALL load_indexed(1, 10000);
SELECT columnar.compact('indexed');
CALL load_indexed(10001, 10010);
DELETE FROM indexed WHERE k IN (7, 10007);
CREATE UNIQUE INDEX indexed_btree ON indexed (k) INCLUDE (word);
CREATE INDEX indexed_hash ON indexed USING hash (word);
CREATE INDEX CONCURRENTLY indexed_gin ON indexed USING gin (tags);
ALTER TABLE indexed ADD CONSTRAINT indexed_gist EXCLUDE USING gist (during WITH &&);
CREATE INDEX indexed_partial ON indexed (upper(word)) WHERE k % 2 = 0;
CALL load_indexed(10011, 12000);
UPDATE indexed SET word = 'moved', tags = '{-50}' WHERE k IN (8, 10008);

CREATE VIEW lookups AS
SELECT 'btree' AS kind, count(*), sum(k) FROM indexed WHERE k BETWEEN 5 AND 10010
UNION ALL SELECT 'hash', count(*), sum(k) FROM indexed WHERE word = 'w8'
UNION ALL SELECT 'gin', count(*), sum(k) FROM indexed WHERE tags && '{7, 8, -50}'
UNION ALL SELECT 'gist', count(*), sum(k) FROM indexed WHERE during && '[9990, 10020)'
UNION ALL SELECT 'partial', count(*), sum(k) FROM indexed WHERE upper(word) = 'MOVED' AND k % 2 = 0;

SET columnar.enable_custom_scan = off;
SET enable_seqscan = off;
SET max_parallel_workers_per_gather = 0;
SELECT * FROM lookups;
SELECT k, word FROM indexed WHERE k < 10 ORDER BY k DESC LIMIT 3;

-- Compaction and VACUUM move rows without invalidating an index.
SELECT columnar.compact('indexed');
VACUUM indexed;
SELECT * FROM lookups;

-- Bitmap scans, also once the bitmap has become lossy.
SET enable_indexscan = off;
SET work_mem = '64kB';
SET effective_io_concurrency = 8;
REINDEX TABLE indexed;
REINDEX INDEX CONCURRENTLY indexed_btree;
SELECT * FROM lookups;
SELECT count(*) FROM indexed WHERE k < 100 OR word = 'w500';
RESET ALL;

-- Constraints hold against segments and the tail, and a deleted key is free again.
INSERT INTO indexed (k) VALUES (5);
INSERT INTO indexed (k) VALUES (7);
INSERT INTO indexed (k) VALUES (7);
INSERT INTO indexed (k, during) VALUES (-1, '[5, 6)');
INSERT INTO indexed (k, during) VALUES (-1, '[5, 6)') ON CONFLICT DO NOTHING;
UPDATE indexed SET k = 6 WHERE k = 5;
\set VERBOSITY terse
CREATE UNIQUE INDEX ON indexed (word);
\set VERBOSITY default
DROP VIEW lookups;
DROP TABLE indexed;
DROP PROCEDURE load_indexed;

CREATE TABLE swapped (k int UNIQUE DEFERRABLE) USING columnar;
INSERT INTO swapped VALUES (1);
SELECT columnar.compact('swapped');
INSERT INTO swapped VALUES (2);
UPDATE swapped SET k = 3 - k;
UPDATE swapped SET k = 1;
SELECT * FROM swapped ORDER BY k;
DROP TABLE swapped;

-- An index built in the transaction that loaded and changed the rows.
BEGIN;
CREATE TABLE fresh USING columnar AS SELECT g AS k FROM generate_series(1, 20000) g;
UPDATE fresh SET k = k WHERE k = 5;
ALTER TABLE fresh ADD PRIMARY KEY (k);
SET LOCAL enable_seqscan = off;
SELECT * FROM fresh WHERE k = 5;
ROLLBACK;
