
-- Text search

-- What may stand on the left of @@ besides text. An operator on jsonb itself would make
-- PostgreSQL's own  document @@ '$.a == 1'  ambiguous.
CREATE DOMAIN columnar.json_value AS jsonb;

CREATE FUNCTION columnar.match_support(internal) RETURNS internal
AS 'MODULE_PATHNAME', 'columnar_match_support' LANGUAGE c STRICT;

CREATE FUNCTION columnar.match_selectivity(internal, oid, internal, integer) RETURNS float8
AS 'MODULE_PATHNAME', 'columnar_match_selectivity' LANGUAGE c STABLE STRICT PARALLEL SAFE;

-- Each kind of match is a type that is stored as text. match_query is any of them together with
-- its parser. The C functions tell the kinds apart by these names.
DO $do$
DECLARE
  pure constant text := 'IMMUTABLE STRICT PARALLEL SAFE';
  kind text;
  operand text;
BEGIN
  FOREACH kind IN ARRAY ARRAY['match_query', 'match_any', 'match_all', 'match_phrase',
                              'match_phrase_prefix', 'match_regexp'] LOOP
    EXECUTE format($$
      CREATE TYPE %1$s;
      CREATE FUNCTION columnar.%1$s_in(cstring) RETURNS %1$s
      AS 'MODULE_PATHNAME', 'columnar_match_in' LANGUAGE c %2$s;
      CREATE FUNCTION columnar.%1$s_out(%1$s) RETURNS cstring AS 'textout' LANGUAGE internal %2$s;
      CREATE FUNCTION columnar.%1$s_recv(internal) RETURNS %1$s
      AS 'MODULE_PATHNAME', 'columnar_match_recv' LANGUAGE c STABLE STRICT PARALLEL SAFE;
      CREATE FUNCTION columnar.%1$s_send(%1$s) RETURNS bytea
      AS 'textsend' LANGUAGE internal STABLE STRICT PARALLEL SAFE;
      CREATE TYPE %1$s (INPUT = columnar.%1$s_in, OUTPUT = columnar.%1$s_out,
                        RECEIVE = columnar.%1$s_recv, SEND = columnar.%1$s_send, LIKE = text);
    $$, kind, pure);

    FOREACH operand IN ARRAY ARRAY['text', 'columnar.json_value'] LOOP
      EXECUTE format($$
        CREATE FUNCTION %1$s(%3$s, %1$s) RETURNS boolean AS 'MODULE_PATHNAME', 'columnar_match'
        LANGUAGE c %2$s COST 25 SUPPORT columnar.match_support;
        CREATE OPERATOR @@ (LEFTARG = %3$s, RIGHTARG = %1$s, FUNCTION = %1$s,
                            RESTRICT = columnar.match_selectivity, JOIN = matchingjoinsel);
      $$, kind, pure, operand);
      CONTINUE WHEN kind = 'match_query';
      EXECUTE format($$
        CREATE FUNCTION %1$s(%3$s, text) RETURNS boolean AS 'MODULE_PATHNAME', 'columnar_match'
        LANGUAGE c %2$s COST 25 SUPPORT columnar.match_support;
      $$, kind, pure, operand);
    END LOOP;

    CONTINUE WHEN kind = 'match_query';
    EXECUTE format($$
      CREATE FUNCTION %1$s(text) RETURNS %1$s
      AS 'MODULE_PATHNAME', 'columnar_match_cast' LANGUAGE c %2$s;
      CREATE CAST (text AS %1$s) WITH FUNCTION %1$s(text) AS ASSIGNMENT;
      CREATE FUNCTION with_parser(query %1$s, parser text DEFAULT 'log',
                                  lower_case boolean DEFAULT true, stopwords text DEFAULT 'none',
                                  char_filter text DEFAULT '')
      RETURNS match_query AS 'MODULE_PATHNAME', 'columnar_with_parser'
      LANGUAGE c %2$s SUPPORT columnar.match_support;
    $$, kind, pure);
  END LOOP;
END
$do$;

-- For  body @@ ANY (array).
CREATE FUNCTION with_parser(queries anyarray, parser text DEFAULT 'log',
                            lower_case boolean DEFAULT true, stopwords text DEFAULT 'none',
                            char_filter text DEFAULT '')
RETURNS match_query[] AS 'MODULE_PATHNAME', 'columnar_with_parser_each'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION tokenize(value text, parser text DEFAULT 'log', lower_case boolean DEFAULT true,
                         stopwords text DEFAULT 'none', char_filter text DEFAULT '')
RETURNS text[] AS 'MODULE_PATHNAME', 'columnar_tokenize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 50;

-- The inverted index. Scans of a columnar table consult it themselves, so its one operator class
-- needs no operators.

CREATE FUNCTION columnar.inverted_handler(internal) RETURNS index_am_handler
AS 'MODULE_PATHNAME', 'columnar_inverted_handler' LANGUAGE c STRICT;

CREATE ACCESS METHOD inverted TYPE INDEX HANDLER columnar.inverted_handler;
COMMENT ON ACCESS METHOD inverted IS 'inverted index for columnar tables';

CREATE OPERATOR CLASS inverted_ops DEFAULT FOR TYPE anyelement USING inverted AS STORAGE anyelement;

-- GIN, for heap tables

CREATE FUNCTION columnar.gin_extract_value(text, internal, internal) RETURNS internal
AS 'MODULE_PATHNAME', 'columnar_gin_extract_value' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.gin_extract_query(text, internal, int2, internal, internal, internal,
                                           internal) RETURNS internal
AS 'MODULE_PATHNAME', 'columnar_gin_extract_query' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.gin_compare_partial(bytea, bytea, int2, internal) RETURNS integer
AS 'MODULE_PATHNAME', 'columnar_gin_compare_partial' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.gin_consistent(internal, int2, text, integer, internal, internal, internal)
RETURNS "char"
AS 'MODULE_PATHNAME', 'columnar_gin_consistent' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE OPERATOR CLASS match_ops FOR TYPE text USING gin AS
  OPERATOR 1 @@ (text, match_any),
  OPERATOR 2 @@ (text, match_all),
  OPERATOR 3 @@ (text, match_phrase),
  OPERATOR 4 @@ (text, match_phrase_prefix),
  OPERATOR 5 @@ (text, match_regexp),
  OPERATOR 6 @@ (text, match_query),
  FUNCTION 1 byteacmp(bytea, bytea),
  FUNCTION 2 columnar.gin_extract_value,
  FUNCTION 3 columnar.gin_extract_query,
  FUNCTION 5 columnar.gin_compare_partial,
  FUNCTION 6 columnar.gin_consistent,
  STORAGE bytea;
