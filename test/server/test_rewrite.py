"""Answering from views, where it takes several sessions, roles or servers."""

import re
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from scripts.cluster import rows, value, wait_until

SCHEMA = """
CREATE TABLE t (at timestamptz, k int, secret text) USING columnar;
INSERT INTO t SELECT timestamptz '2026-03-01Z' + i * interval '20 s', i % 2, 's' || i % 3
FROM generate_series(0, 17279) i;
ANALYZE t;
"""
HOURS = """
CREATE VIEW hours WITH (CONTINUOUS) AS
SELECT date_trunc('hour', at) AS hour, k, secret, count(*) FROM t GROUP BY 1, 2, 3
"""
BY_KEY = "SELECT k, count(*) FROM t GROUP BY 1 ORDER BY 1"
HALVES = [(0, 8640), (1, 8640)]
RAGGED = "SELECT count(*) FROM t WHERE at BETWEEN '2026-03-01 00:59:30Z' AND '2026-03-04 00:00:30Z'"


def plan(connection, query, options="COSTS OFF"):
    return "\n".join(line for line, in rows(connection, f"EXPLAIN ({options}) {query}"))


def views_used(connection, query):
    return re.findall(r"Continuous View: (\w+)", plan(connection, query))


def reason(connection, query):
    return value(connection, "SELECT reason FROM columnar.explain_rewrite(%s)", query)


def rows_read(connection, query):
    """How many rows the states and the table each gave."""
    text = plan(connection, query, "ANALYZE, COSTS OFF, TIMING OFF")
    found = [re.search(rf"{side}.*\(actual rows=(\d+)", text)
             for side in (r"\(ViewStates\)", r"Rest of \w+\n")]
    return tuple(int(match[1]) if match else 0 for match in found)


@pytest.fixture
def hours(db):
    db.execute(SCHEMA)
    db.execute(HOURS)
    return db


@pytest.fixture
def reader(hours, connect):
    name = f"reader_{hours.info.dbname}"
    hours.execute(f"CREATE ROLE {name} LOGIN")
    return connect(user=name)


def test_only_ragged_ends_come_from_the_table(hours):
    assert value(hours, RAGGED) == 1 + 71 * 180 + 2
    assert rows_read(hours, RAGGED) == (73 * 6, 1)
    aligned = "SELECT count(*) FROM t WHERE at >= '2026-03-01 01:00Z' AND at < '2026-03-04Z'"
    assert rows_read(hours, aligned) == (71 * 6, 0)


def test_a_cached_plan_follows_the_time_zone(hours):
    hours.execute("PREPARE days AS SELECT count(*) FROM t "
                  "GROUP BY date_trunc('day', at) ORDER BY 1")
    assert rows_read(hours, "EXECUTE days") == (96 * 6, 0)
    hours.execute("SET TimeZone = 'Europe/Berlin'")
    assert rows_read(hours, "EXECUTE days") == (96 * 6, 0)
    assert rows(hours, "EXECUTE days")[:2] == [(180,), (4140,)]
    hours.execute("SET TimeZone = 'Asia/Kolkata'")
    assert rows_read(hours, "EXECUTE days") == (0, 5)
    assert rows(hours, "EXECUTE days")[:2] == [(990,), (3330,)]


def test_a_key_of_another_time_zone_is_not_used(db):
    db.execute(SCHEMA)
    query = "SELECT extract(hour from at) AS hour, min(at) FROM t GROUP BY 1"
    db.execute(f"CREATE VIEW by_hour WITH (CONTINUOUS) AS {query}; PREPARE q AS {query} ORDER BY 2")
    assert views_used(db, "EXECUTE q") == ["by_hour"]
    db.execute("SET TimeZone = 'Asia/Tokyo'")
    assert value(db, "EXECUTE q") == 9
    assert "in another time zone" in reason(db, query)


def test_a_cached_plan_follows_views_and_the_switch(db):
    db.execute(SCHEMA)
    db.execute(f"PREPARE q AS {BY_KEY}")
    for statement, used in [("SELECT 1", []), (HOURS, ["hours"]),
                            ("SET columnar.enable_view_rewrite = off", []),
                            ("RESET columnar.enable_view_rewrite", ["hours"]),
                            ("DROP VIEW hours", [])]:
        db.execute(statement)
        assert (views_used(db, "EXECUTE q"), rows(db, "EXECUTE q")) == (used, HALVES)


@pytest.mark.parametrize("opening", ["SELECT", "BEGIN"])
@pytest.mark.parametrize("view", [
    "SELECT at::date, count(*) FILTER (WHERE k < bound()) FROM t GROUP BY 1",
    "SELECT k < bound(), count(*) FROM t GROUP BY 1",
    "SELECT count(*) FROM t WHERE k < bound()"])
def test_a_cached_plan_meets_a_replaced_function_of_the_view(db, connect, view, opening):
    define = "CREATE OR REPLACE FUNCTION bound() RETURNS int IMMUTABLE RETURN"
    db.execute(f"{SCHEMA}; {define} 1; CREATE VIEW v WITH (CONTINUOUS) AS {view}")
    query = view.replace("bound()", "1") + " ORDER BY 1"
    other = connect()
    other.execute(f"PREPARE q AS {query}; {opening}")
    assert views_used(other, "EXECUTE q") == ["v"]
    before = rows(other, "EXECUTE q")
    db.execute(f"{define} 2")
    db.execute("SELECT columnar.vacuum_continuous_view('v')")
    assert rows(other, "EXECUTE q") == before
    assert views_used(other, "EXECUTE q") == []


def test_a_snapshot_older_than_the_view(db, connect):
    db.execute(SCHEMA)
    old = connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    db.execute("DELETE FROM t WHERE k = 1")
    db.execute(HOURS)
    assert rows(old, BY_KEY) == HALVES
    assert value(old, RAGGED) == 12783


def test_a_cached_plan_meets_a_snapshot_older_than_a_rebuild(hours, connect):
    old = connect()
    old.execute(f"PREPARE q AS {BY_KEY}; PREPARE ragged AS {RAGGED}; EXECUTE q; EXECUTE ragged")
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    hours.execute("DELETE FROM t WHERE k = 1")
    hours.execute("SELECT columnar.rebuild_continuous_view('hours')")
    hours.execute("SELECT columnar.vacuum_continuous_view('hours', true)")
    assert rows(old, "EXECUTE q") == HALVES
    assert value(old, "EXECUTE ragged") == 12783


def test_history_stays_in_the_view_and_out_of_answers(db):
    db.execute(SCHEMA)
    db.execute("CREATE VIEW months WITH (CONTINUOUS) AS "
               "SELECT date_trunc('month', at) AS month, count(*) FROM t GROUP BY 1")
    age = value(db, "SELECT (now() - '2026-03-02 12:00Z')::text")
    db.execute(f"ALTER TABLE t SET (retention = '{age}')")
    db.execute("SELECT columnar.expire('t')")
    for step in ["vacuum", "rebuild"]:
        assert value(db, "SELECT count(*) FROM t") == 3 * 4320
        db.execute(f"SELECT columnar.{step}_continuous_view('months')")
        assert value(db, "SELECT count FROM months") == 4 * 4320
    assert views_used(db, "SELECT count(*) FROM t") == ["months"]
    assert value(db, "SELECT count(*) FROM t") == 3 * 4320


def test_a_view_being_built_is_passed_over(db):
    db.execute(SCHEMA)
    with db.transaction():
        db.execute(HOURS.replace("CONTINUOUS", "CONTINUOUS, populate = background"))
        assert (views_used(db, BY_KEY), rows(db, BY_KEY)) == ([], HALVES)
        assert "built" in reason(db, BY_KEY)


def test_times_chosen(hours):
    def times():
        return value(hours, "SELECT times_chosen FROM columnar.continuous_views")

    before = times()
    hours.execute(BY_KEY)
    hours.execute(RAGGED)
    hours.execute("SELECT * FROM hours; SELECT max(at) FROM t")
    reason(hours, BY_KEY)
    assert times() == before + 2


def test_rights_on_the_table_are_needed_and_suffice(hours, reader):
    hours.execute(f"GRANT SELECT ON hours TO {reader.info.user}")
    for attempt in (rows, plan, reason):
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="table t$"):
            attempt(reader, BY_KEY)

    hours.execute(f"REVOKE ALL ON hours FROM {reader.info.user};"
                  f"GRANT SELECT (at, k) ON t TO {reader.info.user}")
    assert (views_used(reader, BY_KEY), rows(reader, BY_KEY)) == (["hours"], HALVES)
    assert value(reader, RAGGED) == 12783
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        reader.execute("SELECT DISTINCT secret FROM t")


def test_an_ordinary_view_lends_its_rights(hours, reader):
    hours.execute("CREATE VIEW odd AS SELECT at, k FROM t WHERE k = 1;"
                  f"GRANT SELECT ON odd TO {reader.info.user}")
    query = RAGGED.replace("FROM t", "FROM odd")
    assert (views_used(reader, query), value(reader, query)) == (["hours"], 6392)


def test_the_right_to_call_a_function_is_checked(hours, reader):
    query = "SELECT mask(secret), count(*) FROM t GROUP BY 1"
    hours.execute("CREATE FUNCTION mask(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS "
                  "'BEGIN RETURN md5($1); END'; REVOKE ALL ON FUNCTION mask FROM PUBLIC;"
                  f"CREATE VIEW masks WITH (CONTINUOUS) AS {query};"
                  f"GRANT SELECT ON t TO {reader.info.user}")
    assert views_used(hours, query) == ["masks"]
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="function mask"):
        reader.execute(query)


def test_row_level_security_ends_rewriting(hours, reader):
    hours.execute(f"GRANT SELECT ON t TO {reader.info.user}")
    reader.execute(f"PREPARE q AS {BY_KEY}")
    assert views_used(reader, "EXECUTE q") == ["hours"]
    hours.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (k = 0)")
    assert rows(reader, "EXECUTE q") == HALVES[:1]
    assert reason(reader, BY_KEY) == "the table has row-level security"


def test_the_search_path_plays_no_part(hours):
    hours.execute("CREATE SCHEMA own; SET search_path = own, pg_catalog, public;"
                  "CREATE AGGREGATE own.sum(bigint) (SFUNC = int8mi, STYPE = bigint);"
                  "CREATE OPERATOR own.> (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = int8lt)")
    assert (views_used(hours, BY_KEY), rows(hours, BY_KEY)) == (["hours"], HALVES)


def test_a_query_does_not_wait_for_a_locked_view(hours, connect):
    other = connect()
    other.execute("SET lock_timeout = '60s'")
    state = value(hours, "SELECT states FROM columnar.continuous_views")
    with hours.transaction():
        hours.execute(f"LOCK TABLE {state}")
        other.execute(f"PREPARE q AS {BY_KEY}")
        assert rows(other, "EXECUTE q") == HALVES
        assert "locked" in reason(other, BY_KEY)
        hours.execute("INSERT INTO t VALUES (NULL)")
    assert views_used(other, "EXECUTE q") == ["hours"]


def test_a_standby_answers_from_views(cluster, new_standby):
    database = cluster.create_database()
    with database.connect() as primary:
        primary.execute(SCHEMA)
        primary.execute(HOURS)
        standby = new_standby(cluster)
        primary.execute("DELETE FROM t WHERE at = '2026-03-02Z'")
    standby.catch_up_with(cluster)
    with database.on(standby).connect() as connection:
        assert (views_used(connection, RAGGED), value(connection, RAGGED)) == (["hours"], 12782)


@pytest.mark.parametrize("query", [
    "SELECT k FROM t GROUP BY 1 HAVING 1 + 9 / sum(k) > 0 AND sum(k) > 0",
    "SELECT count(*) FROM t WHERE 1 + 9 / k > 0 AND abs(k) > 0",
    "SELECT (SELECT count(*) FROM t WHERE at > since::timestamptz AND since <> '') "
    "FROM unnest(ARRAY['', '2026-03-02']) since",
    "SELECT (SELECT count(*) FROM t WHERE k = 1 / n AND n <> 0) FROM generate_series(0, 1) n"])
def test_a_condition_guards_those_that_it_would_on_the_table(hours, query):
    assert views_used(hours, query) == ["hours"]
    rewritten = rows(hours, query)
    hours.execute("SET columnar.enable_view_rewrite = off")
    assert rewritten == rows(hours, query)


def test_gaps_at_the_ends_of_time_can_be_explained(hours):
    hours.execute("INSERT INTO t VALUES "
                  "('infinity'), ('-infinity'), ('4000-01-01 BC'), ('90000-01-01')")
    for bounds, count in [("at > '-infinity' AND at < 'infinity'", 17282),
                          ("at > date '300000-01-01'", 1), ("at < date '300000-01-01'", 17283)]:
        query = f"SELECT count(*) FROM t WHERE {bounds}"
        assert (value(hours, query), rows_read(hours, query)[1]) == (count, 1)


@pytest.mark.parametrize("change", ["TRUNCATE part", "ALTER TABLE t ALTER other TYPE text",
                                    "DROP TABLE part"])
def test_a_cursor_keeps_the_table_in_use(db, change):
    db.execute("CREATE TABLE t (k int, other int) PARTITION BY LIST (k);"
               "CREATE TABLE part PARTITION OF t DEFAULT;"
               "INSERT INTO t SELECT i % 2 FROM generate_series(1, 5000) i;"
               f"CREATE VIEW keys WITH (CONTINUOUS) AS {BY_KEY}")
    assert views_used(db, BY_KEY) == ["keys"]
    db.execute(f"BEGIN; DECLARE c CURSOR FOR {BY_KEY}")
    with pytest.raises(psycopg.errors.ObjectInUse), db.transaction():
        db.execute(change)
    assert rows(db, "FETCH ALL c") == [(0, 2500), (1, 2500)]
    db.execute(f"CLOSE c; {change}")


@pytest.mark.parametrize("may_call", ["the owner", "nobody"])
def test_a_view_calls_no_function_as_the_reader(hours, reader, may_call):
    owner = f"owner_{hours.info.dbname}"
    hours.execute(f"""
        CREATE ROLE {owner}; GRANT ALL ON t TO {owner}; GRANT CREATE ON SCHEMA public TO {owner};
        GRANT SELECT ON t TO {reader.info.user};
        CREATE FUNCTION least_key() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
        SET ROLE {owner};
        CREATE VIEW high WITH (CONTINUOUS) AS
        SELECT k, count(*) FROM t WHERE k >= least_key() GROUP BY 1;
        RESET ROLE; REVOKE ALL ON FUNCTION least_key FROM PUBLIC""")
    if may_call == "the owner":
        hours.execute(f"GRANT ALL ON FUNCTION least_key TO {owner}")
    assert rows(reader, BY_KEY) == HALVES
    query = "SELECT count(*) FROM t WHERE k >= 1"
    assert views_used(reader, query) == ["high" if may_call == "the owner" else "hours"]
    assert value(reader, query) == 8640


def test_the_reader_needs_no_right_to_merge_states(hours, reader):
    hours.execute(f"GRANT SELECT ON t TO {reader.info.user}; PREPARE q AS {BY_KEY};"
                  "REVOKE ALL ON ALL FUNCTIONS IN SCHEMA columnar FROM PUBLIC")
    assert views_used(hours, "EXECUTE q") == ["hours"]
    hours.execute(f"SET ROLE {reader.info.user}")
    assert rows(hours, "EXECUTE q") == rows(reader, BY_KEY) == HALVES
    hours.execute("RESET ROLE")
    assert views_used(hours, "EXECUTE q") == ["hours"]


def test_a_parallel_worker_counts_its_leaders_writes(hours):
    hours.execute("""
        CREATE FUNCTION counted() RETURNS bigint STABLE PARALLEL SAFE LANGUAGE plpgsql AS
        'BEGIN RETURN (SELECT count(*) FROM t); END';
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN EXECUTE 'SELECT counted()' INTO NEW.k; RETURN NEW; END $$;
        CREATE TRIGGER note BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION note()""")
    switch = "force_parallel_mode" if hours.info.server_version < 160000 else "debug_parallel_query"
    hours.execute(f"SET {switch} = on")
    assert rows(hours, "INSERT INTO t (k) VALUES (0), (0) RETURNING k") == [(17280,), (17281,)]


def test_serializable_readers_see_write_skew(hours, connect):
    first, second = connect(), connect()
    for connection in (first, second):
        connection.execute(f"BEGIN ISOLATION LEVEL SERIALIZABLE; {BY_KEY}")
    with pytest.raises(psycopg.errors.SerializationFailure):
        for statement in ("INSERT INTO t (k) VALUES (1)", "COMMIT"):
            for connection in (first, second):
                connection.execute(statement)


@pytest.mark.parametrize("states_read, count", [(1, 2 * 12783), (20, 12783)])
def test_a_partition_attached_meanwhile_is_not_half_counted(db, connect, states_read, count):
    db.execute(SCHEMA.replace("USING columnar;", "PARTITION BY LIST (k);"
                              "CREATE TABLE old PARTITION OF t FOR VALUES IN (0, 1);") + HOURS)
    db.execute(f"""
        CREATE TABLE new AS SELECT at, 2 AS k, secret FROM t; CREATE SEQUENCE calls START 99;
        CREATE FUNCTION pause() RETURNS text STABLE LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('calls') = {states_read} THEN PERFORM pg_advisory_lock(1); END IF;
            RETURN '';
        END $$;
        PREPARE q AS {RAGGED} AND secret <> pause()""")
    # The engine calls it only once, before the first state.
    db.execute(f"SET columnar.enable_engine = {states_read == 1}")
    assert views_used(db, "EXECUTE q") == ["hours"]
    other = connect()
    other.execute("SELECT pg_advisory_lock(1), setval('calls', 1, false); SET lock_timeout = '60s'")
    with ThreadPoolExecutor() as pool, other:
        answer = pool.submit(value, db, "EXECUTE q")
        wait_until(lambda: value(other, "SELECT pg_blocking_pids(%s)", db.info.backend_pid),
                   "the query waits")
        other.execute("ALTER TABLE t ATTACH PARTITION new FOR VALUES IN (2)")
    assert answer.result() == count


PANELS = [
    "SELECT k, approx_percentile(ms, 0.99) FROM t GROUP BY 1",
    "SELECT k, avg(ms / 1000.0), sum(ms / 1000.0), max(ms / 1000.0) FROM t GROUP BY 1",
    "SELECT sum(CASE WHEN k >= 1 THEN 1.0 ELSE 0 END) / count(*) FROM t",
    "SELECT floor(date_part('epoch', at) / 7200) * 7200, count(*) FROM t GROUP BY 1",
    "SELECT count(*) FILTER (WHERE at > '2026-03-04 20:10Z'), sum(ms) FILTER (WHERE k = 1 AND"
    " at > timestamptz '2026-03-05Z' - interval '1 day') FROM t WHERE at > '2026-03-02 01:30Z'",
    "SELECT time_bucket('1 day', at), team, count(*), avg(ms), approx_percentile(ms, 0.5) FROM t"
    " JOIN teams USING (k) WHERE at > '2026-03-02 01:30Z' AND team <> '' GROUP BY 1, 2",
    "SELECT count(*) FROM t WHERE k IN (SELECT k FROM teams WHERE team = 'a')",
    "SELECT 'HTTP ' || k, count(*) FROM t GROUP BY k",
]


def test_panels_that_need_more_than_the_views_own_aggregates(db):
    db.execute(SCHEMA + """
        ALTER TABLE t ADD ms int; UPDATE t SET ms = extract(epoch from at)::bigint % 977;
        CREATE TABLE teams (k, team) AS VALUES (0, 'a'), (1, 'b'); ANALYZE;
        CREATE VIEW hours WITH (CONTINUOUS) AS
        SELECT date_trunc('hour', at) AS hour, 'HTTP ' || k AS label, to_char(k, '99'), sum(ms),
               max(ms), approx_percentile(ms, 0.95)
        FROM t GROUP BY 1, k""")
    for query in PANELS:
        assert views_used(db, query) == ["hours"], query
        answer = sorted(map(repr, rows(db, query)))
        with db.transaction():
            db.execute("SET LOCAL columnar.enable_view_rewrite = off")
            assert answer == sorted(map(repr, rows(db, query))), query
    # The join would keep the division from the rows that it fails on.
    unsafe = "SELECT sum(6 / t.k) FROM t JOIN teams USING (k) WHERE team = 'b'"
    assert views_used(db, unsafe) == [] and value(db, unsafe) == 6 * 8640


def test_a_quotient_has_the_decimals_that_the_table_gives_it(db):
    db.execute("""
        CREATE TABLE t (k int, ms int, ns bigint);
        INSERT INTO t SELECT k, least_ms + g % 7, least_ms * 1000::bigint + g
        FROM unnest('{0, 1, 999, 1000, 1001, 9999, 10000, 10010000, 200000000}'::int[])
             WITH ORDINALITY AS groups (least_ms, k), generate_series(0, 2999) g;
        CREATE VIEW totals WITH (CONTINUOUS) AS
        SELECT k, sum(ms), min(ms), sum(ns) AS sum_ns, min(ns) AS min_ns FROM t GROUP BY 1;
        INSERT INTO t VALUES (8, 5000, NULL); ANALYZE""")
    query = ("SELECT k, avg(ms / 1000.0)::text, sum(ms / 1000.0)::text, avg(ns / 1e9)::text,"
             " sum(ms * 2 / 10.0 / 100)::text FROM t GROUP BY 1 ORDER BY 1")
    assert views_used(db, query) == ["totals"]
    answer = rows(db, query)
    db.execute("SET columnar.enable_view_rewrite = off")
    assert answer == rows(db, query)


def test_a_generic_plan_takes_the_width_of_its_buckets_as_it_comes(hours):
    hours.execute("SET plan_cache_mode = force_generic_plan; PREPARE q (interval) AS"
                  " SELECT count(*) FROM t GROUP BY time_bucket($1, at)")
    for width, states, counts in [("'1 day'", 576, [(4320,)] * 4), ("NULL", 0, [(17280,)]),
                                  ("'30 min'", 0, [(90,)] * 192)]:
        assert rows_read(hours, f"EXECUTE q({width})")[0] == states
        assert rows(hours, f"EXECUTE q({width})") == counts
