CREATE TABLE shaped (at timestamptz, k int PRIMARY KEY, spare text, v int) USING columnar;
INSERT INTO shaped
SELECT '2026-03-01Z'::timestamptz + g * interval '10 s', g, 'x', g FROM generate_series(1, 20000) g;
SELECT columnar.compact('shaped');
INSERT INTO shaped VALUES ('2026-03-01Z', 0, 'x', 0);
DELETE FROM shaped WHERE k BETWEEN 2 AND 19999 AND k % 2 = 0;

-- Columns are added, dropped, renamed and retyped.
ALTER TABLE shaped ADD fixed text DEFAULT 'old', ADD empty int, DROP spare;
ALTER TABLE shaped ALTER fixed SET DEFAULT 'new';
ALTER TABLE shaped RENAME v TO amount;
INSERT INTO shaped (k, amount) VALUES (-1, -1);
SELECT fixed, count(*), count(empty), sum(amount) FROM shaped GROUP BY 1 ORDER BY 1;
SELECT columnar.compact('shaped');
SELECT fixed, count(*), count(empty), sum(amount) FROM shaped GROUP BY 1 ORDER BY 1;
ALTER TABLE shaped ALTER amount TYPE numeric USING amount / 2.0, ADD id serial;
ALTER TABLE shaped ALTER fixed TYPE varchar;
ALTER TABLE shaped ALTER empty SET NOT NULL;
ALTER TABLE shaped ADD CHECK (k < 20000);
ALTER TABLE shaped DROP at;
SELECT k, amount, fixed, empty FROM shaped WHERE k IN (-1, 0, 1, 2, 20000) ORDER BY k;

-- Whatever rewrites the table keeps its rows and its indexes.
CREATE FUNCTION shaped_state(OUT method name, OUT count bigint, OUT sum bigint, OUT found numeric)
LANGUAGE sql AS $$
    SELECT (SELECT amname FROM pg_class JOIN pg_am ON pg_am.oid = relam WHERE relname = 'shaped'),
           count(DISTINCT id), sum(k), (SELECT amount FROM shaped WHERE k = 777)
    FROM shaped
$$;
SELECT * FROM shaped_state();
ALTER TABLE shaped SET ACCESS METHOD heap;
SELECT * FROM shaped_state();
ALTER TABLE shaped SET ACCESS METHOD columnar;
SELECT * FROM shaped_state();
DELETE FROM shaped WHERE k = 1;
VACUUM FULL shaped;
SELECT * FROM shaped_state();
CLUSTER shaped USING shaped_pkey;
SELECT * FROM shaped_state();
ALTER TABLE shaped SET UNLOGGED;
DELETE FROM shaped WHERE k = 3;
ALTER TABLE shaped SET LOGGED;
SELECT * FROM shaped_state();
VACUUM (FREEZE, ANALYZE) shaped;
SELECT * FROM shaped_state();
BEGIN;
ALTER TABLE shaped ALTER amount TYPE int;
ROLLBACK;
SELECT * FROM shaped_state();

-- ANALYZE and TABLESAMPLE
SELECT reltuples BETWEEN 9000 AND 11000 AS about_right FROM pg_class WHERE relname = 'shaped';
SELECT attname, null_frac, n_distinct FROM pg_stats
WHERE tablename = 'shaped' AND attname IN ('k', 'empty') ORDER BY 1;
SELECT count(*) FROM shaped TABLESAMPLE SYSTEM (100);
SELECT count(*) FROM shaped TABLESAMPLE BERNOULLI (0);
SELECT count(*) BETWEEN 800 AND 1200 AS a_tenth FROM shaped TABLESAMPLE BERNOULLI (10) REPEATABLE (1);
SELECT (SELECT sum(k) FROM shaped TABLESAMPLE SYSTEM (50) REPEATABLE (7))
     = (SELECT sum(k) FROM shaped TABLESAMPLE SYSTEM (50) REPEATABLE (7)) AS repeatable;

-- Materialized views
CREATE MATERIALIZED VIEW shaped_copy USING columnar AS SELECT k, amount FROM shaped;
CREATE UNIQUE INDEX ON shaped_copy (k);
UPDATE shaped SET amount = 0 WHERE k < 100;
REFRESH MATERIALIZED VIEW CONCURRENTLY shaped_copy;
SELECT count(*), sum(amount) FROM shaped_copy;
TRUNCATE shaped;
REFRESH MATERIALIZED VIEW shaped_copy;
SELECT count(*) FROM shaped_copy;
DROP MATERIALIZED VIEW shaped_copy;
DROP TABLE shaped;
DROP FUNCTION shaped_state;

-- Partitions of both kinds, with different column orders; updates move rows between them.
CREATE TABLE parted (k int PRIMARY KEY, v text) PARTITION BY RANGE (k);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (10) USING columnar;
CREATE TABLE parted_middle PARTITION OF parted FOR VALUES FROM (10) TO (20) USING heap;
CREATE TABLE parted_high (v text, k int NOT NULL) USING columnar;
INSERT INTO parted_high VALUES ('attached', 25);
ALTER TABLE parted ATTACH PARTITION parted_high FOR VALUES FROM (20) TO (25);
ALTER TABLE parted ATTACH PARTITION parted_high FOR VALUES FROM (20) TO (40);
COPY parted FROM STDIN;
1	a
11	b
21	c
2	d
\.
SELECT columnar.compact('parted_low');
UPDATE parted SET k = k + 10 WHERE k IN (2, 11, 21) AND v <> 'b';
UPDATE parted SET k = 5 WHERE k = 25;
SELECT tableoid::regclass, * FROM parted ORDER BY k;
ALTER TABLE parted DETACH PARTITION parted_low;
SELECT count(*) FROM parted;
DROP TABLE parted, parted_low;

-- Inheritance
CREATE TABLE parent (k int) USING columnar;
CREATE TABLE child (extra text) INHERITS (parent) USING columnar;
INSERT INTO parent VALUES (1);
INSERT INTO child VALUES (2, 'x');
SELECT columnar.compact('child');
UPDATE parent SET k = k * 10;
SELECT sum(k), (SELECT sum(k) FROM ONLY parent) AS own FROM parent;
DROP TABLE child, parent;

-- Temporary tables
CREATE TEMP TABLE kept (k int PRIMARY KEY) USING columnar;
CREATE TEMP TABLE emptied (k int PRIMARY KEY) USING columnar ON COMMIT DELETE ROWS;
BEGIN;
INSERT INTO kept SELECT generate_series(1, 20000);
INSERT INTO emptied SELECT * FROM kept;
SELECT count(*) FROM emptied;
COMMIT;
INSERT INTO emptied VALUES (1);
DELETE FROM kept WHERE k > 10;
SELECT columnar.compact('kept');
VACUUM kept;
SELECT (SELECT count(*) FROM kept) AS kept, (SELECT count(*) FROM emptied) AS emptied;
DROP TABLE kept, emptied;

-- Row-level security and column privileges
CREATE ROLE regress_tenant;
CREATE TABLE shared (tenant text, v int, secret text) USING columnar;
INSERT INTO shared VALUES ('regress_tenant', 1), ('other', 0);
SELECT columnar.compact('shared');
INSERT INTO shared VALUES ('regress_tenant', 2), ('other', 0);
ALTER TABLE shared ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON shared USING (tenant = current_user);
GRANT SELECT (tenant, v), INSERT, UPDATE ON shared TO regress_tenant;
SET ROLE regress_tenant;
SELECT count(*), min(v) FROM shared;
-- The hidden rows would divide by zero.
SELECT v FROM shared WHERE 2 / v > 0 ORDER BY v;
SELECT count(secret) FROM shared;
UPDATE shared SET v = v + 10;
INSERT INTO shared VALUES ('other', 5);
RESET ROLE;
SELECT tenant, sum(v) FROM shared GROUP BY 1 ORDER BY 1;
DROP TABLE shared;
DROP ROLE regress_tenant;

-- The statistics counters
CREATE TABLE counted (k int) USING columnar;
BEGIN;
INSERT INTO counted SELECT generate_series(1, 20000);
INSERT INTO counted VALUES (0);
UPDATE counted SET k = -k WHERE k < 10;
DELETE FROM counted WHERE k > 19995;
SELECT seq_scan, n_tup_ins, n_tup_upd, n_tup_del FROM pg_stat_xact_user_tables
WHERE relname = 'counted';
COMMIT;
DROP TABLE counted;
