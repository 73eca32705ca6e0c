
-- time_bucket

CREATE FUNCTION time_bucket(bucket_width interval, ts timestamptz)
RETURNS timestamptz AS 'MODULE_PATHNAME', 'columnar_time_bucket'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width interval, ts timestamptz, origin timestamptz)
RETURNS timestamptz AS 'MODULE_PATHNAME', 'columnar_time_bucket'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width interval, ts timestamp)
RETURNS timestamp AS 'MODULE_PATHNAME', 'columnar_time_bucket'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width interval, ts timestamp, origin timestamp)
RETURNS timestamp AS 'MODULE_PATHNAME', 'columnar_time_bucket'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width interval, ts date)
RETURNS date AS 'MODULE_PATHNAME', 'columnar_time_bucket_date'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width interval, ts date, origin date)
RETURNS date AS 'MODULE_PATHNAME', 'columnar_time_bucket_date'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width interval, ts timestamptz, timezone text)
RETURNS timestamptz AS 'MODULE_PATHNAME', 'columnar_time_bucket_in_zone'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width interval, ts timestamptz, timezone text, origin timestamptz)
RETURNS timestamptz AS 'MODULE_PATHNAME', 'columnar_time_bucket_in_zone'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- first, last and last_not_null

CREATE FUNCTION columnar.timed_value_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'columnar_timed_value_serialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.timed_value_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_timed_value_deserialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.first_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_first_combine'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.last_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_last_combine'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.timed_value_final(internal, anyelement, timestamptz)
RETURNS anyelement AS 'MODULE_PATHNAME', 'columnar_timed_value_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.first_add(internal, anyelement, timestamptz)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_first_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE first(anyelement, timestamptz) (
    SFUNC = columnar.first_add, STYPE = internal, SSPACE = 64,
    COMBINEFUNC = columnar.first_combine, FINALFUNC = columnar.timed_value_final, FINALFUNC_EXTRA,
    SERIALFUNC = columnar.timed_value_serialize, DESERIALFUNC = columnar.timed_value_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.last_add(internal, anyelement, timestamptz)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_last_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE last(anyelement, timestamptz) (
    SFUNC = columnar.last_add, STYPE = internal, SSPACE = 64,
    COMBINEFUNC = columnar.last_combine, FINALFUNC = columnar.timed_value_final, FINALFUNC_EXTRA,
    SERIALFUNC = columnar.timed_value_serialize, DESERIALFUNC = columnar.timed_value_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.last_not_null_add(internal, anyelement, timestamptz)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_last_not_null_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE last_not_null(anyelement, timestamptz) (
    SFUNC = columnar.last_not_null_add, STYPE = internal, SSPACE = 64,
    COMBINEFUNC = columnar.last_combine, FINALFUNC = columnar.timed_value_final, FINALFUNC_EXTRA,
    SERIALFUNC = columnar.timed_value_serialize, DESERIALFUNC = columnar.timed_value_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.timed_value_final(internal, anyelement, timestamp)
RETURNS anyelement AS 'MODULE_PATHNAME', 'columnar_timed_value_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.first_add(internal, anyelement, timestamp)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_first_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE first(anyelement, timestamp) (
    SFUNC = columnar.first_add, STYPE = internal, SSPACE = 64,
    COMBINEFUNC = columnar.first_combine, FINALFUNC = columnar.timed_value_final, FINALFUNC_EXTRA,
    SERIALFUNC = columnar.timed_value_serialize, DESERIALFUNC = columnar.timed_value_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.last_add(internal, anyelement, timestamp)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_last_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE last(anyelement, timestamp) (
    SFUNC = columnar.last_add, STYPE = internal, SSPACE = 64,
    COMBINEFUNC = columnar.last_combine, FINALFUNC = columnar.timed_value_final, FINALFUNC_EXTRA,
    SERIALFUNC = columnar.timed_value_serialize, DESERIALFUNC = columnar.timed_value_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.last_not_null_add(internal, anyelement, timestamp)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_last_not_null_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE last_not_null(anyelement, timestamp) (
    SFUNC = columnar.last_not_null_add, STYPE = internal, SSPACE = 64,
    COMBINEFUNC = columnar.last_combine, FINALFUNC = columnar.timed_value_final, FINALFUNC_EXTRA,
    SERIALFUNC = columnar.timed_value_serialize, DESERIALFUNC = columnar.timed_value_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.timed_value_final(internal, anyelement, bigint)
RETURNS anyelement AS 'MODULE_PATHNAME', 'columnar_timed_value_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.first_add(internal, anyelement, bigint)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_first_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE first(anyelement, bigint) (
    SFUNC = columnar.first_add, STYPE = internal, SSPACE = 64,
    COMBINEFUNC = columnar.first_combine, FINALFUNC = columnar.timed_value_final, FINALFUNC_EXTRA,
    SERIALFUNC = columnar.timed_value_serialize, DESERIALFUNC = columnar.timed_value_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.last_add(internal, anyelement, bigint)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_last_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE last(anyelement, bigint) (
    SFUNC = columnar.last_add, STYPE = internal, SSPACE = 64,
    COMBINEFUNC = columnar.last_combine, FINALFUNC = columnar.timed_value_final, FINALFUNC_EXTRA,
    SERIALFUNC = columnar.timed_value_serialize, DESERIALFUNC = columnar.timed_value_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.last_not_null_add(internal, anyelement, bigint)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_last_not_null_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE last_not_null(anyelement, bigint) (
    SFUNC = columnar.last_not_null_add, STYPE = internal, SSPACE = 64,
    COMBINEFUNC = columnar.last_combine, FINALFUNC = columnar.timed_value_final, FINALFUNC_EXTRA,
    SERIALFUNC = columnar.timed_value_serialize, DESERIALFUNC = columnar.timed_value_deserialize,
    PARALLEL = SAFE);

-- approx_count_distinct

CREATE FUNCTION columnar.distinct_add(internal, anyelement)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_distinct_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.distinct_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_distinct_combine'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.distinct_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'columnar_distinct_serialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.distinct_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_distinct_deserialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.distinct_final(internal)
RETURNS bigint AS 'MODULE_PATHNAME', 'columnar_distinct_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE approx_count_distinct(anyelement) (
    SFUNC = columnar.distinct_add, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.distinct_combine, FINALFUNC = columnar.distinct_final,
    SERIALFUNC = columnar.distinct_serialize, DESERIALFUNC = columnar.distinct_deserialize,
    PARALLEL = SAFE);

-- approx_percentile

CREATE FUNCTION columnar.percentile_add(internal, float8, float8)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_percentile_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_percentile_combine'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'columnar_percentile_serialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_percentile_deserialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.percentile_final(internal)
RETURNS float8 AS 'MODULE_PATHNAME', 'columnar_percentile_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE approx_percentile(float8, float8) (
    SFUNC = columnar.percentile_add, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.percentile_combine, FINALFUNC = columnar.percentile_final,
    SERIALFUNC = columnar.percentile_serialize, DESERIALFUNC = columnar.percentile_deserialize,
    PARALLEL = SAFE);

-- counter_increase

CREATE FUNCTION columnar.counter_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_counter_combine'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.counter_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME', 'columnar_counter_serialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.counter_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_counter_deserialize'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION columnar.counter_final(internal)
RETURNS float8 AS 'MODULE_PATHNAME', 'columnar_counter_final'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.counter_add(internal, float8, timestamptz)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_counter_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE counter_increase(float8, timestamptz) (
    SFUNC = columnar.counter_add, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.counter_combine, FINALFUNC = columnar.counter_final,
    SERIALFUNC = columnar.counter_serialize, DESERIALFUNC = columnar.counter_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.counter_add(internal, float8, timestamp)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_counter_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE counter_increase(float8, timestamp) (
    SFUNC = columnar.counter_add, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.counter_combine, FINALFUNC = columnar.counter_final,
    SERIALFUNC = columnar.counter_serialize, DESERIALFUNC = columnar.counter_deserialize,
    PARALLEL = SAFE);

CREATE FUNCTION columnar.counter_add(internal, float8, bigint)
RETURNS internal AS 'MODULE_PATHNAME', 'columnar_counter_add'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE counter_increase(float8, bigint) (
    SFUNC = columnar.counter_add, STYPE = internal, SSPACE = 4096,
    COMBINEFUNC = columnar.counter_combine, FINALFUNC = columnar.counter_final,
    SERIALFUNC = columnar.counter_serialize, DESERIALFUNC = columnar.counter_deserialize,
    PARALLEL = SAFE);
