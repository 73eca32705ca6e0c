CREATE FUNCTION columnar.delete_history(view regclass, condition text)
RETURNS bigint AS 'MODULE_PATHNAME', 'columnar_delete_history' LANGUAGE c STRICT;

-- The stored state of approx_percentile or percentile_sketch, as that of another fraction.
CREATE FUNCTION columnar.percentile_state(state bytea, has_fraction boolean, fraction float8)
RETURNS bytea AS 'MODULE_PATHNAME', 'columnar_percentile_state' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
GRANT EXECUTE ON FUNCTION columnar.percentile_state TO PUBLIC;

-- The planner adds this condition to pg_get_publication_tables.
CREATE FUNCTION columnar.is_publishable(relation oid)
RETURNS boolean AS 'MODULE_PATHNAME', 'columnar_is_publishable' LANGUAGE c STABLE STRICT PARALLEL SAFE;
GRANT EXECUTE ON FUNCTION columnar.is_publishable TO PUBLIC;
