"""Views whose query or types change, and that keep their history."""

import psycopg
import pytest

from scripts.cluster import rows, value, wait_until
from view_checks import contents

DAYS = "SELECT at::date AS day, route, {} FROM t GROUP BY 1, 2"
REPLACE = "CREATE OR REPLACE VIEW v WITH (CONTINUOUS) AS "
LOAD = """INSERT INTO t SELECT date_trunc('day', now()) - d * interval '1 day', 'r' || g % 2, g + d
          FROM unnest({}::int[]) d, generate_series(1, 4) g"""


@pytest.fixture(autouse=True)
def history(db):
    """One day that has expired and one that has not, with a view and a view on it."""
    db.execute(f"""
        CREATE TABLE t (at timestamptz, route varchar(8), ms int) USING columnar
            WITH (retention = '7 days');
        CREATE VIEW v WITH (CONTINUOUS) AS {DAYS.format("count(*) AS n, sum(ms), max(ms)")};
        CREATE VIEW total WITH (CONTINUOUS) AS SELECT sum(n) AS n, max(max) FROM v;
        GRANT SELECT ON v TO PUBLIC;
        {LOAD.format("'{0, 20}'")}; SELECT columnar.expire('t')""")


def begin_after_all_writers(connection):
    """Even of other databases, which a replaced view cannot tell from its own."""
    newest = value(connection, "SELECT pg_current_xact_id()")
    have_ended = f"SELECT pg_snapshot_xmin(pg_current_snapshot()) > '{newest}'"
    wait_until(lambda: value(connection, have_ended), "they have ended")
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    return connection


def shown(db, columns):
    return rows(db, f"SELECT {columns} FROM v WHERE route = 'r0' ORDER BY day")


def test_aggregates_come_and_go(server, database, db):
    db.execute(REPLACE + DAYS.format(
        "count(*) AS n, max(ms), avg(ms), min(ms), count(DISTINCT ms) AS kinds, count(route)"))
    assert shown(db, "n, max, avg, min, kinds, count") == [
        (2, 24, 23, None, None, None), (2, 4, 3, 2, 2, 2)]
    # A group is not known just because some of its rows are.
    db.execute(LOAD.format("'{20, 10}'") + "; SELECT columnar.expire('t')")
    db.execute(REPLACE + DAYS.format("count(*) AS n, min(ms), bit_or(ms), max(ms)"))
    expected = [(4, None, None, 24), (2, 12, None, 14), (2, 2, 6, 4)]
    assert shown(db, "n, min, bit_or, max") == expected
    assert rows(db, "TABLE total") == [(16, 24)]
    assert value(db, "SELECT has_table_privilege('public', 'v', 'SELECT')")

    copy = server.create_database(extension=False)
    copy.psql(server.run("pg_dump", database.name))
    with copy.connect() as restored:
        assert shown(restored, "n, min, bit_or, max") == expected
    copy.drop()
    db.execute("DROP TABLE t CASCADE")
    assert value(db, "SELECT count(*) FROM pg_class"
                     " WHERE relnamespace = 'columnar_views'::regnamespace") == 0


def test_fewer_keys_and_keys_that_follow_from_the_old(db):
    db.execute(REPLACE + "SELECT upper(route) AS route, count(*) AS n, max(ms) FROM t GROUP BY 1")
    assert sorted(rows(db, "TABLE v")) == [("R0", 4, 24), ("R1", 4, 23)]


@pytest.mark.parametrize("query", [
    "SELECT at::date AS day, route, ms, count(*) AS n, max(ms) FROM t GROUP BY 1, 2, 3",
    "SELECT at::date AS day, route, count(*) AS n, max(ms) FROM t WHERE ms > 2 GROUP BY 1, 2"])
def test_history_that_does_not_fit_is_not_lost(db, query):
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="history"):
        db.execute(REPLACE + query)
    db.execute(REPLACE.replace(")", ", keep_history = false)") + query)
    assert contents(db, "TABLE v") == contents(db, query)


def test_what_other_objects_use_stays(db):
    with pytest.raises(psycopg.errors.UndefinedColumn):
        db.execute(REPLACE + DAYS.format("count(*) AS n"))
    db.execute("CREATE VIEW plain AS SELECT sum FROM v")
    with pytest.raises(psycopg.errors.DependentObjectsStillExist):
        db.execute(REPLACE + DAYS.format("count(*) AS n, max(ms)"))
    db.execute(REPLACE + DAYS.format("count(*) AS n, sum(ms), max(ms), min(ms)"))
    assert value(db, "SELECT sum(sum) FROM plain") == 100


def test_a_view_of_inserts_keeps_all_its_states(db, connect):
    db.execute("CREATE VIEW newer WITH (CONTINUOUS, populate = false) AS SELECT count(*) FROM t")
    db.execute(LOAD.format("'{1}'"))
    old = begin_after_all_writers(connect())
    db.execute("CREATE OR REPLACE VIEW newer WITH (CONTINUOUS, populate = false) AS"
               " SELECT count(*), max(ms) FROM t;" + LOAD.format("'{1}'"))
    assert rows(db, "TABLE newer") == [(8, None)]
    assert rows(old, "TABLE newer") == [(4, None)]


def test_frozen_buckets_are_not_counted_again(db):
    hours = """CREATE OR REPLACE VIEW hours WITH (CONTINUOUS, retention = '2 days') AS
               SELECT date_trunc('hour', at) AS hour, count(*) AS n {} FROM t GROUP BY 1"""
    vacuum = "SELECT columnar.vacuum_continuous_view('hours')"
    db.execute(hours.format(""))
    db.execute("CREATE VIEW ever WITH (CONTINUOUS) AS SELECT sum(n) FROM hours")
    for statement in [vacuum, hours.format(", max(ms)"), vacuum]:
        db.execute(LOAD.format("'{5}'"))
        db.execute(statement)
    assert value(db, "TABLE ever") == 16


def test_columns_are_widened(db):
    db.execute("""CREATE TABLE sums (route text PRIMARY KEY, ms bigint);
        CREATE VIEW summed WITH (CONTINUOUS, target = sums) AS
            SELECT route, sum(ms) AS ms FROM t GROUP BY 1;
        ALTER VIEW v RENAME COLUMN sum TO took""")
    db.execute("ALTER TABLE t ALTER ms TYPE bigint, ALTER route TYPE text")
    db.execute("INSERT INTO t VALUES (now(), 'r0', 5000000000)")
    assert shown(db, "n, took, max") == [(2, 46, 24), (3, 5000000006, 5000000000)]
    assert rows(db, "TABLE total") == [(9, 5000000000)]
    assert sorted(rows(db, "TABLE summed")) == [("r0", 5000000006), ("r1", 4)]
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        db.execute("ALTER TABLE t ALTER ms TYPE smallint")


def test_sketches_outlive_their_rows(db):
    db.execute("""
        CREATE VIEW sketches WITH (CONTINUOUS, retention = '2 days') AS
            SELECT at::date AS day, percentile_sketch(ms) AS times, distinct_sketch(ms) AS kinds
            FROM t GROUP BY 1;
        CREATE VIEW ever WITH (CONTINUOUS) AS
            SELECT approx_percentile(times, 1), approx_count_distinct(kinds) FROM sketches""")
    db.execute(LOAD.format("'{30, 40}'") + "; SELECT columnar.expire('t')")
    db.execute("SELECT columnar.vacuum_continuous_view('sketches')")
    assert value(db, "SELECT count(*) FROM columnar_views.sketches_states") == 1
    assert rows(db, "TABLE ever") == [(44, 12)]


def test_another_percentile_is_known_for_the_history_too(db):
    define = "CREATE OR REPLACE VIEW p WITH (CONTINUOUS) AS SELECT approx_percentile(ms, {}) FROM t"
    db.execute(define.format(0.5))
    db.execute(LOAD.format("'{30}'") + "; SELECT columnar.expire('t')")
    db.execute(define.format(1))
    assert value(db, "TABLE p") == 34


REPLACEMENT = REPLACE + DAYS.format("count(*) AS n, sum(ms), max(ms), min(ms)")
EXPIRY = "ALTER TABLE t SET (retention = '1 day'); SELECT columnar.expire('t')"


@pytest.mark.parametrize("change, is_own", [
    (REPLACEMENT, False), (REPLACEMENT, True), (f"{REPLACEMENT}; {REPLACEMENT}", True),
    ("ALTER TABLE t ALTER route TYPE text", False)])
@pytest.mark.parametrize("meanwhile", [EXPIRY, "SELECT columnar.delete_history('v', 'true')"])
def test_a_snapshot_that_saw_other_history_than_was_carried_over(db, connect, meanwhile, change,
                                                                 is_own):
    db.execute(LOAD.format("'{4}'"))
    old = begin_after_all_writers(connect())
    db.execute(meanwhile)
    (old if is_own else db).execute(change)
    for view in ("v", "total"):
        with pytest.raises(psycopg.errors.SerializationFailure), old.transaction():
            old.execute(f"TABLE {view}")
    assert value(old, "SELECT count(*) FROM t") == 8
    old.execute("COMMIT")
    assert value(old, "SELECT n FROM total") == (12 if meanwhile == EXPIRY else 8)


def test_a_snapshot_that_saw_the_history_that_was_carried_over(db, connect):
    old = begin_after_all_writers(connect())
    db.execute(f"{LOAD.format('ARRAY[0]')}; {REPLACEMENT}")
    assert rows(old, "SELECT sum(n), (SELECT n FROM total) FROM v") == [(8, 8)]


def test_a_statement_that_is_older_than_a_replacement(db, connect):
    db.execute(LOAD.format("'{4}'") + """;
        CREATE FUNCTION late() RETURNS numeric STABLE LANGUAGE plpgsql AS $$ BEGIN
            RETURN (SELECT sum(n) FROM v);
        END $$""")
    old = connect()
    old.execute("BEGIN; DECLARE early CURSOR FOR SELECT late()")
    db.execute(f"{EXPIRY}; {REPLACEMENT}")
    assert value(old, "FETCH early") == 12


def test_an_older_snapshot_of_a_view_that_now_follows_inserts_only(db, connect):
    joined = "SELECT count(*) FROM t, names"
    db.execute(f"CREATE TABLE names AS SELECT 1; CREATE VIEW j WITH (CONTINUOUS) AS {joined}")
    old = begin_after_all_writers(connect())
    db.execute(f"CREATE OR REPLACE VIEW j WITH (CONTINUOUS, follow_joins = false) AS {joined}")
    with pytest.raises(psycopg.errors.SerializationFailure):
        old.execute("TABLE j")


def test_an_older_snapshot_of_a_view_whose_horizon_is_rewritten(db, connect):
    db.execute("""
        CREATE TABLE a (at date) PARTITION BY RANGE (at); CREATE TABLE p PARTITION OF a DEFAULT;
        INSERT INTO a VALUES ('2020-01-01');
        CREATE VIEW recent WITH (CONTINUOUS, retention = '1 day') AS
            SELECT at, count(*) FROM a GROUP BY 1""")
    old = begin_after_all_writers(connect())
    db.execute("CREATE UNLOGGED TABLE q (LIKE a);"
               "ALTER TABLE a ATTACH PARTITION q FOR VALUES FROM ('3000-01-01') TO (MAXVALUE)")
    with pytest.raises(psycopg.errors.SerializationFailure):
        old.execute("TABLE recent")


def test_an_older_snapshot_that_has_itself_made_history(db, connect):
    db.execute("""
        CREATE TABLE a (at timestamptz) PARTITION BY RANGE (at);
        CREATE TABLE p PARTITION OF a DEFAULT USING columnar; INSERT INTO a VALUES ('2020-01-01');
        CREATE TABLE q PARTITION OF a FOR VALUES FROM ('3000-01-01') TO (MAXVALUE);
        INSERT INTO a VALUES ('3000-01-01');
        CREATE VIEW ever WITH (CONTINUOUS) AS SELECT count(*) FROM a""")
    old = begin_after_all_writers(connect())
    db.execute("DROP TABLE q")
    old.execute("DROP TABLE p")
    with pytest.raises(psycopg.errors.SerializationFailure):
        old.execute("TABLE ever")


def test_an_older_snapshot_lists_and_replaces_a_replaced_view(db, connect):
    old = begin_after_all_writers(connect())
    db.execute(REPLACEMENT)
    assert value(old, "SELECT count(definition) FROM columnar.continuous_views") == 2
    old.execute(f"{REPLACEMENT}; COMMIT")
    assert value(db, "SELECT n FROM total") == 8


@pytest.mark.parametrize("is_stale", [False, True])
def test_an_unrelated_writer_does_not_fail_a_replacement(db, connect, is_stale):
    connect().execute("BEGIN; SELECT pg_current_xact_id()")
    db.execute(f"{LOAD.format('ARRAY[4]')}; {EXPIRY}")
    own = connect()
    own.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    if is_stale:
        db.execute(REPLACEMENT)
    own.execute(f"{REPLACEMENT}; COMMIT")
    assert value(db, "SELECT n FROM total") == 12
