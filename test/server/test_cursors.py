"""What changes between two fetches from a cursor acts as it does on a heap table."""

import socket
import struct

import psycopg
import pytest

from scripts.cluster import rows

ROLE = "pg_signal_backend"  # It has no privilege here.
TOKYO = "SET TimeZone = 'Asia/Tokyo'"


@pytest.fixture(scope="module")
def twins_database(server):
    """Three blocks, and a tail, in the order of `k`."""
    database = server.create_database()
    with database.connect() as db:
        db.execute("""
            CREATE TABLE on_heap AS
            SELECT timestamptz '2026-03-01 00:00Z' + k * interval '8 s' AS at, k,
                   'word' || k % 3 AS body, jsonb_build_object('a', k) AS tags,
                   k / 3::float8 AS third, 1.0 * k AS amount
            FROM generate_series(1, 20100) k;
            CREATE TABLE on_columnar (LIKE on_heap) USING columnar WITH (order_by = 'at');
            CREATE INDEX ON on_columnar USING inverted (body);
            INSERT INTO on_columnar SELECT * FROM on_heap WHERE k <= 20000;
            INSERT INTO on_columnar SELECT * FROM on_heap WHERE k > 20000;
            CREATE TABLE few AS SELECT generate_series(0, 9) AS digit;
            CREATE FUNCTION is_wanted(k int) RETURNS bool STABLE LANGUAGE plpgsql
                AS $$ BEGIN RETURN k % 3 = current_setting('my.n')::int; END $$;
            CREATE FUNCTION private(k int) RETURNS int STABLE LANGUAGE plpgsql
                AS $$ BEGIN RETURN k; END $$;
            REVOKE EXECUTE ON FUNCTION private FROM PUBLIC;
            ANALYZE""")
    yield database
    database.drop()


@pytest.fixture
def twins(twins_database):
    with twins_database.connect() as db:
        db.execute("SET TimeZone = 'UTC'; SET my.n = 1; SET columnar.enable_engine = always")
        yield db


def check_fetches(db, cursor, steps):
    answers = []
    for table in ["on_heap", "on_columnar"]:
        with db.transaction(force_rollback=True):
            db.execute(f"DECLARE c {cursor.format(table)}")
            results = [db.execute(step) for step in steps]
            answers.append([result.fetchall() for result in results if result.description])
    assert answers[0] == answers[1]
    assert any(answers[0])


CHANGES = [
    ("at::date = '2026-03-01'", TOKYO),
    ("at < timestamp '2026-03-01 12:00'", "SET TimeZone = 'America/Lima'"),
    ("extract(hour FROM at) IN (0, 20)", TOKYO),
    ("at::text LIKE '2026%'", "SET DateStyle = 'German'"),
    ("length(third::text) > 8", "SET extra_float_digits = -10"),
    ("k % 3 = current_setting('my.n')::int", "SET my.n = 2"),
    ("k / 9000 + 1 = current_setting('my.n')::int", "SET my.n = 3"),
    ("k = 1 OR k < 3000 * current_setting('my.n')::int", "SET my.n = 4"),
    ("body @@ match_any('word' || current_setting('my.n'))", "SET my.n = 0"),
    ("is_wanted(k)", "SET my.n = 2"),
    (f"k < 50 OR current_user = '{ROLE}'", f"SET ROLE {ROLE}"),
]


@pytest.mark.parametrize("condition, change", CHANGES)
def test_a_scan_follows_a_change(twins, condition, change):
    query = f"CURSOR FOR SELECT k, at::date FROM {{}} WHERE ({condition}) AND k % 100 < 9"
    check_fetches(twins, f"NO SCROLL {query}", [
        "FETCH 2 c", "SAVEPOINT s", change, "FETCH 3 c", "ROLLBACK TO s", "FETCH 2 c", change,
        "FETCH ALL c"])
    check_fetches(twins, f"SCROLL {query}", [
        "FETCH 40 c", "SAVEPOINT s", change, "FETCH BACKWARD 3 c", "MOVE ALL c", "ROLLBACK TO s",
        "FETCH BACKWARD 5 c", change, "FETCH BACKWARD 20000 c", "FETCH 3 c"])


@pytest.mark.parametrize("query", [
    "SELECT k FROM {} JOIN few ON digit = k % 10 WHERE at::date = '2026-03-01'",
    "SELECT k FROM {} JOIN few ON digit = k % 10 AND extract(hour FROM at) > digit",
    "SELECT k, lag(at::date) OVER () FROM {}",
    "SELECT k, jsonb_object_keys(tags) FROM {} WHERE at::date = '2026-03-01'",
    "SELECT k FROM {} WHERE at::text LIKE '%+00' ORDER BY at",
    "SELECT min(at)::date FROM {} GROUP BY k % 100 HAVING min(at)::text LIKE '%+00'"])
def test_the_nodes_above_follow_a_change(twins, query):
    twins.execute("SET enable_nestloop = off; SET enable_mergejoin = off")
    check_fetches(twins, f"NO SCROLL CURSOR FOR {query}",
                  ["FETCH 2 c", TOKYO, "FETCH 99 c", "MOVE 7000 c", "FETCH 99 c"])


@pytest.mark.parametrize("method", ["hashjoin", "mergejoin"])
def test_what_a_join_reads_first_keeps_its_settings(twins, method):
    twins.execute("SET enable_nestloop = off; SET enable_mergejoin = off;"
                  f"SET enable_hashjoin = off; SET enable_{method} = on")
    check_fetches(twins, "NO SCROLL CURSOR FOR SELECT true FROM {0} a JOIN {0} b USING (k) "
                         "WHERE b.at::date = '2026-03-01'", ["FETCH 2 c", TOKYO, "FETCH ALL c"])


def message(kind, body=b""):
    return kind + struct.pack("!i", len(body) + 4) + body


@pytest.mark.parametrize("change, is_refused", [(TOKYO, True), (f"SET ROLE {ROLE}", False)])
def test_a_portal_that_has_read_ahead_refuses_new_formats(twins, change, is_refused):
    """As JDBC fetches in parts, which libpq cannot."""
    query = b"SELECT k, lag(at::date) OVER () FROM on_columnar"
    fetch = message(b"E", b"p\0" + struct.pack("!i", 1))
    twins.execute("BEGIN")
    with socket.fromfd(twins.fileno(), socket.AF_UNIX, socket.SOCK_STREAM) as wire:
        wire.settimeout(60)
        wire.sendall(message(b"P", b"\0" + query + bytes(3)) + message(b"B", b"p" + bytes(8))
                     + fetch + message(b"Q", change.encode() + b"\0") + fetch + message(b"X"))
        answer = wire.makefile("rb").read()
    twins.close()
    assert answer.count(message(b"s")) >= 1
    assert (b"cannot go on fetching" in answer) == is_refused


@pytest.mark.parametrize("query", [
    "SELECT k FROM {} WHERE private(k) < 3",
    "SELECT k FROM {} WHERE k < private(3)",
    "SELECT k FROM {} WHERE k < 3 AND random() < private(k)",
    "SELECT private((tags->>'a')::int) FROM {} WHERE k < 3",
    "SELECT count(*) FROM {} WHERE body @@ match_any('word' || private(1))",
    "SELECT sum(private(k)) FROM {} GROUP BY private(k % 2) ORDER BY 1",
    "SELECT count(*) FROM {} JOIN few ON private(k) = digit",
    "SELECT k FROM {} ORDER BY at, private(k) LIMIT 2"])
def test_privileges_are_those_of_the_declaring_role(twins, query):
    check_fetches(twins, f"CURSOR FOR {query}", [f"SET ROLE {ROLE}", "FETCH ALL c"])
    twins.execute(f"GRANT SELECT ON on_columnar, few TO {ROLE}; SET ROLE {ROLE}")
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="function private"):
        twins.execute(f"BEGIN; DECLARE c CURSOR FOR {query.format('on_columnar')}")
    twins.execute(f"ROLLBACK; RESET ROLE; REVOKE SELECT ON on_columnar, few FROM {ROLE}")


def test_a_view_answers_a_cursor_under_another_role(db):
    db.execute("""
        CREATE TABLE t USING columnar AS
        SELECT timestamptz '2026-03-01Z' + k * interval '1 s' AS at
        FROM generate_series(1, 30000) k;
        CREATE MATERIALIZED VIEW v WITH (columnar.continuous) AS
        SELECT time_bucket('1h', at), count(*) FROM t GROUP BY 1; ANALYZE""")
    for query in ["SELECT * FROM v ORDER BY 1",
                  "SELECT time_bucket('1h', at), count(*) FROM t "
                  "WHERE at > '2026-03-01 00:10Z' GROUP BY 1 ORDER BY 1"]:
        assert "columnar_views" in str(rows(db, f"EXPLAIN (VERBOSE) {query}"))
        expected = rows(db, query)
        with db.transaction(force_rollback=True):
            db.execute(f"DECLARE c CURSOR FOR {query}; SET ROLE {ROLE}")
            assert rows(db, "FETCH ALL c") == expected
