
-- The search box, one more kind of match.

CREATE TYPE match_search;
CREATE FUNCTION columnar.match_search_in(cstring) RETURNS match_search
AS 'MODULE_PATHNAME', 'columnar_match_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION columnar.match_search_out(match_search) RETURNS cstring
AS 'textout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION columnar.match_search_recv(internal) RETURNS match_search
AS 'MODULE_PATHNAME', 'columnar_match_recv' LANGUAGE c STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION columnar.match_search_send(match_search) RETURNS bytea
AS 'textsend' LANGUAGE internal STABLE STRICT PARALLEL SAFE;
CREATE TYPE match_search (INPUT = columnar.match_search_in, OUTPUT = columnar.match_search_out,
                          RECEIVE = columnar.match_search_recv, SEND = columnar.match_search_send,
                          LIKE = text);

DO $do$
DECLARE
  operand text;
  query text;
BEGIN
  FOREACH operand IN ARRAY ARRAY['text', 'columnar.json_value'] LOOP
    FOREACH query IN ARRAY ARRAY['match_search', 'text'] LOOP
      EXECUTE format($$
        CREATE FUNCTION match_search(%s, %s) RETURNS boolean AS 'MODULE_PATHNAME', 'columnar_match'
        LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 25 SUPPORT columnar.match_support
      $$, operand, query);
    END LOOP;
    EXECUTE format($$
      CREATE OPERATOR @@ (LEFTARG = %s, RIGHTARG = match_search, FUNCTION = match_search,
                          RESTRICT = columnar.match_selectivity, JOIN = matchingjoinsel)
    $$, operand);
  END LOOP;
END
$do$;

CREATE FUNCTION match_search(text) RETURNS match_search
AS 'MODULE_PATHNAME', 'columnar_match_cast' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE CAST (text AS match_search) WITH FUNCTION match_search(text) AS ASSIGNMENT;
CREATE FUNCTION with_parser(query match_search, parser text DEFAULT 'log',
                            lower_case boolean DEFAULT true, stopwords text DEFAULT 'none',
                            char_filter text DEFAULT '')
RETURNS match_query AS 'MODULE_PATHNAME', 'columnar_with_parser'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE SUPPORT columnar.match_support;

ALTER OPERATOR FAMILY match_ops USING gin ADD OPERATOR 7 @@ (text, match_search);

-- The parsers now find more, so an index whose expression or WHERE calls them lacks rows.
DO $do$
DECLARE
  stale regclass;
BEGIN
  FOR stale IN
    SELECT DISTINCT class.oid
    FROM pg_catalog.pg_depend AS dependency
    JOIN pg_catalog.pg_class AS class ON class.oid = dependency.objid AND class.relkind = 'i'
    LEFT JOIN pg_catalog.pg_operator AS operator
      ON dependency.refclassid = 'pg_catalog.pg_operator'::regclass AND operator.oid = dependency.refobjid
    JOIN pg_catalog.pg_proc AS function
      ON function.oid = CASE WHEN dependency.refclassid = 'pg_catalog.pg_proc'::regclass
                             THEN dependency.refobjid ELSE operator.oprcode::oid END
    WHERE dependency.classid = 'pg_catalog.pg_class'::regclass AND class.relpersistence <> 't'
      AND function.prosrc IN ('columnar_match', 'columnar_tokenize')
  LOOP
    EXECUTE format('REINDEX INDEX %s', stale);
  END LOOP;
END
$do$;
