-- columnar.compact, expire and verify, and the catalog views. The long intervals keep the
-- background workers from doing anything first.
CREATE SCHEMA upkeep;
SET search_path = upkeep, public;
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE TABLE t (at timestamptz, gone int, k int, body text) USING columnar
WITH (group_commit_interval = '1 day');
ALTER TABLE t DROP gone;
CREATE VIEW figures AS
SELECT rows, deleted_rows, segments, tail_rows, min_time, max_time, last_error
FROM columnar.tables WHERE relation = 't'::regclass;
CREATE VIEW segments AS
SELECT window_start, rows, deleted_rows, compression, min_time, max_time
FROM columnar.segments WHERE relation = 't'::regclass ORDER BY 1;
TABLE figures;
SELECT columnar.compact('t');

-- Late, out-of-order and timeless rows end up in their windows.
INSERT INTO t VALUES ('2001-01-02 10:00', 1, 'a'), ('2001-01-01 23:59:59.999999', 2, 'b'),
                     (NULL, 3, 'c'), ('2001-01-02 00:00', 4, 'd'), ('-infinity', 5, 'e');
TABLE figures;
SELECT columnar.compact('t');
INSERT INTO t VALUES ('2001-01-01 05:00', 6, 'late'), ('1999-12-31 12:00', 7, 'before the epoch');
SELECT columnar.compact('t');
TABLE segments;
SELECT kind, state, background, input_segments, output_segments, rows_done, error
FROM columnar.compactions WHERE relation = 't'::regclass AND NOT background;

-- With nothing to gain, nothing is rewritten.
CREATE TABLE before AS SELECT segment FROM columnar.segments WHERE relation = 't'::regclass;
SELECT columnar.compact('t');
SELECT segment FROM columnar.segments WHERE relation = 't'::regclass EXCEPT TABLE before;

-- Changed options apply to what is compacted; a rollback undoes it.
ALTER TABLE t SET (compression = lz4, partition_interval = '365 days');
BEGIN;
SELECT columnar.compact('t');
TABLE segments;
ROLLBACK;
ALTER TABLE t RESET (compression, partition_interval);
SELECT DISTINCT state FROM columnar.compactions WHERE relation = 't'::regclass AND NOT background
ORDER BY 1;

-- The views are current within a transaction.
BEGIN;
DELETE FROM t WHERE k IN (1, 3);
INSERT INTO t VALUES ('2001-01-05', 8, 'new');
TABLE figures;
TABLE segments;
ROLLBACK;

INSERT INTO t SELECT '2001-01-03'::timestamptz + g * interval '1 s', g % 3, md5(g::text)
FROM generate_series(1, 20000) g;
SELECT columnar.compact('t');
ALTER TABLE t ADD added numeric(5, 2);
SELECT column_number, column_name, column_type, compression_ratio > 1.5 AS shrinks,
       cardinality(encodings) > 0 AS is_encoded
FROM columnar.columns WHERE relation = 't'::regclass;
SELECT stored_bytes < raw_bytes AS shrinks, stored_bytes <= file_bytes AS fits
FROM columnar.tables WHERE relation = 't'::regclass;
SELECT * FROM columnar.verify('t');

-- Retention drops whole windows, from segments and from the tail. It is set in the same
-- transaction, or a worker could get there first.
SELECT * FROM columnar.expire('t');
BEGIN;
ALTER TABLE t SET (retention = '1 hour');
INSERT INTO t VALUES (now() - interval '2 days', 9), (now() - interval '59 minutes', 10);
SELECT window_end - window_start AS width, rows, dropped FROM columnar.expire('t', dry_run => true);
SELECT count(*) FROM t;
SELECT relation, least(window_start, '2020-01-01') AS window_start, rows, dropped
FROM columnar.expire('t');
COMMIT;
SELECT k FROM t ORDER BY k;
SELECT * FROM columnar.expire('t');

-- A partitioned table stands for its columnar partitions.
CREATE TABLE p (at date, k int) PARTITION BY LIST (k) USING columnar
WITH (group_commit_interval = '1 day');
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3) USING heap;
INSERT INTO p SELECT '2001-01-01', generate_series(1, 3);
SELECT columnar.compact('p');
SELECT relation, rows, segments FROM columnar.tables WHERE relation::text ~ '^p\d?$' ORDER BY 1;
SELECT * FROM columnar.verify('p');
BEGIN;
ALTER TABLE p SET (retention = '1 day');
SELECT relation, window_start, rows FROM columnar.expire('p');
COMMIT;

-- Wrong targets.
SELECT columnar.compact('p3');
SELECT * FROM columnar.verify('figures');
SELECT * FROM columnar.expire(0);
BEGIN READ ONLY;
SELECT columnar.compact('t');
ROLLBACK;

-- Privileges.
CREATE ROLE regress_upkeep_user;
GRANT USAGE ON SCHEMA upkeep TO regress_upkeep_user;
CREATE FUNCTION visible() RETURNS text LANGUAGE sql AS $$
    SELECT concat_ws(' ', (SELECT 'tables' FROM columnar.tables WHERE relation = t LIMIT 1),
                     (SELECT 'segments' FROM columnar.segments WHERE relation = t LIMIT 1),
                     (SELECT 'columns' FROM columnar.columns WHERE relation = t LIMIT 1),
                     (SELECT 'compactions' FROM columnar.compactions WHERE relation = t LIMIT 1))
    FROM to_regclass('t') t
$$;
SET ROLE regress_upkeep_user;
SELECT visible();
SELECT * FROM columnar.verify('t');
SELECT * FROM columnar.expire('t', dry_run => true);
RESET ROLE;
GRANT SELECT, INSERT, DELETE ON t TO regress_upkeep_user;
SET ROLE regress_upkeep_user;
SELECT visible();
SELECT * FROM columnar.verify('t');
SELECT columnar.compact('t');
SELECT * FROM columnar.expire('t');
RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SET ROLE regress_upkeep_user;
SELECT visible();
RESET ROLE;
ALTER TABLE t OWNER TO regress_upkeep_user;
SET ROLE regress_upkeep_user;
SELECT columnar.compact('t'), visible();
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA upkeep CASCADE;
DROP ROLE regress_upkeep_user;
