-- Every type comes back as it went in: from the tail, from a segment and through an index.
CREATE TYPE mood AS ENUM ('calm', 'tense');
CREATE TYPE pair AS (n int, s text);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE type_samples (type text, samples text[]) USING heap;
INSERT INTO type_samples VALUES
    ('bool', '{t, f}'),
    ('"char"', '{a, "\\377", ""}'),
    ('int2', '{-32768, 32767, 0}'),
    ('int4', '{-2147483648, 2147483647, 0}'),
    ('int8', '{-9223372036854775808, 9223372036854775807, 0}'),
    ('oid', '{0, 4294967295}'),
    ('float4', '{NaN, -0, 0, Infinity, -Infinity, 1e-45, 3.4028235e38, 0.1}'),
    ('float8', '{NaN, -0, 0, Infinity, -Infinity, 5e-324, 1.7976931348623157e308, 0.1}'),
    ('numeric', '{NaN, Infinity, 1.50, 1.5, -1e400, 0.000}'),
    ('money', '{-1.01, 92233720368547758.07}'),
    ('text', '{"", " ", Zürich, 订单, 00ff, 00FF, a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}'),
    ('varchar(5)', '{"", abcde}'),
    ('char(3)', '{"", a, abc}'),
    ('name', '{"", a_name}'),
    ('bytea', '{"\\x", "\\x00", "\\xff00ff"}'),
    ('date', '{infinity, -infinity, "4713-01-01 BC", 2026-03-01}'),
    ('timestamp', '{infinity, -infinity, "294276-12-31 23:59:59.999999", 1970-01-01}'),
    ('timestamptz', '{infinity, -infinity, "4713-01-01 00:00Z BC", "2026-03-29 01:00Z"}'),
    ('time', '{00:00, 24:00}'),
    ('timetz', '{12:00+02, 11:00+01}'),
    ('interval', '{"1 mon", "30 days", "-1 us"}'),
    ('uuid', '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11, 00000000-0000-0000-0000-000000000000}'),
    ('inet', '{10.0.0.1/8, ::1}'),
    ('macaddr', '{08:00:2b:01:02:03}'),
    ('varbit', '{"", 101, 111111111}'),
    ('tid', '{"(0,1)", "(4294967295,65535)"}'),
    ('point', '{"(1,2)", "(NaN,-0)"}'),
    ('polygon', '{"((0,0),(1,1),(2,0))"}'),
    ('tsvector', '{"a:1 b:2A", ""}'),
    ('json', ARRAY['{"b": 1,  "a": 1, "a": 2}', 'null']),
    ('jsonb', ARRAY['{"a": 1.50}', '{"a": "1.50"}', '{"a": {"b": []}}', '{}', '[1]', 'null']),
    ('int8[]', ARRAY['{}', '{1, NULL}', '[0:1][1:1]={{1},{2}}']),
    ('text[]', ARRAY['{""}', '{NULL, a}']),
    ('numrange', '{empty, "[1.0,2)", "(,)"}'),
    ('int4multirange', ARRAY['{}', '{[1,2), [4,5)}']),
    ('mood', '{calm, tense}'),
    ('pair', '{"(1,a)", "(,)"}'),
    ('positive', '{1, 2147483647}');

CREATE FUNCTION differences() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT count(*) FROM expected FULL JOIN stored USING (k)
            WHERE expected::text IS DISTINCT FROM stored::text)
         + (SELECT count(*) FROM expected
            WHERE k <= 20 AND expected::text IS DISTINCT FROM
                              (SELECT stored::text FROM stored WHERE stored.k = expected.k));
END $$;

CREATE FUNCTION round_trip(type text, samples text[]) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    -- The one-byte column puts every value at an odd offset. One index past the end gives NULL.
    EXECUTE format('CREATE TABLE expected USING heap AS
                    SELECT g AS k, true AS flag, $1[1 + g %% (cardinality($1) + 1)]::%s AS v
                    FROM generate_series(1, 300) g', type) USING samples;
    CREATE TABLE stored (LIKE expected, PRIMARY KEY (k)) USING columnar;
    INSERT INTO stored SELECT * FROM expected;
    RETURN differences();
END $$;

CREATE TABLE outcomes (type text, in_tail bigint, in_segment bigint) USING heap;
\set ECHO none
\o /dev/null
SELECT format('INSERT INTO outcomes VALUES (%L, round_trip(%1$L, %L))', type, samples),
       'SELECT columnar.compact(''stored'')',
       'UPDATE outcomes SET in_segment = differences() WHERE in_segment IS NULL',
       'DROP TABLE expected, stored'
FROM type_samples \gexec
\o
\set ECHO all
SELECT count(*) AS types, count(in_segment) AS compared,
       array_agg(type) FILTER (WHERE in_tail + in_segment > 0) AS different
FROM outcomes;

DROP TABLE type_samples, outcomes;
DROP FUNCTION differences, round_trip;
DROP TYPE mood, pair, positive;
