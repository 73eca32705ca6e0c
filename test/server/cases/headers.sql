-- What PostgreSQL reads from a row's header, and tables that leave columnar. tables.sql has the form.

-- case: materialized_view_back_to_heap
-- expect: 32000
CREATE MATERIALIZED VIEW m USING columnar AS SELECT string_agg(md5(g::text), '') AS b FROM generate_series(1, 1000) g;
ALTER MATERIALIZED VIEW m SET ACCESS METHOD heap;
REFRESH MATERIALIZED VIEW m;
SELECT length(b) FROM m;

-- case: back_to_heap_while_gaining_a_wide_column
-- expect: t|32000
CREATE UNLOGGED TABLE w (k int) USING columnar;
INSERT INTO w VALUES (1);
ALTER TABLE w ADD b text, SET ACCESS METHOD heap;
UPDATE w SET b = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 1000) g);
SELECT toast.relname = 'pg_toast_' || c.oid AND toast.relpersistence = 'u', (SELECT length(b) FROM w)
FROM pg_class c JOIN pg_class toast ON toast.oid = c.reltoastrelid WHERE c.relname = 'w';

-- case: back_to_heap_and_without_the_extension
-- expect: 3|96000
CREATE TABLE w (k int PRIMARY KEY, b text) USING columnar WITH (compression = lz4);
INSERT INTO w SELECT k, string_agg(md5(g::text), '') FROM generate_series(1, 1000) g, generate_series(1, 3) k GROUP BY k;
ALTER TABLE w SET ACCESS METHOD heap;
DROP EXTENSION columnar;
VACUUM FULL w;
SELECT count(*), sum(length(b)) FROM w;

-- case: foreign_key_after_compaction
-- expect: refused
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child (p int REFERENCES parent DEFERRABLE INITIALLY DEFERRED, note text) USING columnar;
BEGIN;
INSERT INTO child VALUES (42, 'x');
SELECT columnar.compact('child');
UPDATE child SET note = 'y';
COMMIT;

-- case: foreign_key_after_a_large_copy_freeze
-- expect: refused
CREATE TABLE parent (id int PRIMARY KEY);
BEGIN;
CREATE TABLE child (p int REFERENCES parent DEFERRABLE INITIALLY DEFERRED, note text DEFAULT '') USING columnar;
COPY child (p) FROM PROGRAM 'seq 5000' (FREEZE);
UPDATE child SET note = 'y';
COMMIT;

-- case: headers_in_triggers_are_a_heaps
-- expect: 8|1
CREATE TABLE seen (name text, event text, header text);
CREATE FUNCTION mine(xid) RETURNS text LANGUAGE sql
  RETURN CASE WHEN $1 = pg_current_xact_id()::xid THEN 'own' WHEN $1 = '0' THEN 'none' ELSE 'other' END;
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
  INSERT INTO seen VALUES (TG_TABLE_NAME, TG_WHEN || TG_OP,
                           concat_ws(' ', mine(OLD.xmin), mine(OLD.xmax), OLD.tableoid = TG_RELID, OLD.ctid));
  RETURN coalesce(NEW, OLD); END$$;
CREATE TABLE h (i int) USING heap;
CREATE TABLE c (i int) USING columnar;
SELECT format('CREATE TRIGGER %s_note %1$s UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION note()', moment, name)
FROM unnest('{before,after}'::text[]) moment, unnest('{h,c}'::text[]) name \gexec
INSERT INTO h VALUES (1); INSERT INTO c VALUES (1);
BEGIN; UPDATE h SET i = 2; UPDATE c SET i = 2; DELETE FROM h; DELETE FROM c; COMMIT;
SELECT sum(tables), max(headers) FROM (SELECT count(*) AS tables, count(DISTINCT header) AS headers FROM seen GROUP BY event) events;

-- case: xmax_of_a_locked_row
-- expect: t
CREATE TABLE t USING columnar AS SELECT 1 AS k;
BEGIN;
SELECT FROM t FOR UPDATE;
SELECT xmax = pg_current_xact_id()::xid FROM t;

-- case: upkeep_keeps_xmin
-- expect: 5|0
CREATE TABLE t (at timestamptz, k int) USING columnar;
SELECT format('INSERT INTO t SELECT now() - g %% 3 * interval ''1 day'', g FROM generate_series(%s, %s) g', n * 10000, n * 10000 + size)
FROM unnest('{5000,0,0,900,5000,3,0}'::int[]) WITH ORDINALITY sizes (size, n) \gexec
CREATE TABLE before AS SELECT k, xmin::text AS inserter FROM t;
CREATE VIEW changed AS SELECT count(*) FILTER (WHERE t.xmin::text <> inserter) FROM t JOIN before USING (k);
CREATE TABLE counts (count int);
VACUUM FREEZE t;
INSERT INTO counts TABLE changed;
SELECT columnar.compact('t');
INSERT INTO counts TABLE changed;
DELETE FROM t WHERE k % 3 = 0 OR k < 30000;
VACUUM t;
INSERT INTO counts TABLE changed;
VACUUM FULL t;
INSERT INTO counts TABLE changed;
CREATE INDEX backwards ON t (k DESC);
CLUSTER t USING backwards;
SELECT columnar.compact('t');
INSERT INTO counts TABLE changed;
SELECT count(*), sum(count) FROM counts;

-- case: optimistic_locking_misses_no_update
-- expect: 0
CREATE TABLE t USING columnar AS SELECT 1 AS k, 0 AS balance;
SELECT columnar.compact('t');
SELECT xmin AS version FROM t \gset
UPDATE t SET balance = 100;
SELECT columnar.compact('t');
WITH stale AS (UPDATE t SET balance = 5 WHERE xmin = :'version' RETURNING 1) SELECT count(*) FROM stale;

-- case: concurrent_partial_index
-- expect: 3
CREATE EXTENSION amcheck;
CREATE TABLE l (at timestamptz, host int, body text) USING columnar WITH (order_by = 'host, at');
INSERT INTO l SELECT timestamptz '2026-03-01Z' + g * interval '1 ms', g % 200, md5(g::text) FROM generate_series(1, 30000) g;
CREATE INDEX CONCURRENTLY few ON l (body) WHERE extract(epoch FROM at - timestamptz '2026-03-01Z') % 10 = 0;
SELECT bt_index_check('few', heapallindexed => true);
SELECT reltuples FROM pg_class WHERE relname = 'few';
