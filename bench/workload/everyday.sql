-- Everyday questions in many kinds of SQL. The format is that of queries.sql.

-- name: error_share
SELECT service_name, count(*) FILTER (WHERE severity_number >= 17),
       round(100.0 * count(*) FILTER (WHERE severity_number >= 17) / count(*), 2)
FROM otel_logs GROUP BY 1 ORDER BY 1;

-- name: pods_of_services
SELECT service_name, string_agg(DISTINCT service_instance_id, ',' ORDER BY service_instance_id)
FROM otel_logs GROUP BY 1 ORDER BY 1;

-- name: hours_as_text
-- duckdb: SELECT strftime(timestamp, '%Y-%m-%d %H:00'), severity_text, count(*) FROM otel_logs GROUP BY 1, 2 ORDER BY 1, 2;
SELECT to_char(timestamp, 'YYYY-MM-DD HH24:00'), severity_text, count(*) FROM otel_logs GROUP BY 1, 2 ORDER BY 1, 2;

-- name: errors_against_last_hour
WITH hours AS (
  SELECT date_trunc('hour', timestamp) AS hour, service_name, count(*) AS errors FROM otel_logs
  WHERE severity_text IN ('ERROR', 'WARN') GROUP BY 1, 2)
SELECT a.service_name, max(a.errors - b.errors) FROM hours a
JOIN hours b ON b.service_name = a.service_name AND b.hour = a.hour - interval '1 hour' GROUP BY 1 ORDER BY 1;

-- name: first_error_of_pods
SELECT DISTINCT ON (resource_attributes->>'k8s.pod.name') resource_attributes->>'k8s.pod.name', timestamp
FROM otel_logs WHERE severity_number >= 13 ORDER BY resource_attributes->>'k8s.pod.name', timestamp;

-- name: line_lengths
SELECT CASE WHEN length(body) < 50 THEN 'short' WHEN length(body) < 200 THEN 'medium' ELSE 'long' END,
       count(*), count(DISTINCT service_name)
FROM otel_logs GROUP BY 1 ORDER BY 1;

-- name: common_words
-- duckdb: SELECT word, count(*) FROM (SELECT unnest(string_split(lower(body), ' ')) AS word FROM otel_logs WHERE service_name = 'cart') GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;
SELECT word, count(*) FROM otel_logs, unnest(string_to_array(lower(body), ' ')) AS word
WHERE service_name = 'cart' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- name: logs_without_spans
SELECT service_name, count(*) FROM otel_logs l
WHERE trace_id <> '' AND NOT EXISTS (SELECT 1 FROM otel_traces t WHERE t.trace_id = l.trace_id)
GROUP BY 1 ORDER BY 1;

-- name: failures_of_both_kinds
SELECT service_name, kind, count(*) FROM (
  SELECT service_name, 'log' AS kind FROM otel_logs WHERE severity_text = 'ERROR'
  UNION ALL SELECT service_name, 'span' FROM otel_traces WHERE status_code = 'STATUS_CODE_ERROR') failures
GROUP BY 1, 2 ORDER BY 1, 2;

-- name: traces_of_two_services
SELECT count(*) FROM (
  SELECT trace_id FROM otel_traces WHERE service_name = 'cart'
  INTERSECT SELECT trace_id FROM otel_traces WHERE service_name = 'product-catalog') shared;

-- name: call_paths
SELECT path, count(*) FROM (
  SELECT string_agg(service_name, ' > ' ORDER BY timestamp, span_id) AS path FROM otel_traces GROUP BY trace_id) traces
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: slower_than_usual
SELECT service_name, count(*) FROM otel_traces t
JOIN (SELECT span_name, avg(duration) + 3 * stddev(duration) AS bound FROM otel_traces GROUP BY 1) usual USING (span_name)
WHERE duration > bound GROUP BY 1 ORDER BY 1;

-- name: apdex
SELECT span_attributes->>'http.route',
       round(avg(CASE WHEN duration < 1000 THEN 1.0 WHEN duration < 4000 THEN 0.5 ELSE 0 END), 3),
       round(avg(duration / 1000.0), 2)
FROM otel_traces WHERE span_kind = 'SPAN_KIND_SERVER' GROUP BY 1 ORDER BY 1;

-- name: trace_lengths
SELECT floor(extract(epoch from took) * 10), count(*) FROM (
  SELECT max(end_time) - min(timestamp) AS took FROM otel_traces GROUP BY trace_id) traces
GROUP BY 1 ORDER BY 1 LIMIT 20;

-- name: status_classes
SELECT left(span_attributes->>'http.status_code', 1) || 'xx', coalesce(span_attributes->>'premium', 'false'),
       count(*), max(duration)
FROM otel_traces GROUP BY 1, 2 ORDER BY 1, 2;

-- name: slowest_examples
SELECT service_name, array_to_string((array_agg(trace_id ORDER BY duration DESC, trace_id))[1:3], ' ')
FROM otel_traces GROUP BY 1 ORDER BY 1;

-- name: own_time
SELECT p.service_name, sum(p.duration - coalesce(c.took, 0)) FROM otel_traces p
LEFT JOIN (SELECT trace_id, parent_span_id, sum(duration) AS took FROM otel_traces GROUP BY 1, 2) c
  ON c.trace_id = p.trace_id AND c.parent_span_id = p.span_id
GROUP BY 1 ORDER BY 1;

-- name: sensor_trends
SELECT tag_id, corr(sensor, bytes), regr_slope(sensor, extract(epoch from time) - 1772366400) FROM metrics
GROUP BY 1 ORDER BY 1 LIMIT 20;

-- name: outlying_samples
SELECT tag_id, count(*) FROM (
  SELECT tag_id, (sensor - avg(sensor) OVER w) / nullif(stddev(sensor) OVER w, 0) AS z FROM metrics
  WINDOW w AS (PARTITION BY tag_id)) scores
WHERE abs(z) > 2.5 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- name: rates_per_second
SELECT tag_id % 10, max(rate) FROM (
  SELECT tag_id, (bytes - lag(bytes) OVER w) / nullif(extract(epoch from time - lag(time) OVER w), 0) AS rate
  FROM metrics WINDOW w AS (PARTITION BY tag_id ORDER BY time)) rates
GROUP BY 1 ORDER BY 1;

-- name: above_the_mean
SELECT extract(isodow from time), extract(hour from time), count(*) FROM metrics
WHERE sensor > (SELECT avg(sensor) FROM metrics) GROUP BY 1, 2 ORDER BY 1, 2;

-- name: warned_or_slow
SELECT service_name, count(*) FROM otel_traces
WHERE duration > 1000000 OR trace_id IN (SELECT trace_id FROM otel_logs WHERE severity_text = 'ERROR')
GROUP BY 1 ORDER BY 1;
