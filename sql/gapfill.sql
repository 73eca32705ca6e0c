SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

CREATE TABLE readings (t int, device text, value int) USING columnar;
INSERT INTO readings VALUES (-20, 'a', 100), (10, 'a', 10), (11, 'a', 20), (40, 'a', 25), (80, 'a', 0),
                            (20, 'b', 7), (30, 'b', NULL), (30, NULL, 1);

-- Each series has every bucket. Aggregates are NULL in a gap, and expressions over them see that.
SELECT device, upper(device), time_bucket_gapfill(10, t) AS bucket, count(*), coalesce(sum(value), 0) AS total,
       locf(max(value)), locf(max(value), treat_null_as_missing => true) AS skipping,
       interpolate(max(value)), interpolate(avg(value)) AS mean
FROM readings WHERE t >= 0 AND t < 60 GROUP BY device, bucket ORDER BY device, bucket;

-- Values from outside the range.
SELECT time_bucket_gapfill(10, t) AS bucket,
       locf(max(value), (SELECT value FROM readings o WHERE o.device = r.device AND t < 0)),
       interpolate(max(value), (SELECT (t, value) FROM readings o WHERE o.device = r.device AND t < 0),
                   next => (SELECT (t, value) FROM readings o WHERE o.device = r.device AND t > 60))
FROM readings r WHERE t BETWEEN 0 AND 60 AND device = 'a' GROUP BY device, 1 ORDER BY 1;

-- Bounds: the tightest count, arguments go first, and rows outside them are kept.
SELECT array_agg(b) FROM (SELECT time_bucket_gapfill(10, t) FROM readings
                          WHERE 9 < t AND t > -50 AND t <= 50::bigint AND t < 99 GROUP BY 1) s (b);
SELECT array_agg(b) FROM (SELECT time_bucket_gapfill(10, t, 45, 70) FROM readings WHERE t > 30 GROUP BY 1) s (b);
SELECT array_agg(b) FROM (SELECT time_bucket_gapfill(10, t, finish => 30) FROM readings
                          JOIN (VALUES (1)) v ON t >= -5 WHERE false GROUP BY 1) s (b);
SELECT time_bucket_gapfill(10, t, 0, 30), device FROM readings WHERE false GROUP BY 1, 2;
SELECT array_agg(b) FROM (SELECT time_bucket_gapfill(20000::smallint, t::smallint) FROM readings
                          WHERE t::smallint > -99999 AND t::smallint < 99999 GROUP BY 1) s (b);
SELECT time_bucket_gapfill(10, nullif(t, 10), 0, 30), count(*), interpolate(count(*)), locf(count(*))
FROM readings WHERE t IN (10, 11) GROUP BY 1;

-- HAVING comes before the filling, and all else after it.
SELECT time_bucket_gapfill(10, t, 0, 60) AS bucket, sum(locf(count(*))) OVER (ORDER BY time_bucket_gapfill(10, t, 0, 60)),
       (SELECT max(r.value) + 1)
FROM readings r WHERE t >= 0 GROUP BY 1 HAVING count(*) > 1 ORDER BY 1 DESC LIMIT 4;
SELECT DISTINCT locf(min(device)) FROM readings WHERE t > 15 GROUP BY time_bucket_gapfill(5, t, 0, 99) ORDER BY 1;

-- Times and dates.
CREATE TABLE events (at timestamptz) USING columnar;
INSERT INTO events VALUES ('2025-10-26 00:10Z'), ('2025-10-28 12:00Z');
SELECT time_bucket_gapfill('1 day', at, 'Europe/Berlin'), count(*) FROM events
WHERE at >= date '2025-10-25' AND at < '2025-10-29Z' GROUP BY 1;
SELECT time_bucket_gapfill('1 hour', at, 'Europe/Berlin'), count(*) FROM events
WHERE at BETWEEN '2025-10-25 23:30Z' AND '2025-10-26 02:00Z' GROUP BY 1;
SELECT time_bucket_gapfill('1 month', at::timestamp, '2025-08-31', '2026-01-01'), count(*) FROM events GROUP BY 1;
SELECT time_bucket_gapfill('1 day', at::date), interpolate(max(extract(hour FROM at))::float4) FROM events
WHERE at::date > '2025-10-24' AND at::date <= '2025-10-29' GROUP BY 1;

-- Wherever a query can be.
CREATE VIEW filled AS WITH bounds AS MATERIALIZED (SELECT 30 AS finish), source AS MATERIALIZED (TABLE readings)
SELECT time_bucket_gapfill(10, t) AS bucket, locf(count(*), (SELECT finish::bigint FROM bounds)) AS n, (TABLE bounds)
FROM source WHERE t >= 0 AND t < (TABLE bounds) GROUP BY 1;
SELECT * FROM filled WHERE bucket <> 10;
SELECT finish, (SELECT array_agg(n) FROM (SELECT locf(count(*), finish::bigint) + finish FROM readings
                WHERE t >= 0 AND t < finish GROUP BY time_bucket_gapfill(10, t)) s (n))
FROM (VALUES (20), (40)) v (finish);
CREATE FUNCTION counts(wanted text) RETURNS TABLE (bucket int, n bigint) STABLE LANGUAGE sql
AS 'SELECT time_bucket_gapfill(20, t, 0, 60), count(*) FROM readings WHERE device = wanted GROUP BY 1';
SELECT * FROM (VALUES ('b'), ('c')) v (device), counts(device);
SET plan_cache_mode = force_generic_plan;
PREPARE panel (int, int) AS SELECT time_bucket_gapfill($1, t), count(*) FROM readings WHERE t >= 0 AND t < $2 GROUP BY 1;
EXECUTE panel (25, 75);
EXECUTE panel (5, 10);

\set VERBOSITY terse
SELECT time_bucket_gapfill(10, t) FROM readings WHERE t > 0 OR t < 10 GROUP BY 1;
SELECT time_bucket_gapfill(10, t) FROM readings WHERE t > 0 AND t < value GROUP BY 1;
SELECT time_bucket_gapfill(value, t, 0, 10) FROM readings GROUP BY 1;
SELECT time_bucket_gapfill(0, t, 0, 10) FROM readings GROUP BY 1;
SELECT time_bucket_gapfill(10, t, 0, 10) FROM readings;
SELECT time_bucket_gapfill(10, t, 0, 10), time_bucket_gapfill(5, t, 0, 10) FROM readings GROUP BY 1, 2;
SELECT time_bucket_gapfill('1 day', at, timestamptz '-infinity', now()) FROM events GROUP BY 1;
EXECUTE panel (5, NULL);
SELECT locf(max(value)) FROM readings;
SELECT interpolate(max(value), (1.5, 2)) FROM readings WHERE t > 0 GROUP BY time_bucket_gapfill(10, t, 0, 20);
CREATE VIEW kept WITH (CONTINUOUS) AS SELECT time_bucket_gapfill(10, t, 0, 20), count(*) FROM readings GROUP BY 1;
