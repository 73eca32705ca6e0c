-- More kinds of query on the workload's tables, with two small ones that the section adds.

-- name: join_small_table
SELECT team, count(*) FROM otel_logs JOIN services USING (service_name)
WHERE severity_number >= 13 GROUP BY 1 ORDER BY 1;

-- name: join_every_row
SELECT site, count(sensor), max(bytes) FROM metrics JOIN sensors USING (tag_id) GROUP BY 1 ORDER BY 1;

-- name: join_traces_to_logs
SELECT trace_id, count(*) FROM otel_logs
WHERE trace_id IN (SELECT trace_id FROM otel_logs WHERE severity_text = 'ERROR' AND trace_id <> ''
                   ORDER BY timestamp DESC LIMIT 5)
GROUP BY 1 ORDER BY 1;

-- name: window_rate
SELECT tag_id, max(step) FROM (
    SELECT tag_id, bytes - lag(bytes) OVER (PARTITION BY tag_id ORDER BY time) AS step
    FROM metrics WHERE tag_id < 50) steps
GROUP BY 1 ORDER BY 1;

-- name: window_top_per_service
SELECT service_name, duration FROM (
    SELECT service_name, duration,
           row_number() OVER (PARTITION BY service_name ORDER BY duration DESC) AS place
    FROM otel_traces WHERE timestamp >= '2026-03-02T09:00:00Z') ranked
WHERE place <= 3 ORDER BY 1, 2;

-- name: percentiles
SELECT service_name, percentile_cont(0.99) WITHIN GROUP (ORDER BY duration) FROM otel_traces
WHERE span_kind = 'SPAN_KIND_SERVER' GROUP BY 1 ORDER BY 1;

-- name: many_groups
SELECT trace_id, count(*), sum(duration) FROM otel_traces
GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 10;

-- name: a_group_a_row
SELECT count(*) FROM (SELECT span_id FROM otel_traces GROUP BY 1 HAVING count(*) > 1) repeated;

-- name: wide_hour
SELECT * FROM otel_logs
WHERE timestamp >= '2026-03-02T03:00:00Z' AND timestamp < '2026-03-02T03:30:00Z'
ORDER BY timestamp, body;

-- name: wide_errors
SELECT * FROM otel_traces WHERE status_code = 'STATUS_CODE_ERROR' ORDER BY timestamp, span_id;

-- name: or_across_columns
SELECT count(*) FROM otel_logs
WHERE severity_text = 'ERROR' OR service_name = 'payment' OR body LIKE '%timeout%';

-- name: ignore_case
SELECT service_name, count(*) FROM otel_logs WHERE body ILIKE '%Connection%Refused%'
GROUP BY 1 ORDER BY 1;

-- name: regular_expression
SELECT count(*) FROM otel_logs WHERE body ~ 'HTTP/1\.1" 5[0-9][0-9]';

-- name: jsonb_contains
SELECT span_name, count(*) FROM otel_traces
WHERE span_attributes @> '{"premium": true, "http.status_code": 404}' GROUP BY 1 ORDER BY 1;

-- name: latest_per_sensor
SELECT DISTINCT ON (tag_id) tag_id, time, sensor FROM metrics ORDER BY tag_id, time DESC;

-- name: latest_by_lateral
SELECT tag_id, latest.* FROM sensors,
    LATERAL (SELECT time, sensor FROM metrics WHERE metrics.tag_id = sensors.tag_id
             ORDER BY time DESC LIMIT 1) latest
WHERE tag_id < 3 ORDER BY 1;

-- name: counts_and_distinct_counts
SELECT service_name, count(*), count(DISTINCT service_instance_id),
       count(*) FILTER (WHERE severity_text = 'ERROR')
FROM otel_logs GROUP BY 1 ORDER BY 1;

-- name: latency_heatmap
SELECT extract(hour from timestamp), width_bucket(ln(duration), 5, 15, 10), count(*)
FROM otel_traces GROUP BY 1, 2 ORDER BY 1, 2;

-- name: rollup
SELECT service_name, severity_text, count(*) FROM otel_logs GROUP BY ROLLUP (1, 2) ORDER BY 1, 2;

-- name: deep_page
SELECT timestamp, body FROM otel_logs ORDER BY timestamp DESC, body LIMIT 50 OFFSET 20000;
