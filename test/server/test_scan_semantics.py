"""Statements that take a scan off its usual path. Each must do what it does on heap."""

import threading

import psycopg
import pytest
from scan_checks import PARALLEL, apply_settings, scan_of, scans_of

from scripts.cluster import rows, value, wait_until

SCRIPTS = {
    "errors only from rows that get there": [
        "SELECT count(*) FROM t WHERE v <> 0 AND 10 / v > 1",
        "SELECT sum(10 / v) FILTER (WHERE v <> 0), count(DISTINCT 10 / v) FILTER (WHERE v > 0) "
        "FROM t",
        "SELECT sum(CASE WHEN v = 0 THEN 0 ELSE 10 / v END) FROM t",
        "SELECT id FROM t WHERE v <> 0 ORDER BY 10 / v, id LIMIT 3",
        "SELECT v, count(DISTINCT s), count(*) FROM t GROUP BY v "
        "HAVING 10 / sum(v) + 1 > 0 AND sum(v) > 0 ORDER BY v",
        "DELETE FROM t WHERE v = 0", "SELECT sum(10 / v) FROM t WHERE 10 / v > 0"],
    "errors from rows that do": [
        "SELECT count(*) FROM t WHERE 10 / v > 1", "SELECT max(id * 2147483) FROM t",
        "SELECT max((id * 10)::int2) FROM t", "SELECT sum(v * 1e308::float8) FROM t",
        "SELECT avg(v * 1e200::float8) FROM t", "SELECT sum((doc->>'big')::int) FROM t",
        "SELECT count(*) FROM t WHERE s ~ 'absent('", "SELECT count(*) FROM t WHERE s LIKE 's\\'"],
    "constants that are never reached": [
        "SET plan_cache_mode = force_generic_plan",
        "PREPARE p(int) AS SELECT count(*), max(CASE WHEN v > 99 THEN 1 / $1 END), "
        "count(*) FILTER (WHERE v > 99 AND id = 1 / $1) FROM t WHERE $1 = 0 OR id > 10 / $1",
        "EXECUTE p(0)", "EXECUTE p(5)", "EXECUTE p(NULL)",
        "PREPARE since(text) AS SELECT count(*) FROM t WHERE $1 = '' OR at > $1::timestamptz",
        "EXECUTE since('')", "EXECUTE since('2026-03-01 01:00Z')",
        "SELECT count(*) FROM t WHERE id % 2 = 2 AND v + 0 = (SELECT generate_series(1, 2))"],
    "parameters": [
        "SET plan_cache_mode = force_generic_plan",
        "PREPARE p(text, int[], text, int) AS SELECT id, doc->>$1 FROM t "
        "WHERE v = ANY ($2) AND s LIKE $3 ORDER BY at DESC LIMIT $4",
        "EXECUTE p('k', '{1,2}', 's%', 3)", "EXECUTE p(NULL, '{3,NULL}', '%1', 700)",
        "EXECUTE p('k', '{}', '%', 1)", "EXECUTE p('k', '{0}', '%', NULL)",
        "SELECT g, (SELECT sum(v * g) FROM t), (SELECT count(DISTINCT v % g) + count(*) FROM t) "
        "FROM generate_series(1, 3) g"],
    "limits": [
        "SELECT count(*) FROM (SELECT FROM t ORDER BY v FETCH FIRST 2 ROWS WITH TIES) few",
        "SELECT id FROM t ORDER BY at LIMIT 0", "SELECT id FROM t ORDER BY at LIMIT 2 OFFSET 8999",
        "SELECT id FROM (SELECT id FROM t LIMIT 20 OFFSET 8185) few",
        "SELECT id FROM (SELECT id FROM t ORDER BY at DESC OFFSET 0) t WHERE id % 999 = 0 LIMIT 8",
        "SELECT id FROM t ORDER BY at DESC LIMIT 2 FOR UPDATE",
        "SELECT id, generate_series(1, v) FROM t ORDER BY at LIMIT 9",
        "SELECT min(at), max(id) FROM t WHERE v = 1",
        "SELECT id FROM (SELECT id, at FROM t UNION ALL SELECT -id, at FROM t) u "
        "ORDER BY at, id LIMIT 3"],
    "unions": [
        "CREATE TABLE words USING {method} AS SELECT at, (ARRAY['a', 'B', 'c', 'D'])[id % 4 + 1] "
        "AS word, CASE id WHEN 7 THEN 'Infinity' ELSE id::real END AS amount FROM t",
        """CREATE TABLE sorted USING {method} AS SELECT at, 'b' COLLATE "und-x-icu", v::real"""
        " FROM t",
        "CREATE VIEW all_words AS TABLE words UNION ALL TABLE sorted",
        "SELECT word FROM all_words ORDER BY word LIMIT 3",
        "SELECT word FROM all_words ORDER BY word DESC LIMIT 3",
        "SELECT avg(amount) FROM all_words"],
    "whole rows and system columns": [
        "SELECT t FROM t WHERE id = 5", "SELECT t, doc->'k' FROM t ORDER BY at DESC LIMIT 2",
        "SELECT count(DISTINCT ctid), count(t), count(xmin) FROM t",
        "SELECT tableoid::regclass::text, count(*) FROM t WHERE t IS NOT NULL GROUP BY 1"],
    "volatile functions and subqueries": [
        "CREATE SEQUENCE calls", "SELECT id FROM t WHERE nextval('calls') % 2 = 0 LIMIT 3",
        "SELECT id, nextval('calls') FROM t ORDER BY at DESC LIMIT 2",
        "SELECT sum(nextval('calls')) FROM t WHERE v = 1",
        "SELECT id, (SELECT doc->>'k' || g FROM generate_series(1, 1) g) FROM t "
        "WHERE id < 9 AND v > (SELECT count(*) FROM generate_series(1, id, 3))"],
    "grouping": [
        "SELECT v, s, count(*) FROM t GROUP BY ROLLUP (v, s) ORDER BY 1, 2",
        "SELECT v + 1, rank() OVER (ORDER BY sum(id)) FROM t GROUP BY v ORDER BY 1",
        "SELECT 1 FROM t HAVING true", "SELECT 'x', count(*) FROM t WHERE v = 9 GROUP BY 1",
        "SELECT count(*), count(DISTINCT v), sum(v) FROM t WHERE v = 9",
        "SELECT count(*), count(DISTINCT s) FROM t GROUP BY v ORDER BY sum(id) + v LIMIT 2",
        "SELECT avg(v::float8), round(stddev(v::float8)::numeric, 9), sum(-id::int8 * 99999) "
        "FROM t",
        "SELECT count(*) FROM t WHERE now() IS NOT NULL GROUP BY v, v + 1 ORDER BY v",
        "CREATE AGGREGATE longest(text) (SFUNC = text_larger, STYPE = text, "
        "COMBINEFUNC = text_larger)", "SELECT longest(s), sum(at - '2026-01-01Z') FROM t"],
    "cursors": [
        "DECLARE c CURSOR FOR SELECT id FROM t WHERE v = 1", "FETCH 2 FROM c", "FETCH PRIOR FROM c",
        "FETCH LAST FROM c", "MOVE BACKWARD 300 FROM c", "FETCH BACKWARD 3 FROM c",
        "FETCH ABSOLUTE 1700 FROM c", "DELETE FROM t WHERE CURRENT OF c RETURNING id",
        "MOVE BACKWARD 5000 FROM c", "FETCH 1 FROM c", "FETCH FIRST FROM c",
        "DECLARE d SCROLL CURSOR FOR SELECT id FROM t ORDER BY at DESC LIMIT 5",
        "FETCH 3 FROM d", "FETCH PRIOR FROM d", "DELETE FROM t WHERE CURRENT OF d",
        "DECLARE e CURSOR FOR SELECT id FROM t ORDER BY at DESC LIMIT 4",
        "FETCH ALL FROM e", "FETCH BACKWARD ALL FROM e", "FETCH LAST FROM e",
        "DECLARE f CURSOR FOR SELECT id FROM t ORDER BY at FETCH FIRST 2 ROWS WITH TIES",
        "FETCH ALL FROM f", "FETCH BACKWARD 1 FROM f", "FETCH BACKWARD ALL FROM f"],
    "row-level security": [
        "CREATE ROLE scan_reader", "GRANT USAGE ON SCHEMA {schema} TO scan_reader",
        "GRANT SELECT ON t TO scan_reader", "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY visible ON t USING (v::text || '' <> '0')", "SET ROLE scan_reader",
        "SELECT count(*), min(v) FROM t WHERE 10 / v > 0",
        "SELECT id FROM t ORDER BY at DESC LIMIT 2", "SELECT max(10 / v) FROM t"]}


@pytest.fixture(scope="module")
def twins(server):
    database = server.create_database()
    with database.connect() as db:
        for method in ["heap", "columnar"]:
            db.execute(f"""
                CREATE SCHEMA on_{method};
                CREATE TABLE on_{method}.t USING {method} AS
                SELECT '2026-03-01Z'::timestamptz + g * interval '1 s' AS at, g AS id, g % 5 AS v,
                       's' || g % 3 AS s, jsonb_build_object('k', g, 'big', g * 1e6) AS doc
                FROM generate_series(1, 9000) g""")
        db.execute("SELECT columnar.compact('on_columnar.t')")
        yield db
    database.drop()


def transcript(db, method, script):
    results = []
    schema = f"on_{method}"
    with db.transaction(force_rollback=True):
        db.execute(f"SET LOCAL search_path = {schema}; DEALLOCATE ALL")
        for statement in script:
            try:
                with db.transaction():
                    text = statement.replace("{schema}", schema).replace("{method}", method)
                    cursor = db.execute(text, prepare=False)
                    results.append(cursor.fetchall() if cursor.description else None)
            except (psycopg.DataError, psycopg.errors.InvalidCursorState) as error:
                results.append(error.sqlstate)
    return list(zip(script, results))


@pytest.mark.parametrize("name", SCRIPTS)
def test_same_as_heap(twins, name):
    expected = transcript(twins, "heap", SCRIPTS[name])
    assert transcript(twins, "columnar", SCRIPTS[name]) == expected


def test_parallel_scan_is_restarted(twins):
    query = """SELECT g, total FROM generate_series(1, 3) g
               LEFT JOIN (SELECT v, sum(id) AS total FROM on_columnar.t GROUP BY v) sums ON v = g"""
    with twins.transaction(force_rollback=True):
        apply_settings(twins, PARALLEL | {"enable_material": "off", "enable_hashjoin": "off",
                                          "enable_mergejoin": "off", "enable_hashagg": "off",
                                          "columnar.enable_engine": "off"})
        scan = scan_of(twins, query)
        assert scan["Parallel Aware"] and scan["Rows Kept"] == 3 * 9000
        assert rows(twins, query) == [(g, sum(range(g, 9001, 5))) for g in (1, 2, 3)]


def test_equal_times_keep_their_order_of_arrival(db):
    db.execute("CREATE TABLE t (at date, line int) USING columnar;"
               "INSERT INTO t SELECT '2026-03-01', g FROM generate_series(1, 9000) g")
    db.execute("SELECT columnar.compact('t')")
    assert rows(db, "SELECT line FROM t ORDER BY at LIMIT 3") == [(1,), (2,), (3,)]
    assert rows(db, "SELECT line FROM t ORDER BY at DESC LIMIT 2") == [(9000,), (8999,)]


@pytest.mark.parametrize("statement, expected", [
    ("UPDATE t SET v = v + 1 WHERE doc->>'k' = 'a' AND v < 15 RETURNING v", [(12,)]),
    ("SELECT v, doc->>'k' FROM t WHERE v < 15 ORDER BY at LIMIT 1 FOR UPDATE", [(11, "a")])])
def test_rows_are_checked_again_after_a_concurrent_update(db, connect, statement, expected):
    db.execute("""CREATE TABLE t (at date, v int, doc jsonb) USING columnar;
                  INSERT INTO t VALUES ('2026-03-01', 9, '{"k": "a"}'),
                                       ('2026-03-02', 1, '{"k": "a"}')""")
    waiter = connect()
    results = []
    with db.transaction():
        db.execute("UPDATE t SET v = v + 10")
        thread = threading.Thread(target=lambda: results.extend(rows(waiter, statement)))
        thread.start()
        wait_until(lambda: value(db, "SELECT pg_blocking_pids(%s)", waiter.info.backend_pid),
                   "the statement waits")
    thread.join()
    assert results == expected


def test_a_small_compacted_table_is_updated_through_its_key(db):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, n bigint) USING columnar;"
               "INSERT INTO t SELECT generate_series(1, 5000), 0; SELECT columnar.compact('t')")
    db.execute("VACUUM ANALYZE t")
    assert scans_of(db, "UPDATE t SET n = n + 1 WHERE id = 1") == []


def test_scans_are_counted_in_statistics(db):
    db.execute("CREATE TABLE t USING columnar AS SELECT generate_series(1, 200) AS v")
    with db.transaction():
        db.execute("SELECT sum(v) FROM t")
        assert rows(db, "SELECT seq_scan, seq_tup_read FROM pg_stat_xact_user_tables "
                        "WHERE relname = 't'") == [(1, 200)]
