
-- Exploring unknown logs

CREATE FUNCTION log_pattern(line text) RETURNS text
AS 'MODULE_PATHNAME', 'columnar_log_pattern' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION log_pattern IS 'a line with <*> in place of its numbers, ids and dates';

CREATE FUNCTION logfmt(line text, key text) RETURNS text
AS 'MODULE_PATHNAME', 'columnar_logfmt_value' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10;
CREATE FUNCTION logfmt(line text) RETURNS jsonb
AS 'MODULE_PATHNAME', 'columnar_logfmt_object' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50;

DO $do$
DECLARE
  type_name text;
BEGIN
  FOREACH type_name IN ARRAY ARRAY['int', 'bigint', 'float8', 'numeric', 'boolean', 'uuid', 'inet',
                                   'jsonb', 'timestamptz'] LOOP
    EXECUTE format($$
      CREATE FUNCTION try_%1$s(text) RETURNS %1$s AS 'MODULE_PATHNAME', 'columnar_try_cast'
      LANGUAGE c %2$s STRICT PARALLEL SAFE;
      COMMENT ON FUNCTION try_%1$s IS 'a cast that gives NULL for bad text';
    $$, type_name, CASE type_name WHEN 'timestamptz' THEN 'STABLE' ELSE 'IMMUTABLE' END);
  END LOOP;
END
$do$;

CREATE FUNCTION columnar.attributes(relation regclass, "column" name, "from" timestamptz DEFAULT NULL,
                                    "to" timestamptz DEFAULT NULL)
RETURNS TABLE (key text, type text, rows bigint, path text[])
AS 'MODULE_PATHNAME', 'columnar_attributes' LANGUAGE c STABLE ROWS 100;
COMMENT ON FUNCTION columnar.attributes IS 'the keys of a jsonb column, with their types and row counts';
