"""Every kind of query and of write, against the plain query."""

import psycopg
import pytest

from scripts.cluster import rows, value
from view_checks import contents, scan_counts

TABLE = """CREATE TABLE t (id int PRIMARY KEY, at timestamptz, k int, s varchar(8), i2 int2,
                           i8 int8, n numeric, f float8, span interval, doc jsonb)"""
ROWS = """SELECT g,
                 CASE WHEN g % 41 > 0 THEN '2026-03-28Z'::timestamptz + g * interval '23 min' END,
                 nullif(g % 4, 3), 's' || nullif(g % 5, 0), g % 100, nullif(g % 7, 0) * 1e12,
                 round(g / 7.0, g % 3), g / 8.0, g * interval '1 min',
                 jsonb_build_object('a', g % 3)
          FROM generate_series({}, {}) g"""
QUERIES = [
    "SELECT count(*), count(k), sum(k), avg(i2), sum(i8), avg(i8) FROM t",
    "SELECT k, s, count(*), sum(i2) FILTER (WHERE id % 2 = 0), avg(k) FROM t GROUP BY 1, 2",
    "SELECT k, variance(i2), var_pop(i8), stddev(id), stddev_pop(i8) FROM t GROUP BY k",
    "SELECT k, sum(n), avg(n), stddev(n), var_samp(n), sum(span), avg(span) FROM t GROUP BY k",
    "SELECT s, sum(f), avg(f), avg(f::float4), stddev(f), corr(f, id), regr_count(f, k)"
    " FROM t GROUP BY s",
    "SELECT date_trunc('day', at) AS day, s, min(id), max(s), max(ARRAY[k]) AS top FROM t"
    " GROUP BY 1, 2",
    "SELECT at::date, bool_and(k > 0), bool_or(k > 1), bit_and(id), bit_or(i8) FROM t GROUP BY 1",
    "SELECT floor(extract(epoch from at) / 7200) * 7200 AS time, max(f) FROM t GROUP BY 1",
    "SELECT time_bucket('1 month', at, 'Asia/Kolkata'), k, min(n) FROM t GROUP BY 1, 2",
    "SELECT k, first(s, at), last(id, at), last_not_null(i8, at), approx_count_distinct(i2),"
    " approx_percentile(f, 0.9), counter_increase(i2, at) FROM t GROUP BY k",
    "SELECT k, count(DISTINCT s), sum(DISTINCT 100 / i2) FILTER (WHERE i2 > 0), avg(id),"
    " string_agg(DISTINCT s, ',' ORDER BY s) FROM t GROUP BY k",
    "SELECT count(DISTINCT k), max(id) FROM t WHERE id > 150",
    "SELECT s, sum(id) / count(*) + k AS mixed FROM t GROUP BY k, s HAVING count(*) > 9 ORDER BY 2",
    "SELECT count(*) FROM t HAVING count(*) > 150",
    "SELECT k, s, grouping(k, s), count(*), max(id) FROM t GROUP BY ROLLUP (k, s)",
    "SELECT DISTINCT k, doc->>'a' AS a FROM t",
    "SELECT id, s, count(*) FROM t GROUP BY id",
    "SELECT at, k, doc::json->>'a' AS a FROM t WHERE s = 's1' ORDER BY id",
    "SELECT 60 / k AS share, count(*), min(id) FROM t WHERE k <> 0 GROUP BY 1",
    "SELECT half, sum(id) FROM (SELECT id, id % 2 AS half FROM t WHERE k = 1) AS s GROUP BY 1",
    "SELECT key, value, count(*), max(id) FROM t, jsonb_each_text(doc) GROUP BY 1, 2",
    "SELECT n, count(*) FROM (SELECT k, count(*) AS n FROM t GROUP BY k) AS s GROUP BY n",
    "SELECT k, count(DISTINCT (s, i2 % 3)) FILTER (WHERE id > 5) FROM t GROUP BY k",
    "SELECT CASE s WHEN 's1' THEN to_date(s, 'xY') END,"
    " CASE WHEN s IS NULL THEN s::date END AS never, count(*) FROM t GROUP BY s",
    "SELECT count(*) FROM t WHERE s @@ MATCH_ANY 's1 s2'",
    "WITH a AS (SELECT k, id FROM t WHERE id > 3), b AS (SELECT k, id * 2 AS d FROM a),"
    " c AS (VALUES (0), (1)) SELECT k, max(d) FROM b WHERE k IN (TABLE c) GROUP BY k",
    "WITH a AS (SELECT k, id FROM t) SELECT count(*) FROM a WHERE id IN (SELECT k FROM a)",
]
WRITES = [
    f"INSERT INTO t {ROWS.format(101, 200)}",
    f"INSERT INTO t {ROWS.format(301, 301)}; INSERT INTO t (id) VALUES (302);"
    " DELETE FROM t WHERE id = 50",
    "UPDATE t SET k = k + 1, f = f * 2 WHERE id % 9 = 0",
    "DELETE FROM t WHERE id % 11 = 0 OR k = 2 OR s = 's4'",
    f"INSERT INTO t {ROWS.format(190, 210)} ON CONFLICT (id) DO UPDATE SET i2 = t.i2 + 1",
    """MERGE INTO t USING generate_series(195, 220) g ON id = g
       WHEN MATCHED AND g % 2 = 0 THEN DELETE
       WHEN MATCHED THEN UPDATE SET at = at - interval '2 days'
       WHEN NOT MATCHED THEN INSERT (id, k) VALUES (g, 0)""",
    "WITH gone AS (DELETE FROM t WHERE id < 9 RETURNING *)"
    " INSERT INTO t (id, k) SELECT -id, k FROM gone",
]


@pytest.mark.parametrize("method", ["heap", "columnar"])
def test_every_query_follows_every_write(db, views, method):
    db.execute(f"SET timezone = 'Europe/Berlin'; {TABLE} USING {method}")
    db.execute(f"INSERT INTO t {ROWS.format(1, 100)}")
    for query in QUERIES:
        views.create(query)
    views.after(*WRITES)
    with db.cursor().copy("COPY t (id, k, s) FROM STDIN") as copy:
        copy.write("500\t1\ts1\n501\t\\N\ts2\n")
    views.vacuum()
    views.after("DELETE FROM t", f"INSERT INTO t {ROWS.format(1, 9)}", "TRUNCATE t")


def test_every_query_follows_a_bulk_load(db, views):
    db.execute(f"SET timezone = 'Europe/Berlin'; {TABLE.replace(' PRIMARY KEY', '')}"
               " USING columnar; CREATE TABLE loads (k int, n bigint)")
    for query in QUERIES:
        if "GROUP BY id" not in query and "stddev(f)" not in query:
            views.create(query)
    db.execute("CREATE VIEW loaded WITH (CONTINUOUS, target = loads) AS"
               " SELECT k, count(*) FROM t GROUP BY k")
    db.execute(f"INSERT INTO t {ROWS.format(1, 3000)}")
    with db.cursor().copy(f"COPY ({ROWS.format(3001, 12000)}) TO STDOUT") as copy:
        lines = b"".join(copy)
    with db.cursor().copy("COPY t FROM STDIN") as copy:
        copy.write(lines)
    views.check()
    assert rows(db, "SELECT count(*), sum(n) FROM loads") == [(8, 12000)]


def test_columns_keep_their_types(db, views):
    db.execute(TABLE)
    for query in QUERIES[:10]:
        view, plain = db.execute(f"TABLE {views.create(query)}"), db.execute(query)
        assert [c[1:] for c in view.description] == [c[1:] for c in plain.description]


def test_special_numbers_can_be_deleted(db, views):
    db.execute("CREATE TABLE t (k numeric, n numeric, f float8)")
    views.create("SELECT sum(n), avg(n), stddev(n), sum(f) AS floats FROM t")
    views.create("SELECT k, count(*) FROM t GROUP BY k")
    db.execute("INSERT INTO t VALUES (1.000, 'NaN', 'Infinity'), (1.000, 0.12345, 1e300)")
    views.after("INSERT INTO t VALUES (1.000, 'Infinity', 'NaN')")
    db.execute("INSERT INTO t VALUES (1.0, 1, 1), (1.0, 2, 1)")
    views.after("DELETE FROM t WHERE scale(k) = 3")


def test_aggregates_of_the_users_own(db, views):
    db.execute("""
        CREATE TABLE t (k int, v int);
        CREATE FUNCTION keep(anyarray, anyelement) RETURNS anyarray LANGUAGE sql IMMUTABLE
            AS 'SELECT $1 || $2';
        CREATE FUNCTION joined(anyarray, anyarray) RETURNS anyarray LANGUAGE sql IMMUTABLE
            AS 'SELECT $1 || $2';
        CREATE FUNCTION middle(anyarray) RETURNS anyelement LANGUAGE sql IMMUTABLE
            AS 'SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY x) FROM unnest($1) x';
        CREATE AGGREGATE median(anyelement) (sfunc = keep, stype = anyarray, combinefunc = joined,
                                             finalfunc = middle, initcond = '{}');
        CREATE AGGREGATE product(numeric) (sfunc = numeric_mul, stype = numeric,
                                           combinefunc = numeric_mul)""")
    views.create("SELECT k, median(v), median(v::text) AS as_text, product(v) FROM t GROUP BY k")
    views.create("SELECT median(v), product(v) FROM t")
    views.check()
    views.after(*["INSERT INTO t SELECT g % 2, nullif(g, 3) FROM generate_series(1, 9) g"] * 2,
                "DELETE FROM t WHERE v > 7")
    views.vacuum()


def test_an_average_is_never_negative_zero(db, views):
    db.execute("CREATE TABLE t (f float8)")
    views.create("SELECT avg(f), sum(f) FROM t")
    views.after("INSERT INTO t VALUES ('-0')")


def test_many_and_large_columns(db, views):
    names = [f"c{i}" for i in range(120)]
    db.execute(f"CREATE TABLE t (big text, {', '.join(name + ' int' for name in names)})")
    views.create(f"SELECT big, sum({' + '.join(names)}), max(c7) FROM t GROUP BY 1")
    views.after("INSERT INTO t SELECT (SELECT string_agg(md5(g::text), '')"
                " FROM generate_series(1, 999) g),"
                + ", ".join(["i"] * 120) + " FROM generate_series(1, 3) i",
                "UPDATE t SET c119 = 7 WHERE c0 = 2", "DELETE FROM t WHERE c0 = 3")
    views.vacuum()


def test_a_view_keeps_its_settings(db, connect, views):
    db.execute("SET timezone = 'America/New_York'; CREATE TABLE t (at timestamptz)")
    views.create("SELECT date_trunc('day', at)::text AS day, count(*) FROM t"
                 " GROUP BY date_trunc('day', at)")
    other = connect()
    other.execute("SET timezone = 'Asia/Tokyo'; SET datestyle = 'German'")
    other.execute("INSERT INTO t VALUES ('2026-03-01 03:00Z'), ('2026-03-01 06:00Z')")
    assert sorted(rows(other, "TABLE v0")) == [("2026-02-28 00:00:00-05", 1),
                                               ("2026-03-01 00:00:00-05", 1)]
    assert value(other, "SHOW timezone") == "Asia/Tokyo"
    db.execute("DELETE FROM t WHERE at < '2026-03-01 04:00Z'")
    views.check()


@pytest.mark.parametrize("method", ["heap", "columnar"])
def test_transactions(db, views, method):
    db.execute(f"CREATE TABLE t (k int, v int) USING {method}")
    views.create("SELECT k, count(*), sum(v) FROM t GROUP BY k")
    views.create("SELECT k, max(v) FROM t GROUP BY k")
    sent_together = db.execute("BEGIN; INSERT INTO t VALUES (1, 1); SELECT count FROM v0")
    assert sent_together.nextset() and sent_together.nextset()
    assert sent_together.fetchall() == [(1,)]
    views.after("DECLARE early CURSOR FOR TABLE v0", "SAVEPOINT a",
                "INSERT INTO t VALUES (1, 9), (2, 2)",
                "SAVEPOINT b", "DELETE FROM t", "ROLLBACK TO b",
                "RELEASE b", "ROLLBACK TO a", "INSERT INTO t VALUES (1, 3)")
    assert rows(db, "FETCH ALL early") == [(1, 1, 1)]
    # A statement does not see its own rows, in the view as in the table.
    assert value(db, "WITH more AS (INSERT INTO t VALUES (1, 4)) SELECT count FROM v0") == 2
    views.after("CLOSE early", "PREPARE TRANSACTION 'views'", "COMMIT PREPARED 'views'")
    with pytest.raises(psycopg.errors.DivisionByZero):
        db.execute("INSERT INTO t SELECT 5, 1 / (3 - g) FROM generate_series(1, 3) g")
    views.after("BEGIN", "TRUNCATE t", "INSERT INTO t VALUES (7, 7)", "ROLLBACK")


@pytest.mark.parametrize("method", ["heap", "columnar"])
def test_reading_in_the_middle_of_a_write(db, views, method):
    db.execute(f"CREATE TABLE t (k int) USING {method}")
    views.create("SELECT count(*), max(k) FROM t")
    db.execute("""
        CREATE FUNCTION compare() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            BEGIN
                ASSERT (SELECT count FROM v0) = (SELECT count(*) FROM t);
                IF NEW.k % 2 = 0 THEN RAISE division_by_zero; END IF;
            EXCEPTION WHEN division_by_zero THEN
            END;
            RETURN NEW;
        END $$;
        CREATE TRIGGER early BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION compare();
        CREATE TRIGGER late AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION compare()""")
    views.after("INSERT INTO t SELECT generate_series(1, 6)")
    with db.cursor().copy("COPY t FROM STDIN") as copy:
        copy.write("7\n8\n9\n")
    views.check()


def test_reading_costs_what_the_groups_do(db, views):
    db.execute("CREATE TABLE t (at timestamptz, k int, v int, unused int) USING columnar")
    view = views.create("SELECT date_trunc('day', at) AS day, k, max(v) FROM t GROUP BY 1, 2")
    db.execute("INSERT INTO t SELECT '2026-03-01Z'::timestamptz + g % 30 * interval '1 day',"
               " g % 4, g"
               " FROM generate_series(1, 250000) g")
    for v in range(20):
        db.execute("INSERT INTO t VALUES ('2026-03-01Z', 0, %s)", [v])
    views.vacuum()
    assert scan_counts(db, view) == (60, 0)
    assert scan_counts(db, f"{view} WHERE day = '2026-03-02Z'") == (2, 0)
    with db.transaction():
        db.execute("UPDATE t SET unused = 1 WHERE v = 250000")
        assert scan_counts(db, view) == (60, 0)
        db.execute("DELETE FROM t WHERE v = 250000")
        assert scan_counts(db, view) == (59, 1)
    assert contents(db, f"SELECT d, (SELECT count(*) FROM {view} WHERE day >= d)"
                        " FROM generate_series('2026-03-29Z'::timestamptz, '2026-03-31Z',"
                        " '1 day') d"
                    ) == contents(db, "SELECT '2026-03-29Z'::timestamptz + g * interval '1 day',"
                                      " (4 - 2 * g)::int8"
                                      " FROM generate_series(0, 2) g")


def test_server_minutes(db, views):
    db.execute("CREATE TABLE otel_traces (service_name text, span_kind text, end_time timestamptz,"
               " status_code text) USING columnar")
    views.create("""SELECT date_trunc('minute', end_time), service_name, count(*),
                           sum(CASE WHEN status_code = 'STATUS_CODE_ERROR' THEN 1 ELSE 0 END)
                    FROM otel_traces WHERE span_kind = 'SPAN_KIND_SERVER'
                    GROUP BY 1, 2 ORDER BY 1, 2""")
    views.after("""INSERT INTO otel_traces
                   SELECT 'service' || g % 3,
                          (ARRAY['SPAN_KIND_SERVER', 'SPAN_KIND_CLIENT'])[1 + g % 2],
                          '2026-03-01Z'::timestamptz + g * interval '1 s',
                          CASE WHEN g % 10 = 0 THEN 'STATUS_CODE_ERROR' END
                   FROM generate_series(0, 599) g""", "SELECT columnar.compact('otel_traces')")
    assert rows(db, "SELECT count(*), sum(count), sum(sum) FROM v0") == [(30, 300, 60)]


def test_rows_of_a_view_cannot_be_written_or_locked(db, connect, views):
    db.execute("CREATE TABLE t (k int); CREATE TABLE other (k int)")
    views.create("SELECT k FROM t")
    db.execute("INSERT INTO t VALUES (1), (2); INSERT INTO other VALUES (1), (2)")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
        db.execute("DELETE FROM v0")
    with pytest.raises(psycopg.errors.WrongObjectType):
        db.execute("SELECT * FROM v0 FOR UPDATE")
    db.execute("DELETE FROM t WHERE k = 2")
    assert rows(db, "UPDATE other SET k = 5 FROM v0 WHERE v0.k = other.k RETURNING v0.k") == [(1,)]


def test_a_change_to_a_joined_table_recomputes_only_its_groups(db, views):
    db.execute("""
        CREATE TABLE t AS SELECT g % 10 AS k, g % 3 AS day, g AS v FROM generate_series(1, 300) g;
        CREATE TABLE prices AS SELECT k, k + 1 AS price FROM generate_series(0, 8) k;
        CREATE TABLE names AS SELECT k, 'n' || k % 5 AS name FROM generate_series(0, 8) k""")
    views.create("SELECT day, k, sum(cost) FROM (SELECT day, k, v * price AS cost"
                 " FROM t LEFT JOIN prices USING (k)) s GROUP BY 1, 2")
    views.create("SELECT name, max(v), count(*) FROM t LEFT JOIN names USING (k) GROUP BY 1")
    views.create("SELECT t.k, name, sum(price) FROM t, names n, prices p"
                 " WHERE n.k = t.k AND p.k = n.k GROUP BY 1, 2")
    views.create("SELECT k, max(v) FROM t JOIN (SELECT max(k) AS k FROM names) m USING (k)"
                 " GROUP BY 1")
    views.create("SELECT k, count(*) FROM t LEFT JOIN (names JOIN prices USING (k)) USING (k)"
                 " WHERE price IS NULL GROUP BY 1")
    with db.transaction():
        views.after("UPDATE prices SET price = 50 WHERE k = 1",
                    "UPDATE names SET name = 'x' WHERE k = 2")
        assert [scan_counts(db, f"v{i}") for i in range(2)] == [(27, 3), (4, 3)]
    for change in ["INSERT INTO names VALUES (9, 'n0')", "DELETE FROM prices WHERE k = 3",
                   "UPDATE prices SET k = 9 WHERE k = 4; DELETE FROM t WHERE v > 290",
                   "DELETE FROM names WHERE k > 7; INSERT INTO t VALUES (8, 5, 1)",
                   "INSERT INTO prices SELECT g % 2000, g FROM generate_series(1, 600) g"]:
        views.vacuum()
        views.after(change)
