
-- rate, increase, irate, delta and latest

CREATE TYPE columnar.metric_point AS ("time" timestamptz, value float8);

CREATE FUNCTION columnar.range_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_range_combine'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.range_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'columnar_range_serialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.range_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_range_deserialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.range_add(internal, float8, timestamptz, interval, interval)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_range_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.rate_final(internal)
RETURNS columnar.metric_point[] AS 'MODULE_PATHNAME', 'columnar_rate_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE rate(value float8, "time" timestamptz, step interval, "window" interval) (
    SFUNC = columnar.range_add, STYPE = internal, SSPACE = 16384,
    COMBINEFUNC = columnar.range_combine, FINALFUNC = columnar.rate_final,
    SERIALFUNC = columnar.range_serialize, DESERIALFUNC = columnar.range_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.increase_final(internal)
RETURNS columnar.metric_point[] AS 'MODULE_PATHNAME', 'columnar_increase_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE increase(value float8, "time" timestamptz, step interval, "window" interval) (
    SFUNC = columnar.range_add, STYPE = internal, SSPACE = 16384,
    COMBINEFUNC = columnar.range_combine, FINALFUNC = columnar.increase_final,
    SERIALFUNC = columnar.range_serialize, DESERIALFUNC = columnar.range_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.irate_final(internal)
RETURNS columnar.metric_point[] AS 'MODULE_PATHNAME', 'columnar_irate_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE irate(value float8, "time" timestamptz, step interval, "window" interval) (
    SFUNC = columnar.range_add, STYPE = internal, SSPACE = 16384,
    COMBINEFUNC = columnar.range_combine, FINALFUNC = columnar.irate_final,
    SERIALFUNC = columnar.range_serialize, DESERIALFUNC = columnar.range_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.delta_final(internal)
RETURNS columnar.metric_point[] AS 'MODULE_PATHNAME', 'columnar_delta_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE delta(value float8, "time" timestamptz, step interval, "window" interval) (
    SFUNC = columnar.range_add, STYPE = internal, SSPACE = 16384,
    COMBINEFUNC = columnar.range_combine, FINALFUNC = columnar.delta_final,
    SERIALFUNC = columnar.range_serialize, DESERIALFUNC = columnar.range_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.latest_final(internal)
RETURNS columnar.metric_point[] AS 'MODULE_PATHNAME', 'columnar_latest_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE latest(value float8, "time" timestamptz, step interval, "window" interval) (
    SFUNC = columnar.range_add, STYPE = internal, SSPACE = 16384,
    COMBINEFUNC = columnar.range_combine, FINALFUNC = columnar.latest_final,
    SERIALFUNC = columnar.range_serialize, DESERIALFUNC = columnar.range_deserialize,
    PARALLEL = SAFE);

-- histogram_quantile

CREATE FUNCTION columnar.histogram_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_histogram_combine'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.histogram_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'columnar_histogram_serialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.histogram_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_histogram_deserialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.histogram_add(internal, float8, float8, float8)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_histogram_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.histogram_final(internal)
RETURNS float8 AS 'MODULE_PATHNAME', 'columnar_histogram_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE histogram_quantile(fraction float8, le float8, count float8) (
    SFUNC = columnar.histogram_add, STYPE = internal, SSPACE = 512,
    COMBINEFUNC = columnar.histogram_combine, FINALFUNC = columnar.histogram_final,
    SERIALFUNC = columnar.histogram_serialize, DESERIALFUNC = columnar.histogram_deserialize,
    PARALLEL = SAFE);
