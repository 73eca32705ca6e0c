SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- A counter with a reset, a stale marker, a sample stored twice, NULLs, and an infinite time.
CREATE TABLE samples USING columnar AS
SELECT to_timestamp(second) AS time, value
FROM (VALUES (30::float8, 130::float8), (10, 110), (20, 120), (20, 120), (40, 10), (50, 'NaN'), (55, NULL),
             (NULL, 5), (90, 60), ('Infinity', 1000)) v (second, value);
SELECT extract(epoch FROM point.time)::int AS second,
       max(point.value) FILTER (WHERE name = 'increase') AS increase, max(point.value) FILTER (WHERE name = 'rate') AS rate,
       max(point.value) FILTER (WHERE name = 'irate') AS irate, max(point.value) FILTER (WHERE name = 'delta') AS delta,
       max(point.value) FILTER (WHERE name = 'latest') AS latest
FROM (SELECT increase(value, time, '10 s', '30 s'), rate(value, time, '10 s', '30 s'), irate(value, time, '10 s', '30 s'),
             delta(value, time, '10 s', '30 s'), latest(value, time, '10 s', '30 s') FROM samples) series,
     LATERAL (VALUES ('increase', increase), ('rate', rate), ('irate', irate), ('delta', delta), ('latest', latest)) v (name, points),
     unnest(points) AS point
GROUP BY 1 ORDER BY 1;
SELECT counter_increase(value, time), counter_increase(value, time) FILTER (WHERE value = 'NaN') AS only_stale
FROM samples WHERE isfinite(time);
SELECT rate(value, time, '1 min', '1 s') AS no_points, rate(value, time, '1 min', '1 s') FILTER (WHERE false) AS no_rows,
       latest(value, time, '1 min', '1 min')
FROM samples;

-- A missing sample shortens the extrapolation before the counter's zero does, as in Prometheus 3.
SELECT increase(value, to_timestamp(second), '1 min', '1 min') FROM (VALUES (50, 8), (60, 18)) v (second, value);

-- Steps count from 1970, also before it and at the end of time.
SELECT latest(1, time, '7 days', '7 days')
FROM unnest('{1969-12-20Z, 2026-03-01Z, 294276-12-31Z}'::timestamptz[]) time;

-- Views keep them, whatever the order in which samples arrive.
CREATE VIEW kept WITH (CONTINUOUS) AS
SELECT increase(value, time, '10 s', '30 s'), histogram_quantile(0.5, 'Infinity', value) FROM samples;
INSERT INTO samples VALUES (to_timestamp(25), 3), (to_timestamp(80), 50);
SET columnar.enable_view_rewrite = off;
SELECT increase = (SELECT increase(value, time, '10 s', '30 s') FROM samples) FROM kept;

SELECT fraction, histogram_quantile(fraction, le, count)
FROM unnest('{-1, 0.1, 0.5, 0.85, 0.95, 2, NaN}'::float8[]) fraction,
     (VALUES (1, 10), (2, 60), (1, 10), (3, 55), (4, 90), ('+Inf'::float8, 100)) buckets (le, count)
GROUP BY 1 ORDER BY 1;
SELECT histogram_quantile(0.5, le, count) FILTER (WHERE le < 9) AS no_last_bucket,
       histogram_quantile(0.5, le, 0) AS no_observations, histogram_quantile(0.1, le, count) AS below_zero,
       histogram_quantile(0.5, le, NULL) AS no_rows
FROM (VALUES (-1, 5), (1, 6), ('+Inf'::float8, 10)) buckets (le, count);

\set VERBOSITY terse
SELECT rate(value, time, '0', '1 min') FROM samples;
SELECT rate(value, time, '1 month', '1 min') FROM samples;
SELECT rate(value, time, '1 min', time - to_timestamp(0)) FROM samples WHERE isfinite(time);
SELECT latest(value, time, '1 us', '1 day') FROM samples;
SELECT histogram_quantile(value, 1, 1) FROM samples;
