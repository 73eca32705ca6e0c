-- Table options: storing, validating, and following the columns.
CREATE SCHEMA options;
SET search_path = options, public;
CREATE FUNCTION stored(regclass) RETURNS text LANGUAGE sql
RETURN (SELECT array_to_string(reloptions, ' | ') FROM pg_class WHERE oid = $1);

CREATE TABLE t (at timestamptz, host text, "Trace Id" text, shape point) USING columnar;
SELECT * FROM columnar.table_options('t');

-- Ours live beside PostgreSQL's, and each kind can be changed without the other.
ALTER TABLE t SET (retention = '14 days', autovacuum_enabled = off, compression = LZ4);
ALTER TABLE t SET (parallel_workers = 2);
SELECT stored('t');
ALTER TABLE t RESET (retention, autovacuum_enabled), SET (compression_level = 9), ADD n int;
SELECT stored('t');
ALTER TABLE t RESET (parallel_workers, compression, compression_level, order_by);
SELECT stored('t') IS NULL AS has_none;

-- Bad values.
ALTER TABLE t SET (retention = 14);
ALTER TABLE t SET (retention = '-1 day');
ALTER TABLE t SET (retention = 'infinity');
ALTER TABLE t SET (retention = '5000 years');
ALTER TABLE t SET (retention);
ALTER TABLE t SET (partition_interval = '1 month');
ALTER TABLE t SET (partition_interval = '10ms');
ALTER TABLE t SET (compression = gzip);
ALTER TABLE t SET (compression_level = 23);
ALTER TABLE t SET (compression = lz4, compression_level = 13);
ALTER TABLE t SET (compaction_goal_size = 'huge');
ALTER TABLE t SET (compaction_segment_threshold = 1);
ALTER TABLE t SET (compaction_policy = 'leveled');
ALTER TABLE t SET (group_commit_mode = on);
ALTER TABLE t SET (group_commit_interval = '0s');
ALTER TABLE t SET (variant_max_subcolumns = -1);
ALTER TABLE t SET (time_column = 'host');
ALTER TABLE t SET (time_column = 'at, host');
ALTER TABLE t SET (order_by = 'Trace');
ALTER TABLE t SET (order_by = 'host,');
ALTER TABLE t SET (order_by = 'host, HOST');
ALTER TABLE t SET (order_by = 'shape');
ALTER TABLE t SET (order_by = 'ctid');
ALTER TABLE t SET (bloom_filter_columns = 'host DESC');
ALTER TABLE t SET (compression = lz4, compression = zstd);
ALTER TABLE t SET (retension = '1 day');
ALTER TABLE t RESET (retention = '1 day');
CREATE TABLE bad (at date) USING heap WITH (retention = '1 day');
CREATE TABLE bad (n int) USING columnar WITH (retention = '1 day');
CREATE TABLE bad (a date, b date) USING columnar WITH (retention = '1 day');
CREATE TABLE bad USING columnar WITH (order_by = 'm') AS SELECT 1 AS n;
CREATE MATERIALIZED VIEW bad USING columnar WITH (retention = '1 day') AS SELECT now();
SELECT stored('t') IS NULL AS has_none, to_regclass('bad');

-- Renamed, dropped and retyped columns.
ALTER TABLE t SET (time_column = at, order_by = 'host, at DESC NULLS LAST', retention = '1 year',
                   bloom_filter_columns = '"Trace Id", n');
ALTER TABLE t RENAME at TO "when, exactly";
ALTER TABLE t RENAME "Trace Id" TO trace;
SELECT stored('t');
ALTER TABLE t DROP host, ADD host int;
ALTER TABLE t DROP "when, exactly";
ALTER TABLE t ALTER "when, exactly" TYPE text;
ALTER TABLE t ALTER "when, exactly" TYPE date, ALTER n TYPE bigint;
VACUUM FULL t;
TRUNCATE t;
SELECT stored('t');

-- Retention stays with its column when another time column arrives.
CREATE TABLE pinned (note text, time timestamp) USING columnar WITH (retention = '1 day');
ALTER TABLE pinned ALTER note TYPE date USING NULL;
SELECT stored('pinned');

-- Other ways to make a table.
CREATE TABLE copied (LIKE t INCLUDING ALL) USING columnar WITH (compression = none);
CREATE TABLE selected USING columnar WITH (order_by = 'n DESC', fillfactor = 90) AS SELECT 1 AS n;
CREATE MATERIALIZED VIEW kept USING columnar WITH (compression = lz4) AS SELECT 1 AS n;
REFRESH MATERIALIZED VIEW kept;
ALTER MATERIALIZED VIEW kept SET (order_by = n);
SET default_table_access_method = columnar;
CREATE TEMPORARY TABLE implied (time date) WITH (time_column = time);
CREATE TABLE IF NOT EXISTS selected (n int) WITH (compression = none);
RESET default_table_access_method;
SELECT name, stored(name::regclass) FROM unnest('{copied,selected,kept,implied}'::text[]) name;

-- Converting, both ways.
CREATE TABLE converted USING heap WITH (fillfactor = 50) AS SELECT now() AS at;
ALTER TABLE converted SET (retention = '1 day');
ALTER TABLE converted SET ACCESS METHOD columnar, SET (retention = '1 day');
ALTER TABLE converted SET ACCESS METHOD columnar;
SELECT stored('converted'), count(*) FROM converted;
ALTER TABLE converted SET ACCESS METHOD heap;
SELECT stored('converted'), count(*) FROM converted;

-- A change is transactional, and only for the owner.
BEGIN;
ALTER TABLE selected SET (compression = lz4);
ROLLBACK;
SET ROLE pg_read_all_data;
ALTER TABLE selected SET (compression = lz4);
RESET ROLE;
SELECT stored('selected');

-- Partitions take the access method and the options of their parent.
CREATE TABLE p (at date, k int) PARTITION BY LIST (k) USING columnar WITH (retention = '7 days');
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2) WITH (retention = '30 days');
CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3) PARTITION BY RANGE (at);
CREATE TABLE p3a PARTITION OF p3 DEFAULT;
CREATE TABLE p4 (k int, at date) USING columnar WITH (compression = lz4);
ALTER TABLE p ATTACH PARTITION p4 FOR VALUES IN (4);
CREATE TABLE p5 PARTITION OF p FOR VALUES IN (5) USING heap;
CREATE VIEW leaves AS
SELECT relname, amname, stored(pg_class.oid) FROM pg_class JOIN pg_am ON pg_am.oid = relam
WHERE relnamespace = 'options'::regnamespace AND relname ~ '^p\d' AND relkind = 'r' ORDER BY 1;
TABLE leaves;
ALTER TABLE ONLY p SET (retention = '8 days');
ALTER TABLE p SET (retention = '8 days', order_by = 'k, at');
ALTER TABLE p RENAME k TO kind;
TABLE leaves;
ALTER TABLE p DETACH PARTITION p1;
ALTER TABLE p RESET (order_by);
ALTER TABLE p2 RESET (retention);
TABLE leaves;

SET client_min_messages = warning;
DROP SCHEMA options CASCADE;
