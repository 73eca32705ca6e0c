"""A server that an earlier release left works with this library, before its update and after."""

import pytest
from psycopg import errors
from table_checks import assert_sound, compact

from scripts.cluster import Database, rows, value
from scripts.make_fixture import FIXTURES, QUIET, server_archive
from scripts.server_settings import TEST_SETTINGS

TABLES = ("logs", "keyed_early", "keyed_late")
QUERIES = ["SELECT k FROM {} WHERE body @@ MATCH_PHRASE 'item 7 connection'",
           "SELECT count(*) FROM {} WHERE tags->>'peer' = 'n2'", "SELECT * FROM {} WHERE k = 4320",
           "SELECT service, count(*), max(took), approx_percentile(took, 0.9) FROM {} GROUP BY 1",
           "SELECT time_bucket('1 hour', at, 'Europe/Berlin'), count(*) FROM {} GROUP BY 1",
           "SELECT k FROM {} ORDER BY at DESC, k LIMIT 5"]
# For views that only version 1 would have made. It had no time_key.
AS_OF_VERSION_1 = """
    UPDATE pg_trigger SET tgargs = decode(replace(replace(encode(tgargs, 'escape'),
        'format=2', 'format=1'), 'time_key=1', 'time_key=0'), 'escape')
    WHERE tgname = 'continuous_view'"""
MEMBERS = """
    SELECT pg_describe_object(classid, objid, 0), CASE classid
        WHEN 'pg_proc'::regclass THEN (
            SELECT concat(proacl, CASE prokind WHEN 'a' THEN (
                SELECT (aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggtransspace)::text
                FROM pg_aggregate WHERE aggfnoid = objid) ELSE pg_get_functiondef(objid) END)
            FROM pg_proc WHERE oid = objid)
        WHEN 'pg_class'::regclass THEN (
            SELECT concat(relacl, reloptions, pg_get_viewdef(objid), objid = ANY (extconfig), ARRAY(
                SELECT (attname, atttypid::regtype, attnotnull) FROM pg_attribute
                WHERE attrelid = objid AND attnum > 0 ORDER BY attnum))
            FROM pg_class WHERE oid = objid)
        WHEN 'pg_namespace'::regclass THEN (SELECT nspacl::text FROM pg_namespace WHERE oid = objid)
        END
    FROM pg_depend JOIN pg_extension ON oid = refobjid AND refclassid = 'pg_extension'::regclass
    WHERE extname = 'columnar' AND deptype = 'e' ORDER BY 1"""


@pytest.fixture(params=sorted(FIXTURES.glob("version_*")), ids=lambda folder: folder.name)
def old(request, own_cluster, installation):
    archive = server_archive(request.param, installation)
    if not archive.exists():
        pytest.skip("stored by another major version of PostgreSQL")
    database = Database(own_cluster().unpack(archive, TEST_SETTINGS | QUIET).start(), "postgres")
    with database.connect() as db:
        # 15.20 gives every column the option pg_attver, which earlier releases cannot restore.
        if db.info.server_version < 150020:
            db.execute("UPDATE pg_attribute SET attoptions = NULL WHERE attrelid >= 16384")
    return database


def assert_same(db, query, name):
    ours, oracle = (sorted(rows(db, f"SELECT r::text FROM ({query.format(relation)}) r"))
                    for relation in (name, f"{name}_oracle"))
    assert ours == oracle != [], (query, name)


def assert_whole(db):
    for name, in rows(db, "SELECT left(viewname, -7) FROM pg_views WHERE viewname ~ '_oracle$'"):
        assert_same(db, "TABLE {}", name)
    for query in QUERIES:
        assert_same(db, query, "logs")
        assert_same(db, query, "keyed")
    for table in TABLES:
        assert_sound(db, table)


def assert_policies_hold(database):
    with database.connect("panel") as panel:
        assert value(panel, "SHOW columnar.workload_group") == "dashboards"
        with pytest.raises(errors.QueryCanceled, match='"limit"'):
            panel.execute("TABLE logs")


def work(db, first):
    """Everything that version 1's manual does from day to day."""
    db.execute("CALL change('2999-10-26 12:00Z', %s::int, %s::int)", [first, first + 1500])
    assert_whole(db)
    for table in TABLES:
        compact(db, table)
    db.execute("SELECT columnar.expire('logs');"
               "SELECT columnar.vacuum_continuous_view(view, true) FROM columnar.continuous_views")
    assert rows(db, "SELECT count(part_1), count(pack) > 0 FROM columnar_views.hours_states "
                    "WHERE kind = 1") == [(0, True)]
    assert "Continuous View" in str(rows(db, f"EXPLAIN {QUERIES[4].format('keyed')}"))
    db.execute("VACUUM ANALYZE logs, keyed")
    db.execute(f"CALL view_of('new{first}', '', 'SELECT service, max(k) FROM %s GROUP BY 1', "
               f"'keyed', 'twin'); CREATE TABLE copy{first} USING columnar AS TABLE logs;"
               f"CREATE INDEX ON copy{first} USING inverted (body);"
               "SELECT columnar.show_create_table('logs')")
    for view, in rows(db, "SELECT viewname FROM pg_views WHERE schemaname = 'columnar'"):
        db.execute(f"TABLE columnar.{view}")
    assert_whole(db)


def test_works_before_the_update_and_after(old):
    with old.connect() as db, old.connect() as bystander:
        assert_whole(db)
        assert_policies_hold(old)
        work(bystander, 6000)
        db.execute("ALTER EXTENSION columnar UPDATE")
        assert_whole(db)
        assert_policies_hold(old)
        work(bystander, 8000)


def test_updated_at_once_it_is_as_good_as_new(old, db, new_cluster):
    with old.connect() as updated:
        updated.execute("ALTER EXTENSION columnar UPDATE")
        assert rows(updated, MEMBERS) == rows(db, MEMBERS)
        assert_whole(updated)
    restored = new_cluster().create_database(extension=False)
    restored.psql("CREATE ROLE panel LOGIN;" + old.cluster.run("pg_dump", old.name))
    with restored.connect() as connection:
        assert_whole(connection)
    assert_policies_hold(restored)


@pytest.mark.parametrize("data_is_later", [False, True])
def test_a_dump_from_before_the_update_restores(old, new_cluster, data_is_later):
    restored = new_cluster().create_database(extension=False)
    restored.psql("CREATE ROLE panel LOGIN;"
                  + old.cluster.run("pg_dump", *["--schema-only"] * data_is_later, old.name))
    if data_is_later:
        old.psql("SELECT columnar.vacuum_continuous_view('hours')")
        restored.psql(old.cluster.run("pg_dump", "--data-only", old.name))
    with restored.connect() as connection:
        assert_whole(connection)
        work(connection, 6000)


def test_an_old_view_does_not_expire_by_another_time_than_its_tables(db):
    db.execute(f"""
        CREATE TABLE t (at timestamptz, born timestamp) USING columnar;
        CREATE VIEW v WITH (CONTINUOUS, retention = '1 year') AS
        SELECT born::date, at::date, count(*) FROM t GROUP BY 1, 2;
        {AS_OF_VERSION_1}; GRANT SELECT ON t TO PUBLIC;
        INSERT INTO t VALUES (now(), '1980-01-01')""")
    db.execute("SELECT columnar.vacuum_continuous_view('v')")
    assert value(db, "SELECT count FROM v") == 1


def test_an_old_target_does_not_sum_averages(db):
    db.execute(f"""
        CREATE TABLE t (k int, v int); CREATE TABLE means (k int, mean numeric);
        CREATE VIEW v WITH (CONTINUOUS, target = means) AS SELECT k, avg(v) FROM t GROUP BY 1;
        {AS_OF_VERSION_1}; ALTER TABLE means ADD PRIMARY KEY (k);
        INSERT INTO t VALUES (1, 10), (1, 20); INSERT INTO t VALUES (2, 5)""")
    with pytest.raises(errors.FeatureNotSupported, match='cannot combine column "mean"'):
        db.execute("INSERT INTO t VALUES (3, 1), (1, 30)")
    assert rows(db, "TABLE means ORDER BY k") == [(1, 15), (2, 5)]
