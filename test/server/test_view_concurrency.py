"""Views stay exact, and writers never wait, whatever runs at the same time."""

import os
import random
import threading

import psycopg
import pytest

from scripts.cluster import rows, value, wait_until
from table_checks import run_beside
from view_checks import NO_REWRITE, contents, scan_counts

SEEDS = range(int(os.environ.get("COLUMNAR_SEEDS", "1")))
LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
CONFLICTS = (psycopg.errors.SerializationFailure, psycopg.errors.DeadlockDetected)


def differences(view, query):
    """In one statement, so that both sides have one snapshot at every isolation level."""
    return f"(TABLE {view} EXCEPT ALL ({query})) UNION ALL (({query}) EXCEPT ALL TABLE {view})"


def random_write(chance, writer):
    """Each writer has rows of its own, but they all fall into the same groups."""
    mine = f"writer = {writer} AND v % 7 = {chance.randrange(7)}"
    insert = (f"INSERT INTO t SELECT now() - (g * 7 % {chance.choice([2, 200])})"
              " * interval '1 hour',"
              f" {writer}, nullif(g % 4, 3), g * {chance.randrange(99)}"
              f" FROM generate_series(1, {chance.choice([1, 5, 60])}) g")
    return chance.choice([
        insert, insert, insert, f"DELETE FROM t WHERE {mine}",
        f"UPDATE t SET k = {chance.randrange(3)}, v = v + 1 WHERE {mine}",
        f"UPDATE names SET name = 'n{chance.randrange(2)}' WHERE k = {writer}",
        f"SAVEPOINT s; {insert}; ROLLBACK TO s"])


@pytest.mark.parametrize("seed", SEEDS)
def test_everything_at_once(db, connect, views, seed):
    db.execute("""
        CREATE TABLE t (at timestamptz, writer int, k int, v int) USING columnar
            WITH (retention = '4 days');
        CREATE TABLE names AS SELECT k, 'n0' AS name FROM generate_series(0, 2) k""")
    for query in ["SELECT k, count(*), sum(v), avg(v) FROM t GROUP BY k",
                  "SELECT at::date AS day, k, min(v), count(DISTINCT v % 5) AS n FROM t"
                  " GROUP BY 1, 2",
                  "SELECT date_trunc('week', day::timestamp), sum(n) FROM v1 GROUP BY 1",
                  "SELECT name, count(*), max(v) FROM t LEFT JOIN names USING (k) GROUP BY 1",
                  "SELECT k, max(name), sum(v) FROM t JOIN names USING (k) GROUP BY 1"]:
        views.create(query, "keep_history = false, follow_joins")

    def session(number, step):
        connection = connect()
        connection.execute(NO_REWRITE)
        chance = random.Random(seed * 100 + number)

        def transaction():
            try:
                connection.execute(f"BEGIN ISOLATION LEVEL {chance.choice(LEVELS)}")
                step(connection, chance, number)
                connection.execute("ROLLBACK" if chance.random() < 0.2 else "COMMIT")
            except CONFLICTS:
                connection.execute("ROLLBACK")

        return transaction

    def read(connection, chance, _):
        view, query = chance.choice(list(views.queries.items()))
        assert rows(connection, differences(view, query)) == [], query

    def write(connection, chance, number):
        for _ in range(chance.randint(1, 3)):
            connection.execute(random_write(chance, number))
        read(connection, chance, number)

    def maintain(connection, chance, _):
        call = chance.choice(["vacuum", "vacuum", "rebuild"])
        connection.execute(f"SELECT columnar.{call}_continuous_view('v{chance.randrange(5)}')")
        read(connection, chance, None)

    def compact_and_expire():
        db.execute("SELECT columnar.compact('t')")
        db.execute("SELECT columnar.expire('t')")

    def times(count, job):
        return lambda: [job() for _ in range(count)]

    run_beside([times(40, session(number, write)) for number in range(3)],
               [session(3, read), session(4, maintain), session(5, maintain), compact_and_expire])
    views.vacuum()


def test_expiry_beside_writers_loses_no_count(db, connect, views):
    db.execute("CREATE TABLE t (at timestamptz, v int) USING columnar WITH (retention = '1 day')")
    views.create("SELECT count(*) FROM t")
    views.create("SELECT at::date, count(*), max(v) FROM t GROUP BY 1")

    def insert(connection):
        return lambda: [connection.execute(
            "INSERT INTO t SELECT now() - g * interval '1 day', g FROM generate_series(0, 4) g")
            for _ in range(40)]

    def repeat(connection, statement):
        return lambda: connection.execute(statement)

    run_beside([insert(connect()) for _ in range(2)],
               [repeat(connect(), "SELECT columnar.expire('t')"),
                repeat(connect(), "SELECT columnar.rebuild_continuous_view('v1')")])
    db.execute("SELECT columnar.expire('t')")
    assert rows(db, "SELECT (TABLE v0), sum(count), (SELECT count(*) FROM t) FROM v1"
                ) == [(400, 400, 160)]


def test_writers_wait_for_nobody(db, connect, views):
    db.execute("CREATE TABLE t (k int, v int) USING columnar; CREATE TABLE names AS SELECT 1 AS k")
    views.create("SELECT k, count(*) FROM t GROUP BY k")
    views.create("SELECT min(v) FROM t")
    views.create("SELECT k, count(*) FROM t JOIN names USING (k) GROUP BY k", "follow_joins")
    db.execute("INSERT INTO t SELECT 1, generate_series(0, 7)")
    db.execute("BEGIN; SELECT columnar.rebuild_continuous_view(view)"
               " FROM columnar.continuous_views")
    writers = [connect() for _ in range(8)]
    for number, writer in enumerate(writers):
        writer.execute(f"""SET lock_timeout = '60s'; BEGIN; INSERT INTO t VALUES (1, 100);
                           DELETE FROM t WHERE v = {number}; INSERT INTO names VALUES (1)""")
    for connection in [*writers, db]:
        connection.execute("COMMIT")
    views.check()


@pytest.mark.parametrize("level", LEVELS[:2])
def test_a_new_view_has_the_row_of_a_writer_that_it_waited_for(db, connect, views, level):
    db.execute("CREATE TABLE t (k int) USING columnar")
    writer = connect()
    writer.execute("BEGIN; INSERT INTO t VALUES (1)")
    db.execute(f"BEGIN ISOLATION LEVEL {level}; SELECT 1")
    creating = threading.Thread(target=views.create, args=["SELECT count(*) FROM t"])
    creating.start()
    wait_until(lambda: value(writer, "SELECT pg_blocking_pids(%s)", db.info.backend_pid),
               "it waits")
    writer.execute("COMMIT")
    creating.join()
    views.after("SELECT", "COMMIT")
    assert rows(db, "TABLE v0") == [(1,)] and scan_counts(db, "v0") == (1, 0)


def test_a_join_is_not_repaired_behind_a_writers_back(db, connect, views):
    db.execute("CREATE TABLE t (k int); CREATE TABLE names AS SELECT 1 AS k, 'old' AS name")
    views.create("SELECT name, count(*) FROM t JOIN names USING (k) GROUP BY 1", "follow_joins")
    writer = connect()
    writer.execute("BEGIN; INSERT INTO t VALUES (1)")
    views.after("UPDATE names SET name = 'new'", "SELECT columnar.vacuum_continuous_view('v0')")
    writer.execute("COMMIT")
    assert rows(db, "TABLE v0") == [("new", 1)]
    views.vacuum()


def test_a_load_that_began_before_its_target_was_filled(db, connect):
    db.execute("""
        CREATE TABLE t AS SELECT 1 AS k; CREATE TABLE sums (k int PRIMARY KEY, n int);
        CREATE VIEW v WITH (CONTINUOUS, populate = background, target = sums) AS
            SELECT k, 1 AS n FROM t""")
    writer = connect()
    writer.execute("BEGIN; INSERT INTO t VALUES (1), (1)")
    db.execute("SELECT columnar.vacuum_continuous_view('v')")
    writer.execute("INSERT INTO t VALUES (1); COMMIT")
    db.execute("SELECT columnar.vacuum_continuous_view('v')")
    assert contents(db, "TABLE sums") == contents(db, "SELECT 1, 4")


def test_serializable_sees_conflicts_through_a_view(db, connect, views):
    db.execute("CREATE TABLE t (k int)")
    views.create("SELECT count(*) FROM t")
    first, second = connect(), connect()
    with pytest.raises(psycopg.errors.SerializationFailure):
        for statement in ["BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE v0",
                          "INSERT INTO t VALUES (1)", "COMMIT"]:
            first.execute(statement)
            second.execute(statement)


def test_a_new_view_on_a_view_does_not_deadlock_with_a_reload(db, connect, views):
    """As pg_restore -j reloads a partition while it creates a marker."""
    db.execute("""CREATE TABLE t (k int) PARTITION BY LIST (k);
                  CREATE TABLE p PARTITION OF t DEFAULT; INSERT INTO t VALUES (1), (2)""")
    views.create("SELECT max(k) FROM t")
    keeper, loader = connect(), connect()
    keeper.execute("BEGIN; SELECT columnar.vacuum_continuous_view('v0')")
    db.execute("DELETE FROM t WHERE k = 2")
    loader.execute("BEGIN; LOCK p")
    creating = threading.Thread(
        target=db.execute, args=["CREATE VIEW above WITH (CONTINUOUS) AS SELECT max(max) FROM v0"])
    creating.start()
    wait_until(lambda: value(keeper, "SELECT count(*) FROM pg_locks"
                                     " WHERE NOT granted AND relation = 'p'::regclass"), "it waits")
    loader.execute("TRUNCATE p; INSERT INTO p VALUES (5); COMMIT")
    keeper.execute("COMMIT")
    creating.join()
    assert value(db, "TABLE above") == 5
