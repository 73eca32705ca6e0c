"""Every write path is interrupted between its steps, and nothing committed is lost."""

import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from table_checks import EVENT_COLUMNS, assert_sound, compact, events, file_size, fingerprint

from scripts.cluster import rows, value, wait_until
from scripts.installation import ROOT, run

QUIET = {"columnar.enable_compactor": "off", "autovacuum": "off"}
LOAD = f"INSERT INTO t {events(100001, 105000)}"
LONG_ROW = "INSERT INTO t SELECT now(), 0, 0, string_agg(body, '') FROM t WHERE k < 500"
COMPACT = "SELECT columnar.compact('t')"
# Leaves VACUUM a dead tail, replaced segments, and gaps to close.
GARBAGE = f"DELETE FROM t WHERE k % 3 = 0; {COMPACT}"
# A prepared transaction stands in for an old snapshot.
HOLD_HORIZON = "BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'old'"
COPY_TAIL = f"ALTER TABLE t SET (group_commit_interval = '1 microsecond'); {COMPACT}"

# What prepares the table, and the statement that is interrupted.
POINTS = {
    "tree_split": ("", f"INSERT INTO t {events(100001, 101000)}"),
    "tail_written": ("", f"INSERT INTO t {events(100001, 100010)}"),
    "tail_chunks_written": ("", LONG_ROW),
    "row_marked:50": ("", "UPDATE t SET v = -v"),
    "extent_allocated": ("", LOAD),
    "extent_written": ("", LOAD),
    "segment_written": ("", LOAD),
    "segment_published": ("", LOAD),
    "merge_written": ("", COMPACT),
    "merge_stamped": ("", COMPACT),
    "expiry_stamped": ("ALTER TABLE t SET (retention = '1 day')", "SELECT columnar.expire('t')"),
    "reclaim_segments": (GARBAGE, "VACUUM t"),
    "blob_unlinked": (GARBAGE, "VACUUM t"),
    "tree_prune": (GARBAGE, "VACUUM t"),
    "reclaim_tail": (GARBAGE, "VACUUM t"),
    "reclaim_marks": (GARBAGE, "VACUUM t"),
    "extent_copied": (GARBAGE, "VACUUM t"),
    "vacuum_reclaimed": (GARBAGE, "VACUUM t"),
    "ledger_written": ((HOLD_HORIZON, COPY_TAIL), COMPACT),
    "rows_evicted": ((HOLD_HORIZON, COPY_TAIL), COMPACT),
    "rows_buried": ((HOLD_HORIZON, "UPDATE t SET v = -v WHERE k > 5100", COPY_TAIL), COMPACT),
}


def fill(db, options=""):
    db.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({EVENT_COLUMNS}) USING columnar {options}")
    db.execute(f"INSERT INTO t {events(1, 5000)}")
    db.execute(f"INSERT INTO t {events(5001, 5300)}")
    db.execute("DELETE FROM t WHERE k % 10 = 1")


def inject(db, point, action):
    name, _, count = point.partition(":")
    db.execute(f"SET columnar.fault_point = '{name}:{action}:{count or 1}'")


def assert_recovered(db, before):
    """The rows are as they were, and the space that the interrupted write took comes back."""
    assert fingerprint(db, "t") == before
    assert_sound(db, "t")
    compact(db, "t")
    db.execute("VACUUM t")
    assert fingerprint(db, "t") == before
    assert_sound(db, "t")
    db.execute("DROP TABLE IF EXISTS fresh; CREATE TABLE fresh USING columnar AS TABLE t")
    compact(db, "fresh")
    db.execute("VACUUM fresh")
    assert file_size(db, "t") <= file_size(db, "fresh") + 2 * 8192


def test_every_point_of_the_storage_is_tested():
    sources = [*(ROOT / "src/storage").rglob("*.cpp"), *(ROOT / "src/table").rglob("*.cpp")]
    named = {name for path in sources
             for name in re.findall(r'FaultPoint\("(\w+)', path.read_text())}
    assert named == {point.partition(":")[0] for point in POINTS}


@pytest.mark.parametrize("action", ["kill", "memory"])
def test_interrupted_writes(action, new_cluster):
    cluster = new_cluster(QUIET | {"shared_buffers": "4MB"})
    database = cluster.create_database()
    expected = psycopg.OperationalError if action == "kill" else psycopg.errors.OutOfMemory
    for point, (preparation, statement) in POINTS.items():
        print(point)
        with database.connect() as db:
            fill(db)
            for step in preparation if isinstance(preparation, tuple) else [preparation]:
                db.execute(step or "SELECT")
            before = fingerprint(db, "t")
            inject(db, point, action)
            recovery = cluster.crashing() if action == "kill" else contextlib.nullcontext()
            with recovery, pytest.raises(expected):
                db.execute(statement)
        with database.connect() as db:
            if HOLD_HORIZON in preparation:
                compact(db, "t")
                db.execute("ROLLBACK PREPARED 'old'")
            assert_recovered(db, before)


@pytest.mark.parametrize("point", ["tail_written", "segment_written", "segment_published"])
def test_a_flush_that_fails_in_a_subtransaction_is_finished_later(point, db):
    """The trigger's read writes the outer statement's rows, and it catches the error."""
    count = 10 if point == "tail_written" else 9000
    db.execute(f"""
        CREATE TABLE t ({EVENT_COLUMNS}) USING columnar WITH (partition_interval = '2 hours');
        CREATE TABLE caught (message text) USING heap;
        CREATE FUNCTION peek() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM set_config('columnar.fault_point', '{point}:error', true);
            PERFORM count(*) FROM t;
            RETURN NEW;
        EXCEPTION WHEN internal_error THEN
            INSERT INTO caught VALUES (SQLERRM);
            RETURN NEW;
        END $$;
        CREATE TRIGGER peek BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.k = {count - 2})
        EXECUTE FUNCTION peek()""")
    db.execute(f"INSERT INTO t {events(1, count)}")
    assert value(db, "SELECT count(*) FROM caught") == 1
    assert rows(db, "SELECT count(*), count(DISTINCT k) FROM t") == [(count, count)]


def test_a_full_disk(new_cluster):
    """A limit on the size of files stands in for one: the server ignores SIGXFSZ."""
    database = new_cluster(QUIET).create_database()
    with database.connect() as db, database.connect() as limited:
        fill(db)
        db.execute("ALTER TABLE t SET UNLOGGED")  # The limit would hit the WAL first.
        db.execute("DELETE FROM t WHERE k = 2")
        before = fingerprint(db, "t")
        size = file_size(db, "t")
        run(["prlimit", f"--pid={limited.info.backend_pid}", f"--fsize={size}"], as_server=True)
        for statement in [LOAD, f"INSERT INTO t {events(100001, 103000)}", LONG_ROW + "00",
                          "UPDATE t SET v = 0", COMPACT]:
            with pytest.raises(psycopg.Error, match="could not extend file"):
                limited.execute(statement)
        assert_recovered(db, before)


def test_a_row_that_is_updated_as_it_expires_is_not_brought_back(db, connect):
    fill(db, "WITH (autovacuum_enabled = off)")
    compact(db, "t")
    with ThreadPoolExecutor() as pool:
        expirer = connect()
        expirer.execute("BEGIN; ALTER TABLE t SET (retention = '1 day')")
        assert rows(expirer, "SELECT * FROM columnar.expire('t')")
        update = pool.submit(db.execute, "UPDATE t SET at = now() WHERE k = 2")
        wait_until(lambda: value(expirer, "SELECT pg_blocking_pids(%s)", db.info.backend_pid),
                   "the update waits")
        expirer.execute("COMMIT")
        assert update.result().rowcount == 0
    assert value(db, "SELECT count(*) FROM t") == 0


def test_readers_follow_pages_that_vacuum_moves(db, connect):
    db.execute(f"CREATE TABLE t ({EVENT_COLUMNS}) USING columnar")
    db.execute(f"BEGIN; INSERT INTO t {events(1, 30000)}; ROLLBACK")
    db.execute(f"INSERT INTO t {events(1, 20000)}")
    expected = rows(db, "TABLE t")
    reader = connect()
    reader.execute("BEGIN; DECLARE paused CURSOR FOR TABLE t")
    seen = rows(reader, "FETCH 10 paused")
    db.execute("VACUUM t")
    db.execute(f"INSERT INTO t {events(50001, 90000)}")
    assert seen + rows(reader, "FETCH ALL paused") == expected
