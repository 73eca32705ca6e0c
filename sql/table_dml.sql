-- Every kind of write, on rows in a segment (k <= 6) and in the tail (k > 6).
CREATE TABLE dml (k int PRIMARY KEY, v int, note text) USING columnar;
INSERT INTO dml SELECT g, g * 10, 'segment' FROM generate_series(1, 6) g;
SELECT columnar.compact('dml');
INSERT INTO dml SELECT g, g * 10, 'tail' FROM generate_series(7, 12) g;

WITH changed AS (UPDATE dml SET v = v + 1 WHERE k IN (1, 7) RETURNING *)
SELECT * FROM changed ORDER BY k;
WITH removed AS (DELETE FROM dml WHERE k IN (2, 8) RETURNING *, tableoid::regclass)
SELECT * FROM removed ORDER BY k;

-- A row that joins twice is changed once.
UPDATE dml SET v = v + 1 FROM (VALUES (3), (3), (9), (9)) twice (k) WHERE dml.k = twice.k;
DELETE FROM dml USING (VALUES (4), (4), (10), (10)) twice (k) WHERE dml.k = twice.k;
-- An update does not meet its own output.
UPDATE dml SET k = k + 100 WHERE k > 0 AND k % 6 = 5;
SELECT * FROM dml ORDER BY k;

-- ON CONFLICT
INSERT INTO dml VALUES (6, 1), (12, 1), (2, 1), (8, 1)
ON CONFLICT (k) DO UPDATE SET v = dml.v + excluded.v RETURNING *;
INSERT INTO dml VALUES (6, 0), (99, 0) ON CONFLICT (k) DO UPDATE SET v = dml.v RETURNING k, xmax = 0 AS inserted;
DELETE FROM dml WHERE k = 99;
INSERT INTO dml VALUES (6, 0), (20, 0), (20, 1) ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO dml VALUES (6, 0) ON CONFLICT (k) DO UPDATE SET v = 0 WHERE dml.v < 0 RETURNING *;
INSERT INTO dml VALUES (21, 0), (21, 1) ON CONFLICT (k) DO UPDATE SET v = excluded.v;
SELECT columnar.compact('dml');
INSERT INTO dml VALUES (6, 0), (6, 1) ON CONFLICT (k) DO UPDATE SET v = excluded.v;

-- MERGE
MERGE INTO dml USING (VALUES (1, 5), (3, NULL), (30, 7)) source (k, v) ON dml.k = source.k
WHEN MATCHED AND source.v IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET v = source.v
WHEN NOT MATCHED THEN INSERT VALUES (source.k, source.v, 'merged');
MERGE INTO dml USING (VALUES (6), (6)) source (k) ON dml.k = source.k
WHEN MATCHED THEN UPDATE SET v = 0;
SELECT * FROM dml ORDER BY k;

-- Row locks, and changing a row that we have locked.
BEGIN;
SELECT k FROM dml WHERE k IN (6, 30) ORDER BY k FOR KEY SHARE;
SELECT k FROM dml WHERE k IN (6, 30) ORDER BY k FOR SHARE NOWAIT;
SELECT k FROM dml WHERE k IN (6, 30) ORDER BY k FOR NO KEY UPDATE SKIP LOCKED;
SELECT k FROM dml WHERE k IN (6, 30) ORDER BY k FOR UPDATE;
UPDATE dml SET v = -1 WHERE k IN (6, 30);
COMMIT;

-- A ctid finds its row.
SELECT k, v FROM dml WHERE ctid = ANY (ARRAY(SELECT ctid FROM dml WHERE v = -1)) ORDER BY k;
SELECT count(*) FROM dml WHERE ctid = '(4000000,1)';
SELECT count(*) = count(DISTINCT ctid) AS distinct_ctids FROM dml WHERE ctid >= '(0,0)';
DROP TABLE dml;

-- Values far larger than a page, some of them toasted in another table that then goes away.
CREATE TABLE big_source USING heap AS
SELECT g AS k, (SELECT string_agg(md5((g * i)::text), '') FROM generate_series(1, 10000) i) AS body
FROM generate_series(1, 3) g;
CREATE TABLE big USING columnar AS SELECT * FROM big_source WHERE k = 1;
SELECT columnar.compact('big');
INSERT INTO big SELECT * FROM big_source WHERE k > 1;
DROP TABLE big_source;
UPDATE big SET body = body || '!' WHERE k < 3;
SELECT k, length(body), md5(body) FROM big ORDER BY k;
DROP TABLE big;

-- Defaults, identity and generated columns, and checks.
CREATE TABLE computed (
    id int GENERATED ALWAYS AS IDENTITY,
    v int NOT NULL DEFAULT 4 CHECK (v < 100),
    doubled int GENERATED ALWAYS AS (v * 2) STORED
) USING columnar;
INSERT INTO computed DEFAULT VALUES;
SELECT columnar.compact('computed');
COPY computed (v) FROM STDIN;
5
6
\.
UPDATE computed SET v = v + 10 WHERE id < 3;
UPDATE computed SET v = 100 WHERE id = 1;
SELECT * FROM computed ORDER BY id;
DROP TABLE computed;

-- A table without columns still counts its rows.
CREATE TABLE no_columns () USING columnar;
INSERT INTO no_columns SELECT FROM generate_series(1, 20000);
SELECT columnar.compact('no_columns');
INSERT INTO no_columns DEFAULT VALUES;
SELECT count(*) FROM no_columns;
DROP TABLE no_columns;
