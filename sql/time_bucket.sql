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

SELECT count(*) AS checked,
       count(*) FILTER (WHERE time_bucket(width, t, zone)
           <> date_bin(width, t AT TIME ZONE zone, '2000-01-03') AT TIME ZONE zone) AS different
FROM generate_series(timestamptz '2025-01-01', '2026-01-01', '317 min') t,
     unnest('{50 min, 2 hours, 1 day, 10 days}'::interval[]) width,
     unnest('{America/Havana, Australia/Lord_Howe, PST, UTC+3}'::text[]) zone;

\set VERBOSITY sqlstate
SELECT time_bucket('0', now());
SELECT time_bucket('-1 month', now());
SELECT time_bucket('1 month 1 day', now());
SELECT time_bucket('2000000000 days', now());
SELECT time_bucket('1 hour', current_date);
SELECT time_bucket('1 day', now(), 'Nowhere/Land');
SELECT time_bucket('1 day', now(), timestamptz 'infinity');
SELECT time_bucket('1 year', timestamp '4714-11-25 BC');
SELECT time_bucket('1000 days', timestamp '4714-11-25 BC');
