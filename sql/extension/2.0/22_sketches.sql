
-- Sketches as values. No type is named as its aggregate is: distinct_sketch(text) would be a cast.

CREATE TYPE columnar.percentile_summary;

CREATE FUNCTION columnar.percentile_summary_in(cstring)
RETURNS columnar.percentile_summary AS 'MODULE_PATHNAME', 'columnar_percentile_summary_in'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_summary_receive(internal)
RETURNS columnar.percentile_summary AS 'MODULE_PATHNAME', 'columnar_percentile_summary_receive'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_summary_out(columnar.percentile_summary)
RETURNS cstring AS 'byteaout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_summary_send(columnar.percentile_summary)
RETURNS bytea AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE columnar.percentile_summary (
    INPUT = columnar.percentile_summary_in, OUTPUT = columnar.percentile_summary_out,
    RECEIVE = columnar.percentile_summary_receive, SEND = columnar.percentile_summary_send, LIKE = bytea);

CREATE TYPE columnar.distinct_summary;

CREATE FUNCTION columnar.distinct_summary_in(cstring)
RETURNS columnar.distinct_summary AS 'MODULE_PATHNAME', 'columnar_distinct_summary_in'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.distinct_summary_receive(internal)
RETURNS columnar.distinct_summary AS 'MODULE_PATHNAME', 'columnar_distinct_summary_receive'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.distinct_summary_out(columnar.distinct_summary)
RETURNS cstring AS 'byteaout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.distinct_summary_send(columnar.distinct_summary)
RETURNS bytea AS 'byteasend' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE columnar.distinct_summary (
    INPUT = columnar.distinct_summary_in, OUTPUT = columnar.distinct_summary_out,
    RECEIVE = columnar.distinct_summary_receive, SEND = columnar.distinct_summary_send, LIKE = bytea);

-- percentile_sketch, and approx_percentile of sketches

CREATE FUNCTION columnar.percentile_sketch_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_percentile_sketch_combine'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_sketch_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'columnar_percentile_sketch_serialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_sketch_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_percentile_sketch_deserialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_sketch_add(internal, float8)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_percentile_sketch_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_sketch_add_sketch(internal, columnar.percentile_summary)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_percentile_sketch_add_sketch'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_sketch_final(internal)
RETURNS columnar.percentile_summary AS 'MODULE_PATHNAME', 'columnar_percentile_sketch_serialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE percentile_sketch(float8) (
    SFUNC = columnar.percentile_sketch_add, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.percentile_sketch_combine, FINALFUNC = columnar.percentile_sketch_final,
    SERIALFUNC = columnar.percentile_sketch_serialize, DESERIALFUNC = columnar.percentile_sketch_deserialize,
    PARALLEL = SAFE);

CREATE AGGREGATE percentile_sketch(columnar.percentile_summary) (
    SFUNC = columnar.percentile_sketch_add_sketch, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.percentile_sketch_combine, FINALFUNC = columnar.percentile_sketch_final,
    SERIALFUNC = columnar.percentile_sketch_serialize, DESERIALFUNC = columnar.percentile_sketch_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.percentile_add_sketch(internal, columnar.percentile_summary, float8)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_percentile_add_sketch'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE approx_percentile(columnar.percentile_summary, float8) (
    SFUNC = columnar.percentile_add_sketch, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.percentile_combine, FINALFUNC = columnar.percentile_final,
    SERIALFUNC = columnar.percentile_serialize, DESERIALFUNC = columnar.percentile_deserialize,
    PARALLEL = SAFE);

-- distinct_sketch, and approx_count_distinct of sketches

CREATE FUNCTION columnar.distinct_add_sketch(internal, columnar.distinct_summary)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_distinct_add_sketch'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.distinct_sketch_final(internal)
RETURNS columnar.distinct_summary AS 'MODULE_PATHNAME', 'columnar_distinct_serialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE distinct_sketch(anyelement) (
    SFUNC = columnar.distinct_add, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.distinct_combine, FINALFUNC = columnar.distinct_sketch_final,
    SERIALFUNC = columnar.distinct_serialize, DESERIALFUNC = columnar.distinct_deserialize,
    PARALLEL = SAFE);

CREATE AGGREGATE distinct_sketch(columnar.distinct_summary) (
    SFUNC = columnar.distinct_add_sketch, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.distinct_combine, FINALFUNC = columnar.distinct_sketch_final,
    SERIALFUNC = columnar.distinct_serialize, DESERIALFUNC = columnar.distinct_deserialize,
    PARALLEL = SAFE);

CREATE AGGREGATE approx_count_distinct(columnar.distinct_summary) (
    SFUNC = columnar.distinct_add_sketch, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.distinct_combine, FINALFUNC = columnar.distinct_final,
    SERIALFUNC = columnar.distinct_serialize, DESERIALFUNC = columnar.distinct_deserialize,
    PARALLEL = SAFE);
