"""The background workers: what they do unasked, and how they keep out of the way."""

import contextlib
import os
import random

import psycopg
import pytest
from table_checks import (EVENT_COLUMNS, WORKERS, assert_sound, events, figure, file_size,
                          fingerprint, inject_into_workers, run_beside, wait_for)

from scripts.cluster import rows, value, wait_until

SETTINGS = {"columnar.compactor_naptime": "20ms", "autovacuum": "off"}


@pytest.fixture(scope="module")
def server(empty_cluster, template):
    """In place of the shared server: one whose workers hardly pause."""
    cluster = empty_cluster().copy_from(template)
    cluster.configure(SETTINGS)
    yield cluster.start()
    cluster.destroy()


def jobs(db, condition):
    return value(db, f"SELECT count(*) FROM columnar.compactions WHERE background AND {condition}")


def let_rounds_pass(db):
    """Returns once the workers have had every chance to act on the other tables."""
    db.execute("CREATE TABLE IF NOT EXISTS clock (n int) USING columnar "
               "WITH (group_commit_interval = '1ms')")
    for _ in range(2):
        db.execute("INSERT INTO clock VALUES (1)")
        wait_for(db, "tail_rows = 0", "clock")


def create(db, options, table="t"):
    db.execute(f"CREATE TABLE {table} ({EVENT_COLUMNS}) USING columnar WITH ({options})")


def load_batches(db, batches, size=100, table="t"):
    for batch in batches:
        db.execute(f"INSERT INTO {table} {events(batch * size + 1, (batch + 1) * size)}")


@contextlib.contextmanager
def stuck_merge(db):
    """A worker is about to commit a merge of t, and stays there."""
    db.execute("SELECT pg_advisory_lock(0)")
    create(db, "group_commit_mode = off")
    load_batches(db, range(3))
    inject_into_workers(db, "after_merge:wait")
    db.execute("ALTER TABLE t SET (compaction_segment_threshold = 2)")
    wait_until(lambda: rows(db, f"SELECT 1 {WORKERS} AND wait_event = 'advisory'"), "a merge waits")
    yield
    db.execute("SELECT pg_advisory_unlock(0)")


def test_group_commit_by_interval_and_by_size(db):
    create(db, "group_commit_interval = '50ms'", "soon")
    create(db, "group_commit_interval = '1 hour', group_commit_size = '16kB'")
    for table in ["soon", "t"]:
        load_batches(db, range(5), 2, table)
    wait_for(db, "tail_rows = 0 AND rows = 10", "soon")
    let_rounds_pass(db)
    assert figure(db, "ARRAY[tail_rows, segments]") == [10, 0]
    with db.transaction():
        load_batches(db, range(5, 200), 2)
    wait_for(db, "tail_rows = 0 AND segments = 1 AND rows = 400")
    assert jobs(db, "relation = 't'::regclass AND kind = 'group commit' AND rows_done = 400") == 1


def test_time_series_merges_a_row_once(db):
    create(db, "group_commit_mode = off, compaction_segment_threshold = 4")
    load_batches(db, range(3))
    let_rounds_pass(db)
    assert figure(db, "segments") == 3
    load_batches(db, [3])
    for merged in range(1, 5):
        wait_for(db, f"segments = {merged}")
        load_batches(db, range(4 * merged, 4 * merged + 4))
    wait_for(db, "segments = 5")
    let_rounds_pass(db)
    assert figure(db, "ARRAY[segments, rows, write_amplification]") == [5, 2000, 2]


def test_time_series_by_age_and_by_size(db):
    create(db, "group_commit_mode = off, compaction_time_threshold = '100ms'", "aged")
    create(db, "group_commit_mode = off, compaction_goal_size = '40kB'")
    with db.transaction():
        load_batches(db, range(2), table="aged")
        load_batches(db, range(30))
    wait_for(db, "segments = 1", "aged")
    wait_for(db, "segments < 20")
    assert value(db, "SELECT max(stored_bytes) FROM columnar.segments") < 2 * 40 * 1024


def test_late_rows_end_up_in_their_windows(db):
    create(db, "group_commit_mode = off, compaction_time_threshold = '1ms', "
               "partition_interval = '1 hour'")
    for batch in range(3):
        db.execute("INSERT INTO t SELECT '2026-03-01Z'::timestamptz + "
                   f"g * 7 % 300 * interval '1 min', {batch} FROM generate_series(1, 300) g")
    wait_until(lambda: not rows(db, "SELECT 1 FROM columnar.segments WHERE window_start IS NULL"),
               "no segment spans windows")
    assert rows(db, "SELECT extract(hour FROM window_start)::int, sum(rows) FROM columnar.segments "
                    "WHERE min_time >= window_start AND max_time < window_start + '1 hour' "
                    "GROUP BY 1 ORDER BY 1") == [(hour, 180) for hour in range(5)]


def test_size_based_keeps_replaced_rows_from_piling_up(db):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v int) USING columnar "
               "WITH (compaction_policy = size_based, group_commit_interval = '1ms')")
    for version in range(8):
        db.execute(f"INSERT INTO t SELECT generate_series({version * 10}, 500), {version} "
                   "ON CONFLICT (k) DO UPDATE SET v = excluded.v")
        wait_for(db, "tail_rows = 0")
    wait_for(db, "segments < 4 AND deleted_rows < 125")
    assert rows(db, "SELECT k, v FROM t ORDER BY k") == [(k, min(k // 10, 7)) for k in range(501)]
    assert_sound(db, "t")


def test_retention_comes_due_without_a_write_and_space_is_reused(db):
    create(db, "partition_interval = '1s', retention = '100ms', group_commit_mode = off")
    db.execute("INSERT INTO t VALUES (now(), 1), (now() + '1 day', 2), (NULL, 3)")
    wait_for(db, "rows = 2")
    assert rows(db, "SELECT k FROM t ORDER BY k") == [(2,), (3,)]
    assert jobs(db, "kind = 'retention' AND rows_done = 1") == 1

    sizes = []
    for _ in range(6):
        with db.transaction():  # After the commit, a worker may at once shorten the file.
            db.execute("INSERT INTO t SELECT '2001-01-01', g, g, md5(g::text) "
                       "FROM generate_series(1, 20000) g")
            sizes.append(file_size(db, "t"))
        wait_for(db, "rows = 2")
        let_rounds_pass(db)
    assert max(sizes) < 3 * sizes[0], sizes


def test_retention_reaches_a_tail_that_waits(db):
    create(db, "retention = '1 day', group_commit_interval = '1 hour'")
    db.execute("INSERT INTO t VALUES ('2001-01-01', 1), (now(), 2)")
    wait_for(db, "rows = 1")
    assert rows(db, "SELECT k FROM t") == [(2,)]


def test_a_merge_shows_its_progress_and_blocks_nobody(db):
    with stuck_merge(db):
        db.execute("UPDATE t SET v = -1 WHERE k = 1; DELETE FROM t WHERE k = 2")
        load_batches(db, [3])
        before = fingerprint(db, "t")
        let_rounds_pass(db)  # Another worker serves the other tables.
        assert rows(db, "SELECT kind, input_segments, rows_total, query FROM columnar.compactions "
                        "JOIN pg_stat_activity USING (pid) WHERE finished_at IS NULL "
                        "AND relation = 't'::regclass") == [
                            ("merge", 3, 300, "columnar: merge of public.t")]
    wait_until(lambda: jobs(db, "kind = 'merge' AND state = 'done'"), "the merge is done")
    assert fingerprint(db, "t") == before
    assert jobs(db, "state = 'canceled'") == 0


@pytest.mark.parametrize("command", [
    "ALTER TABLE t ADD extra int", "VACUUM FULL t",
    f"SELECT pg_terminate_backend(pid, 60000) {WORKERS} AND wait_event = 'advisory'"],
    ids=["ddl", "vacuum", "terminate"])
def test_a_merge_yields(command, db):
    with stuck_merge(db):
        db.execute(command)
        assert jobs(db, "state = 'canceled'") == 1
    wait_for(db, "segments = 1 AND rows = 300 AND last_error IS NULL")
    assert_sound(db, "t")


def test_writers_readers_ddl_and_workers_together(db, connect):
    """COLUMNAR_SEEDS=100 makes it that much longer."""
    create(db, "partition_interval = '1 hour', retention = '1 day', group_commit_interval = '1ms', "
               "compaction_segment_threshold = 2")
    db.execute("CREATE INDEX ON t USING inverted (body);"
               "CREATE VIEW total WITH (CONTINUOUS) AS SELECT count(*) FROM t")
    steps = 60 * int(os.environ.get("COLUMNAR_SEEDS", 1))
    writer, reader, admin = connect(), connect(), connect()
    generator = random.Random(1)

    def write():
        for step in range(steps):
            writer.execute("INSERT INTO t (at, k, v, body) VALUES (now(), %s, 1, 'kept'), "
                           "(now() - interval '2 hours', %s, -1, 'kept'), "
                           "(now() - interval '2 days', NULL, 0, 'expired')", [step, step])
            writer.execute("UPDATE t SET v = -v WHERE k = %s; SELECT pg_sleep(0.005)" % (step // 2))

    def read():
        assert not value(reader, "SELECT sum(v) FROM t WHERE body @@ MATCH_ANY 'kept'")

    def change():
        admin.execute(generator.choice([
            "ALTER TABLE t ADD extra int; ALTER TABLE t DROP extra", "VACUUM t", "LOCK t; SELECT",
            "SELECT columnar.compact('t')", "SELECT columnar.expire('t')", "REINDEX TABLE t",
            "ALTER TABLE t SET (order_by = 'k')", "ALTER TABLE t RESET (order_by)"]))
        admin.execute("SELECT pg_sleep(0.05)")

    run_beside([write], [read, change])
    wait_for(db, f"rows = {2 * steps} AND tail_rows = 0 AND last_error IS NULL")
    assert value(db, "TABLE total") == 3 * steps
    assert jobs(db, "state = 'failed'") == 0
    assert_sound(db, "t")


def test_a_busy_worker_holds_up_no_database_command(server):
    server.create_database("busy").psql("""
        CREATE TABLE delay AS SELECT 0 AS seconds;
        CREATE MATERIALIZED VIEW slow WITH (refresh_interval = '1s') AS
        SELECT pg_sleep(seconds)::text FROM delay;
        UPDATE delay SET seconds = 600""")
    with server.connect() as db, server.connect() as watcher:
        db.execute("CREATE ROLE keeper CREATEDB; ALTER DATABASE busy OWNER TO keeper;"
                   "SET ROLE keeper")
        for name, command in [("busy", "CREATE DATABASE copy TEMPLATE busy"),
                              ("busy", "ALTER DATABASE busy RENAME TO renamed"),
                              ("renamed", "DROP DATABASE renamed WITH (FORCE)"),
                              ("copy", "DROP DATABASE copy")]:
            wait_until(lambda: rows(watcher, f"SELECT 1 {WORKERS} AND wait_event = 'PgSleep' "
                                             "AND datname = %s", name), "a worker is busy")
            db.execute(command)


def test_a_failing_task_shows_stops_nothing_else_and_is_retried(db):
    inject_into_workers(db, "after_merge:error")
    create(db, "compaction_segment_threshold = 2, group_commit_interval = '1ms'")
    for batch in range(3):
        load_batches(db, [batch])
        wait_for(db, "tail_rows = 0")
    wait_for(db, "segments = 3 AND last_error ~ 'injected fault' AND last_error_at IS NOT NULL")
    assert jobs(db, "state = 'failed' AND error ~ 'injected fault'") > 0
    inject_into_workers(db, "")
    wait_for(db, "segments = 1 AND rows = 300 AND last_error IS NULL")


def test_a_damaged_table_stops_no_other(new_cluster):
    cluster = new_cluster({**SETTINGS, "columnar.enable_compactor": "off"})
    database = cluster.create_database()
    with database.connect() as db:
        for table in ["broken", "t"]:
            create(db, "group_commit_interval = '1ms'", table)
            load_batches(db, [0], table=table)
        path = cluster.data / value(db, "SELECT pg_relation_filepath('broken')")
        assert figure(db, "tail_rows") == 100
    cluster.stop()
    with path.open("r+b") as file:
        file.seek(24)
        file.write(b"\xff" * 64)
    cluster.configure({"columnar.enable_compactor": "on"})
    cluster.start()
    with database.connect() as db:
        wait_for(db, "tail_rows = 0 AND rows = 100")
        wait_until(lambda: "columnar: inspection of public.broken" in cluster.log(), "it is logged")
        assert rows(db, "SELECT relation::text, rows IS NULL, last_error IS NULL "
                        "FROM columnar.tables ORDER BY 1") == [("broken", True, False),
                                                               ("t", False, True)]
        assert rows(db, "SELECT * FROM columnar.verify('broken')")


def test_the_switch_stops_a_merge_and_work_resumes(db, server):
    def switch(state):
        db.execute(f"ALTER SYSTEM SET columnar.enable_compactor = {state}")
        server.reload()

    with stuck_merge(db):
        switch("off")
        wait_until(lambda: not rows(db, f"SELECT 1 {WORKERS}"), "the workers have left")
    assert figure(db, "segments") == 3
    switch("on")
    wait_for(db, "segments = 1")


def test_a_standby_shows_its_tables_and_tends_them_once_promoted(db, database, new_standby):
    create(db, "group_commit_interval = '1 hour'")
    db.execute("CREATE UNLOGGED TABLE unlogged (n int) USING columnar")
    load_batches(db, [0])
    standby = new_standby(database.cluster)
    with database.on(standby).connect() as reader:
        assert rows(reader, "SELECT relation::text, tail_rows FROM columnar.tables") == [("t", 100)]
        assert_sound(reader, "t")
        with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
            reader.execute("SELECT columnar.compact('t')")
        standby.promote()
        reader.execute("ALTER TABLE t SET (group_commit_interval = '1ms')")
        wait_for(reader, "tail_rows = 0 AND rows = 100")


def test_more_databases_than_workers_and_hostile_settings(server):
    databases = [server.create_database() for _ in range(4)]
    for database in databases:
        with database.connect() as db:
            for setting in ["default_transaction_read_only = on", "role = pg_monitor",
                            "default_transaction_isolation = serializable"]:
                db.execute(f"ALTER DATABASE {database.name} SET {setting}")
            create(db, "group_commit_interval = '100ms'")
            load_batches(db, [0])
    for database in databases:
        with database.connect() as db:
            wait_for(db, "tail_rows = 0 AND rows = 100")
        database.drop()
