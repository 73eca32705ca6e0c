"""Who may make and read a view, and whose rights maintain it."""

import pytest
from psycopg.errors import InsufficientPrivilege

from scripts.cluster import rows, value

TOTALS = "CREATE VIEW totals WITH (CONTINUOUS) AS SELECT k, count(*) FROM t GROUP BY k"
ROLES = ["view_owner", "view_writer", "view_reader"]


@pytest.fixture
def roles(db, connect):
    db.execute("".join(f"CREATE ROLE {role} LOGIN;" for role in ROLES) + """
        CREATE TABLE t (k int, secret text) USING columnar;
        INSERT INTO t VALUES (1), (2);
        GRANT CREATE ON SCHEMA public TO PUBLIC;
        GRANT SELECT (k), TRIGGER ON t TO view_owner;
        GRANT INSERT ON t TO view_writer""")
    connections = [connect(user=role) for role in ROLES]
    yield connections
    for connection in connections:
        connection.close()
    for role in ROLES:
        db.execute(f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")


def refused(connection, *statements):
    for statement in statements:
        with pytest.raises(InsufficientPrivilege):
            connection.execute(statement)


def test_rights_are_those_of_a_plain_view(db, roles):
    owner, writer, reader = roles
    db.execute("GRANT SELECT ON t TO view_writer")
    refused(writer, TOTALS)
    refused(owner, TOTALS.replace("count(*)", "max(secret)"))
    db.execute("REVOKE SELECT ON t FROM view_writer")
    owner.execute(f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO view_reader; {TOTALS}")
    writer.execute("INSERT INTO t VALUES (1)")
    assert sorted(rows(reader, "TABLE totals")) == [(1, 2), (2, 1)]
    assert rows(reader, "SELECT table_name FROM information_schema.tables"
                        " WHERE table_name ~ 'total'"
                ) == [("totals",)]
    refused(writer, "TABLE totals")
    refused(reader, "TABLE t", "TABLE columnar_views.totals_states", "DROP VIEW totals",
            "ALTER VIEW totals SET (keep_history = false)",
            *(f"SELECT columnar.{verb}_continuous_view('totals')"
              for verb in ("rebuild", "vacuum", "analyze")))

    # The owner learns nothing of rows that come while it may not read the table.
    db.execute("REVOKE SELECT (k) ON t FROM view_owner")
    writer.execute("INSERT INTO t VALUES (3)")
    refused(reader, "TABLE totals")
    owner.execute("SELECT columnar.vacuum_continuous_view('totals')")
    assert value(owner, "SELECT max(key_1) FROM columnar_views.totals_states") == 2
    db.execute("ALTER VIEW totals OWNER TO CURRENT_USER")
    refused(owner, "TABLE columnar_views.totals_states")
    assert sorted(rows(reader, "TABLE totals")) == [(1, 2), (2, 1), (3, 1)]


def test_row_level_security(db, roles):
    owner, writer, reader = roles
    owner.execute(TOTALS + "; CREATE VIEW plain AS SELECT k, count(*) FROM t GROUP BY k")
    db.execute(TOTALS.replace("totals", "all_rows") + """;
        GRANT SELECT ON totals, plain, all_rows TO view_reader;
        ALTER TABLE t ENABLE ROW LEVEL SECURITY;
        CREATE POLICY some_rows ON t USING (k = 1 OR current_user = 'view_owner')
            WITH CHECK (true)""")
    writer.execute("INSERT INTO t VALUES (1), (3)")
    for connection, groups in [(reader, 1), (owner, 3)]:
        assert sorted(rows(connection, "TABLE totals")) == sorted(rows(connection, "TABLE plain"))
        assert value(connection, "SELECT count(*) FROM totals") == groups
    assert value(reader, "SELECT count(*) FROM all_rows") == 3


def test_a_view_on_a_view_shows_no_more_than_the_inner_one(db, roles):
    owner, _, _ = roles
    owner.execute(TOTALS)
    db.execute("CREATE VIEW total WITH (CONTINUOUS) AS SELECT sum(count) FROM totals")
    db.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    for limit in range(3):
        db.execute(f"DROP POLICY IF EXISTS low ON t; CREATE POLICY low ON t USING (k <= {limit})")
        assert value(db, "TABLE total") == (limit or None)
        db.execute("SELECT columnar.rebuild_continuous_view('total')")
    db.execute("ALTER TABLE t DISABLE ROW LEVEL SECURITY; REVOKE SELECT (k) ON t FROM view_owner")
    refused(db, "TABLE total")


def test_where_functions_are_not_public_by_default(db, roles):
    owner, writer, _ = roles
    db.execute("""ALTER TABLE t SET ACCESS METHOD heap; DROP EXTENSION columnar;
                  ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
                  CREATE EXTENSION columnar""")
    owner.execute(TOTALS.replace("count(*)", "count(*), var_pop(k), var_pop(k::float8) AS f"))
    writer.execute("INSERT INTO t VALUES (1)")
    assert sorted(rows(owner, "TABLE totals")) == [(1, 2, 0, 0), (2, 1, 0, 0)]


def test_maintenance_runs_as_the_owner_with_a_fixed_search_path(db, roles):
    owner, writer, _ = roles
    owner.execute("""
        CREATE FUNCTION describe(k int) RETURNS text LANGUAGE plpgsql IMMUTABLE
            AS $$ BEGIN RETURN current_user || abs(k); END $$;
        CREATE VIEW who WITH (CONTINUOUS) AS SELECT describe(k), count(*) FROM t GROUP BY 1""")
    writer.execute("""CREATE FUNCTION public.abs(int) RETURNS int LANGUAGE sql RETURN 99;
                      SET search_path = public, pg_catalog;
                      INSERT INTO t VALUES (-2)""")
    assert sorted(rows(owner, "TABLE who")) == [("view_owner1", 1), ("view_owner2", 2)]
    assert rows(writer, "SELECT current_user, abs(1)") == [("view_writer", 99)]


def test_capture_is_refused_from_another_table(db, roles):
    _, writer, _ = roles
    db.execute(TOTALS)
    state, table = rows(db, "SELECT states::oid, source::oid FROM columnar.continuous_views")[0]
    writer.execute(f"""
        CREATE TABLE mine (k int);
        CREATE TRIGGER copied AFTER INSERT ON mine FOR EACH ROW
            WHEN (columnar.capture_row({state}::oid, {table}::oid, 0::oid, NEW.tableoid, NEW.k))
            EXECUTE FUNCTION columnar.follow_table()""")
    refused(writer, "INSERT INTO mine VALUES (7)")
    assert value(db, "SELECT count(*) FROM totals") == 2


def test_a_tenant_sees_only_its_own_groups(db, roles):
    _, writer, reader = roles
    db.execute("""
        CREATE TABLE hits (at timestamptz, tenant text, page int) USING columnar
            WITH (retention = '7 days');
        CREATE TABLE members AS SELECT 'view_reader' AS login, 'a' AS tenant;
        CREATE VIEW totals WITH (CONTINUOUS, security_invoker) AS
            SELECT tenant, count(*) FROM hits GROUP BY tenant;
        INSERT INTO hits SELECT now() - d * interval '1 day', t, d % 2
            FROM generate_series(0, 29) d, unnest('{a, b}'::text[]) t;
        ALTER TABLE hits ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON hits USING (EXISTS (
            SELECT FROM members WHERE login = current_user AND tenant = hits.tenant));
        GRANT SELECT ON totals TO PUBLIC; GRANT SELECT ON hits, members TO view_reader;
        CREATE POLICY odd ON hits AS RESTRICTIVE USING (page = 1)""")
    assert rows(reader, "TABLE totals") == [("a", 15)]
    db.execute("SELECT columnar.expire('hits')")
    refused(reader, "TABLE totals")  # The policy on pages cannot be applied to history.
    db.execute("DROP POLICY odd ON hits")
    assert rows(reader, "SELECT * FROM totals WHERE 1 / (ascii(tenant) - 98) < 0") == [("a", 30)]
    assert sorted(rows(db, "TABLE totals")) == [("a", 30), ("b", 30)]
    refused(writer, "TABLE totals")
    db.execute("ALTER VIEW totals RESET (security_invoker)")
    assert value(writer, "SELECT count(*) FROM totals") == 2


def test_the_right_to_restore_is_only_lent(db, roles):
    _, writer, _ = roles
    writer.execute("SET check_function_bodies = off; SET row_security = off;"
                   " SELECT set_config('search_path', '', false)")
    refused(writer, "CREATE TABLE columnar_views.mine (kind int)",
            "CREATE VIEW columnar_views.mine_query AS SELECT k FROM public.t")
    writer.execute("CREATE TABLE columnar_views.mine_marks (kind smallint)")
    assert not value(db, "SELECT has_schema_privilege('view_writer', 'columnar_views', 'CREATE')")


def test_late_rows_that_the_owner_may_not_see_are_refused(db, roles):
    owner, _, _ = roles
    db.execute("CREATE TABLE hits AS SELECT timestamptz '2020-01-01Z' AS at;"
               " GRANT ALL ON hits TO view_owner")
    owner.execute("""CREATE VIEW days WITH (CONTINUOUS, retention = '9 days') AS
                         SELECT at::date, count(*) FROM hits GROUP BY 1;
                     CREATE VIEW total WITH (CONTINUOUS) AS SELECT sum(count) FROM days""")
    db.execute("ALTER TABLE hits ENABLE ROW LEVEL SECURITY; INSERT INTO hits VALUES (now())")
    refused(db, "INSERT INTO hits VALUES ('2020-01-01Z')",
            "INSERT INTO hits VALUES (now()), ('2020-01-01Z')")
    db.execute("ALTER TABLE hits DISABLE ROW LEVEL SECURITY")
    assert value(db, "TABLE total") == 1
