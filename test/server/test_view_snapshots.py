"""TRUNCATE and ALTER TABLE do not keep rows for older snapshots. No view may take that for loss."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest

from scripts.cluster import rows, value, wait_until
from view_checks import contents

HIGHEST = "SELECT k, max(v) FROM t GROUP BY k"
NAMED = "SELECT name, count(*) FROM t JOIN names USING (k) GROUP BY 1"
RELOAD_NAMES = "TRUNCATE names; INSERT INTO names VALUES (0, 'zero'), (1, 'one')"
CONVERT = "ALTER TABLE p0 SET ACCESS METHOD columnar"


@pytest.fixture(autouse=True)
def tables(db):
    db.execute(f"""
        CREATE TABLE t (k int, v int) PARTITION BY LIST (k);
        CREATE TABLE p0 PARTITION OF t FOR VALUES IN (0);
        CREATE TABLE p1 PARTITION OF t FOR VALUES IN (1) USING columnar;
        INSERT INTO t SELECT g % 2, g FROM generate_series(1, 6) g;
        CREATE TABLE names (k int, name text, unused int); {RELOAD_NAMES}""")


@pytest.fixture
def overtaken(connect):
    """Runs a statement that has to wait for a change, which then commits. Returns its cursor."""
    def run(statement, change):
        changer, waiter = connect(), connect()
        changer.execute(f"BEGIN; {change}")
        with ThreadPoolExecutor() as pool:
            result = pool.submit(waiter.execute, statement)
            wait_until(lambda: result.done() or value(
                changer, "SELECT pg_blocking_pids(%s)", waiter.info.backend_pid), "it waits")
            changer.execute("COMMIT")
            return result.result()

    return run


def keep_from_worker(connect, view):
    """The statement takes the upkeep lock, and no other."""
    holder = connect()
    holder.execute(f"BEGIN; COMMENT ON VIEW columnar_views.{view}_query IS NULL")
    return holder


@pytest.mark.parametrize("change", [CONVERT, "VACUUM FULL t"])
def test_a_rebuild_under_a_snapshot_from_before_a_rewrite(db, connect, views, change):
    views.create(HIGHEST)
    old = connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    db.execute(change)
    views.check(old)
    old.execute("SELECT columnar.rebuild_continuous_view('v0'); COMMIT")
    views.vacuum()


@pytest.mark.parametrize("query", [HIGHEST, NAMED])
def test_a_rebuild_that_waits_for_a_rewrite(views, overtaken, query):
    views.create(query)
    overtaken("SELECT columnar.rebuild_continuous_view('v0')", CONVERT)
    views.vacuum()


@pytest.mark.parametrize("change", [
    CONVERT, "TRUNCATE p0; INSERT INTO p0 VALUES (0, 4)",
    "TRUNCATE t; INSERT INTO t VALUES (0, 4), (1, 5)"])
def test_a_reader_that_waits_for_a_reload(db, connect, views, overtaken, change):
    views.create(HIGHEST)
    views.create("SELECT sum(max) FROM v0")
    keep_from_worker(connect, "v0")
    db.execute("DELETE FROM t WHERE v = 6")
    assert overtaken("SELECT (TABLE v1), sum(max) FROM v0", change).fetchall() == [(9, 9)]


def test_a_cursor_outlives_a_truncation(db, connect, views):
    views.create(HIGHEST)
    db.execute("BEGIN; DECLARE early CURSOR FOR TABLE v0")
    connect().execute("TRUNCATE t; INSERT INTO t VALUES (0, 9)")
    assert sorted(rows(db, "FETCH ALL early")) == [(0, 6), (1, 5)]


@pytest.mark.parametrize("options", ["", "follow_joins = false"])
@pytest.mark.parametrize("change", [RELOAD_NAMES, "ALTER TABLE names ALTER unused TYPE bigint"])
def test_a_writer_that_waits_for_a_joined_table(views, overtaken, options, change):
    views.create(NAMED, options)
    overtaken("INSERT INTO t VALUES (0, 7)", change)
    views.check()


@pytest.mark.parametrize("statement", ["DROP TABLE p0", "SELECT columnar.expire('p1')"])
def test_history_that_waits_for_a_joined_table(db, views, overtaken, statement):
    db.execute("ALTER TABLE t ADD at timestamptz DEFAULT '2001-01-01Z'")
    views.create(NAMED, "follow_joins")
    before = contents(db, "TABLE v0")
    if "expire" in statement:
        statement = f"ALTER TABLE p1 SET (time_column = 'at', retention = '1 day'); {statement}"
    try:
        overtaken(statement, RELOAD_NAMES)
    except psycopg.errors.SerializationFailure:
        db.execute(statement)
    assert value(db, "SELECT count(*) FROM t") == 3
    assert contents(db, "TABLE v0") == before


def test_an_old_snapshot_cannot_rebuild_a_view_of_inserts(db, connect, views):
    old = connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    views.create(NAMED, "follow_joins = false")
    with pytest.raises(psycopg.errors.InvalidTransactionState):
        old.execute("SELECT columnar.rebuild_continuous_view('v0')")
    views.check()


def test_a_trigger_that_writes_a_partition_as_it_is_truncated(db, views):
    views.create("SELECT k, count(*) FROM t GROUP BY k")
    db.execute("""
        CREATE TABLE archive (LIKE t);
        CREATE FUNCTION archive() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            WITH moved AS (DELETE FROM p0 RETURNING *) INSERT INTO archive TABLE moved;
            RETURN NULL;
        END $$;
        CREATE TRIGGER save BEFORE TRUNCATE ON p0 EXECUTE FUNCTION archive()""")
    views.after("TRUNCATE p0", "INSERT INTO t VALUES (0, 1)")
    views.vacuum()


@pytest.mark.parametrize("change", [CONVERT, "ALTER TABLE p1 SET UNLOGGED", "LOCK t; TRUNCATE p0"])
def test_an_old_snapshot_that_makes_the_change_itself(db, connect, views, change):
    views.create("SELECT k, sum(v) FROM t GROUP BY k")
    old, holder = connect(), keep_from_worker(connect, "v0")
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    db.execute("INSERT INTO t VALUES (0, 10), (1, 20)")
    old.execute(change)
    views.check(old)
    holder.execute("ROLLBACK")
    old.execute("SELECT columnar.rebuild_continuous_view('v0'); COMMIT")
    views.vacuum()


@pytest.mark.parametrize("change", [
    CONVERT, "SELECT columnar.vacuum_continuous_view('days', true)",
    "ALTER TABLE t ATTACH PARTITION p2 FOR VALUES IN (2)"])
def test_an_old_snapshot_hands_no_buckets_over_after_a_change(db, connect, change):
    db.execute("""
        ALTER TABLE t ADD at date DEFAULT '2001-01-01';
        CREATE TABLE p2 (LIKE t INCLUDING DEFAULTS); INSERT INTO p2 VALUES (2, 0);
        CREATE VIEW days WITH (CONTINUOUS) AS SELECT at, count(*) AS n FROM t GROUP BY 1;
        CREATE VIEW ever WITH (CONTINUOUS) AS SELECT sum(n) FROM days""")
    old = connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    db.execute(change)
    with suppress(psycopg.errors.SerializationFailure):
        old.execute("""INSERT INTO t VALUES (1, 0); ALTER VIEW days SET (retention = '1 day');
                       SELECT columnar.vacuum_continuous_view('days')""")
    old.execute("COMMIT")
    assert value(db, "TABLE ever") == value(db, "SELECT count(*) FROM t")
