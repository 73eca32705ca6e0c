
-- time_bucket with an offset. Its time is polymorphic so that a literal after it is still taken
-- for an origin or a zone, and not found ambiguous.

CREATE FUNCTION time_bucket(bucket_width interval, ts anyelement, "offset" interval)
RETURNS anyelement AS 'MODULE_PATHNAME', 'columnar_time_bucket_offset'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width interval, ts anyelement, timezone text, "offset" interval)
RETURNS timestamptz AS 'MODULE_PATHNAME', 'columnar_time_bucket_in_zone_offset'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width interval, ts timestamptz, timezone text,
                            origin timestamptz, "offset" interval)
RETURNS timestamptz AS 'MODULE_PATHNAME', 'columnar_time_bucket_in_zone'
LANGUAGE c IMMUTABLE PARALLEL SAFE;

-- time_bucket of integers

CREATE FUNCTION time_bucket(bucket_width smallint, ts smallint)
RETURNS smallint AS 'MODULE_PATHNAME', 'columnar_time_bucket_int2'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width smallint, ts smallint, "offset" smallint)
RETURNS smallint AS 'MODULE_PATHNAME', 'columnar_time_bucket_int2'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width integer, ts integer)
RETURNS integer AS 'MODULE_PATHNAME', 'columnar_time_bucket_int4'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width integer, ts integer, "offset" integer)
RETURNS integer AS 'MODULE_PATHNAME', 'columnar_time_bucket_int4'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width bigint, ts bigint)
RETURNS bigint AS 'MODULE_PATHNAME', 'columnar_time_bucket_int8'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION time_bucket(bucket_width bigint, ts bigint, "offset" bigint)
RETURNS bigint AS 'MODULE_PATHNAME', 'columnar_time_bucket_int8'
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
