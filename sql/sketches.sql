CREATE TABLE visits (day int, who text, took float8) USING columnar;
INSERT INTO visits SELECT i % 7, 'user' || i % 3000 * (i % 7 / 6) + i % 50, exp(i % 997 / 100.0)
FROM generate_series(1, 30000) i;
INSERT INTO visits VALUES (7, NULL, NULL);
CREATE VIEW days WITH (CONTINUOUS) AS
SELECT day, percentile_sketch(took) AS took, distinct_sketch(who) AS who FROM visits GROUP BY 1;
CREATE TABLE kept USING columnar AS TABLE days;
SELECT day, pg_typeof(took), pg_typeof(who), took IS NULL, who IS NULL FROM kept WHERE day >= 6 ORDER BY 1;

-- Sketches answer as their rows do: from a view, from a table, merged, and after a round trip as text.
SET columnar.enable_view_rewrite = off;
SELECT source, last_day, p50, p99, users FROM (VALUES (2), (7)) v (last_day), LATERAL (
    SELECT 'rows', approx_percentile(took, 0.5), approx_percentile(took, 0.99), approx_count_distinct(who)
    FROM visits WHERE day <= last_day
    UNION ALL
    SELECT 'view', approx_percentile(took, 0.5), approx_percentile(took, 0.99), approx_count_distinct(who)
    FROM days WHERE day <= last_day
    UNION ALL
    SELECT 'merged', approx_percentile(took, 0.5), approx_percentile(took, 0.99), approx_count_distinct(who)
    FROM (SELECT percentile_sketch(took)::text::columnar.percentile_summary AS took,
                 distinct_sketch(who)::text::columnar.distinct_summary AS who
          FROM kept WHERE day <= last_day GROUP BY day % 2) halves) answers (source, p50, p99, users)
ORDER BY 2, 1;
SELECT approx_percentile(took, 0.5), approx_count_distinct(who) FROM kept WHERE day = 7;

-- These are stored, so they must never change.
SELECT percentile_sketch(n), distinct_sketch(n) FROM unnest('{1, 100, 100}'::int[]) n;

\set VERBOSITY terse
SELECT '\x0501'::columnar.percentile_summary;
SELECT who::text::columnar.percentile_summary FROM kept WHERE day = 0;
SELECT approx_percentile(took, 2) FROM kept;
