"""Freezing, reuse of space and the memory of large loads."""

import pytest
from table_checks import EVENT_COLUMNS, assert_sound, compact, events, file_size, fingerprint

from scripts.cluster import peak_private_megabytes, value, wait_until

AGE = "SELECT age(relfrozenxid) FROM pg_class WHERE relname = %s"
XID_JUMP = 1500 * 2**20  # To the start of a commit log file, which the server can then create.


def burn_xids(db, count):
    db.execute(f"DO $$ BEGIN FOR i IN 1..{count} LOOP PERFORM pg_current_xact_id(); COMMIT; "
               "END LOOP; END $$")


def test_frozen_rows_outlive_the_commit_log_and_a_wraparound(new_cluster):
    # No other transaction may hold back the horizon.
    cluster = new_cluster({"autovacuum": "off", "columnar.enable_compactor": "off"})
    database = cluster.create_database()
    with database.connect() as db:
        db.execute(f"CREATE TABLE t ({EVENT_COLUMNS}) USING columnar")
        db.execute("CREATE TABLE empty (LIKE t) USING columnar")
        db.execute(f"INSERT INTO t {events(1, 20000)}")
        compact(db, "t")
        db.execute(f"INSERT INTO t {events(1, 200)}")
        db.execute("DELETE FROM t WHERE k % 10 = 1; UPDATE t SET v = 0 WHERE k % 10 = 2")
        db.execute("SELECT FROM t WHERE k % 10 = 3 FOR SHARE")
        db.execute(f"BEGIN; DELETE FROM t WHERE k % 10 = 4; INSERT INTO t {events(1, 20000)};"
                   "ABORT")
        before = fingerprint(db, "t")
        burn_xids(db, 2000)
        for table in ["t", "empty"]:
            assert value(db, AGE, table) > 2000
            db.execute(f"VACUUM FREEZE {table}")
            assert value(db, AGE, table) < 100
        db.execute("ALTER DATABASE template0 ALLOW_CONNECTIONS true")

    # After two jumps of the counter, an xid that was left unfrozen seems to be in the future.
    for next_xid in [XID_JUMP, 2 * XID_JUMP]:
        cluster.run("vacuumdb", "--all", "--freeze")
        cluster.stop()
        cluster.run_as_server("pg_resetwal", f"--next-transaction-id={next_xid}",
                              f"--oldest-transaction-id={next_xid - XID_JUMP + 3}", cluster.data)
        cluster.start()
        with database.connect() as db:
            assert fingerprint(db, "t") == before
    with database.connect() as db:
        assert db.execute("UPDATE t SET v = 1").rowcount == before[0]
        assert_sound(db, "t")


def test_autovacuum_visits_the_table(new_cluster):
    db = new_cluster({"autovacuum": "on", "autovacuum_naptime": "1s"}
                     ).create_database().connect()
    db.execute(f"CREATE TABLE t ({EVENT_COLUMNS}) USING columnar")
    db.execute(f"INSERT INTO t {events(1, 20000)}")
    db.execute("DELETE FROM t WHERE k > 5000")
    db.execute("SELECT pg_stat_force_next_flush()")
    wait_until(lambda: value(db, "SELECT autovacuum_count > 0 AND autoanalyze_count > 0 "
                                 "FROM pg_stat_user_tables WHERE relname = 't'"),
               "autovacuum has run")
    assert value(db, "SELECT reltuples FROM pg_class WHERE relname = 't'") == pytest.approx(
        5000, rel=0.1)


def test_space_of_deleted_and_aborted_rows_is_reused(new_cluster):
    db = new_cluster({"autovacuum": "off", "columnar.enable_compactor": "off"}).connect()
    db.execute("CREATE EXTENSION columnar")
    db.execute(f"CREATE TABLE t ({EVENT_COLUMNS}) USING columnar")
    sizes = []
    for _ in range(8):
        db.execute(f"BEGIN; INSERT INTO t {events(1, 20000)}; ROLLBACK")
        db.execute("DELETE FROM t")
        db.execute(f"INSERT INTO t {events(1, 20000)}")
        compact(db, "t")
        db.execute("VACUUM t")
        sizes.append(file_size(db, "t"))
    assert max(sizes[4:]) <= 1.1 * max(sizes[:4]), sizes


@pytest.mark.measures_memory
def test_copy_into_a_thousand_partitions(db):
    db.execute("CREATE TABLE t (k int, body text) PARTITION BY LIST (k)")
    for k in range(1000):
        db.execute(f"CREATE TABLE t{k} PARTITION OF t FOR VALUES IN ({k}) USING columnar")
    with db.cursor().copy("COPY t FROM STDIN") as copy:
        copy.write("".join(f"{n % 1000}\tline {n}\n" for n in range(50000)))
    assert peak_private_megabytes(db) < 512
    assert value(db, "SELECT count(*) FROM t") == 50000
    assert value(db, "SELECT count(*) FROM t417") == 50


@pytest.mark.parametrize("change", ["DROP COLUMN body", "ADD COLUMN undone int DEFAULT 5"])
def test_rows_kept_for_an_old_snapshot_ignore_columns_changed_in_vain(change, db, connect):
    db.execute(f"CREATE TABLE t ({EVENT_COLUMNS}) USING columnar "
               "WITH (group_commit_interval = '1 hour');"
               f"INSERT INTO t {events(1, 5)}; CREATE TABLE twin USING heap AS TABLE t")
    old = connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
    db.execute("DELETE FROM t")
    compact(db, "t")
    db.execute(f"BEGIN; ALTER TABLE t {change}; SELECT columnar.compact('t'); ROLLBACK")
    for table in "t", "twin":
        db.execute(f"ALTER TABLE {table} ADD COLUMN added int DEFAULT 7")
    assert fingerprint(old, "t") == fingerprint(old, "twin")


@pytest.mark.measures_memory
def test_a_load_of_large_values(db):
    db.execute("CREATE TABLE t (k int, body text) USING columnar WITH (compression = lz4)")
    db.execute("INSERT INTO t SELECT g, repeat(md5(g::text), 65536) FROM generate_series(1, 300) g")
    compact(db, "t")
    assert peak_private_megabytes(db) < 512
    assert value(db, "SELECT sum(octet_length(body)) FROM t") == 300 * 2**21
    assert value(db, "SELECT body = repeat(md5('217'), 65536) FROM t WHERE k = 217")


@pytest.mark.measures_memory
def test_a_thousand_columns(db):
    columns = ", ".join(f"g * {n} AS c{n}" for n in range(1000))
    db.execute(f"CREATE TABLE twin USING heap AS SELECT {columns} FROM generate_series(1, 2000) g")
    db.execute("CREATE TABLE t USING columnar AS TABLE twin")
    compact(db, "t")
    assert peak_private_megabytes(db) < 512
    assert fingerprint(db, "t") == fingerprint(db, "twin")
