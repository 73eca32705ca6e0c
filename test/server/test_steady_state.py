"""The traffic that shippers really send: late rows, small batches, VACUUM and old snapshots."""

import contextlib
import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from table_checks import (EVENT_COLUMNS, WORKERS, assert_sound, compact, events, figure, file_size,
                          fingerprint, inject_into_workers, run_beside, wait_for)

from scripts.cluster import rows, value, wait_until

BY_INDEX = ("SET enable_seqscan = off; SET enable_bitmapscan = off;"
            "SET columnar.enable_custom_scan = off")


@pytest.fixture(scope="module")
def server(empty_cluster, template):
    """In place of the shared server: one with few buffers, whose workers hardly pause."""
    cluster = empty_cluster().copy_from(template)
    cluster.configure({"columnar.compactor_naptime": "20ms", "autovacuum": "off",
                       "shared_buffers": "16MB"})
    yield cluster.start()
    cluster.destroy()


def create(db, options="group_commit_interval = '1ms'", table="t"):
    db.execute(f"CREATE TABLE {table} ({EVENT_COLUMNS}) USING columnar WITH ({options})")


def insert_scattered(db, first, last, days, table="t"):
    db.execute(f"INSERT INTO {table} SELECT '2020-01-01Z'::timestamptz + g * 7919::int8 % {days} * "
               f"interval '1 day', g, g % 100, 'late' FROM generate_series({first}, {last}) g")


def pages_visited(db, query):
    plan = value(db, f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query}")[0]["Plan"]
    return plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]


@contextlib.contextmanager
def stuck(db, other, point, statement):
    """`other` runs the statement, and waits at the fault point."""
    db.execute("SELECT pg_advisory_lock(0)")
    other.execute(f"SET columnar.fault_point = '{point}:wait'")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(other.execute, statement)
        try:
            wait_until(lambda: value(db, "SELECT pg_blocking_pids(%s)", other.info.backend_pid) ==
                       [db.info.backend_pid] or running.done(), f"{statement} waits")
            assert not running.done()
            yield
        finally:
            db.execute("SELECT pg_advisory_unlock(0)")
        running.result()


def test_scattered_times_share_segments_and_expire_on_time(db):
    create(db, "compaction_time_threshold = '1ms'")
    insert_scattered(db, 1, 40000, 40000)
    loaded = file_size(db, "t")
    wait_until(lambda: value(db, "SELECT min(level) FROM columnar.segments") > 0, "it is merged")
    compact(db, "t")
    wait_until(lambda: db.execute("VACUUM t") and file_size(db, "t") <= 1.2 * loaded,
               "no worker's snapshot keeps the old pages")
    assert figure(db, "segments") == 1
    expired = rows(db, "SELECT count(*), sum(rows), bool_and(dropped) FROM columnar.expire('t', "
                       "older_than => timestamptz '2020-01-01Z' + interval '30000 days 1 hour')")
    assert expired == [(30000, 30000, True)]
    assert rows(db, "SELECT count(*), min(at)::date - '2020-01-01' FROM t") == [(10000, 30000)]
    assert_sound(db, "t")


@pytest.mark.parametrize(("batch", "days"), [(50, 365), (50, 3), (1, 365)])
def test_late_rows_leave_few_segments(batch, days, db):
    create(db, "group_commit_mode = off")
    for first in range(0, 70 * batch, batch):
        insert_scattered(db, first + 1, first + batch, days)
    wait_for(db, "segments <= 33")
    assert rows(db, "SELECT count(*), count(DISTINCT k) FROM t") == [(70 * batch, 70 * batch)]


def test_a_group_commit_keeps_late_rows_out_of_a_full_window(db):
    create(db, "group_commit_interval = '1ms'")
    db.execute("CREATE UNIQUE INDEX ON t (k)")
    db.execute("INSERT INTO t SELECT '2026-03-01Z'::timestamptz - (g % 100 = 0)::int * g / 100 * "
               "interval '1 day', g FROM generate_series(1, 35000) g")
    wait_for(db, "tail_rows = 0")
    assert rows(db, "SELECT rows, window_start IS NULL FROM columnar.segments ORDER BY 1") == [
        (350, True), (34650, False)]


def test_a_locked_row_holds_up_only_its_own_window_of_a_shared_segment(db, connect):
    create(db)
    insert_scattered(db, 1, 5, 5)
    wait_for(db, "segments = 1 AND tail_rows = 0")
    connect().execute("BEGIN; SELECT FROM t WHERE k = 2 FOR SHARE")
    db.execute("ALTER TABLE t SET (retention = '1 day')")
    wait_for(db, "rows = 1 AND waiting = "
                 "'retention: A transaction is changing or locking expired rows.'")


def test_batches_that_became_segments_are_joined(db):
    create(db, "group_commit_interval = '50ms'")
    with db.transaction():
        for first in range(0, 8 * 4200, 4200):
            db.execute(f"INSERT INTO t {events(first + 1, first + 4200)}")
    wait_for(db, "segments = 1 AND rows = 33600")


@pytest.mark.parametrize(("point", "statement"), [
    ("vacuum_reclaimed", "VACUUM t"), ("merge_written", "SELECT columnar.compact('t')")])
def test_nothing_stops_group_commit_or_retention(point, statement, db, connect):
    create(db)
    for first in [1, 10001]:
        db.execute(f"INSERT INTO t {events(first, first + 9999)}")
    db.execute("CREATE INDEX ON t (k)")
    with stuck(db, connect(), point, statement):
        db.execute("INSERT INTO t VALUES (now(), 0)")
        wait_for(db, "tail_rows = 0")
        db.execute("UPDATE pg_class SET reloptions = reloptions || '{retention=1 day}' "
                   "WHERE relname = 't'")  # ALTER TABLE would wait for VACUUM.
        wait_for(db, "rows = 1")
    assert rows(db, "SELECT k FROM t") == [(0,)]
    assert_sound(db, "t")


def test_writers_keep_the_tail_bounded_where_no_worker_comes(db):
    db.execute(f"CREATE TEMP TABLE t ({EVENT_COLUMNS}, PRIMARY KEY (k)) USING columnar "
               "WITH (group_commit_size = '1MB')")
    for first in range(0, 6000, 200):
        db.execute("INSERT INTO t SELECT now(), g, 0, repeat(md5(g::text), 100) "
                   f"FROM generate_series({first + 1}, {first + 200}) g")
        assert figure(db, "tail_bytes") < 6 * 2**20
    assert figure(db, "ARRAY[rows, (segments > 0)::int]") == [6000, 1]
    assert file_size(db, "t") < 12 * 2**20


def test_a_long_tail_is_compressed_by_its_size_and_by_its_age(db):
    """The worker only estimates a tail like this one."""
    create(db, "group_commit_interval = '1 hour', group_commit_size = '1MB'")
    db.execute(f"CREATE UNIQUE INDEX ON t (k); INSERT INTO t {events(1, 6000)}")
    db.execute(f"INSERT INTO t {events(6001, 20000)}")
    wait_for(db, "tail_rows = 0")
    db.execute(f"INSERT INTO t {events(20001, 26000)}")
    db.execute("ALTER TABLE t SET (group_commit_interval = '1ms')")
    wait_for(db, "tail_rows = 0 AND rows = 26000")


def test_a_writer_that_waits_to_grow_the_file_cancels_no_worker(db, connect):
    if value(db, "SHOW debug_assertions") == "on":
        pytest.skip("the fault point waits for a lock under the extension lock, which is asserted")
    create(db, "group_commit_interval = '1 hour'")
    db.execute("SELECT pg_advisory_lock(0)")
    inject_into_workers(db, "tree_prune:wait")
    writer = connect()
    db.execute("INSERT INTO t VALUES (now()); ALTER TABLE t SET (group_commit_interval = '1ms')")
    wait_until(lambda: rows(db, f"SELECT {WORKERS} AND wait_event = 'advisory'"), "it reclaims")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(writer.execute, f"INSERT INTO t {events(1, 5000)}")
        try:
            wait_until(lambda: rows(db, "SELECT FROM pg_stat_activity WHERE wait_event = 'extend'"),
                       "the writer waits")
        finally:
            db.execute("SELECT pg_sleep(0.3), pg_advisory_unlock(0)")
        writing.result()
    assert not rows(db, "SELECT FROM columnar.compactions WHERE state = 'canceled'")


def test_an_old_snapshot_keeps_no_row_in_the_tail(db, connect):
    create(db, "group_commit_interval = '1 hour', order_by = 'v, at'")
    db.execute("CREATE UNIQUE INDEX ON t (k); CREATE TABLE twin (LIKE t) USING heap")
    readers = []
    for first in range(0, 6000, 1500):
        readers.append(connect())
        readers[-1].execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
        for table in ["t", "twin"]:
            db.execute(f"INSERT INTO {table} {events(first + 1, first + 1500)};"
                       f"UPDATE {table} SET v = -v WHERE k = {first}")
    paused = readers[-1]
    paused.execute("DECLARE paused CURSOR FOR SELECT k FROM t")
    seen = rows(paused, "FETCH 10 paused")
    db.execute("ALTER TABLE t SET (group_commit_interval = '1ms')")
    wait_until(lambda: pages_visited(db, "SELECT count(*) FROM t") < 60, "the rows are evicted")
    wait_for(db, "waiting ~ 'An old transaction'")

    db.execute("DELETE FROM t WHERE k % 7 = 0; DELETE FROM twin WHERE k % 7 = 0")
    db.execute("VACUUM FREEZE t")
    assert sorted(seen + rows(paused, "FETCH ALL paused")) == [(k,) for k in range(1, 4501)]
    for reader in [*readers, db]:
        assert fingerprint(reader, "t") == fingerprint(reader, "twin")
        reader.execute(BY_INDEX)
        assert (rows(reader, "SELECT * FROM t WHERE k > 0 ORDER BY k") ==
                rows(reader, "SELECT * FROM twin ORDER BY k"))
        reader.execute("RESET ALL")
    for reader in readers:
        reader.execute("COMMIT")
    wait_for(db, "waiting IS NULL")
    assert_sound(db, "t")


@pytest.mark.parametrize("change", [
    "UPDATE {} SET v = v + 1 WHERE k > 1",
    "UPDATE {} SET v = v + 1; ROLLBACK; BEGIN",
    "INSERT INTO {0} SELECT at, -k, v, body FROM {0}; DELETE FROM {0} WHERE k < 0"],
    ids=["updated", "rolled back", "deleted"])
def test_an_old_snapshot_leaves_no_dead_versions_in_the_way(change, db, connect):
    create(db, "group_commit_interval = '1 hour'")
    db.execute(f"CREATE UNIQUE INDEX ON t (k); INSERT INTO t {events(1, 300)};"
               "UPDATE t SET body = repeat(body, 300) WHERE k = 7;"
               "CREATE TABLE twin USING heap AS TABLE t")
    compact(db, "t")
    db.execute("ANALYZE t")
    readers = []
    for step in range(60):
        if step % 20 == 0:
            readers.append(connect())
            readers[-1].execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
        db.execute(f"BEGIN; {change.format('twin')}; {change.format('t')}; COMMIT")
    db.execute("ALTER TABLE t SET (group_commit_interval = '1ms')")
    wait_for(db, "tail_rows = 0")
    compact(db, "t")
    wait_until(lambda: pages_visited(db, "SELECT count(*) FROM t") < 40, "the versions are gone")
    estimate = value(db, "EXPLAIN (FORMAT JSON) TABLE t")[0]["Plan"]["Plan Rows"]
    assert estimate >= 200

    db.execute("DELETE FROM t WHERE k % 9 = 1; DELETE FROM twin WHERE k % 9 = 1")
    for upkeep in ["SELECT", "VACUUM FREEZE t"]:
        db.execute(upkeep)
        for reader in [*readers, db]:
            assert fingerprint(reader, "t") == fingerprint(reader, "twin")
            reader.execute(BY_INDEX)
            assert (fingerprint(reader, "(SELECT * FROM t WHERE k > -1000)") ==
                    fingerprint(reader, "twin"))
            reader.execute("RESET ALL")
    with pytest.raises(psycopg.errors.SerializationFailure):
        readers[1].execute("UPDATE t SET v = 0 WHERE k = 10")
    for reader in readers:
        reader.execute("ROLLBACK")
    wait_for(db, "waiting IS NULL")
    assert fingerprint(db, "t") == fingerprint(db, "twin")
    assert_sound(db, "t")


def test_evicted_rows_keep_their_history_through_a_rewrite(db, connect):
    create(db)
    before, between = connect(), connect()
    before.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
    db.execute("CREATE UNIQUE INDEX ON t (k)")
    db.execute(f"INSERT INTO t {events(1, 5000)}")
    between.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
    db.execute(f"INSERT INTO t {events(5001, 6000)}")
    wait_until(lambda: pages_visited(db, "SELECT count(*) FROM t") < 12, "the rows are evicted")
    assert db.execute("INSERT INTO t (k) VALUES (7) ON CONFLICT DO NOTHING").rowcount == 0
    db.execute("VACUUM FULL t")
    assert [value(reader, "SELECT count(*) FROM t") for reader in [before, between, db]] == [
        0, 5000, 6000]


def test_a_connection_remembers_deleted_rows_only_while_they_hold(db, connect):
    create(db)
    db.execute(f"INSERT INTO t {events(1, 40000)}")
    reader, other = connect(), connect()

    def left():
        first, second = (value(reader, "SELECT count(v) FROM t") for _ in range(2))
        assert first == second
        return first

    db.execute("DELETE FROM t WHERE k % 8 = 0")
    # The marks take 30 pages.
    wait_until(lambda: pages_visited(reader, "SELECT count(*) FROM t") < 20, "it remembers")
    for ending, after in [("ROLLBACK", 35000), ("COMMIT", 34999)]:
        other.execute("BEGIN; DELETE FROM t WHERE k = 1")
        assert left() == 35000
        other.execute(ending)
        assert left() == after
    reader.execute("BEGIN; DELETE FROM t WHERE k = 2")
    assert left() == 34998
    reader.execute("ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
    db.execute("DELETE FROM t WHERE k = 3")
    assert left() == 34999
    reader.execute("COMMIT")
    assert left() == 34998

    # An older snapshot of the same connection, which has yet to start its scan.
    reader.execute("BEGIN; DECLARE older CURSOR FOR SELECT (SELECT count(v) FROM t)")
    db.execute("DELETE FROM t WHERE k = 4")
    assert left() == 34997
    assert value(reader, "FETCH older") == 34998


def test_a_row_is_found_at_once_among_overlapping_segments(db):
    create(db, "group_commit_interval = '1 hour', compaction_time_threshold = '1 day'")
    insert_scattered(db, 1, 9000, 30)
    db.execute("CREATE INDEX ON t (k)")
    compact(db, "t")
    assert figure(db, "segments") == 30
    db.execute(BY_INDEX)
    db.execute("SELECT * FROM t WHERE k < 100")
    assert max(pages_visited(db, f"SELECT v FROM t WHERE k = {k}") for k in range(200, 230)) < 30
    assert rows(db, "SELECT count(v), sum(k) FROM t WHERE k > 0") == [(9000, 9000 * 9001 // 2)]


def test_vacuum_removes_just_the_dead_entries(db, connect):
    create(db)
    db.execute("CREATE EXTENSION amcheck")
    insert_scattered(db, 1, 20000, 10000)
    db.execute("CREATE INDEX by_k ON t (k)")
    db.execute("BEGIN; INSERT INTO t (k) SELECT generate_series(1, 100); ROLLBACK")
    db.execute("DELETE FROM t WHERE k % 20 = 0")

    def entries_after_vacuum():
        db.execute("VACUUM t")
        return value(db, "SELECT reltuples FROM pg_class WHERE relname = 'by_k'")

    wait_until(lambda: entries_after_vacuum() == 19000, "the dead entries are gone")
    db.execute("DELETE FROM t WHERE k = 1")
    writer = connect()
    writer.execute("BEGIN; INSERT INTO t (k) SELECT generate_series(-100, -1)")
    db.execute("VACUUM t")
    writer.execute("COMMIT")
    db.execute("SELECT bt_index_check('by_k', heapallindexed => true)")


def test_bulk_work_leaves_other_tables_in_the_cache(new_cluster):
    db = new_cluster({"shared_buffers": "8MB", "autovacuum": "off",
                      "columnar.enable_compactor": "off"}).create_database().connect()
    db.execute("CREATE EXTENSION pg_buffercache; CREATE EXTENSION pg_prewarm")
    create(db, "compression = none")
    db.execute("CREATE TABLE hot AS SELECT generate_series(1, 40000)")
    cached = ("SELECT count(*) FROM pg_buffercache WHERE relforknumber = 0 AND "
              "relfilenode = pg_relation_filenode('hot')")
    load = ("INSERT INTO t SELECT '2026-03-01Z', g, g, encode(sha512(g::text::bytea) || "
            "sha512((-g)::text::bytea), 'base64') FROM generate_series({}, {}) g")
    for statement in [load.format(1, 50000), load.format(50001, 100000), "SELECT max(body) FROM t",
                      "ANALYZE t", "SELECT columnar.compact('t')", "VACUUM t",
                      "SELECT * FROM columnar.verify('t')"]:
        pages = rows(db, "SELECT pg_prewarm('hot') FROM generate_series(1, 3)")[0][0]
        db.execute(statement)
        assert value(db, cached) == pages, statement
    assert file_size(db, "t") > 12 * 2**20


def test_many_random_fetches_lose_to_a_sort(db):
    db.execute("CREATE TABLE t USING columnar AS SELECT now() + g * interval '1 s' AS at, g AS k, "
               "md5(g::text) AS id, repeat('x', 3000) AS body FROM generate_series(1, 40000) g")
    db.execute("CREATE INDEX ON t (id); ANALYZE t")

    def uses_index(query):
        return "Index" in str(rows(db, f"EXPLAIN {query}"))

    assert not uses_index("SELECT * FROM t ORDER BY id")
    assert uses_index("SELECT * FROM t ORDER BY id LIMIT 1")
    assert uses_index("SELECT * FROM t WHERE id = 'a'")


@pytest.mark.measures_memory
def test_a_connection_lets_go_of_what_it_decoded(db, connect):
    db.execute("CREATE TABLE t USING columnar AS SELECT g AS k, repeat(md5(g::text), 30) AS body "
               "FROM generate_series(1, 70000) g; CREATE INDEX ON t (k)")
    reader = connect()
    reader.execute(BY_INDEX)

    def private_megabytes():
        status = Path(f"/proc/{reader.info.backend_pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0]) / 1024

    before = private_megabytes()
    reader.execute("SELECT max(body) FROM t "
                   "WHERE k = ANY (ARRAY(SELECT generate_series(1, 70000, 99)))")
    assert private_megabytes() - before < 30


def test_snapshots_of_every_age_beside_all_upkeep(db, database, connect, new_standby):
    """COLUMNAR_SEEDS=100 makes it that much longer."""
    create(db, "group_commit_interval = '1ms', compaction_time_threshold = '50ms'")
    db.execute("CREATE UNIQUE INDEX ON t (k); CREATE TABLE twin (LIKE t) USING heap")
    steps = 30 * int(os.environ.get("COLUMNAR_SEEDS", 1))
    standby = new_standby(database.cluster, {"hot_standby_feedback": "on",
                                             "max_standby_streaming_delay": -1})

    def writer(number):
        connection, generator = connect(), random.Random(number)

        def write():
            for step in range(steps):
                first = (2 * step + number) * 1000
                chosen = f"k / 1000 = {2 * generator.randrange(step + 1) + number} AND k % 3 = 0"
                statement = generator.choice([
                    f"INSERT INTO {{}} SELECT '2026-01-01Z'::timestamptz + "
                    f"g % 50 * interval '1 day', g, 0, repeat(md5(g::text), {repeats}) "
                    f"FROM generate_series({first}, {first + count}) g"
                    for count, repeats in [(0, 1), (5, 400), (300, 1)]] + [
                    f"UPDATE {{}} SET v = v + 1 WHERE {chosen}",
                    f"DELETE FROM {{}} WHERE {chosen}"])
                connection.execute(f"BEGIN; {statement.format('t')}; {statement.format('twin')};"
                                   f"{generator.choice(['COMMIT'] * 5 + ['ROLLBACK'])};"
                                   "SELECT pg_sleep(0.02)")
        return write

    def reader(connection, seconds):
        def read():
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ;"
                               f"SELECT pg_sleep(random() * {seconds})")
            assert fingerprint(connection, "t") == fingerprint(connection, "twin")
            connection.execute(BY_INDEX)
            assert (fingerprint(connection, "(SELECT * FROM t WHERE k >= 0)") ==
                    fingerprint(connection, "twin"))
            connection.execute("ROLLBACK")
        return read

    admin, generator = connect(), random.Random(0)

    def tend():
        admin.execute(generator.choice(["VACUUM (FREEZE, TRUNCATE off) t",
                                        "SELECT columnar.compact('t')"]))
        admin.execute("SELECT pg_sleep(0.1)")

    with database.on(standby).connect() as on_standby:
        run_beside([writer(0), writer(1)], [reader(connect(), 0.05), reader(connect(), 0.5),
                                            reader(on_standby, 0.2), tend])
    assert not rows(db, "SELECT error FROM columnar.compactions WHERE state = 'failed'")
    assert_sound(db, "t")
