"""Retention by size, by an integer time and on request, and converting a heap table."""

import re
import time

import psycopg
import pytest
from table_checks import assert_sound, compact, figure, run_beside

from scripts.cluster import rows, value
from scripts.installation import ROOT

UNITS = {"seconds": 1, "ms": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}


def fill_days(db, days=10, rows_a_day=2000):
    """The last day is today."""
    db.execute("CREATE TABLE t (at timestamptz, body text) USING columnar")
    db.execute(f"INSERT INTO t SELECT now() - g % {days} * interval '24 h', 'id ' || md5(g::text) "
               f"FROM generate_series(1, {days * rows_a_day}) g")


def expire_under(db, options):
    """In one transaction, or a worker could get there first."""
    with db.transaction():
        db.execute(f"ALTER TABLE t SET ({options})")
        planned = rows(db, "SELECT window_start FROM columnar.expire('t', dry_run => true)")
        assert planned == rows(db, "SELECT window_start FROM columnar.expire('t') WHERE dropped")


def days_left(db):
    return [day for day, in rows(db, "SELECT DISTINCT extract(day FROM now() - at)::int FROM t "
                                     "ORDER BY 1")]


@pytest.mark.parametrize("index", ["", "USING inverted (body)", "(body)"])
def test_size_drops_the_oldest_windows_and_counts_indexes(index, db):
    fill_days(db)
    db.execute("CREATE VIEW total WITH (CONTINUOUS) AS SELECT count(*) FROM t")
    compact(db, "t")
    if index:
        db.execute(f"CREATE INDEX ON t {index}")
    # Not the table's file, which a worker's snapshot can keep from shrinking.
    limit = figure(db, "stored_bytes + index_bytes") // 2
    expire_under(db, f"retention_size = '{limit} bytes'")
    kept = days_left(db)
    assert kept == list(range(len(kept))) and 3 <= len(kept) <= 6
    # The btree is as large as before, which must not make it go on dropping.
    db.execute("VACUUM t")
    assert not rows(db, "SELECT * FROM columnar.expire('t')")
    assert value(db, "TABLE total") == 20000
    assert_sound(db, "t")


def test_size_never_drops_the_newest_window(db):
    fill_days(db, rows_a_day=500)
    db.execute("INSERT INTO t VALUES (now() + '100 days'), (NULL)")
    compact(db, "t")
    expire_under(db, "retention_size = '1kB'")
    assert days_left(db) == [-99, 0, None]


def test_size_drops_no_more_after_a_reindex_under_an_old_snapshot(db, connect):
    fill_days(db, days=20)
    db.execute("CREATE INDEX ON t (at) WITH (fillfactor = 50, deduplicate_items = off)")
    compact(db, "t")
    connect().execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    expire_under(db, "retention_size = '1MB'")
    kept = days_left(db)
    assert 3 < len(kept) < 15
    db.execute("ALTER INDEX t_at_idx SET (fillfactor = 70); REINDEX TABLE t")
    db.execute("SELECT columnar.expire('t')")
    assert days_left(db) == kept


def test_size_sees_a_present_that_is_only_in_the_tail(db):
    db.execute("CREATE TABLE t (at timestamptz, body text) USING columnar "
               "WITH (group_commit_interval = '1 hour');"
               "INSERT INTO t SELECT now() + (2 + g % 5) * interval '24 h', md5(g::text) "
               "FROM generate_series(1, 20000) g")
    compact(db, "t")
    db.execute("INSERT INTO t VALUES (now()); ALTER TABLE t SET (retention_size = '100kB')")
    assert not rows(db, "SELECT * FROM columnar.expire('t', dry_run => true)")


def test_size_weighs_the_windows_of_a_shared_segment(db):
    db.execute("CREATE TABLE t (at timestamptz, body text) USING columnar;"
               "INSERT INTO t SELECT now() - g / 20 * interval '24 h', (SELECT string_agg("
               "md5(g || ' ' || j), '') FROM generate_series(1, g / 1000 * 500) j) "
               "FROM generate_series(0, 1079) g")
    compact(db, "t")
    expire_under(db, f"retention_size = '{figure(db, 'stored_bytes') * 2 // 3} bytes'")
    assert days_left(db) == list(range(52))


def test_size_weighs_rows_as_they_are_compressed(db):
    db.execute("CREATE TABLE t (at timestamptz, body text) USING columnar;"
               "INSERT INTO t SELECT now() - g / 100 * interval '24 h', CASE WHEN g < 300 THEN "
               "g || repeat('x', 10000) ELSE md5(g::text) || md5(g || ' ') END "
               "FROM generate_series(0, 5999) g")
    compact(db, "t")
    limit = figure(db, "stored_bytes") * 2 // 3
    expire_under(db, f"retention_size = '{limit} bytes'")
    assert limit * 0.7 < figure(db, "stored_bytes") <= limit


@pytest.mark.parametrize("ending", [[], ["ROLLBACK"], ["ROLLBACK", "VACUUM t"]], ids=len)
def test_size_charges_no_row_for_the_index_entries_of_a_failed_load(ending, db, connect):
    fill_days(db, rows_a_day=100)
    db.execute("CREATE INDEX ON t (body); ALTER TABLE t SET (retention_size = '500kB')")
    loader = connect()
    loader.execute("BEGIN; INSERT INTO t SELECT now(), md5(g::text) "
                   "FROM generate_series(1, 20000) g")
    for statement in ending:
        loader.execute(statement)
    db.execute("SELECT columnar.expire('t')")
    assert figure(db, "rows") == 1000


def test_size_keeps_as_many_days_while_an_old_snapshot_swells_a_btree(db, connect):
    db.execute("CREATE TABLE t (at timestamptz, id text PRIMARY KEY) USING columnar "
               "WITH (retention_size = '300kB')")
    connect().execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    kept = []
    for day in range(20, 0, -1):
        db.execute(f"INSERT INTO t SELECT now() - {day} * interval '24 h', md5(g || ' {day}') "
                   "FROM generate_series(1, 500) g")
        db.execute("SELECT columnar.expire('t')")
        kept.append(len(days_left(db)))
    assert 3 <= min(kept[5:]) and max(kept) <= 7, kept


def test_size_reads_only_the_segments_that_it_cuts(db):
    db.execute("CREATE TABLE t (at timestamptz, body text) USING columnar WITH (compression = none,"
               "partition_interval = '2 days', compaction_time_threshold = '1 day');"
               "INSERT INTO t SELECT date_bin('2 days', now(), '2000-01-01Z') - g / 100 * "
               "interval '1 h', md5(g::text) || md5(g || ' ') FROM generate_series(100, 48099) g")
    compact(db, "t")
    size = figure(db, "stored_bytes")
    with db.transaction(force_rollback=True):
        db.execute("ALTER TABLE t SET (partition_interval = '1 hour', "
                   f"retention_size = '{size * 3 // 4} bytes')")
        plan = value(db, "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) "
                         "SELECT * FROM columnar.expire('t', dry_run => true)")[0]["Plan"]
    assert 110 < plan["Actual Rows"] < 135
    assert plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] < size / 8192


@pytest.mark.parametrize("junk_time", ["NULL", "now() + '10 years'"])
def test_size_lets_no_unremovable_rows_push_out_the_rest(junk_time, db):
    fill_days(db, rows_a_day=5)
    db.execute(f"INSERT INTO t SELECT {junk_time}, md5(g::text) FROM generate_series(1, 40000) g")
    compact(db, "t")
    expire_under(db, "retention_size = '400kB'")
    assert set(range(10)) <= set(days_left(db))


def test_size_does_not_count_what_a_merge_will_free(db):
    fill_days(db)
    compact(db, "t")
    limit = figure(db, "stored_bytes") * 3 // 2
    db.execute("UPDATE t SET body = upper(body) WHERE body < 'id e'")
    expire_under(db, f"retention_size = '{limit} bytes'")
    assert figure(db, "rows") == 20000


def test_size_does_not_count_long_rows_that_a_merge_will_free(db):
    db.execute("CREATE TABLE t (at timestamptz, k int, body text) USING columnar;"
               "INSERT INTO t SELECT now() - g % 5 * interval '24 h', g, (SELECT string_agg("
               "md5(g || ' ' || j), '') FROM generate_series(1, (g % 4 = 0)::int * 100) j) "
               "FROM generate_series(1, 1000) g")
    compact(db, "t")
    limit = figure(db, "stored_bytes") * 3 // 2
    with db.transaction():
        db.execute("UPDATE t SET k = -k WHERE body IS NOT NULL")
        expire_under(db, f"retention_size = '{limit} bytes'")
    assert figure(db, "rows") == 1000


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Lima"])
@pytest.mark.parametrize("column", ["timestamptz", "timestamp"])
def test_older_than_drops_no_row_that_is_not(zone, column, db):
    db.execute(f"SET timezone = '{zone}'; CREATE TABLE t (at {column}) USING columnar "
               "WITH (partition_interval = '1 hour')")
    for bound in ["date '2024-01-02'", "timestamp '2024-01-02'", "timestamptz '2024-01-02'"]:
        db.execute("INSERT INTO t SELECT generate_series('2024-01-01'::timestamp, '2024-01-03', "
                   "'1 hour')")
        assert value(db, f"SELECT sum(rows) FROM columnar.expire('t', older_than => {bound})") > 12
        assert value(db, f"SELECT count(*) FROM t WHERE at >= {bound}") == 25
        db.execute("TRUNCATE t")


def test_older_than(db):
    fill_days(db, rows_a_day=5)
    for bound, left in [("'7 days'", 8), ("interval '5 days'", 6),
                        ("now() - interval '3 days'", 4), ("current_date - 1", 2), ("NULL", 2)]:
        db.execute(f"SELECT columnar.expire('t', older_than => {bound})")
        assert len(days_left(db)) == left, bound
    everything = "columnar.expire('t', true, timestamptz 'infinity')"
    assert value(db, f"SELECT sum(rows) FROM {everything}") == 10


@pytest.mark.parametrize(("statement", "message"), [
    ("SELECT columnar.expire('t', older_than => 14)", "must be an interval"),
    ("SELECT columnar.expire('t', older_than => '20260101')", "invalid value"),
    ("SELECT columnar.expire('t', older_than => interval '-7 days')", "negative"),
    ("ALTER TABLE t ADD UNIQUE (at); CREATE TABLE r (at timestamptz REFERENCES t (at));"
     "SELECT columnar.expire('t', older_than => now())", "foreign key"),
    ("ALTER TABLE t ADD other date; SELECT columnar.expire('t', older_than => now())",
     "time_column"),
    ("GRANT ALL ON t TO pg_monitor; SET ROLE pg_monitor;"
     "SELECT columnar.expire('t', older_than => now())", "must be owner"),
    ("ALTER TABLE t SET (retention_size = 200000)", "invalid value"),
    ("ALTER TABLE t ADD n int8; ALTER TABLE t SET (time_column = n)", "needs option .time_unit"),
    ("ALTER TABLE t SET (time_unit = seconds)", "needs option .time_column"),
    ("ALTER TABLE t SET (time_column = at, time_unit = seconds)", "cannot be used"),
    ("ALTER TABLE t SET (retention_size = '1TB'); ALTER TABLE t DROP at", "retention goes by it")],
    ids=range(11))
def test_what_is_refused(statement, message, db):
    db.execute("CREATE TABLE t (at timestamptz, k int) USING columnar")
    with pytest.raises(psycopg.Error, match=message):
        db.execute(statement)


def test_a_local_time_is_not_dropped_early(db):
    db.execute("SET timezone = 'Pacific/Honolulu'")
    db.execute("CREATE TABLE t (at timestamp) USING columnar WITH (partition_interval = '1 min')")
    db.execute("INSERT INTO t VALUES (localtimestamp), (localtimestamp - interval '2 hours')")
    assert value(db, "SELECT sum(rows) FROM columnar.expire('t', older_than => '1 hour')") == 1


def test_integer_times(db):
    day = int(time.time()) // 86400 * 86400
    for unit, scale in UNITS.items():
        db.execute(f"""
            CREATE TABLE t (at {"int" if scale == 1 else "bigint"}) USING columnar
            WITH (time_column = at, time_unit = {unit});
            CREATE VIEW total WITH (CONTINUOUS) AS SELECT count(*), min(at) FROM t""")
        edge = (day - 5 * 86400) * scale
        db.execute(f"INSERT INTO t VALUES (-1), ({edge - 1}), ({edge}), ({day * scale}), (NULL)")
        compact(db, "t")
        assert figure(db, "extract(epoch FROM max_time)") == day
        assert value(db, f"SELECT count(*) FROM t WHERE at >= {edge}") == 2
        expire_under(db, "retention = '5 days'")
        assert rows(db, "SELECT at FROM t ORDER BY 1") == [(edge,), (day * scale,), (None,)]
        db.execute("DELETE FROM t WHERE at IS NULL")
        assert rows(db, "TABLE total") == [(4, -1)]
        db.execute("DROP TABLE t CASCADE")


def test_a_corrected_unit_holds_for_old_segments(db):
    db.execute("CREATE TABLE t (at bigint) USING columnar WITH (time_column = at, time_unit = ns)")
    db.execute("INSERT INTO t VALUES (extract(epoch FROM now())), (1000)")
    compact(db, "t")
    expire_under(db, "time_unit = s, retention = '1 day'")
    assert value(db, "SELECT count(*) FROM t") == 1


def test_the_manual_converts_a_table_that_is_in_use(db, database, connect):
    section = (ROOT / "docs/tables.md").read_text().partition("## Converting a table")[2]
    recipe = re.search(r"```pgsql\n(.*?)```", section, re.DOTALL)[1]
    db.execute("CREATE TABLE requests (id int, hits int, at timestamptz DEFAULT now());"
               "CREATE INDEX ON requests (id);"
               "INSERT INTO requests SELECT generate_series(1, 20000), 0")
    writer, reader, steps = connect(), connect(), []

    def write():
        steps.append(len(steps) + 1)
        writer.execute(f"INSERT INTO requests VALUES (-{len(steps)}, 0)")
        writer.execute("UPDATE requests SET hits = hits + 1 "
                       f"WHERE id = {len(steps) * 997 % 20000 + 1}")

    def read():
        assert value(reader, "SELECT count(*) FROM requests WHERE id > 0") == 20000

    run_beside([lambda: database.psql(recipe.replace("10000", "10"))], [write, read])
    total = 20000 + len(steps)
    assert rows(db, "SELECT count(*), sum(hits) FROM requests") == [(total, len(steps))]
    assert figure(db, "rows", "requests") == total
