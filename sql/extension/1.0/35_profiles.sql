
-- Profiles

CREATE FUNCTION columnar.last_query_id()
RETURNS bigint AS 'MODULE_PATHNAME', 'columnar_last_query_id'
LANGUAGE c STABLE PARALLEL RESTRICTED;

CREATE FUNCTION columnar.query_profiles(
    OUT query_id bigint, OUT role regrole, OUT started_at timestamptz, OUT duration_ms float8,
    OUT query text, OUT rows_returned bigint, OUT rows_considered bigint,
    OUT rows_skipped_by_zone_map bigint, OUT rows_skipped_by_bloom_filter bigint,
    OUT rows_skipped_by_inverted_index bigint, OUT rows_skipped_by_limit bigint,
    OUT rows_deleted bigint, OUT rows_filtered bigint, OUT rows_kept bigint, OUT bytes_read bigint,
    OUT plan text)
RETURNS SETOF record AS 'MODULE_PATHNAME', 'columnar_query_profiles'
LANGUAGE c VOLATILE PARALLEL RESTRICTED ROWS 256;

CREATE VIEW columnar.query_profiles AS SELECT * FROM columnar.query_profiles();
GRANT SELECT ON columnar.query_profiles TO PUBLIC;
