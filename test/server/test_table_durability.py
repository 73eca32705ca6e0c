"""A columnar table outlives its server: restarts, standbys, backups, dumps and subscriptions."""

import psycopg
import pytest
from table_checks import EVENT_COLUMNS, assert_sound, compact, events, fingerprint

from scripts.cluster import rows, value, wait_until

KEY_LOOKUPS = "SELECT sum((SELECT v FROM t WHERE k = g)) FROM generate_series(1, 31000, 101) g"


def create_table(db, persistence=""):
    db.execute(f"CREATE {persistence} TABLE t ({EVENT_COLUMNS}) USING columnar "
               "WITH (compression = lz4, order_by = 'v, at')")


def fill(db):
    """Leaves segments, tail rows, a row larger than a page, deletes, updates and dead rows."""
    db.execute(f"INSERT INTO t {events(1, 30000)}")
    compact(db, "t")
    db.execute("ALTER TABLE t ADD PRIMARY KEY (k)")
    db.execute(f"INSERT INTO t {events(30001, 30100)}")
    db.execute("INSERT INTO t SELECT now(), 0, 0, string_agg(body, '') FROM t WHERE k < 2000")
    db.execute("DELETE FROM t WHERE k % 10 = 3")
    db.execute("UPDATE t SET v = -v WHERE k % 50 = 1")
    db.execute(f"BEGIN; DELETE FROM t WHERE k < 500; INSERT INTO t {events(40000, 40100)}; ABORT")


def contents(database):
    with database.connect() as db:
        return fingerprint(db, "t"), value(db, KEY_LOOKUPS)


def assert_writable(database):
    with database.connect() as db:
        count = value(db, "SELECT count(*) FROM t")
        db.execute(f"INSERT INTO t {events(50001, 50100)}")
        db.execute("UPDATE t SET v = 0 WHERE k % 1000 = 0")
        compact(db, "t")
        db.execute("VACUUM t")
        assert value(db, "SELECT count(*) FROM t") == count + 100
        assert_sound(db, "t")


def filled(database, persistence=""):
    with database.connect() as db:
        create_table(db, persistence)
        fill(db)
    return database


@pytest.mark.parametrize("settings", [
    {"wal_consistency_checking": "all"},
    {"wal_level": "minimal", "max_wal_senders": 0},
], ids=["replay_checked", "minimal_wal"])
def test_crash_recovery(settings, new_cluster):
    cluster = new_cluster(settings)
    database = filled(cluster.create_database())
    with database.connect() as db:
        compact(db, "t")
        db.execute("VACUUM FREEZE t")
        db.execute("CREATE TABLE made_at_once USING columnar AS TABLE t")
    before = contents(database)
    unfinished = database.connect()
    unfinished.execute(f"BEGIN; DELETE FROM t; INSERT INTO t {events(1, 10000)}")
    cluster.kill()
    cluster.start()
    assert contents(database) == before
    with database.connect() as db:
        assert fingerprint(db, "made_at_once") == before[0]
    assert_writable(database)


def test_unlogged_table_survives_a_restart_and_is_emptied_by_a_crash(cluster):
    database = filled(cluster.create_database(), "UNLOGGED")
    before = contents(database)
    cluster.restart()
    assert contents(database) == before
    cluster.kill()
    cluster.start()
    assert database.psql("SELECT count(*) FROM t") == "0\n"
    assert_writable(database)


def test_prepared_transactions_survive_a_crash(cluster):
    database = filled(cluster.create_database())
    before = contents(database)
    database.psql(f"""
        BEGIN; INSERT INTO t {events(60001, 70000)}; DELETE FROM t WHERE k = 2;
        PREPARE TRANSACTION 'kept';
        BEGIN; INSERT INTO t {events(70001, 70010)}; SELECT FROM t WHERE k = 4 FOR UPDATE;
        PREPARE TRANSACTION 'undone';""")
    cluster.kill()
    cluster.start()
    with database.connect() as db:
        compact(db, "t")
        db.execute("VACUUM t")
        assert contents(database) == before
        assert rows(db, "SELECT k FROM t WHERE k IN (2, 4, 6) FOR UPDATE SKIP LOCKED") == [(6,)]
        db.execute("COMMIT PREPARED 'kept'")
        db.execute("ROLLBACK PREPARED 'undone'")
        assert value(db, "SELECT count(*) FROM t") == before[0][0] + 10000 - 1
    assert_writable(database)


def test_tablespace_move_survives_a_crash(cluster):
    database = filled(cluster.create_database())
    before = contents(database)
    database.psql(f"CREATE TABLESPACE elsewhere LOCATION '{cluster.make_folder('elsewhere')}';"
                  "ALTER TABLE t SET TABLESPACE elsewhere")
    cluster.kill()
    cluster.start()
    assert database.psql("SELECT pg_relation_filepath('t')").startswith("pg_tblspc/")
    assert contents(database) == before
    assert_writable(database)


def test_standby_follows_and_can_be_promoted(new_cluster, new_standby):
    primary = new_cluster({"wal_consistency_checking": "all"})
    database = primary.create_database()
    standby = new_standby(primary)
    filled(database)
    with database.on(primary).connect() as db:
        for change in ["SELECT", "SELECT columnar.compact('t')", "VACUUM FREEZE t",
                       "DELETE FROM t WHERE k > 20000", "SELECT columnar.compact('t')", "VACUUM t",
                       f"INSERT INTO t {events(20001, 30000)}", "VACUUM FULL t",
                       "UPDATE t SET v = 1 WHERE k < 10"]:
            db.execute(change)
            standby.catch_up_with(primary)
            assert contents(database.on(standby)) == contents(database), change
    primary.kill()
    standby.promote()
    assert_writable(database.on(standby))


@pytest.mark.parametrize("feedback", ["off", "on"])
def test_paused_scan_on_a_standby_is_right_or_cancelled(feedback, cluster, new_standby):
    database = filled(cluster.create_database())
    standby = new_standby(cluster, {"hot_standby_feedback": feedback,
                                    "max_standby_streaming_delay": 0})
    standby.catch_up_with(cluster)
    with database.connect() as db:
        expected = sorted(rows(db, "TABLE t"))
        reader = database.on(standby).connect()
        reader.execute("BEGIN; DECLARE paused CURSOR FOR TABLE t")
        seen = rows(reader, "FETCH 100 paused")
        db.execute("DELETE FROM t")
        for _ in range(3):
            compact(db, "t")
            db.execute("VACUUM (TRUNCATE off) t")
            db.execute("SELECT pg_current_xact_id()")
        db.execute(f"INSERT INTO t {events(100001, 130000)}")
        compact(db, "t")
    standby.catch_up_with(cluster)
    try:
        assert sorted(seen + rows(reader, "FETCH ALL paused")) == expected
    except psycopg.OperationalError:
        assert "conflict with recovery" in standby.log()


def test_base_backup(cluster, new_restored):
    database = filled(cluster.create_database())
    with database.connect() as unfinished:
        unfinished.execute(f"BEGIN; INSERT INTO t {events(60001, 70000)}")
        restored = database.on(new_restored(cluster))
        assert contents(restored) == contents(database)
    assert_writable(restored)


@pytest.mark.parametrize("dump_options, restore_options", [
    (["--format=plain"], None),
    (["--format=custom"], ["--single-transaction"]),
    (["--format=directory", "--jobs=2"], ["--jobs=2"]),
], ids=["plain", "custom", "parallel"])
def test_dump_and_restore(dump_options, restore_options, database, server, tmp_path):
    filled(database).psql("CREATE INDEX ON t USING inverted (body) WITH (parser = 'english')")
    dump = tmp_path / "dump"
    server.run("pg_dump", *dump_options, "--file", dump, database.name)
    restored = server.create_database(extension=False)
    if restore_options is None:
        restored.psql(dump.read_text())
    else:
        server.run("pg_restore", *restore_options, "--exit-on-error", "-d", restored.name, dump)

    assert contents(restored) == contents(database)
    assert restored.psql(r"\d+ t") == database.psql(r"\d+ t")
    definition = restored.psql("SELECT columnar.show_create_table('t')")
    assert definition == database.psql("SELECT columnar.show_create_table('t')")
    assert "lz4" in definition and "english" in definition
    assert_writable(restored)
    restored.drop()


def test_logical_subscriber(new_cluster):
    publisher, subscriber = (new_cluster().create_database() for _ in range(2))
    with publisher.connect() as source, subscriber.connect() as target:
        source.execute(f"CREATE TABLE t ({EVENT_COLUMNS}, PRIMARY KEY (k)) USING heap")
        source.execute(f"INSERT INTO t {events(1, 20000)}")
        source.execute("CREATE PUBLICATION events FOR TABLE t")
        target.execute(f"CREATE TABLE t ({EVENT_COLUMNS}, PRIMARY KEY (k)) USING columnar")
        target.execute(f"CREATE SUBSCRIPTION events CONNECTION '{publisher.conninfo()}' "
                       "PUBLICATION events")
        for change in ["SELECT", f"INSERT INTO t {events(20001, 20500)}",
                       "UPDATE t SET v = -1 WHERE k % 70 = 0", "DELETE FROM t WHERE k % 90 = 0",
                       f"TRUNCATE t; INSERT INTO t {events(1, 5)}"]:
            source.execute(change)
            expected = fingerprint(source, "t")
            wait_until(lambda: fingerprint(target, "t") == expected, f"{change} has arrived")
            compact(target, "t")
        assert_sound(target, "t")
