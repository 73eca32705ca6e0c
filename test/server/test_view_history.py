"""Partitions, retention, history, and views on views."""

import psycopg
import pytest

from scripts.cluster import rows, value
from view_checks import contents, scan_counts

HOURLY = "SELECT date_trunc('hour', at) AS hour, k, count(*) AS n, {} AS x FROM t GROUP BY 1, 2"
# One view that subtracts what leaves the table, and one that cannot.
BOTH_KINDS = [HOURLY.format("sum(v)"), HOURLY.format("max(v)")]
RECENT = ("INSERT INTO {} (at, k, v) SELECT now() - g * interval '20 min', g % 2, g"
          " FROM generate_series(0, 720) g")


@pytest.fixture
def partitioned(db, views):
    db.execute("""
        CREATE TABLE t (at timestamptz, k int, v int, PRIMARY KEY (k, v)) PARTITION BY LIST (k);
        CREATE TABLE referring (k int, v int, FOREIGN KEY (k, v) REFERENCES t);
        CREATE TABLE p0 PARTITION OF t FOR VALUES IN (0) USING columnar;
        CREATE TABLE p1 (gone int, v int NOT NULL, k int NOT NULL, at timestamptz);
        ALTER TABLE p1 DROP COLUMN gone;
        ALTER TABLE t ATTACH PARTITION p1 FOR VALUES IN (1)""")
    db.execute(RECENT.format("t"))
    for query in BOTH_KINDS:
        views.create(query)


def test_partitions_come_and_go(db, views, partitioned):
    views.after(
        "UPDATE t SET k = 1 - k WHERE v % 5 = 0",
        "INSERT INTO p1 (at, k, v) VALUES (now(), 1, -1)",
        "ALTER TABLE referring DROP CONSTRAINT referring_k_v_fkey",
        "CREATE TABLE p2 PARTITION OF t FOR VALUES IN (2, 3) PARTITION BY LIST (k)",
        "CREATE TABLE p22 PARTITION OF p2 FOR VALUES IN (2) USING columnar",
        "UPDATE t SET k = 2 WHERE v % 7 = 0",
        "ALTER TABLE t DETACH PARTITION p2",
        "INSERT INTO p2 VALUES (now(), 2, -2)",
        "ALTER TABLE t ATTACH PARTITION p2 FOR VALUES IN (2, 3)",
        "DELETE FROM p22 WHERE v < 100",
        "TRUNCATE p0",
        "ALTER TABLE t DETACH PARTITION p1 CONCURRENTLY",
        "DELETE FROM p1 WHERE v < 100")
    views.vacuum()
    views.after("TRUNCATE t", "INSERT INTO t VALUES (now(), 2, 1)")
    assert scan_counts(db, "v1") == (1, 0)
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="foreign table"):
        db.execute("""CREATE FOREIGN DATA WRAPPER none; CREATE SERVER far FOREIGN DATA WRAPPER none;
                      ALTER TABLE t DROP CONSTRAINT t_pkey;
                      CREATE FOREIGN TABLE p9 PARTITION OF t FOR VALUES IN (9) SERVER far""")


@pytest.mark.parametrize("drop", ["DROP TABLE old.p0 CASCADE", "DROP SCHEMA old CASCADE"])
def test_a_dropped_partition_stays_counted(db, views, partitioned, drop):
    forgetful = views.create(BOTH_KINDS[1], "keep_history = false")
    before = [contents(db, query) for query in BOTH_KINDS]
    db.execute(f"CREATE SCHEMA old; ALTER TABLE p0 SET SCHEMA old; {drop}")
    for _ in range(2):
        assert [contents(db, f"TABLE v{i}") for i in range(2)] == before
        assert contents(db, f"TABLE {forgetful}") == contents(db, BOTH_KINDS[1])
        db.execute("SELECT columnar.rebuild_continuous_view(view) FROM columnar.continuous_views")
    views.after("ALTER VIEW v0 SET (keep_history = false); ALTER VIEW v1 SET (keep_history = off)")


@pytest.mark.parametrize("change", [
    "TRUNCATE p1 CASCADE", "ALTER TABLE t DETACH PARTITION p1",
    "CREATE TABLE p5 AS SELECT now() AS at, 5 AS k, 5 AS v;"
    " ALTER TABLE p5 ALTER k SET NOT NULL, ALTER v SET NOT NULL;"
    " ALTER TABLE t ATTACH PARTITION p5 FOR VALUES IN (5)",
    "SELECT columnar.vacuum_continuous_view('v0', true)"])
def test_an_old_snapshot_agrees_with_its_own_query(db, connect, views, partitioned, change):
    old = connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    views.after("INSERT INTO t VALUES (now(), 0, -1)", change)
    views.create("SELECT count(*) FROM t")
    views.check(old)


def test_a_week_of_rows_and_a_year_of_hours(db, views):
    db.execute("""CREATE TABLE t (at timestamptz, k int, v int) USING columnar;
                  CREATE TABLE everything (LIKE t);
                  CREATE TABLE names AS SELECT generate_series(0, 1) AS k""")
    queries = [*BOTH_KINDS, "SELECT date_trunc('month', at), max(v), count(*) FROM t GROUP BY 1",
               "SELECT k, count(*) FROM t JOIN names USING (k) GROUP BY k"]
    for query in queries:
        views.create(query, "retention = '1 year'" if "trunc" in query else "follow_joins = off")
    views.create(queries[3], "follow_joins")
    forgetful = views.create(BOTH_KINDS[0], "keep_history = false")
    db.execute(RECENT.format("t") + "; INSERT INTO everything TABLE t")
    db.execute("ALTER TABLE t SET (retention = '7 days')")
    db.execute("SELECT columnar.expire('t')")
    assert 500 < value(db, "SELECT count(*) FROM t") < 600
    for step in ["DELETE FROM t WHERE v = 500; DELETE FROM everything WHERE v = 500",
                 "SELECT columnar.rebuild_continuous_view(view) FROM columnar.continuous_views",
                 "SELECT columnar.vacuum_continuous_view('v1', true)"]:
        db.execute(step)
        for name, query in views.queries.items():
            if name == "v3" and "DELETE" in step:
                continue  # It follows inserts only.
            source = "t" if name == forgetful else "everything"
            assert contents(db, f"TABLE {name}") == contents(
                db, query.replace("FROM t ", f"FROM {source} ")), (step, query)


def test_a_view_has_its_own_retention(db, views):
    db.execute("CREATE TABLE t (at timestamptz, k int, v int)")
    kept = " HAVING date_trunc('hour', at) + interval '1 hour' > now() - interval '2 days 30 min'"
    for query in BOTH_KINDS:
        views.create(query, "retention = '2 days 30 min'")
    db.execute(RECENT.format("t") + "; INSERT INTO t VALUES (NULL, 0, 0)")
    with db.transaction():
        views.queries = {name: f"{query}{kept} OR date_trunc('hour', at) IS NULL"
                         for name, query in views.queries.items()}
        views.vacuum()
        assert scan_counts(db, "v0")[0] < 110
        views.after("DELETE FROM t WHERE v % 3 = 0",
                    "INSERT INTO t VALUES (now() - interval '5 days', 0, 0)")
        # What answers queries on the table still has every row.
        assert value(db, "SELECT sum(part_1) FROM columnar_views.v0_states"
                         " WHERE columnar.read_states(kind, false)"
                     ) == value(db, "SELECT count(*) FROM t")
    db.execute("ALTER VIEW v0 RESET (retention); ALTER VIEW v1 SET (retention = '1 year')")
    views.queries = dict(zip(views.queries, BOTH_KINDS))
    db.execute("SELECT columnar.vacuum_continuous_view(view) FROM columnar.continuous_views")
    views.vacuum()


def test_views_on_views(db, views):
    db.execute("CREATE TABLE t (at timestamptz, k int, v int)")
    db.execute(RECENT.format("t"))
    views.create(BOTH_KINDS[1] + " HAVING count(*) > 1")
    views.create("SELECT date_trunc('day', hour) AS day, sum(n) AS n, avg(x) FROM v0 GROUP BY 1")
    views.create("SELECT date_trunc('month', day), max(n) FROM v1 GROUP BY 1")
    views.create("SELECT n, count(*) FROM v0 GROUP BY n")
    views.after("INSERT INTO t VALUES (now(), 1, 5), (now(), 1, 6)",
                "DELETE FROM t WHERE v % 9 = 0")
    views.vacuum()
    with db.transaction():
        db.execute("INSERT INTO t VALUES (now(), 1, 7)")
        stored, recomputed = scan_counts(db, "v1")
        assert stored >= 9 and recomputed == 1
    with pytest.raises(psycopg.errors.DependentObjectsStillExist):
        db.execute("DROP VIEW v0")

    # The days outlive the hours that they were made from.
    days = contents(db, "TABLE v1")
    db.execute("ALTER VIEW v0 SET (retention = '2 days')")
    db.execute("SELECT columnar.vacuum_continuous_view('v0')")
    assert rows(db, "SELECT * FROM v0 WHERE hour < now() - interval '3 days'") == []
    assert contents(db, "TABLE v1") == days
    db.execute("SELECT columnar.rebuild_continuous_view('v1')")
    assert contents(db, "TABLE v1") == days
    db.execute("DROP VIEW v0 CASCADE; INSERT INTO t VALUES (now(), 1, 7)")
    assert rows(db, "TABLE columnar.continuous_views") == []


def test_a_full_vacuum_gives_space_back(db, views):
    db.execute("CREATE TABLE t (k int)")
    views.create("SELECT k % 2 AS odd, count(*) FROM t GROUP BY 1")
    size = "SELECT size FROM columnar.continuous_views"
    with db.transaction():
        db.execute("DO $$ BEGIN FOR i IN 1..3000 LOOP INSERT INTO t VALUES (i); END LOOP; END $$")
        before = value(db, size)
        views.after("SELECT columnar.vacuum_continuous_view('v0', \"full\" => true)")
    assert value(db, size) < before / 4
    assert scan_counts(db, "v0") == (2, 0)
    db.execute("SELECT columnar.analyze_continuous_view('v0')")
    assert value(db, "SELECT reltuples FROM pg_class WHERE relname = 'v0_states'") == 2


def test_an_outer_view_takes_over_what_the_inner_one_removes(db, views):
    db.execute("CREATE TABLE t (at timestamptz, k int, v int)")
    views.create(BOTH_KINDS[0], "retention = '2 days'")
    views.create("SELECT k, sum(n) AS n FROM v0 GROUP BY k")
    old_states = "SELECT count(*) FROM columnar_views.v0_states WHERE key_1 < current_date - 3"
    for loads in (1, 2):
        db.execute(RECENT.format("t"))
        db.execute("SELECT columnar.vacuum_continuous_view('v0')")
        assert value(db, old_states) == 0
        assert value(db, "SELECT sum(n) FROM v1") == 721 * loads
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="cannot follow"):
        db.execute("UPDATE t SET k = 7 WHERE v = 720")
    db.execute("UPDATE t SET k = 7 WHERE v = 0; DELETE FROM t WHERE v > 600")
    assert value(db, "SELECT sum(n) FROM v1") == 1442


def test_history_is_deleted_by_its_keys(db, views, partitioned):
    db.execute("DROP TABLE p0 CASCADE; CREATE TABLE leaving AS SELECT 0 AS k")
    views.create("SELECT k, sum(n) FROM v0 GROUP BY k")
    recent = "k IN (TABLE leaving) AND hour > now() - interval '30 days'"
    assert value(db, "SELECT columnar.delete_history('v0', %s)", recent) == 361
    assert value(db, "SELECT columnar.delete_history('v1', 'k >= 0')") == 361
    views.check()
    for wrong in ["n > 1", "true FROM t", "true, true", "true; DROP TABLE t", "k"]:
        with pytest.raises(psycopg.DatabaseError):
            db.execute("SELECT columnar.delete_history('v0', %s)", [wrong])
