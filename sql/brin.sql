-- A BRIN index is accepted however it comes about, and no query uses it.
CREATE SCHEMA brin;
SET search_path = brin, public;
SET client_min_messages = error;
CREATE TABLE t (id int, at date) USING heap;
CREATE INDEX t_id ON t USING brin (id) WITH (autosummarize, pages_per_range = 1);
INSERT INTO t SELECT g, '2026-01-01' FROM generate_series(1, 1000) g;
ALTER TABLE t SET ACCESS METHOD columnar;
CREATE INDEX CONCURRENTLY t_at ON t USING brin (at);
CREATE TABLE copied (LIKE t INCLUDING INDEXES) USING columnar;
CREATE TABLE p (id int, at date) PARTITION BY RANGE (id);
CREATE INDEX ON p USING brin (id);
ALTER TABLE p ATTACH PARTITION t DEFAULT;

-- It does not send a large load to the tail.
SELECT columnar.compact('t') IS NOT NULL AS compacted;
INSERT INTO p SELECT g, '2026-01-02' FROM generate_series(1001, 9000) g;
SELECT tail_rows FROM columnar.tables WHERE relation = 't'::regclass;
UPDATE t SET id = -id WHERE id = 5;
VACUUM ANALYZE t;
REINDEX TABLE t;
SELECT brin_summarize_new_values('t_id') >= 0 AS summarized;
SELECT reltuples FROM pg_class WHERE oid = 't'::regclass;

SET enable_seqscan = off;
SET columnar.enable_custom_scan = off;
SELECT id FROM p WHERE id < 2 ORDER BY id;

-- A heap table gets it back in full.
ALTER TABLE t SET ACCESS METHOD heap;
EXPLAIN (COSTS OFF) SELECT id FROM t WHERE id < 2;
SELECT id FROM t WHERE id < 2 ORDER BY id;
DROP SCHEMA brin CASCADE;
