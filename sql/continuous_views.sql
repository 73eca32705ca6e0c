SET timezone = 'UTC';
SET datestyle = 'ISO';

-- Sensor metrics by tag.
CREATE TABLE metrics (tag_id int, sensor float4) USING columnar;
CREATE VIEW tag_totals WITH (CONTINUOUS) AS
SELECT tag_id, count(*), sum(sensor) FROM metrics GROUP BY tag_id;
INSERT INTO metrics VALUES (1, 1.1), (1, 1.2), (2, 2.1), (2, 2.2);
SELECT * FROM tag_totals ORDER BY 1;
BEGIN;
INSERT INTO metrics VALUES (3, 3);
SELECT * FROM tag_totals ORDER BY 1;
ROLLBACK;
SELECT * FROM tag_totals ORDER BY 1;
EXPLAIN (COSTS OFF) SELECT tag_id FROM tag_totals WHERE tag_id > 1;
SELECT view, source, state, size > 0 AS has_size, options FROM columnar.continuous_views;
INSERT INTO tag_totals VALUES (1, 1, 1);

-- Downloads, prices and users.
CREATE TABLE downloads (at timestamptz, user_id int, bytes bigint) USING columnar;
CREATE TABLE prices (user_id int PRIMARY KEY, per_gb numeric);
CREATE TABLE users (user_id int PRIMARY KEY, name text);
CREATE TABLE bills (day date, user_id int, name text, downloads bigint, gb numeric(10, 1),
                    cost numeric(10, 2), PRIMARY KEY (day, user_id));
INSERT INTO prices VALUES (1, 0.10), (2, 0.20);
INSERT INTO users VALUES (1, 'one'), (2, 'two'), (3, 'three');
\set daily 'SELECT day, user_id, name, sum(n)::bigint AS downloads, round(sum(gb), 1) AS gb, round(sum(gb * per_gb), 2) AS cost FROM (SELECT at::date AS day, user_id, count(*) AS n, sum(bytes) / 1e9 AS gb FROM downloads GROUP BY 1, 2) AS d LEFT JOIN prices USING (user_id) LEFT JOIN users USING (user_id) GROUP BY 1, 2, 3'
CREATE VIEW daily WITH (CONTINUOUS, follow_joins = false) AS :daily;
CREATE VIEW daily_followed WITH (CONTINUOUS) AS :daily;
CREATE VIEW daily_bills WITH (CONTINUOUS, target = bills) AS :daily;
CREATE VIEW known WITH (CONTINUOUS) AS
SELECT name, count(*) FROM downloads JOIN users USING (user_id) GROUP BY 1;
CREATE VIEW every_user WITH (CONTINUOUS, populate = false) AS
SELECT at, name, bytes FROM downloads RIGHT JOIN users USING (user_id);
INSERT INTO downloads VALUES ('2026-03-01 10:00', 1, 1e9), ('2026-03-01 11:00', 2, 2e9),
                             ('2026-03-01 12:00', 9, 3e9);
SELECT * FROM every_user ORDER BY name;
INSERT INTO downloads VALUES ('2026-03-01 13:00', 1, 4e9);
UPDATE prices SET per_gb = 1 WHERE user_id = 1;
INSERT INTO downloads VALUES ('2026-03-02 10:00', 1, 1e9);
SELECT * FROM daily ORDER BY 1, 2;
SELECT * FROM bills ORDER BY 1, 2;
SELECT count(*) FROM (TABLE daily_bills EXCEPT TABLE bills) AS different;
SELECT * FROM daily_followed ORDER BY 1, 2;
SELECT * FROM known ORDER BY 1;
SELECT columnar.rebuild_continuous_view('daily_bills');
SELECT columnar.rebuild_continuous_view('daily');
SELECT * FROM daily ORDER BY 1, 2;
SELECT view, state, target FROM columnar.continuous_views ORDER BY view::text;

-- What cannot be maintained.
CREATE TABLE t (at timestamptz, k int, v int);
CREATE VIEW plain AS SELECT * FROM t;
CREATE TEMPORARY TABLE scratch (k int);
CREATE TABLE parent (k int);
CREATE TABLE child () INHERITS (parent);
CREATE FUNCTION looked_up(int) RETURNS int LANGUAGE sql STABLE RETURN (SELECT max(k) FROM t);
CREATE VIEW v WITH (CONTINUOUS) AS SELECT k, rank() OVER (ORDER BY k) FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT k, count(*) FROM t GROUP BY k LIMIT 5;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM (SELECT * FROM t OFFSET 1) AS s;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM t WHERE random() < 0.5;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM t WHERE at > now();
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM t WHERE at > current_date;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT sum(looked_up(k)) FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY v) FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT array_agg(v ORDER BY k) FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT xmlagg(xmlcomment(v::text)) FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT DISTINCT ON (k) k, v FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT k FROM t UNION SELECT v FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS WITH RECURSIVE w AS (TABLE t UNION TABLE w) SELECT count(*) FROM w;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM t TABLESAMPLE system (1);
CREATE VIEW v WITH (CONTINUOUS) AS SELECT k FROM t FOR UPDATE;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(t) FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT max(ctid) FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT generate_series(1, k) FROM t;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT 1;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM plain;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM scratch;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM parent;
CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM pg_class;

-- Options.
CREATE VIEW v WITH (CONTINUOUS, populate = later) AS SELECT count(*) FROM t;
CREATE VIEW v WITH (CONTINUOUS, colour = red) AS SELECT count(*) FROM t;
CREATE VIEW v WITH (CONTINUOUS, retention = '1 day') AS SELECT count(*) FROM t;
CREATE VIEW v WITH (CONTINUOUS, retention = '-1 day') AS SELECT at::date FROM t GROUP BY 1;
CREATE VIEW v WITH (CONTINUOUS, refresh_interval = '1 min') AS SELECT count(*) FROM t;
CREATE VIEW v WITH (CONTINUOUS, retention = '1 day', time_column = k) AS SELECT at, k FROM t;
CREATE VIEW v WITH (CONTINUOUS, target = t) AS SELECT * FROM t;
CREATE VIEW v WITH (CONTINUOUS, target = users) AS SELECT k AS user_id, v, at FROM t;
CREATE MATERIALIZED VIEW v (day, n) WITH (CONTINUOUS) AS SELECT at::date, count(*) FROM t GROUP BY 1;
SELECT relkind FROM pg_class WHERE oid = 'v'::regclass;
ALTER VIEW v SET (retention = '1 year', keep_history = false);
SELECT options FROM columnar.continuous_views WHERE view = 'v'::regclass;
ALTER VIEW v RESET (retention);
ALTER VIEW v SET (follow_joins);
SELECT options FROM columnar.continuous_views WHERE view = 'v'::regclass;
CREATE OR REPLACE VIEW v AS SELECT current_date AS day, 1::bigint AS n;

-- DDL on the table and on the view's own relations.
ALTER TABLE t DROP COLUMN at;
CREATE TABLE heir () INHERITS (t);
DROP VIEW plain;
DROP FUNCTION looked_up;
DROP TABLE t;
ALTER TABLE columnar_views.v_states ADD COLUMN extra int;
CREATE UNIQUE INDEX ON columnar_views.v_states (key_1);
TRUNCATE columnar_views.v_states;
SELECT columnar.capture_row('columnar_views.v_states'::regclass::oid, 't'::regclass::oid, 0::oid, tableoid, at)
FROM downloads;
SELECT columnar.finish_state('sum(numeric)', NULL::numeric, '\x00'::bytea, NULL::numeric);
SELECT columnar.finish_state('stddev(float8)', NULL::text, '{1,1,1}'::float8[], NULL::float8);
SELECT columnar.vacuum_continuous_view('t');
DROP MATERIALIZED VIEW v;

-- Nothing is left behind.
DROP TABLE metrics CASCADE;
DROP VIEW daily, daily_followed, daily_bills, known, every_user;
SELECT count(*) FROM pg_class WHERE relnamespace = 'columnar_views'::regnamespace;
SELECT count(*) FROM pg_trigger WHERE tgname LIKE 'continuous_view%';
DROP TABLE downloads, prices, users, bills, t, child, parent;
