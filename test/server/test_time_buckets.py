"""Time buckets around changes of the clocks, and the scan's and views' own bucket arithmetic."""

import itertools
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from scripts.cluster import rows

CHANGES = [("Europe/Berlin", "2025-10-26 01:00"), ("Europe/Berlin", "2025-03-30 01:00"),
           ("America/Havana", "2025-11-02 05:00"), ("America/Havana", "2025-03-09 05:00"),
           ("Australia/Lord_Howe", "2025-04-05 15:00"), ("America/Santiago", "2025-04-06 03:00"),
           ("America/St_Johns", "2009-11-01 02:31"), ("Pacific/Apia", "2011-12-30 10:00"),
           ("Antarctica/Troll", "2025-10-26 01:00")]
MINUTES = [15, 40, 50, 60, 120, 1440]
MINUTE = timedelta(minutes=1)
ORIGIN = datetime(2000, 1, 3)


def walked_buckets(times, zone, minutes):
    """Watches the clock a minute at a time."""
    start, before = None, None
    for time in times:
        local = (time.astimezone(ZoneInfo(zone)).replace(tzinfo=None) - ORIGIN) // MINUTE
        if before is not None:
            is_repeated = local % minutes == 0 and before + 1 == local + minutes
            if local // minutes != before // minutes or is_repeated:
                start = time
        before = local
        if start is not None:
            yield time, start


def test_a_bucket_starts_when_the_clocks_enter_it(db):
    for (zone, change), minutes in itertools.product(CHANGES, MINUTES):
        middle = datetime.fromisoformat(change).replace(tzinfo=timezone.utc)
        reach = max(minutes + 120, 300)
        expected = list(walked_buckets((middle + n * MINUTE for n in range(-reach, reach)), zone,
                                       minutes))
        assert rows(db, "SELECT t, time_bucket(%s, t, %s) FROM generate_series(%s, %s, '1 min') t",
                    minutes * MINUTE, zone, expected[0][0], expected[-1][0]) == expected, \
            (zone, change, minutes)


@pytest.fixture
def readings(db):
    db.execute("CREATE TABLE twin (at timestamptz, n int)")
    for _, change in CHANGES:
        db.execute("INSERT INTO twin SELECT %s::timestamptz + n * interval '7 min', n "
                   "FROM generate_series(-300, 300) n, generate_series(1, 4)", [change + "Z"])
    db.execute("INSERT INTO twin VALUES (NULL, -2147483648), ('infinity', 2147483647);"
               "CREATE TABLE readings USING columnar AS TABLE twin; ANALYZE")


def assert_as_on_heap(db, key):
    query = f"SELECT ({key})::text, count(*) FROM {{}} GROUP BY {key} ORDER BY 1"
    assert rows(db, query.format("readings")) == rows(db, query.format("twin")), key
    return str(rows(db, "EXPLAIN " + query.format("readings")))


def test_scans_agree(db, readings):
    for zone, width in itertools.product(dict(CHANGES), ["40 min", "1 hour", "1 day", "1 month"]):
        assert_as_on_heap(db, f"time_bucket('{width}', at, '{zone}')")
    for key in ["time_bucket('1 hour', at, interval '-7 min')",
                "time_bucket('1 year', at, interval '3 months')",
                "time_bucket('1 month', at, interval '3 days')",
                "time_bucket('1 day', at, 'Europe/Berlin', \"offset\" => '150 min')",
                "time_bucket('1 day', at, 'Europe/Berlin', '2020-01-01 01:00Z', '30 min')",
                "time_bucket('1 day', at, 'Europe/Berlin', NULL, '30 min')",
                "time_bucket(7, n)", "time_bucket(100, n, -33)", "time_bucket(9, n::bigint, 4)"]:
        assert_as_on_heap(db, key)


@pytest.mark.parametrize(("stored", "asked"), [
    ("time_bucket('1 hour', at, 'Europe/Berlin')", "time_bucket('2 hours', at, 'Europe/Berlin')"),
    ("time_bucket('50 min', at, 'America/St_Johns')",
     "time_bucket('100 min', at, 'America/St_Johns')"),
    ("date_trunc('hour', at)", "time_bucket('1 day', at, 'America/Havana')"),
    ("time_bucket('1 day', at, 'America/Havana')", "date_trunc('day', at, 'America/Havana')"),
    ("time_bucket(10, n, 3)", "time_bucket(50, n, 13)")])
def test_views_agree(db, readings, stored, asked):
    db.execute(f"CREATE VIEW v WITH (CONTINUOUS) AS SELECT {stored}, count(*), max(n) "
               "FROM readings GROUP BY 1")
    for table in ("readings", "twin"):
        db.execute(f"DELETE FROM {table} WHERE n = -3")
    db.execute("SELECT columnar.vacuum_continuous_view('v', true); ANALYZE;"
               "SET columnar.enable_custom_scan = off")
    for key in (stored, asked):
        assert "Continuous View" in assert_as_on_heap(db, key)
