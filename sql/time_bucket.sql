SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SET IntervalStyle = 'postgres';

-- Weeks start on Monday, and months on the first.
SELECT width, time_bucket(width, timestamptz '2026-03-04 15:07:31.412Z')
FROM unnest('{20 ms, 300.000s, 7 min, 1 day, 1 week, 1 month, 3 months, 1 year}'::interval[]) width;

-- Before the origin, buckets still start at or before the value.
SELECT t, time_bucket('1 day', t) AS day, time_bucket('3 months', t) AS quarter
FROM unnest('{1999-12-31 23:59:59.999999, 1969-07-20, 0044-03-15 12:00 BC, infinity, -infinity, NULL}'::timestamp[]) t;

SELECT time_bucket('1 hour', timestamp '2026-03-04 15:07', timestamp '2030-01-01 00:20') AS hour,
       time_bucket('1 year', timestamp '2026-03-04', origin => '2020-04-01') AS fiscal_year,
       time_bucket('1 week', date '2026-03-04') AS week,
       time_bucket('1 week', date '2026-03-04', date '2026-01-04') AS from_sunday;

-- With a zone the grid follows its clocks; without one the session's zone plays no part.
SELECT t, time_bucket('1 day', t, 'Europe/Berlin') AS berlin,
       time_bucket('1 hour', t, 'Asia/Kolkata') AS kolkata,
       time_bucket('1 day', t, 'Europe/Berlin', '2026-01-01 06:00+01') AS shift
FROM unnest('{2026-03-29 00:30Z, 2026-03-29 21:59Z, 2026-03-29 22:00Z}'::timestamptz[]) t;
SET TimeZone = 'Asia/Kolkata';
SELECT time_bucket('1 day', timestamptz '2026-03-04 02:00');
SET TimeZone = 'UTC';

-- A repeated hour is two buckets, a day with a repeated midnight is one, and a bucket whose start
-- is skipped starts at the jump.
SELECT width, zone, t, time_bucket(width::interval, t::timestamptz, zone)
FROM (VALUES ('1 hour', 'Europe/Berlin', '2025-10-26 00:30Z'), ('1 hour', 'Europe/Berlin', '2025-10-26 01:30Z'),
             ('15 min', 'Europe/Berlin', '2025-10-26 00:20Z'), ('15 min', 'Europe/Berlin', '2025-10-26 01:20Z'),
             ('2 hours', 'Europe/Berlin', '2025-10-26 00:30Z'), ('2 hours', 'Europe/Berlin', '2025-10-26 02:30Z'),
             ('1 day', 'America/Havana', '2025-11-02 04:30Z'), ('1 day', 'America/Havana', '2025-11-02 20:00Z'),
             ('40 min', 'Europe/Berlin', '2025-03-30 01:10Z'), ('1 day', 'America/Havana', '2025-03-09 20:00Z'),
             ('1 year', 'Europe/Berlin', '294276-12-31 12:00Z')) cases (width, zone, t);

-- Offsets.
SELECT time_bucket('1 day', timestamp '2026-03-04 05:00', interval '6 hours') AS shift,
       time_bucket('5 min', timestamptz '2026-03-04 05:04Z', "offset" => '-2.5 min') AS centred,
       time_bucket('1 week', date '2026-03-04', "offset" => '-1 day') AS sunday,
       time_bucket('1 year', date '2026-03-04', "offset" => '3 months 5 days') AS tax_year,
       time_bucket('1 year', timestamp '2026-03-04', '2020-04-01') AS literal_origin;
SELECT time_bucket('1 day', t, 'Europe/Berlin', "offset" => '6 hours') AS by_offset,
       time_bucket('1 day', t, 'Europe/Berlin', NULL, '6 hours') AS no_origin,
       time_bucket('1 day', t, 'Europe/Berlin', '2026-01-01 02:00+01', '4 hours') AS by_both
FROM unnest('{2026-03-29 03:59Z, 2026-03-29 04:00Z}'::timestamptz[]) t;

-- Integers round down, and the lowest bucket starts where the type does.
SELECT n, time_bucket(10, n), time_bucket(10, n, 3) AS shifted, time_bucket(10, n::bigint, -7) AS big
FROM unnest('{-2147483648, -11, -10, -1, 0, 2, 3, 2147483647}'::int[]) n;
SELECT time_bucket(100::smallint, (-32768)::smallint), time_bucket(100::smallint, 32767::smallint, 1::smallint);

\set VERBOSITY sqlstate
SELECT time_bucket('0', now());
SELECT time_bucket('-1 month', now());
SELECT time_bucket(0, 1);
SELECT time_bucket('1 day', now(), interval '1 month');
SELECT time_bucket('1 day', 'now'::text, interval '1 hour');
SELECT time_bucket('1 month 1 day', now());
SELECT time_bucket('2000000000 days', now());
SELECT time_bucket('1 hour', current_date);
SELECT time_bucket('1 day', now(), 'Nowhere/Land');
SELECT time_bucket('1 day', now(), timestamptz 'infinity');
SELECT time_bucket('1 year', timestamp '4714-11-25 BC');
SELECT time_bucket('1000 days', timestamp '4714-11-25 BC');
