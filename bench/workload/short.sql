-- Queries that read next to nothing, so that planning and starting are most of their time.

-- name: heap_table_only
SELECT model, count(*) FROM tags WHERE id < 50 GROUP BY 1 ORDER BY 1;

-- name: empty_range
SELECT service_name, count(*) FROM otel_logs WHERE timestamp > '2026-04-01Z' GROUP BY 1 ORDER BY 1;

-- name: latest_sample
SELECT time, sensor FROM metrics WHERE tag_id = 417 ORDER BY time DESC LIMIT 1;

-- name: one_hour_of_one_sensor
SELECT count(*), max(sensor) FROM metrics
WHERE tag_id = 417 AND time BETWEEN '2026-03-02T00:00:00Z' AND '2026-03-02T01:00:00Z';

-- name: one_sensor_with_its_site
SELECT site, max(bytes) FROM metrics JOIN tags ON tags.id = metrics.tag_id
WHERE tag_id = 417 AND time BETWEEN '2026-03-02T00:00:00Z' AND '2026-03-02T01:00:00Z' GROUP BY 1;

-- name: steps_of_one_sensor
SELECT time, bytes - lag(bytes) OVER (ORDER BY time) FROM metrics
WHERE tag_id = 417 AND time BETWEEN '2026-03-02T00:00:00Z' AND '2026-03-02T00:10:00Z' ORDER BY 1;
