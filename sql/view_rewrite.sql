SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
CREATE TABLE spans (at timestamptz, service text, status int, duration bigint, cost numeric)
USING columnar;
INSERT INTO spans
SELECT timestamptz '2026-03-28' + i * interval '3 s', (ARRAY['cart', 'pay', NULL])[1 + i % 3],
       CASE WHEN i % 500 = 0 THEN 500 ELSE 200 END, i % 97, (ARRAY[1.0, 1.00])[1 + i % 2]
FROM generate_series(0, 57599) i;
CREATE VIEW minutes WITH (CONTINUOUS) AS
SELECT date_trunc('minute', at) AS minute, count(*), sum(duration), max(duration)
FROM spans GROUP BY 1;
CREATE VIEW hours WITH (CONTINUOUS) AS
SELECT date_trunc('hour', at) AS hour, service, status, cost, sum(duration)
FROM spans GROUP BY 1, 2, 3, 4;
CREATE VIEW slow WITH (CONTINUOUS) AS
SELECT service, min(duration) FROM spans WHERE duration > 90 GROUP BY 1;
ANALYZE spans;

-- The views in a query's plan, and whether it has the same rows without them.
CREATE FUNCTION try(query text, OUT views text, OUT rows bigint, OUT same boolean) AS $$
DECLARE
    summary text := format('SELECT count(*), array_agg(q::text ORDER BY q::text) FROM (%s) q', query);
    plan jsonb;
    rewritten text[];
    plain text[];
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || summary INTO plan;
    views := jsonb_path_query_array(plan, 'strict $.**."Continuous View"', silent => true);
    EXECUTE summary INTO rows, rewritten;
    SET columnar.enable_view_rewrite = off;
    EXECUTE summary INTO rows, plain;
    RESET columnar.enable_view_rewrite;
    same := rewritten IS NOT DISTINCT FROM plain;
END $$ LANGUAGE plpgsql;

SELECT name, try.* FROM (VALUES
    ('same shape', $$SELECT date_trunc('minute', at), max(duration) FROM spans GROUP BY 1$$),
    ('no keys', $$SELECT count(*), avg(duration) FROM spans$$),
    ('key filter', $$SELECT status, count(*) FROM spans WHERE service = 'pay' GROUP BY 1$$),
    ('key function', $$SELECT upper(service), count(*) FROM spans WHERE service LIKE '%a%' GROUP BY 1$$),
    ('key aggregates', $$SELECT count(DISTINCT service), sum(status), count(*) FILTER (WHERE status > 200) FROM spans$$),
    ('having', $$SELECT service FROM spans GROUP BY 1 HAVING count(service) > 0$$),
    ('distinct', $$SELECT DISTINCT service FROM spans$$),
    ('view filter', $$SELECT min(duration) FROM spans WHERE 90 < duration AND service IS NULL$$),
    ('epoch', $$SELECT floor(extract(epoch from at)/300)*300, count(*) FROM spans GROUP BY 1$$),
    ('time_bucket', $$SELECT time_bucket('7200.000s', at), count(*) FROM spans GROUP BY 1$$),
    ('date_bin', $$SELECT date_bin('1 hour', at, '2020-01-01 00:10'), count(*) FROM spans GROUP BY 1$$),
    ('date', $$SELECT at::date, count(*) FROM spans GROUP BY 1$$),
    ('Berlin days', $$SELECT date_trunc('day', at AT TIME ZONE 'Europe/Berlin'), count(*) FROM spans GROUP BY 1$$),
    ('Kolkata days', $$SELECT date_trunc('day', at, 'Asia/Kolkata'), count(*) FROM spans GROUP BY 1$$),
    ('fields', $$SELECT extract(hour from at), count(*) FROM spans WHERE extract(dow from at) = 0 GROUP BY 1$$),
    ('ragged', $$SELECT max(duration), count(*) FROM spans WHERE at BETWEEN '2026-03-28T05:07:31.412Z' AND '2026-03-29T21:07:31.412Z'$$),
    ('now', $$SELECT service, count(*) FROM spans WHERE at > now() - interval '300 years' GROUP BY 1$$),
    ('no rows', $$SELECT count(*), sum(duration) FROM spans WHERE service = (SELECT 'none')$$),
    ('CTE', $$WITH c AS MATERIALIZED (SELECT service, count(*) FROM spans GROUP BY 1) SELECT * FROM c a, c b$$),
    ('window', $$SELECT service, rank() OVER (ORDER BY sum(duration)) FROM spans GROUP BY 1$$),
    ('correlated', $$SELECT (SELECT count(*) FROM spans WHERE service = s AND at > t) FROM unnest('{cart, pay}'::text[]) s, generate_series(timestamptz '2026-03-28', '2026-03-30', '431 min') t$$),
    ('lateral', $$SELECT * FROM unnest('{200, 404, 500}'::int[]) s, LATERAL (SELECT service, count(*) FROM spans WHERE status = s GROUP BY 1) c$$),
    ('union', $$SELECT max(duration) FROM spans UNION ALL SELECT count(service) FROM spans$$)
) cases (name, query), try(query);

-- The reasons
SELECT * FROM columnar.explain_rewrite($$SELECT count(*) FROM spans$$) ORDER BY view::text;
SELECT * FROM columnar.explain_rewrite($$
    SELECT service, avg(duration) FROM spans WHERE at >= $1 GROUP BY 1$$) ORDER BY view::text;
SELECT name, reason FROM (VALUES
    ('column', $$SELECT duration, count(*) FROM spans GROUP BY 1$$),
    ('filter', $$SELECT count(*) FROM spans WHERE duration = 3$$),
    ('aggregate', $$SELECT min(duration) FROM spans$$),
    ('ordered', $$SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY status) FROM spans$$),
    ('1.0 or 1.00', $$SELECT cost::text, count(*) FROM spans GROUP BY 1$$),
    ('finer', $$SELECT time_bucket('90 min', at), count(*) FROM spans GROUP BY 1$$),
    ('short', $$SELECT count(*) FROM spans WHERE at BETWEEN '2026-03-28 10:10' AND '2026-03-28 11:20'$$),
    ('volatile', $$SELECT count(*) FROM spans WHERE status > random()$$),
    ('subquery', $$SELECT count(*) FROM spans WHERE status <> ALL (SELECT generate_series(1, 3))$$),
    ('rollup', $$SELECT service, count(*) FROM spans GROUP BY ROLLUP (1)$$),
    ('sample', $$SELECT count(*) FROM spans TABLESAMPLE bernoulli (5)$$),
    ('join', $$SELECT count(*) FROM spans a JOIN spans b USING (at)$$),
    ('rows', $$DELETE FROM spans$$)
) cases (name, query), columnar.explain_rewrite(query) WHERE view = 'hours'::regclass;
SET columnar.enable_view_rewrite = off;
SELECT DISTINCT chosen, reason FROM columnar.explain_rewrite('SELECT count(*) FROM spans');
RESET columnar.enable_view_rewrite;

-- A view that is no smaller than its table is not read.
CREATE TABLE events (id int) USING columnar;
INSERT INTO events SELECT generate_series(1, 20000);
CREATE VIEW each_event WITH (CONTINUOUS) AS SELECT id, count(*) FROM events GROUP BY 1;
CREATE VIEW new_events WITH (CONTINUOUS, populate = false) AS SELECT count(*) FROM events;
SELECT * FROM columnar.explain_rewrite('SELECT count(*) FROM events') ORDER BY view::text;

-- A search is the view's only while it tokenizes alike.
CREATE TABLE lines (body text) USING columnar;
INSERT INTO lines SELECT (ARRAY['java.io.IOException', 'fine'])[1 + i % 2] FROM generate_series(1, 5000) i;
CREATE VIEW failures WITH (CONTINUOUS) AS SELECT count(*) FROM lines WHERE body @@ MATCH_ANY 'ioexception';
SELECT * FROM try($$SELECT count(*) FROM lines WHERE body @@ MATCH_ANY 'ioexception'$$);
CREATE INDEX ON lines USING inverted (body) WITH (parser = 'unicode');
SELECT * FROM try($$SELECT count(*) FROM lines WHERE body @@ MATCH_ANY 'ioexception'$$);

-- No function sees the keys of deleted rows, which the states still hold.
INSERT INTO spans VALUES ('2026-03-28', 'gone', 0, 1, 1);
DELETE FROM spans WHERE status = 0;
SELECT * FROM try('SELECT 1000 / status, sum(1000 / status) FROM spans WHERE 1000 / status > 1 GROUP BY 1');
SELECT DISTINCT service FROM spans ORDER BY 1;

-- A transaction's own writes count, also when sent together and from a trigger in mid-statement.
BEGIN \; INSERT INTO spans VALUES ('2026-03-28', 'new', 200, 1, 1) \; SELECT count(*) FROM spans;
ROLLBACK;
CREATE TABLE clicks (page int) USING heap;
INSERT INTO clicks SELECT i % 2 FROM generate_series(1, 5000) i;
CREATE VIEW pages WITH (CONTINUOUS) AS SELECT page, count(*) FROM clicks GROUP BY 1;
CREATE FUNCTION report() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN RAISE NOTICE '% clicks', (SELECT count(*) FROM clicks); RETURN NEW; END $$;
CREATE TRIGGER a_report BEFORE INSERT ON clicks FOR EACH ROW EXECUTE FUNCTION report();
CREATE TRIGGER b_report AFTER INSERT ON clicks FOR EACH ROW EXECUTE FUNCTION report();
INSERT INTO clicks VALUES (1), (2);
WITH gone AS (DELETE FROM clicks WHERE page = 2 RETURNING 1)
SELECT (SELECT count(*) FROM gone) AS gone, count(*) FROM clicks;
SELECT * FROM try('SELECT count(*) FROM clicks');

-- Cursors go backwards.
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT count(*) FROM spans;
FETCH ALL c;
FETCH BACKWARD ALL c;
COMMIT;

\set VERBOSITY terse
SELECT * FROM columnar.explain_rewrite('');
SELECT * FROM columnar.explain_rewrite('SELECT 1; DROP TABLE spans');
SELECT * FROM columnar.explain_rewrite('DROP TABLE spans');
SELECT * FROM columnar.explain_rewrite('SELECT nothing FROM spans');
SELECT * FROM columnar.explain_rewrite('SELECT 1');

SET client_min_messages = warning;
DROP TABLE spans, events, lines, clicks CASCADE;
DROP FUNCTION try, report;
