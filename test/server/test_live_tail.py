"""columnar.tail_position and columnar.arrivals give each committed row once."""

import random

import psycopg
import pytest
from table_checks import compact, run_beside

from scripts.cluster import rows, value


class Follower:
    def __init__(self, connection, table="t"):
        self.connection, self.table = connection, table
        self.position = value(connection, "SELECT columnar.tail_position(%s)", table)

    def poll(self, max_rows=10000):
        since = self.position
        self.position = value(self.connection, "SELECT columnar.tail_position(%s, %s, %s)",
                              self.table, since, max_rows)
        return [k for k, in rows(
            self.connection, f"SELECT k FROM columnar.arrivals(%s, %s, %s) a JOIN {self.table} r "
            "ON r.tableoid = a.relation AND r.ctid = a.tid ORDER BY k", self.table, since,
            self.position)]


def insert(connection, first, last):
    connection.execute("INSERT INTO t SELECT now() - g % 50 * interval '1 day', g "
                       f"FROM generate_series({first}, {last}) g")


@pytest.fixture
def t(db):
    db.execute("CREATE TABLE t (at timestamptz, k int) USING columnar")


def test_commits_in_any_order(t, db, connect):
    early, large, aborted = connect(), connect(), connect()
    insert(db, -9, 0)
    early.execute("BEGIN")
    insert(early, 1, 3)
    follower = Follower(db)
    for connection, first in [(large, 10001), (aborted, 20001)]:
        connection.execute("BEGIN")
        insert(connection, first, first + 4999)
    insert(db, 4, 5)
    assert follower.poll() == [4, 5]
    aborted.execute("ROLLBACK")
    large.execute("COMMIT")
    compact(db, "t")
    assert follower.poll(3000) + follower.poll(3000) == list(range(10001, 15001))
    early.execute("COMMIT")
    db.execute("VACUUM FULL t")
    assert follower.poll() == [1, 2, 3]
    assert follower.poll() == []
    db.execute("DELETE FROM t")
    db.execute("VACUUM FULL t")
    insert(db, 6, 6)
    assert follower.poll() == [6]


def test_concurrent_writers_and_compaction(t, db, connect):
    follower, seen, committed = Follower(db), [], []

    def writer(number):
        connection, generator = connect(), random.Random(number)

        def write():
            for step in range(40):
                first = number * 10**6 + step * 10**4
                count = generator.choice([1, 1, 30, 300, 4200])
                connection.execute("BEGIN")
                insert(connection, first, first + count - 1)
                commits = generator.random() < 0.8
                connection.execute("COMMIT" if commits else "ROLLBACK")
                committed.extend(range(first, first + count) if commits else [])
        return write

    admin = connect()
    run_beside([writer(number) for number in range(3)],
               [lambda: seen.extend(follower.poll(2000)),
                lambda: admin.execute("SELECT columnar.compact('t'), pg_sleep(0.1)")])
    seen += follower.poll(None)
    assert sorted(seen) == sorted(committed)


def test_partitions_and_row_level_security(db, connect):
    db.execute("""
        CREATE TABLE t (at timestamptz, k int) PARTITION BY RANGE (k) USING columnar;
        CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (10);
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY even ON t USING (k % 2 = 0)""")
    tenant = connect()
    tenant.execute("SET ROLE pg_monitor")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        Follower(tenant)
    db.execute("GRANT SELECT ON t TO pg_monitor")
    follower = Follower(tenant)
    db.execute("CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (10) TO (20)")
    insert(db, 7, 12)
    assert follower.poll() == [8, 10, 12]
    db.execute("CREATE TABLE t3 PARTITION OF t DEFAULT USING heap")
    with pytest.raises(psycopg.errors.WrongObjectType):
        follower.poll()


def test_positions_that_do_not_fit(t, db):
    insert(db, 1, 2)
    follower = Follower(db)
    db.execute("CREATE TABLE other (LIKE t) USING columnar")
    for table, position in [("other", follower.position), ("t", follower.position[2:]), ("t", ""),
                            ("t", "yesterday")]:
        with pytest.raises(psycopg.errors.InvalidParameterValue):
            db.execute("SELECT columnar.tail_position(%s, %s)", [table, position])
    db.execute("TRUNCATE t")
    insert(db, 1, 5)
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
        follower.poll()


@pytest.mark.parametrize("began_first", [False, True])
def test_a_snapshot_older_than_the_position_is_refused(began_first, t, db, connect):
    writer, reader = connect(), connect()
    since = value(db, "SELECT columnar.tail_position('t')")
    writer.execute("BEGIN")
    if began_first:
        insert(writer, 1, 1)
        db.execute("SELECT pg_current_xact_id()")
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    if not began_first:
        insert(writer, 1, 1)
    writer.execute("COMMIT")
    until = value(db, "SELECT columnar.tail_position('t', %s)", since)
    count = "SELECT count(*) FROM columnar.arrivals('t', %s, %s)"
    with pytest.raises(psycopg.errors.SerializationFailure):
        value(reader, count, since, until)
    reader.execute("ROLLBACK")
    assert value(reader, count, since, until) == 1


def test_a_position_past_uncommitted_rows_is_refused_to_others(t, db, connect):
    since = value(db, "SELECT columnar.tail_position('t')")
    writer = connect()
    writer.execute("BEGIN")
    insert(writer, 1, 1)
    until = value(writer, "SELECT columnar.tail_position('t', %s)", since)
    count = "SELECT count(*) FROM columnar.arrivals('t', %s, %s)"
    assert value(writer, count, since, until) == 1
    with pytest.raises(psycopg.errors.SerializationFailure):
        value(db, count, since, until)
    writer.execute("COMMIT")
    assert value(db, count, since, until) == 1


def test_an_old_snapshot_cannot_vouch_for_a_newer_step(t, db, connect):
    since = value(db, "SELECT columnar.tail_position('t')")
    writer, reader = connect(), connect()
    writer.execute("BEGIN")
    insert(writer, 1, 1)
    insert(db, 2, 2)
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    writer.execute("COMMIT")
    first = value(db, "SELECT columnar.tail_position('t', %s, 1)", since)
    with pytest.raises(psycopg.errors.SerializationFailure):
        value(reader, "SELECT columnar.tail_position('t', %s)", first)


def test_nothing_tells_of_hidden_rows(t, db, connect):
    db.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT SELECT ON t TO pg_signal_backend; "
               "CREATE POLICY few ON t USING (k % 10000 = 0)")
    tenant = connect()
    tenant.execute("SET ROLE pg_signal_backend")
    follower = Follower(tenant)
    positions = [follower.position]
    assert follower.poll() == []
    positions.append(follower.position)
    insert(db, 1, 35000)
    for expected in [[10000, 20000], [30000], []]:
        assert follower.poll(max_rows=2) == expected
        positions.append(follower.position)
    assert value(tenant, "SELECT count(*) FROM columnar.arrivals('t', %s, %s)",
                 positions[0], positions[-1]) == 3
    assert len(set(positions)) == len(positions)
    assert len({len(position) for position in positions}) == 1


def test_a_follower_that_starts_during_a_large_load_gets_all_of_it(t, db):
    db.execute("""
        INSERT INTO t SELECT now(), g FROM (SELECT generate_series(1, 1200000) g) s
        WHERE g < 1200000 OR set_config('my.since', columnar.tail_position('t'), false) > ''""")
    assert value(db, "SELECT count(*) FROM current_setting('my.since') since, columnar.arrivals("
                 "'t', since, columnar.tail_position('t', since, NULL))") == 1200000


def test_a_position_goes_to_a_standby_and_through_a_failover(cluster, new_standby):
    database = cluster.create_database()
    primary, writer = database.connect(), database.connect()
    primary.execute("CREATE TABLE t (at timestamptz, k int) USING columnar;"
                    "CREATE TABLE quiet (LIKE t) USING columnar")
    standby = new_standby(cluster)
    replica = database.on(standby).connect()
    follower, of_quiet = Follower(primary), Follower(primary, "quiet")

    # The standby takes the subtransaction for a transaction that the position has seen.
    writer.execute("BEGIN; INSERT INTO t VALUES (now(), -1); SAVEPOINT s;"
                   "INSERT INTO t VALUES (now(), -2)")
    insert(primary, 1, 1)
    assert follower.poll() == [1]
    insert(primary, 2, 2)
    with database.connect() as late:
        late.execute("BEGIN; INSERT INTO quiet VALUES (now(), 1)")
        assert of_quiet.poll() == []
        late.execute("COMMIT")
    standby.catch_up_with(cluster)
    follower.connection = replica
    assert follower.poll() == [2]

    # From here on, the standby gets nothing.
    replica.execute("ALTER SYSTEM RESET primary_conninfo")
    standby.restart()
    replica = database.on(standby).connect()
    insert(primary, 3, 5)
    # The last step on the quiet table knows of xids that the standby will give again.
    for _ in range(20):
        primary.execute("SELECT pg_current_xact_id()")
    assert of_quiet.poll() == [1]
    too_far = Follower(primary)
    follower.connection = of_quiet.connection = too_far.connection = replica
    with pytest.raises(psycopg.errors.SerializationFailure):
        too_far.poll()

    standby.promote()
    insert(replica, 6, 15)
    replica.execute("INSERT INTO quiet VALUES (now(), 2)")
    assert follower.poll() == list(range(6, 16))
    assert of_quiet.poll() == [2]
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
        too_far.poll()
