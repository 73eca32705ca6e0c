-- What the dashboards need.

SELECT columnar.create_telemetry_tables();
CREATE INDEX IF NOT EXISTS otel_logs_body ON otel_logs USING inverted (body);

-- No panel names these views: the planner finds them.
CREATE VIEW level_minutes WITH (CONTINUOUS) AS
SELECT date_trunc('minute', timestamp) AS minute, service_name, severity_text, count(*) AS lines
FROM otel_logs GROUP BY 1, 2, 3;

CREATE VIEW request_minutes WITH (CONTINUOUS) AS
SELECT date_trunc('minute', timestamp) AS minute, service_name, count(*) AS requests,
       count(*) FILTER (WHERE status_code = 'STATUS_CODE_ERROR') AS errors,
       avg(duration) AS mean, max(duration) AS slowest, approx_percentile(duration, 0.95) AS p95
FROM otel_traces WHERE span_kind = 'SPAN_KIND_SERVER' GROUP BY 1, 2;

-- Grafana expands macros even inside quotes, so the search box sends its text percent-encoded.
CREATE FUNCTION percent_decode(encoded text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT convert_from(coalesce(string_agg(
        coalesce(decode(piece[1], 'hex'), convert_to(piece[2], 'UTF8')), '' ORDER BY place), ''), 'UTF8')
    FROM regexp_matches(replace(encoded, '%00', '%20'), '%([0-9A-Fa-f]{2})|([^%]+)', 'g')
         WITH ORDINALITY AS pieces (piece, place));

-- For the same reason, and since it joins choices with commas, a list's values are names in hex.
CREATE FUNCTION choice_of(name text) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN coalesce('x' || encode(convert_to(name, 'UTF8'), 'hex'), 'none');

CREATE FUNCTION chosen_names(choices text) RETURNS text[] IMMUTABLE STRICT PARALLEL SAFE
RETURN ARRAY(SELECT convert_from(decode(hex[1], 'hex'), 'UTF8')
             FROM regexp_matches(choices, 'x((?:[0-9a-f]{2})*)', 'g') AS hex);

-- "All" is no list, so it takes in names that are newer than the list.
CREATE FUNCTION is_chosen(name text, choices text) RETURNS boolean IMMUTABLE PARALLEL SAFE
RETURN choices = 'all' OR name = ANY (chosen_names(choices)) OR (choices ~ 'none' AND name IS NULL);

CREATE ROLE grafana LOGIN;
ALTER ROLE grafana SET default_transaction_read_only = on;
GRANT SELECT ON otel_logs, otel_traces, otel_series, otel_samples, otel_metrics TO grafana;
GRANT pg_read_all_stats TO grafana;  -- for the sizes of the other tables
