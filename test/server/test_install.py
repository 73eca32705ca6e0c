"""Creating and dropping the extension on a server that has other things on it."""

import pytest
from psycopg import errors

from scripts.cluster import rows, value, wait_until

# What TimescaleDB puts into the schema public.
OTHER_FUNCTIONS = """
    CREATE FUNCTION public.time_bucket(interval, timestamptz) RETURNS timestamptz
        IMMUTABLE RETURN timestamptz '1999-01-01Z';
    CREATE FUNCTION public.keep(anyelement, anyelement, timestamptz) RETURNS anyelement
        LANGUAGE sql AS 'SELECT $1';
    CREATE AGGREGATE public.first(anyelement, timestamptz) (SFUNC = keep, STYPE = anyelement);
    CREATE AGGREGATE public.last(anyelement, timestamptz) (SFUNC = keep, STYPE = anyelement);
"""

EVERY_FEATURE = """
    CREATE TABLE logs (time timestamptz, body text) USING columnar WITH (compression = lz4);
    CREATE INDEX ON logs USING inverted (body) WITH (parser = 'english');
    CREATE VIEW hours WITH (CONTINUOUS) AS
        SELECT time_bucket('1 hour', time) AS hour, count(*), last(body, time) FROM logs GROUP BY 1;
    INSERT INTO logs SELECT timestamptz '2026-01-01Z' + n * interval '1 s', 'line ' || n
        FROM generate_series(0, 7199) n;
    SELECT columnar.compact('logs');
    ANALYZE logs;
"""


@pytest.fixture
def plain(server):
    """A connection to a database without the extension."""
    database = server.create_database(extension=False)
    with database.connect() as connection:
        yield connection
    database.drop()


def test_it_can_be_created_in_single_user_mode(new_cluster):
    """Its objects then get OIDs below those of users."""
    cluster = new_cluster(start=False)
    cluster.run_as_server("postgres", "--single", "-D", cluster.data, "postgres",
                          stdin="CREATE EXTENSION columnar")
    with cluster.start().connect() as db:
        db.execute(EVERY_FEATURE)
        assert value(db, "SELECT count(*) FROM logs WHERE body @@ MATCH_ANY 'line'") == 7200
        assert value(db, "SELECT sum(count) FROM hours") == 7200


def test_without_preloading_it_says_what_to_do(new_cluster):
    with new_cluster({"shared_preload_libraries": ""}).connect() as db:
        for _ in range(2):
            with pytest.raises(errors.ObjectNotInPrerequisiteState,
                               match="shared_preload_libraries"):
                db.execute("CREATE EXTENSION columnar")
        assert value(db, "SELECT to_regnamespace('columnar')") is None


def test_a_clash_with_citus_is_explained(plain):
    plain.execute("""CREATE SCHEMA columnar;
                     CREATE ACCESS METHOD columnar TYPE TABLE HANDLER heap_tableam_handler;
                     ALTER EXTENSION plpgsql ADD ACCESS METHOD columnar""")
    with pytest.raises(errors.DuplicateObject, match='access method named "columnar"') as clash:
        plain.execute("CREATE EXTENSION columnar")
    assert "plpgsql" in clash.value.diag.message_detail
    # The other extension's tables are none of our business.
    plain.execute("CREATE TABLE t (k int) USING columnar WITH (fillfactor = 50);"
                  "INSERT INTO t VALUES (1); ALTER TABLE t SET (fillfactor = 60)")
    assert value(plain, "SELECT count(*) FROM t") == 1


def test_in_a_schema_of_its_own_it_lives_beside_timescaledb(plain):
    plain.execute(OTHER_FUNCTIONS)
    with pytest.raises(errors.DuplicateFunction, match="time_bucket"):
        plain.execute("CREATE EXTENSION columnar")
    plain.execute('CREATE SCHEMA "Our Own"; CREATE EXTENSION columnar SCHEMA "Our Own"')
    plain.execute('SET search_path = "Our Own", public')
    plain.execute(EVERY_FEATURE)
    hours = "SELECT time_bucket('1 hour', time)::text, count(*), last(body, time) " \
            'FROM "Our Own".logs GROUP BY time_bucket(\'1 hour\', time) ORDER BY 1'
    assert rows(plain, hours) == [("2026-01-01 00:00:00+00", 3600, "line 3599"),
                                  ("2026-01-01 01:00:00+00", 3600, "line 7199")]
    assert value(plain, "SELECT count(*) FROM logs WHERE body @@ MATCH_PHRASE 'line 77'") == 1

    plain.execute("RESET search_path")
    assert rows(plain, hours) == [("1999-01-01 00:00:00+00", 7200, None)]
    plain.execute("""INSERT INTO "Our Own".logs VALUES ('2026-01-01 01:59:59.5Z', 'line 77')""")
    assert value(plain, 'SELECT last FROM "Our Own".hours ORDER BY hour DESC') == "line 77"
    assert value(plain, """SELECT count(*) FROM "Our Own".logs
                           WHERE "Our Own".match_phrase(body, 'line 77')""") == 2


def catalog_sizes(db):
    catalogs = rows(db, """SELECT relname FROM pg_class WHERE relkind = 'r' AND NOT relisshared
                           AND relnamespace = 'pg_catalog'::regnamespace""")
    return {name: value(db, f"SELECT count(*) FROM {name}") for name, in catalogs}


def table_files(db):
    """Dropped files linger, empty, until the next checkpoint."""
    return rows(db, """SELECT file FROM pg_database, concat('base/', oid, '/') folder,
                                        pg_ls_dir(folder) file
                       WHERE datname = current_database()
                       AND (pg_stat_file(folder || file, true)).size > 0
                       AND substring(file FROM '^[0-9]+')::bigint >= 16384 ORDER BY 1""")


def test_drop_extension_leaves_nothing_behind(plain):
    plain.execute("CREATE TABLE kept (k int) USING heap")
    before = catalog_sizes(plain)
    plain.execute("CREATE EXTENSION columnar")
    plain.execute(EVERY_FEATURE)
    plain.execute("CREATE VIEW n WITH (CONTINUOUS) AS SELECT k, count(*) FROM kept GROUP BY k")
    plain.execute("""SELECT columnar.create_workload_policy('p', 'scan_rows > 1', 'cancel_query'),
                            columnar.create_workload_policy('q', 'username = postgres',
                                'set_session_variable "work_mem=1MB"')""")
    with pytest.raises(errors.DependentObjectsStillExist):
        plain.execute("DROP EXTENSION columnar")
    plain.execute("DROP EXTENSION columnar CASCADE")
    assert catalog_sizes(plain) == before
    assert table_files(plain) == []
    assert value(plain, "SHOW work_mem") == "4MB"
    wait_until(lambda: value(plain, "SELECT count(*) FROM pg_stat_activity "
                                    "WHERE datname = current_database()") == 1, "no worker is left")

    plain.execute("INSERT INTO kept VALUES (1)")
    plain.execute("CREATE EXTENSION columnar")
    plain.execute(EVERY_FEATURE)
    assert value(plain, "SELECT sum(count) FROM hours") == 7200
