
-- time_bucket_gapfill, locf and interpolate. Planning replaces every call, and one that is left fails.

CREATE FUNCTION time_bucket_gapfill(bucket_width smallint, ts smallint,
    start smallint = NULL, finish smallint = NULL)
RETURNS smallint AS 'MODULE_PATHNAME', 'columnar_gapfill' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION time_bucket_gapfill(bucket_width integer, ts integer,
    start integer = NULL, finish integer = NULL)
RETURNS integer AS 'MODULE_PATHNAME', 'columnar_gapfill' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION time_bucket_gapfill(bucket_width bigint, ts bigint,
    start bigint = NULL, finish bigint = NULL)
RETURNS bigint AS 'MODULE_PATHNAME', 'columnar_gapfill' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION time_bucket_gapfill(bucket_width interval, ts date,
    start date = NULL, finish date = NULL)
RETURNS date AS 'MODULE_PATHNAME', 'columnar_gapfill' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION time_bucket_gapfill(bucket_width interval, ts timestamp,
    start timestamp = NULL, finish timestamp = NULL)
RETURNS timestamp AS 'MODULE_PATHNAME', 'columnar_gapfill' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION time_bucket_gapfill(bucket_width interval, ts timestamptz,
    start timestamptz = NULL, finish timestamptz = NULL)
RETURNS timestamptz AS 'MODULE_PATHNAME', 'columnar_gapfill' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION time_bucket_gapfill(bucket_width interval, ts timestamptz, timezone text,
    start timestamptz = NULL, finish timestamptz = NULL)
RETURNS timestamptz AS 'MODULE_PATHNAME', 'columnar_gapfill' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION locf(value anyelement, prev anyelement = NULL, treat_null_as_missing boolean = false)
RETURNS anyelement AS 'MODULE_PATHNAME', 'columnar_locf' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION interpolate(value smallint, prev record = NULL, next record = NULL)
RETURNS smallint AS 'MODULE_PATHNAME', 'columnar_interpolate' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION interpolate(value integer, prev record = NULL, next record = NULL)
RETURNS integer AS 'MODULE_PATHNAME', 'columnar_interpolate' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION interpolate(value bigint, prev record = NULL, next record = NULL)
RETURNS bigint AS 'MODULE_PATHNAME', 'columnar_interpolate' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION interpolate(value real, prev record = NULL, next record = NULL)
RETURNS real AS 'MODULE_PATHNAME', 'columnar_interpolate' LANGUAGE c VOLATILE PARALLEL SAFE;

CREATE FUNCTION interpolate(value float8, prev record = NULL, next record = NULL)
RETURNS float8 AS 'MODULE_PATHNAME', 'columnar_interpolate' LANGUAGE c VOLATILE PARALLEL SAFE;

-- What they are replaced with.

CREATE FUNCTION columnar.gapfill_buckets(bucket anyelement, previous anyelement, next anyelement,
    is_group boolean, bucket_width "any", timezone text,
    at_least "any", above "any", below "any", at_most "any")
RETURNS SETOF anyelement AS 'MODULE_PATHNAME', 'columnar_gapfill_buckets'
LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 2;

CREATE FUNCTION columnar.gapfill_carry(is_group boolean, bucket "any", value anyelement,
    prev anyelement, treat_null_as_missing boolean)
RETURNS anyelement AS 'MODULE_PATHNAME', 'columnar_gapfill_carry'
LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION columnar.gapfill_line(is_group boolean, bucket "any", value anyelement,
    prev record, next record)
RETURNS anyelement AS 'MODULE_PATHNAME', 'columnar_gapfill_line'
LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE;
