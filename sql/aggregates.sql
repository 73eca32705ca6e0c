CREATE TABLE readings (at timestamptz, n bigint, v float8, label text) USING heap;

SELECT first(v, at), last(v, at), last_not_null(v, at), approx_count_distinct(v),
       approx_percentile(v, 0.5), counter_increase(v, at)
FROM readings;

-- The counter resets once. A row without a time is ignored.
INSERT INTO readings VALUES ('2026-01-03', 3, 2, 'c'), ('2026-01-01', 1, 10, NULL),
    ('2026-01-05', 5, NULL, 'e'), ('2026-01-02', 2, 15, 'b'), ('2026-01-04', 4, 7, 'd'),
    (NULL, NULL, 99, 'z');
SELECT first(v, at), first(label, n) AS first_label, last(v, at), last_not_null(v, at::timestamp),
       last(ARRAY[label], n) AS last_array, approx_count_distinct(label), counter_increase(v, at)
FROM readings;
SELECT n, last_not_null(v, n) OVER w, counter_increase(v, n) OVER w
FROM readings WHERE n > 0 WINDOW w AS (ORDER BY n);

-- Ties do not depend on the order of the rows.
SELECT first(x, 1 ORDER BY x) AS first_up, first(x, 1 ORDER BY x DESC) AS first_down,
       last(x, 1 ORDER BY x) AS last_up, last(x, 1 ORDER BY x DESC) AS last_down
FROM unnest('{b, NULL, c, a}'::text[]) x;

-- Equal values are one value, however they are written.
SELECT approx_count_distinct(x) FROM unnest('{1, 1.0, 1.00, 2, NaN, NaN}'::numeric[]) x;

SELECT f, approx_percentile(x, f)
FROM unnest('{-Infinity, -3, -0, 5, 100, Infinity, NaN}'::float8[]) x,
     unnest('{0, 0.2, 0.4, 0.5, 0.7, 0.8, 1}'::float8[]) f
GROUP BY f ORDER BY f;

-- The stated error bounds.
SELECT size, abs(approx_count_distinct(i::bigint << 32 | i) - size) <= size * 0.025 AS bigints,
       abs(approx_count_distinct('user' || i) - size) <= size * 0.025 AS texts,
       approx_count_distinct(i) = size OR size > 750 AS exact_when_small
FROM unnest('{1, 750, 751, 5000, 40000, 100000}'::int[]) size, generate_series(1, size) i
GROUP BY size ORDER BY size;
SELECT f, abs(approx_percentile(x, f) / percentile_disc(f) WITHIN GROUP (ORDER BY x) - 1) <= 1 / 128.0
FROM (SELECT sin(i) * exp(i % 40) AS x FROM generate_series(1, 5000) i) s,
     unnest('{0.001, 0.25, 0.5, 0.9, 0.999}'::float8[]) f
GROUP BY f ORDER BY f;

-- Partial states that interleave in time are serialised and combined to the same results, whatever
-- the client's encoding.
CREATE TABLE spread (part int, n bigint, v float8, label text) PARTITION BY LIST (part);
CREATE TABLE spread_0 PARTITION OF spread FOR VALUES IN (0) USING heap;
CREATE TABLE spread_1 PARTITION OF spread FOR VALUES IN (1) USING heap;
CREATE TABLE spread_2 PARTITION OF spread FOR VALUES IN (2) USING heap;
INSERT INTO spread SELECT i % 3, i / 2, i % 1000, 'n' || i FROM generate_series(1, 9000) i;
ANALYZE spread;
CREATE VIEW summary AS
SELECT first(label, n), last(label, n), last_not_null(ARRAY[v], n),
       approx_count_distinct(label) AS labels, approx_count_distinct(v::int % 100) AS few,
       approx_percentile(v, 0.9), counter_increase(v, n)
FROM spread;
SELECT * FROM summary;
SET enable_partitionwise_aggregate = on;
SET max_parallel_workers_per_gather = 0;
SET cpu_tuple_cost = 1;
SET client_encoding = 'SQL_ASCII';
EXPLAIN (COSTS OFF) SELECT * FROM summary;
SELECT * FROM summary;
RESET ALL;

\set VERBOSITY sqlstate
SELECT approx_percentile(v, 1.5) FROM readings;
SELECT approx_percentile(v, 'NaN') FROM readings;
SELECT approx_percentile(v, n / 10.0) FROM readings;
SELECT approx_count_distinct(point(1, 1));
SELECT first(ROW(n, v), at) FROM readings;

DROP VIEW summary;
DROP TABLE readings, spread;
