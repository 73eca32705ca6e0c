"""The engine's promises beyond its answers: memory, threads, stopping, and what EXPLAIN shows."""

import os
import threading
from pathlib import Path

import psycopg
import pytest
from scan_checks import PARALLEL, analyzed_nodes, apply_settings, fates, scans_of

from scripts.cluster import rows, value, wait_until

ROWS = 120_000
# Each operator, over more than fits in a small work_mem.
LARGE = {
    "Group": "SELECT id, sum(took), max(span) FROM {} GROUP BY 1",
    "distinct": "SELECT service, count(DISTINCT span), count(DISTINCT took), count(*) FROM {} "
                "GROUP BY ROLLUP (1)",
    "percentiles": "SELECT service, percentile_cont(0.9) WITHIN GROUP (ORDER BY took), "
                   "percentile_disc(0.3) WITHIN GROUP (ORDER BY span), "
                   "mode() WITHIN GROUP (ORDER BY took) FROM {} GROUP BY 1",
    "collections": "SELECT took % 500, string_agg(span, ',' ORDER BY took DESC, id), "
                   "array_agg(DISTINCT service), array_agg(parent ORDER BY id) FROM {} GROUP BY 1",
    "Order": "SELECT span, row_number() OVER (ORDER BY service, span) FROM {}",
    "Window": "SELECT id, sum(took) OVER w, lead(span, 30000) OVER w FROM {} WINDOW w AS "
              "(PARTITION BY id % 2 ORDER BY id ROWS BETWEEN 5 PRECEDING AND UNBOUNDED FOLLOWING)",
    "Hash Join": "SELECT a.id, b.id FROM {0} a FULL JOIN {0} b ON a.span = b.parent",
    "one key": "SELECT a.id, b.span FROM {0} a RIGHT JOIN {0} b "
               "ON greatest(a.id, 3) = least(b.id, 3) + b.id / 119999 AND a.id + b.id > 119990",
}


def digest(query):
    return f"SELECT count(*), sum(hashtext(answer::text)) FROM ({query}) answer"


@pytest.fixture(scope="module")
def spans_database(server):
    database = server.create_database()
    with database.connect() as db:
        db.execute(f"""
            CREATE TABLE plain AS
            SELECT id, 's' || id % 7 AS service, md5(id::text) AS span,
                   md5((id * 3)::text) AS parent, hashint4(id) % 50000 AS took
            FROM generate_series(1, {ROWS}) id;
            CREATE TABLE spans USING columnar AS TABLE plain;
            CREATE INDEX ON plain (span);
            ANALYZE""")
    yield database
    server.wait_until_ready()
    database.drop()


@pytest.fixture
def spans(spans_database):
    with spans_database.connect() as db:
        yield db


def operators_of(db, query):
    return [node for node in analyzed_nodes(db, query)
            if node.get("Custom Plan Provider") == "ColumnarEngine"]


@pytest.mark.parametrize("name", LARGE)
def test_operators_spill_and_stay_within_their_memory(spans, name):
    expected = rows(spans, digest(LARGE[name].format("plain")))
    query = digest(LARGE[name].format("spans"))
    for settings in [PARALLEL | {"work_mem": "64kB"}, PARALLEL]:
        apply_settings(spans, settings)
        assert rows(spans, query) == expected
    apply_settings(spans, {"work_mem": "2MB", "hash_mem_multiplier": "1.25",
                           "max_parallel_workers_per_gather": "0"})
    operators = operators_of(spans, query)
    assert any(node["Disk Usage"] > 0 for node in operators)
    for node in operators:
        hashes = node["Operator"] not in ("Order", "Window")
        assert node["Peak Memory Usage"] <= (2560 if hashes else 2048)
    assert value(spans, "SELECT count(*) FROM pg_ls_tmpdir()") == 0


def test_temporary_files_count_towards_their_limit(spans):
    apply_settings(spans, PARALLEL | {"work_mem": "64kB", "temp_file_limit": "500kB"})
    with pytest.raises(psycopg.errors.ConfigurationLimitExceeded):
        spans.execute(digest(LARGE["Order"].format("spans")))
    assert value(spans, "SELECT count(*) FROM pg_ls_tmpdir()") == 0


def test_a_cursor_that_spilled_outlives_the_subtransaction_that_fetched_from_it(spans):
    apply_settings(spans, {"work_mem": "64kB"})
    with spans.transaction():
        spans.execute("DECLARE c NO SCROLL CURSOR FOR SELECT span FROM spans ORDER BY span; "
                      "SAVEPOINT s; MOVE 1 IN c; ROLLBACK TO s")
        spans.execute(f"MOVE {ROWS - 2} IN c")
        assert rows(spans, "FETCH ALL FROM c") == rows(spans, "SELECT max(span) FROM plain")


@pytest.mark.parametrize("settings, threads", [
    ({}, 3), ({"max_parallel_workers_per_gather": "0"}, 1), ({"max_parallel_workers": "1"}, 2),
    ({"max_parallel_workers": "0"}, 1)])
def test_settings_bound_the_threads(spans, settings, threads):
    apply_settings(spans, PARALLEL | settings)
    assert operators_of(spans, "SELECT max(span || 'x') FROM spans")[0]["Threads"] == threads


ENDLESS = ["SELECT count(*) FROM spans a, spans b WHERE a.id + b.id < 0",
           "SELECT count(*) FROM spans a JOIN spans b USING (service) "
           "WHERE initcap(a.span || b.span) = ''",
           "SELECT a.span || b.span FROM spans a, spans b ORDER BY 1 OFFSET 10000000000"]


@pytest.mark.parametrize("query", ENDLESS)
def test_threads_stop_when_cancelled(spans, query):
    apply_settings(spans, PARALLEL | {"statement_timeout": "100ms"})
    with pytest.raises(psycopg.errors.QueryCanceled):
        spans.execute(query)
    apply_settings(spans, PARALLEL)
    assert operators_of(spans, "SELECT max(span || 'x') FROM spans")[0]["Threads"] == 3


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("query", ENDLESS[:2])
def test_a_terminated_session_gives_its_threads_back(spans, spans_database, query):
    def run(victim):
        with pytest.raises(psycopg.OperationalError):
            victim.execute(query)

    settings = PARALLEL | {"max_parallel_workers": "2"}
    apply_settings(spans, settings)
    probe = "SELECT max(span || 'x') FROM spans"
    with spans_database.connect() as victim:
        apply_settings(victim, settings)
        # Its exit callback comes before that of the threads.
        victim.execute(f"{probe}; CREATE TEMPORARY TABLE scratch ()")
        pid = victim.info.backend_pid
        # A query gives its threads back between its steps, of which only the last takes this long.
        busy_until = cpu_seconds(pid) + 0.5
        thread = threading.Thread(target=run, args=[victim])
        thread.start()
        try:
            wait_until(lambda: cpu_seconds(pid) > busy_until, "the endless step")
            threads_left = operators_of(spans, probe)[0]["Threads"]
        finally:
            spans.execute(f"SELECT pg_terminate_backend({pid}, 60000)")
            thread.join()
    assert threads_left == 1
    assert operators_of(spans, probe)[0]["Threads"] == 3


@pytest.mark.parametrize("failing", [f"1 / (id - {ROWS})", f"initcap(span || id / (id - {ROWS}))"])
def test_an_error_on_any_thread_is_the_querys(spans, failing):
    apply_settings(spans, PARALLEL)
    for _ in range(5):
        with pytest.raises(psycopg.errors.DivisionByZero):
            spans.execute(f"SELECT max({failing}) FROM spans")


def test_a_join_skips_blocks_and_rows_by_the_hashed_keys(spans):
    apply_settings(spans, {"enable_nestloop": "off"})
    query = "SELECT count(*) FROM spans JOIN plain USING (id) WHERE plain.id + 0 IN (5, 100000)"
    (scan,) = scans_of(spans, query)
    assert scan["Rows Skipped by Zone Map"] == ROWS - 2 * 8192 and scan["Rows Kept"] < 400
    assert value(spans, query) == 2


def test_first_rows_of_each_partition_are_found_without_sorting_the_rest(spans):
    query = ("SELECT * FROM (SELECT service, rank() OVER (PARTITION BY service ORDER BY took), took"
             " FROM {}) ranked WHERE rank <= 3 ORDER BY 1, 2")
    (sort,) = [node for node in operators_of(spans, query.format("spans"))
               if "First Rows of Each" in node]
    assert sort["Actual Rows"] < 300
    assert rows(spans, query.format("spans")) == rows(spans, query.format("plain"))


@pytest.mark.parametrize("subquery", ["SELECT took FROM {}", "SELECT nullif(took, 7) FROM plain",
                                      "SELECT id FROM plain WHERE id < 0"])
def test_a_subquery_that_cannot_be_joined_is_tested_on_batches(spans, subquery):
    apply_settings(spans, PARALLEL | {"work_mem": "64MB"})
    query = f"SELECT count(*) FROM {{0}} WHERE id NOT IN ({subquery.replace('{}', '{0}')})"
    assert "Row by Row" not in str(rows(spans, f"EXPLAIN VERBOSE {query.format('spans')}"))
    expected = value(spans, query.format("plain"))
    assert value(spans, query.format("spans")) == expected
    # The heap table's scan goes on asking the same subquery.
    apply_settings(spans, {"work_mem": "64MB", "max_parallel_workers_per_gather": "0"})
    both = query.replace("{0}", "(TABLE plain UNION ALL TABLE spans) s", 1).format("spans")
    assert value(spans, both) == 2 * expected


def make_twins(db, columns):
    """Returns a check that a query gives the same on a small columnar table and on its heap."""
    db.execute(f"""
        CREATE TABLE plain AS SELECT {columns} FROM generate_series(1, 300) id;
        CREATE TABLE stored USING columnar AS TABLE plain;
        ANALYZE plain, stored;
        SET columnar.enable_engine = always""")

    def compare(query):
        assert rows(db, digest(query.format("stored"))) == rows(db, digest(query.format("plain")))

    return compare


@pytest.fixture
def twins(db):
    return make_twins(db, "id, nullif(id % 9, 0) n")


@pytest.mark.parametrize("query", [
    "SELECT id FROM {} t WHERE id = 3 OR NOT EXISTS (SELECT FROM plain p WHERE p.n = t.n + 4)",
    "SELECT id FROM {} WHERE word NOT IN (SELECT word::citext FROM plain)",
    "SELECT id, tags, unnest(tags) FROM {}",
    "SELECT d ->> 'k', count(*) FROM {}, unnest(array_fill(jsonb_build_object('k', id), "
    "ARRAY[50])) d GROUP BY 1",
    "SELECT tag, sum(cardinality(tags)) FROM {}, unnest(tags) tag GROUP BY 1"])
def test_listed_subqueries_and_unnested_arrays_keep_their_meaning(db, query):
    db.execute("CREATE EXTENSION citext")
    compare = make_twins(db, """id, nullif(id % 9, 0) n, ARRAY[id % 5, 7] tags,
                                ('{a-b,A-B}'::text[])[id % 2 + 1] word""")
    compare(query)


def test_postgres_nodes_below_the_engine_restart_with_new_parameters(db, twins):
    db.execute("SET enable_hashagg = off")
    twins("""SELECT (SELECT sum(id) FROM (SELECT id::int8 FROM {} WHERE n = given UNION ALL
                                          SELECT count(*) FROM plain GROUP BY CUBE (n, id % 4)) s)
             FROM generate_series(1, 20) given""")


@pytest.mark.parametrize("outer, level", [
    ("SELECT max(n) FROM ({}) s", "SELECT n / 2 + n / 3 + 9 AS n FROM ({}) s OFFSET 0"),
    ("SELECT sum(n) FROM ({}) s", "SELECT CASE n WHEN 1 THEN 2 WHEN 2 THEN 1 END n FROM ({}) s"),
    ("SELECT sum(n) FROM ({}) s", "SELECT (n > 1)::int n FROM ({}) s")])
def test_work_does_not_double_with_each_level_of_a_query(db, twins, outer, level):
    query = "SELECT n FROM {}"
    for _ in range(40):
        query = level.format(query)
    twins(outer.format(query))


@pytest.mark.parametrize("call", [
    "lag(id, n, 100 / (id - 200))", "lead(100 / (id - 1) + n)", "lag(coalesce(n, 7), 2, -id)",
    "first_value(100 / (id - 7))", "nth_value(100 / (id - 7), 2)"])
def test_a_window_computes_only_the_values_that_it_takes(twins, call):
    twins(f"SELECT id, {call} OVER (ORDER BY id) FROM {{}}")


@pytest.mark.parametrize("argument", ["(pair).f2", "(pair).f2 + id"])
def test_a_window_over_a_field_of_an_anonymous_row_is_explained(db, twins, argument):
    query = f"""SELECT id, lag({argument}) OVER (ORDER BY id)
                FROM (SELECT id, (id, n) pair FROM {{}} OFFSET 0) s"""
    twins(query)
    assert ".f2" in str(rows(db, "EXPLAIN VERBOSE " + query.format("stored")))


@pytest.mark.parametrize("query", [
    "SELECT (SELECT count(*) + given FROM ({}) s) FROM generate_series(1, 5) given",
    "SELECT * FROM generate_series(1, 5) given, LATERAL ({} OFFSET 0) s WHERE n < given + 9",
    """SELECT given, (SELECT sum((SELECT sum(total + one.id) FROM ({}) s)) FROM {{0}} one)
       FROM generate_series(1, 5) given"""])
def test_rows_above_a_window_follow_the_parameter_at_which_it_stops(db, twins, query):
    db.execute("SET enable_hashagg = off")
    twins(query.format("""
        SELECT n, sum(id) total FROM (SELECT *, rank() OVER (ORDER BY id) FROM {0}) ranked
        WHERE rank <= given GROUP BY n"""))


def test_extremes_of_a_table_read_no_column(spans):
    query = "SELECT min(id), max(took), count(*) FROM {}"
    (scan,) = scans_of(spans, query.format("spans"))
    assert scan["Bytes Read"] == 0 and fates(scan) == {"Kept": ROWS}
    assert rows(spans, query.format("spans")) == rows(spans, query.format("plain"))


@pytest.mark.parametrize("query, reason", [
    ("SELECT json_agg(id) FROM spans", "the engine has no aggregate json_agg"),
    ("SELECT count(*) FROM spans GROUP BY ARRAY[id]", "type integer[] cannot be hashed"),
    ("SELECT sum(id * random()) FROM spans", "volatile")])
def test_explain_says_why_postgres_does_the_work(spans, query, reason):
    assert reason in str(rows(spans, f"EXPLAIN VERBOSE {query}"))


def test_explain_counts_each_operators_rows(spans):
    query = "SELECT took % 10, count(*) FROM spans GROUP BY 1 HAVING min(took) < 0 ORDER BY 2"
    assert [(node["Operator"], node["Actual Rows"], node.get("Rows Removed by Filter"))
            for node in operators_of(spans, query)] == [("Order", 10, None), ("Group", 10, 9)]


def test_what_does_not_change_is_computed_once(spans):
    query = ("SELECT g, (SELECT sum(n) FROM (SELECT service, count(*) AS n FROM spans GROUP BY 1 "
             "OFFSET 0) counts WHERE n > g) FROM generate_series(1, 3) g")
    (scan,) = scans_of(spans, query)
    assert scan["Actual Loops"] == 1
    assert rows(spans, query) == [(g, ROWS) for g in (1, 2, 3)]


@pytest.mark.parametrize("query", [
    "SELECT service, count(*) FROM {} GROUP BY 1, took ORDER BY 1 FETCH FIRST 5 ROWS WITH TIES",
    "SELECT took FROM (SELECT *, rank() OVER (ORDER BY service) "
    "FROM (SELECT * FROM {} ORDER BY service, id OFFSET 0) s) r WHERE rank <= 2"])
def test_ties_go_by_the_querys_order_and_not_by_a_finer_one(spans, query):
    apply_settings(spans, {"enable_hashagg": "off"})
    assert rows(spans, digest(query.format("spans"))) == rows(spans, digest(query.format("plain")))


RANKED = "(SELECT span, count(*) FROM {} WHERE id < 3000 GROUP BY 1 ORDER BY 1) ranked"


@pytest.mark.parametrize("query", [
    "SELECT FROM {0} WHERE id < 0 UNION SELECT FROM {0} WHERE id < 0",
    "SELECT service, count(*) FROM {} WHERE service = 'none' GROUP BY 1",
    "SELECT DISTINCT service FROM {} WHERE service = 'none'",
    f"SELECT * FROM (SELECT row_number() OVER (), span FROM {RANKED}) s ORDER BY span DESC",
    f"SELECT * FROM (SELECT nextval('places'), span FROM {RANKED}) s ORDER BY span DESC",
    "SELECT * FROM (SELECT o.span, count(*) FROM plain o LEFT JOIN {} i USING (span) "
    "GROUP BY o.span ORDER BY 1) s",
    "SELECT b, count(a) FROM (SELECT * FROM (SELECT span AS a, lower(span) AS b FROM {} OFFSET 0) s"
    " WHERE a = b ORDER BY a) s GROUP BY b ORDER BY b LIMIT 3",
    "SELECT span, jsonb_object_keys(jsonb_object_agg(id, 1) || '{{\"a\": 1, \"b\": 2}}') "
    "FROM {} WHERE id < 30000 GROUP BY 1 ORDER BY 1"])
def test_what_a_plan_leaves_unsaid_of_order_and_empty_groups_holds(spans, query):
    apply_settings(spans, PARALLEL | {"enable_hashagg": "off", "columnar.enable_engine": "always"})
    answers = []
    for table in "plain", "spans":
        spans.execute("DROP SEQUENCE IF EXISTS places; CREATE TEMPORARY SEQUENCE places")
        answers.append(rows(spans, query.format(table)))
    assert answers[0] == answers[1]
