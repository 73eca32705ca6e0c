"""Views through DDL, dumps, crashes, replication and the background worker."""

import re

import psycopg
import pytest

from scripts.cluster import rows, value, wait_until
from view_checks import Views, contents, scan_counts, state_of

TABLE = "CREATE TABLE t (id int PRIMARY KEY, at timestamptz DEFAULT now(), k int) USING columnar"
FILL = "INSERT INTO t (id, k) SELECT g, g % 3 FROM generate_series({}, {}) g"
COUNTS = "SELECT k, count(*) AS n FROM t GROUP BY k"
HIGHEST = "SELECT date_trunc('hour', at) AS hour, k, max(id) FROM t GROUP BY 1, 2"


def test_ddl_on_the_table(db, views):
    db.execute(f"{TABLE}; {FILL.format(1, 20)}")
    views.create(COUNTS)
    views.create(HIGHEST)
    for step, change in enumerate([
            "ADD COLUMN more int DEFAULT 1", "ALTER COLUMN more TYPE text", "DROP COLUMN more",
            "SET ACCESS METHOD heap", "SET ACCESS METHOD columnar", "DISABLE TRIGGER ALL",
            "ENABLE TRIGGER ALL; SET session_replication_role = replica"], 1):
        views.after(f"ALTER TABLE t {change}", FILL.format(100 * step, 100 * step + 5),
                    f"DELETE FROM t WHERE id = {step}")
    db.execute("""ALTER TABLE t RENAME k TO kind; ALTER TABLE t RENAME TO u;
                  ALTER VIEW v0 RENAME TO renamed; INSERT INTO u VALUES (0, now(), 9)""")
    assert rows(db, "SELECT n FROM renamed WHERE k = 9") == [(1,)]
    script = value(db, "SELECT columnar.show_create_table('u')")
    db.execute(f"DROP TABLE u CASCADE; {script}; INSERT INTO u VALUES (0, now(), 8)")
    assert rows(db, "TABLE renamed") == [(8, 1)]


def test_values_that_change_without_a_write(db, views):
    db.execute("""CREATE TYPE level AS ENUM ('low', 'high');
                  CREATE TABLE t (l level, k int, g int GENERATED ALWAYS AS (k + 1) STORED);
                  INSERT INTO t VALUES ('low', 1), ('high', 2)""")
    views.create("SELECT l::text, sum(g) FROM t GROUP BY 1")
    views.create("SELECT last(l, k) FROM t")
    views.after("ALTER TYPE level RENAME VALUE 'high' TO 'top'")
    views.vacuum()
    if db.info.server_version >= 170000:
        views.after("ALTER TABLE t ALTER g SET EXPRESSION AS (k + 2)")


def test_a_rebuild_reaches_the_views_on_a_view(db, views):
    weight = "CREATE OR REPLACE FUNCTION weight(k int) RETURNS int IMMUTABLE RETURN k * {}"
    db.execute(f"{TABLE}; {FILL.format(1, 20)}; {weight.format(1)}")
    views.create("SELECT k, sum(weight(k)) FROM t GROUP BY k")
    views.create("SELECT sum(sum) FROM v0")
    views.after(f"{weight.format(2)}; SELECT columnar.rebuild_continuous_view('v0')")


def test_a_view_cannot_be_cut_off_from_its_table(db, views):
    db.execute(TABLE)
    views.create(COUNTS)
    for (trigger,) in rows(db, "SELECT tgname FROM pg_trigger WHERE tgrelid = 't'::regclass"):
        with pytest.raises(psycopg.errors.DependentObjectsStillExist):
            db.execute(f"DROP TRIGGER {trigger} ON t")
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        db.execute('CREATE OR REPLACE RULE "_RETURN" AS ON SELECT TO v0 DO INSTEAD ' + COUNTS)
    views.after(FILL.format(1, 5))


def test_replacing_a_plain_view_keeps_the_types_of_its_columns(db):
    query = "SELECT k, id::numeric AS n FROM t"
    db.execute(f"""{TABLE}; {FILL.format(1, 3)};
                   CREATE TABLE narrow (k int, n int); CREATE TABLE wide (k int, n numeric);
                   CREATE VIEW v AS {query}; CREATE VIEW above AS SELECT sum(n + 1) FROM v""")
    with pytest.raises(psycopg.errors.InvalidObjectDefinition):
        db.execute(f"CREATE OR REPLACE VIEW v WITH (CONTINUOUS, target = narrow) AS {query}")
    db.execute(f"CREATE OR REPLACE VIEW v WITH (CONTINUOUS, target = wide) AS {query}")
    assert value(db, "TABLE above") == 9


def test_drop_extension_leaves_nothing(db, views):
    count = "SELECT (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_trigger)"
    db.execute("CREATE TABLE t (at timestamptz, id int, k int); CREATE TABLE sums (k int, n int)")
    before = rows(db, count)
    views.create(HIGHEST)
    views.create("SELECT k, count(*) FROM v0 GROUP BY k")
    views.create(COUNTS, "target = sums")
    db.execute("DROP EXTENSION columnar CASCADE; INSERT INTO t VALUES (now(), 1, 1)")
    db.execute("CREATE EXTENSION columnar")
    assert rows(db, count) == before


@pytest.fixture
def dumped(db, views):
    """A database with every kind of view, and what each shows."""
    db.execute(f"""
        {TABLE}; {FILL.format(1, 20)};
        CREATE TABLE sums (k int PRIMARY KEY, n bigint);
        CREATE TABLE parts (at timestamptz, k int) PARTITION BY LIST (k);
        CREATE TABLE p0 PARTITION OF parts FOR VALUES IN (0);
        CREATE TABLE p1 PARTITION OF parts DEFAULT USING columnar;
        CREATE MATERIALIZED VIEW scheduled WITH (refresh_interval = '1 day') AS {COUNTS};
        SET timezone = 'Asia/Kolkata'""")
    views.create(COUNTS)
    views.create(HIGHEST, "retention = '1 year'")
    views.create("SELECT k, sum(max) FROM v1 GROUP BY ROLLUP (k)")
    views.create("SELECT k, last(id::text, at), stddev(id), corr(id, k), count(DISTINCT id % 4)"
                 " FROM t WHERE id::text @@ MATCH_REGEXP '1' GROUP BY k ORDER BY 1")
    views.create("SELECT id, k, max(at) > '2000-01-01Z' FROM t GROUP BY id, ROLLUP (id % 2)")
    views.create("SELECT count(DISTINCT (k, id % 2)) FILTER (WHERE k > 0) FROM t")
    views.create(COUNTS, "target = sums")
    db.execute(f"""
        CREATE VIEW newer WITH (CONTINUOUS, populate = false) AS SELECT count(*) FROM t;
        CREATE VIEW history WITH (CONTINUOUS) AS SELECT count(*), max(k) FROM parts;
        {FILL.format(21, 30)}; INSERT INTO parts SELECT at, k FROM t; DROP TABLE p0""")


@pytest.mark.parametrize("form", ["plain", "parallel", "clean"])
def test_dump_and_restore(server, database, db, views, dumped, form):
    listing = "SELECT view::text, state, options FROM columnar.continuous_views ORDER BY 1"
    copy = server.create_database(extension=False)
    if form == "plain":
        copy.psql(server.run("pg_dump", database.name))
    else:
        folder = server.make_folder(f"dump_{form}")
        server.run("pg_dump", "--format=directory", "--no-sync", "--file", folder, database.name)
        restore = ["pg_restore", "--exit-on-error", "--dbname", copy.name, folder]
        server.run(*restore, "--jobs=3")
        if form == "clean":
            server.run(*restore, "--clean")
    with copy.connect() as restored:
        assert rows(restored, listing) == rows(db, listing)
        restored.execute(f"{FILL.format(31, 35)}; INSERT INTO parts VALUES (now(), 1)")
        restored.execute("SET timezone = 'Asia/Kolkata'")
        views.check(restored)
        assert rows(restored, "TABLE newer") == [(15,)]
        assert rows(restored, "TABLE history") == [(31, 2)]
        assert value(restored, "SELECT reloptions FROM pg_class WHERE relname = 'scheduled'"
                     ) == ["refresh_interval=1 day"]
        restored.execute("DROP TABLE t, parts CASCADE")
        assert rows(restored, "SELECT relname FROM pg_class"
                              " WHERE relnamespace = 'columnar_views'::regnamespace") == []
    copy.drop()


def test_a_view_of_version_1_goes_on_following_inserts_only(server, database, db):
    db.execute(f"""{TABLE}; {FILL.format(1, 3)}; CREATE TABLE u AS SELECT 1 AS k;
        CREATE VIEW v WITH (CONTINUOUS, follow_joins = false) AS
            SELECT count(*) FROM t JOIN u USING (k)""")
    copy = server.create_database(extension=False)
    copy.psql(server.run("pg_dump", database.name).replace("format=2", "format=1"))
    with copy.connect() as restored:
        restored.execute(f"{FILL.format(4, 6)}; DELETE FROM u")
        assert rows(restored, "SELECT count, options FROM v, columnar.continuous_views") == [
            (2, "continuous, follow_joins = false")]
    copy.drop()


def test_half_restored_views_never_answer_wrongly(server, database, db, views):
    db.execute(f"{TABLE}; {FILL.format(1, 20)}")
    views.create(COUNTS)
    copy = server.create_database(extension=False)
    copy.psql(server.run("pg_dump", "--section=pre-data", database.name))
    with copy.connect() as restored:
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
            restored.execute("TABLE v0")
        # The data last, so that the triggers see the table's rows and the states come as well.
        for section in ("post-data", "data"):
            copy.psql(server.run("pg_dump", f"--section={section}", database.name))
        assert contents(restored, "TABLE v0") == contents(db, COUNTS)
    copy.drop()


def test_a_restore_of_data_alone_in_the_replica_role(server, database, db, views):
    db.execute(f"{TABLE}; {FILL.format(1, 20)}")
    views.create(COUNTS)
    copy = server.create_database(extension=False)
    copy.psql(server.run("pg_dump", "--schema-only", database.name))
    copy.psql("SET session_replication_role = replica;"
              + server.run("pg_dump", "--data-only", database.name))
    with copy.connect() as restored:
        views.check(restored)
    copy.drop()


def test_retention_waits_for_the_views_of_a_restore(server, database, db, views):
    db.execute(f"{TABLE}; INSERT INTO t VALUES (1, now() - interval '9 days', 1), (2, now(), 1)")
    views.create(HIGHEST)
    views.create("SELECT k, count(*) FROM v0 GROUP BY k")
    copy = server.create_database(extension=False)
    dump = server.run("pg_dump", database.name)
    inner, outer = (line for line in dump.splitlines() if line.startswith("CREATE TRIGGER"))
    copy.psql("\n".join(line for line in dump.splitlines() if "TRIGGER" not in line))
    with copy.connect() as restored:
        # As if the dump had been lying for some days.
        restored.execute("ALTER TABLE t SET (retention = '7 days')")
        restored.execute("SELECT columnar.expire('t')")
        assert value(restored, "SELECT count(*) FROM t") == 2
        restored.execute(f"{inner} SELECT columnar.expire('t')")
        assert value(restored, "SELECT count(*) FROM v0") == 2
        for step in ["ALTER VIEW v0 SET (retention = '8 days')", outer]:
            restored.execute(f"{step}; SELECT columnar.vacuum_continuous_view('v0')")
        assert rows(restored, "SELECT (SELECT count(*) FROM v0), count FROM v1") == [(1, 2)]
    copy.drop()


def test_a_parallel_restore_waits_for_a_query_that_needs_a_primary_key(server, database, db, views):
    db.execute(TABLE)
    views.create("SELECT id, k, count(*) FROM t GROUP BY id")
    folder = server.make_folder("dump_order")
    server.run("pg_dump", "--format=directory", "--no-sync", "--file", folder, database.name)
    listing = server.run("pg_restore", "--list", "--verbose", folder)
    rule = re.search(r"^(\d+);.* RULE ", listing, re.MULTILINE)[1]
    assert rule in re.search(r" TRIGGER .*\n;\s*depends on:(.*)", listing)[1].split()


def test_the_worker_builds_repairs_folds_and_refreshes(new_cluster):
    cluster = new_cluster({"columnar.compactor_naptime": "20ms",
                           "columnar.enable_compactor": "off"})
    with cluster.create_database().connect() as db:
        own = Views(db)
        db.execute(f"""
            {TABLE}; {FILL.format(1, 20)};
            CREATE TABLE sums (k int PRIMARY KEY, n bigint);
            CREATE MATERIALIZED VIEW scheduled WITH (refresh_interval = '1 day') AS {COUNTS};
            CREATE UNIQUE INDEX ON scheduled (k);
            ALTER MATERIALIZED VIEW scheduled SET (fillfactor = 90);
            ALTER MATERIALIZED VIEW scheduled SET (refresh_interval = '100 ms');
            CREATE VIEW broken WITH (CONTINUOUS, populate = background) AS
                SELECT sum(1 / (id - 1)) FROM t;
            CREATE VIEW filled WITH (CONTINUOUS, populate = background, target = sums) AS
                {COUNTS}""")
        own.create(HIGHEST, "populate = background")
        own.after(FILL.format(21, 30))
        assert state_of(db, "v0") == state_of(db, "filled") == "building"
        cluster.configure({"columnar.enable_compactor": "on"})
        cluster.reload()
        wait_until(lambda: [state_of(db, view) for view in ("v0", "filled", "broken")]
                   == ["ready", "ready", "failed"], "the views are built")
        assert "division by zero" in value(
            db, "SELECT max(last_error) FROM columnar.continuous_views")
        own.after(FILL.format(31, 40), FILL.format(41, 50))
        assert contents(db, "TABLE sums") == contents(db, COUNTS)
        db.execute("DROP VIEW broken; DELETE FROM t WHERE id = 50")
        groups = value(db, "SELECT count(*) FROM v0")
        wait_until(lambda: scan_counts(db, "v0") == (groups, 0), "the view is folded")
        wait_until(lambda: contents(db, "TABLE scheduled") == contents(db, COUNTS), "the refresh")
        own.check()


def test_crashes_and_a_standby(new_cluster, new_standby):
    cluster = new_cluster({"columnar.enable_compactor": "off"})
    database = cluster.create_database()
    with database.connect() as db:
        own = Views(db)
        db.execute(f"""
            {TABLE}; CREATE UNLOGGED TABLE fleeting AS SELECT 1 AS k;
            CREATE TABLE mixed (k int) PARTITION BY LIST (k);
            CREATE TABLE lasting PARTITION OF mixed FOR VALUES IN (1);
            CREATE UNLOGGED TABLE passing PARTITION OF mixed FOR VALUES IN (2);
            CREATE TABLE dropped PARTITION OF mixed FOR VALUES IN (3);
            INSERT INTO mixed SELECT 1 FROM generate_series(1, 5000);
            INSERT INTO mixed VALUES (2), (3);
            CREATE VIEW emptied WITH (CONTINUOUS) AS SELECT count(*) FROM mixed;
            CREATE TABLE saved AS TABLE dropped; DROP TABLE dropped""")
        own.create(COUNTS)
        own.create(HIGHEST)
        db.execute("CREATE VIEW lost WITH (CONTINUOUS) AS SELECT count(*) FROM fleeting")
        own.after(FILL.format(1, 20), FILL.format(21, 30), "DELETE FROM t WHERE id = 30")
    for point, view in [("view_fold", "v0"), ("view_repair", "v1")]:
        with database.connect() as db, cluster.crashing(), pytest.raises(psycopg.OperationalError):
            db.execute(f"SET columnar.fault_point = '{point}:kill'")
            db.execute("SELECT columnar.vacuum_continuous_view(%s)", [view])
    with database.connect() as db:
        own.check(db)
        assert value(db, "TABLE lost") == 0
        # The marks that told of the dropped partition are gone, before a repair and after it.
        for first in ["SELECT", "SELECT columnar.vacuum_continuous_view('emptied')"]:
            with db.transaction(force_rollback=True):
                db.execute(f"{first}; ALTER TABLE mixed ATTACH PARTITION saved FOR VALUES IN (3)")
                assert value(db, "TABLE emptied") == 5001
            for rest in ["INSERT INTO saved VALUES (3); ALTER TABLE mixed ATTACH PARTITION saved "
                         "FOR VALUES IN (3)", "CREATE TABLE again PARTITION OF mixed DEFAULT;"
                         "INSERT INTO mixed TABLE saved"]:
                with pytest.raises(psycopg.Error, match="twice"):
                    db.execute(f"{first}; {rest}")
        db.execute("ALTER TABLE mixed DETACH PARTITION passing; ANALYZE mixed")
        assert value(db, "TABLE emptied") == 5001
    with database.on(new_standby(cluster)).connect() as standby:
        assert value(standby, "SELECT count(*) FROM mixed") == 5000
        own.check(standby)
        assert scan_counts(standby, "v1")[1] == 1
        assert state_of(standby, "v1") == "ready"


def test_rows_from_logical_replication(server, database, db, new_cluster):
    db.execute(f"{TABLE.replace('columnar', 'heap')}; {FILL.format(1, 20)}")
    db.execute("CREATE TABLE notes (id int PRIMARY KEY, note text)")
    parts = """CREATE TABLE parts (k int PRIMARY KEY) PARTITION BY LIST (k);
               CREATE TABLE p0 PARTITION OF parts FOR VALUES IN (0);
               CREATE TABLE p1 PARTITION OF parts DEFAULT;
               CREATE VIEW arrived WITH (CONTINUOUS, populate = false) AS
                   SELECT count(*) FROM parts"""
    db.execute(parts.replace("(0)", "(0, 1)") + "; INSERT INTO parts VALUES (0)")
    db.execute("CREATE PUBLICATION changes FOR TABLE t, notes, parts, columnar_views.arrived_states"
               " WITH (publish_via_partition_root)")
    subscriber = new_cluster({"wal_retrieve_retry_interval": "20ms"})
    with subscriber.create_database().connect() as copy:
        own = Views(copy)
        copy.execute(f"{TABLE}; CREATE TABLE sums (k int PRIMARY KEY, n bigint)")
        own.create(COUNTS)
        own.create(HIGHEST)
        copy.execute("CREATE TABLE notes (id int PRIMARY KEY, note text)")
        own.create("SELECT max(length(note)) FROM notes")
        copy.execute(parts)
        copy.execute(f"CREATE VIEW inserted WITH (CONTINUOUS, target = sums) AS {COUNTS}")
        copy.execute(f"CREATE SUBSCRIPTION changes CONNECTION '{database.conninfo()}'"
                     " PUBLICATION changes")
        try:
            for change in ["SELECT", f"{FILL.format(21, 500)}; UPDATE t SET k = 7 WHERE id < 9",
                           "DELETE FROM t WHERE id > 490", f"TRUNCATE t; {FILL.format(1, 5)}"]:
                db.execute(change)
                wait_until(lambda: contents(copy, COUNTS) == contents(db, COUNTS), "it arrives")
                own.check()
            assert value(copy, "SELECT sum(n) FROM sums") == 505

            # The deleted value is stored out of line, in a file that TRUNCATE removes.
            db.execute("INSERT INTO notes SELECT 1, string_agg(md5(g::text), '')"
                       " FROM generate_series(1, 999) g")
            wait_until(lambda: rows(copy, "SELECT id FROM notes") == [(1,)], "it arrives")
            wait_until(lambda: value(copy, "SELECT bool_and(srsubstate = 'r')"
                                           " FROM pg_subscription_rel"), "the copying is over")
            db.execute("UPDATE parts SET k = 1")
            db.execute("DELETE FROM notes; TRUNCATE notes; INSERT INTO notes VALUES (2, 'short')")
            wait_until(lambda: rows(copy, "SELECT id FROM notes") == [(2,)], "it arrives", 4)
            own.check()
            assert rows(copy, "SELECT count, k FROM arrived, parts") == [(1, 1)]
        finally:
            copy.execute("DROP SUBSCRIPTION changes")


def test_an_insert_looks_once_for_the_rows_of_all_dropped_partitions(db):
    db.execute("CREATE TABLE t (id int, k int) PARTITION BY RANGE (id);"
               "CREATE TABLE rest PARTITION OF t DEFAULT USING heap;"
               f"CREATE VIEW v WITH (CONTINUOUS) AS {COUNTS}; {FILL.format(1000, 1099)}")
    for first in range(0, 100, 10):
        db.execute(f"CREATE TABLE p PARTITION OF t FOR VALUES FROM ({first}) TO ({first + 10});"
                   f"{FILL.format(first, first + 9)}; DROP TABLE p")
    scans = "SELECT pg_stat_get_xact_numscans('rest'::regclass)"
    with db.transaction():
        before = value(db, scans)
        db.execute(FILL.format(2000, 2000))
        assert value(db, scans) - before == 2  # One from each end.
    for first in 0, 40, 90:
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="twice"):
            db.execute(FILL.format(first, first + 4))
    assert value(db, "SELECT sum(n) FROM v") == 201
