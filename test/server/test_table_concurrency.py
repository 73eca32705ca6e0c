"""Invariants that must hold while many connections really run at once."""

import random

import psycopg
import pytest
from table_checks import EVENT_COLUMNS, assert_sound, compact, events, run_beside

from scripts.cluster import rows, value


def keeper(connection):
    def compact_and_vacuum():
        compact(connection, "t")
        connection.execute("VACUUM t")

    return compact_and_vacuum


def repeated(connection, times, make_statement):
    return lambda: [connection.execute(make_statement()) for _ in range(times)]


@pytest.mark.parametrize("key", ["", "PRIMARY KEY"], ids=["no_index", "primary_key"])
def test_no_increment_is_lost(key, db, connect):
    db.execute(f"CREATE TABLE t (k int {key}, v int) USING columnar")
    db.execute("INSERT INTO t SELECT generate_series(1, 1000), 0")
    run_beside([repeated(connect(), 100, lambda: "UPDATE t SET v = v + 1 WHERE k = 1")
                for _ in range(8)], [keeper(db)])
    assert rows(db, "SELECT v FROM t WHERE k = 1") == [(800,)]
    assert_sound(db, "t")


def test_concurrent_upserts_make_one_row_a_key(db, connect):
    db.execute("CREATE TABLE t (k int PRIMARY KEY, v int) USING columnar")

    def upserts(connection):
        keys = iter(range(150))
        return repeated(connection, 150, lambda: f"INSERT INTO t VALUES ({next(keys)}, 1) "
                                                 "ON CONFLICT (k) DO UPDATE SET v = t.v + 1")

    run_beside([upserts(connect()) for _ in range(6)], [keeper(db)])
    assert rows(db, "SELECT v, count(*) FROM t GROUP BY v") == [(6, 150)]


def test_readers_never_see_a_row_twice_or_miss_it(db, connect):
    db.execute(f"CREATE TABLE t ({EVENT_COLUMNS}, PRIMARY KEY (k)) USING columnar")
    db.execute(f"INSERT INTO t {events(1, 10000)}")
    totals = "SELECT count(*), sum(v) FROM t WHERE k <= 10000"
    expected = rows(db, totals)

    def transfers(connection, seed):
        generator = random.Random(seed)

        def transfer():
            low, high = sorted(generator.sample(range(1, 10001, 97), 2))  # Ordered: no deadlock.
            return (f"UPDATE t SET v = v + 1 WHERE k = {low};"
                    f"UPDATE t SET v = v - 1 WHERE k = {high}")

        return repeated(connection, 150, transfer)

    def reader(settings):
        connection = connect()
        connection.execute(settings)

        def read():
            assert rows(connection, totals) == expected

        return read

    run_beside([transfers(connect(), seed) for seed in range(3)], [
        keeper(db),
        reader("SET enable_indexscan = off; SET enable_bitmapscan = off"),
        reader("SET enable_seqscan = off; SET columnar.enable_custom_scan = off")])
    assert rows(db, totals) == expected
    assert_sound(db, "t")


def test_loads_upkeep_and_ddl_do_not_deadlock(db, connect):
    db.execute(f"CREATE TABLE t ({EVENT_COLUMNS}) USING columnar WITH (retention = '100 years')")
    changes = ["ALTER TABLE t ADD extra int DEFAULT 1", "CREATE INDEX i ON t (k)", "VACUUM FULL t",
               "DROP INDEX i", "ALTER TABLE t DROP extra"]
    ddl = iter(changes * 3)
    expirer = connect()
    run_beside(
        [repeated(connect(), 5, lambda: f"INSERT INTO t {events(1, 10000)}"),
         repeated(connect(), 200, lambda: f"INSERT INTO t {events(0, 0)}"),
         repeated(connect(), 15, lambda: next(ddl))],
        [keeper(db), lambda: expirer.execute("SELECT * FROM columnar.expire('t')")])
    assert value(db, "SELECT count(*) FROM t") == 50200
    assert_sound(db, "t")


def test_row_locks_take_part_in_deadlock_detection(db, connect):
    db.execute("CREATE TABLE t USING columnar AS SELECT generate_series(0, 1) AS k")
    compact(db, "t")
    connections = [connect(), connect()]
    for key, connection in enumerate(connections):
        connection.execute("SET deadlock_timeout = '20ms'")
        connection.execute(f"BEGIN; SELECT FROM t WHERE k = {key} FOR UPDATE")
    with pytest.raises(psycopg.errors.DeadlockDetected):
        run_beside([repeated(connection, 1, lambda: "DELETE FROM t")
                    for connection in connections], [])
