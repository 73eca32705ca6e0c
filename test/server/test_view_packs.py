"""Settled buckets are stored as packs of compressed columns, and nothing else changes."""

import os
import random

import psycopg
import pytest
from scan_checks import analyzed_nodes
from view_checks import NO_REWRITE, Views, contents, scan_counts

from scripts.cluster import Database, rows, value, wait_until

SEEDS = range(int(os.environ.get("COLUMNAR_SEEDS", "3")))
COUNTERS = """
    SELECT timestamptz '2024-01-01' + step * interval '15 s', series,
           sum(abs(hashint4(series * 100000 + step)) % (10 + series))
               OVER (PARTITION BY series ORDER BY step)
    FROM generate_series(1, 100) series, generate_series(0, 5759) step ORDER BY 1, 2"""
DOWNSAMPLED = """SELECT time_bucket('5 min', at), series, min(v), max(v), avg(v), last(v, at)
                 FROM counters GROUP BY 1, 2"""


def states_of(db, view):
    return value(db, "SELECT states::text FROM columnar.continuous_views WHERE view = %s::regclass",
                 view)


def stored(db, view):
    """How many states are rows, how many are in packs, and how many packs there are."""
    return rows(db, f"""SELECT count(part_1), coalesce(sum(pack_states), 0), count(pack)
                        FROM {states_of(db, view)}""")[0]


def size_of(db, view):
    return value(db, "SELECT size FROM columnar.continuous_views WHERE view = %s::regclass", view)


def test_downsampled_counters_take_under_half_of_their_table(db, views):
    db.execute("""SET columnar.view_pack_threshold = 256;
                  CREATE TABLE counters (at timestamptz, series int, v float8) USING columnar
                  WITH (time_column = 'at', order_by = 'series, at')""")
    loaded = views.create(DOWNSAMPLED)
    db.execute(f"INSERT INTO counters {COUNTERS}")
    db.execute("SELECT columnar.compact('counters')")
    built = views.create(DOWNSAMPLED)
    increases = views.create("SELECT time_bucket('5 min', at), series, counter_increase(v, at) "
                             "FROM counters GROUP BY 1, 2")
    views.check()
    db.execute("SELECT columnar.vacuum_continuous_view(%s, true)", [loaded])
    db.execute("VACUUM FULL counters")
    table = value(db, "SELECT pg_total_relation_size('counters')")
    assert stored(db, loaded)[:2] == stored(db, built)[:2] == (0, 28800)
    assert max(size_of(db, loaded), size_of(db, built)) < table / 2
    assert size_of(db, increases) < 1.5 * table
    for view in (built, increases):
        nodes = analyzed_nodes(db, f"TABLE {view}")
        assert [node.get("Operator") for node in nodes if "Operator" in node] == ["Group"]


VALUES = {
    "bool": "g % 3 = 0", "int2": "g * 7 - 300", "int8": "g::int8 << 50 # -g", "money": "g",
    "date": "CASE g % 9 WHEN 0 THEN 'infinity' ELSE date '2001-01-01' - g END",
    "time": "time '24:00' - g % 7 * interval '1 h'", "timestamp": "'-infinity'",
    "float4": "(ARRAY['NaN', '-0', 'Infinity', '1e-40', '0.1', '3e38'])[g % 6 + 1]",
    "float8": "(ARRAY['NaN', '-0', '-inf', '5e-324', '0.1', '1e308', g / 7.0 || ''])[g % 7 + 1]",
    "numeric": "round(g / 7.0, g % 5)",
    "numeric(60, 2)": "CASE g % 4 WHEN 0 THEN 'NaN' ELSE 10::numeric ^ (g % 50) * -g END",
    "text": "repeat('é' || g, g % 3 * g)", "char(5)": "g % 5", "bytea": "int4send(g)",
    "name": "'n' || g % 4", '"char"': "chr(65 + g % 4)", "uuid": "md5(g::text)",
    "interval": "g * interval '1 mon -1 day 1 s'", "inet": "'10.0.0.' || g % 9 || '/8'",
    "jsonb": "jsonb_build_object('é', g % 5 * 1.50)", "int4[]": "ARRAY[g % 3, NULL]",
    "text[]": "ARRAY['NULL', NULL, 'é' || g % 3]", "mood": "(enum_range(NULL::mood))[g % 2 + 1]"}


def fill_with_every_type(db, views):
    columns = ", ".join(f"CASE WHEN g % 11 > 0 THEN ({given})::{kind} END AS c{i}"
                        for i, (kind, given) in enumerate(VALUES.items()))
    db.execute(f"""CREATE TYPE mood AS ENUM ('sad', 'glad');
                   CREATE TABLE t AS SELECT timestamptz '2020-01-01' + g * interval '1 h' AS at,
                   {columns} FROM generate_series(1, 200) g""")
    names = [f"c{i}" for i in range(len(VALUES))]
    lasts = ", ".join(f"last({name}, at)" for name in names)
    for query in ["TABLE t",
                  f"SELECT date_trunc('hour', at), {', '.join(names)}, count(*) FROM t "
                  f"GROUP BY 1, {', '.join(names)}",
                  f"SELECT at::date, {lasts}, first(c8, at), stddev(c1::float8), min(c22), "
                  "approx_percentile(c1, 0.5), approx_count_distinct(c11) FROM t GROUP BY 1"]:
        views.create(query, "follow_joins = false")


def assert_same_text(db, queries):
    db.execute(NO_REWRITE)
    for name, query in queries.items():
        as_text = "SELECT r::text FROM ({}) r"
        assert stored(db, name)[0] == 0
        assert contents(db, as_text.format(f"TABLE {name}")) == contents(db, as_text.format(query))


def test_every_type_comes_back_as_it_was(db, views):
    fill_with_every_type(db, views)
    db.execute("ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'")
    for engine in ("always", "off"):
        db.execute(f"SET columnar.enable_engine = {engine}")
        assert_same_text(db, views.queries)


def test_history_in_packs_survives_a_dump_into_another_encoding(server, database, db, views):
    db.execute("""CREATE TYPE mood AS ENUM ('sad', 'glad');
                  CREATE TABLE t (at timestamptz, name text, labels jsonb, tags text[],
                                  mood mood)""")
    view = views.create("SELECT at::date, name, labels, tags, mood, count(*) FROM t "
                        "GROUP BY 1, 2, 3, 4, 5", "populate = false")
    db.execute("""INSERT INTO t SELECT timestamptz '2020-01-01' + g * interval '1 h', 'é' || g % 3,
                  jsonb_build_object('ü', g % 2), ARRAY['ß'], (enum_range(NULL::mood))[g % 2 + 1]
                  FROM generate_series(1, 200) g; TRUNCATE t""")
    db.execute("SELECT columnar.vacuum_continuous_view(%s)", [view])
    assert stored(db, view)[0] == 0
    db.execute("CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    latin = Database(server, "latin")
    try:
        latin.psql(server.run("pg_dump", database.name))
        with latin.connect() as copy:
            assert contents(copy, f"TABLE {view}") == contents(db, f"TABLE {view}") != {}
    finally:
        latin.drop()


def test_a_view_with_a_type_that_no_pack_can_hold_keeps_its_rows(db, views):
    db.execute("""CREATE TABLE t AS SELECT timestamptz '2020-01-01' + g * interval '1 h' AS at,
                  'pg_class'::regclass AS name FROM generate_series(1, 50) g""")
    view = views.create("SELECT at, name, count(*) FROM t GROUP BY 1, 2")
    views.vacuum()
    assert value(db, f"SELECT count(*) FROM {states_of(db, view)}") == 50


def hours(db, views, aggregate="sum(v)", options=""):
    db.execute("""CREATE TABLE t USING columnar AS
                  SELECT timestamptz '2020-01-01' + g / 20 * interval '1 h' AS at, g % 20 AS k,
                         g AS v FROM generate_series(0, 19999) g""")
    return views.create(f"SELECT date_trunc('hour', at) AS hour, k, count(*), {aggregate} FROM t "
                        "GROUP BY 1, 2", options)


@pytest.mark.parametrize("aggregate", ["sum(v)", "max(v)"])
@pytest.mark.parametrize("seed", SEEDS)
def test_writes_to_packed_buckets(db, views, connect, aggregate, seed):
    view = hours(db, views, aggregate)
    chance = random.Random(seed)
    old, rewritten = connect(), connect()
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    before = contents(old, f"SELECT count(*), sum(count) FROM {view}")
    for _ in range(6):
        first = chance.randrange(20000)
        some = f"v BETWEEN {first} AND {first + chance.choice([0, 30, 9000])}"
        db.execute(chance.choice([
            f"DELETE FROM t WHERE {some}", f"UPDATE t SET k = k + 1 WHERE {some}",
            f"INSERT INTO t SELECT at - interval '100 h', k, v FROM t WHERE {some}"]))
        if chance.random() < 0.5:
            db.execute("SELECT columnar.vacuum_continuous_view(%s)", [view])
            assert stored(db, view)[0] == 0
        since = f"timestamptz '2020-01-01' + interval '{chance.randrange(60000)} min'"
        for query in [f"SELECT count(*), sum(hashtext(r::text)) FROM ({{}}) r WHERE hour > {since}",
                      f"SELECT * FROM ({{}}) r WHERE k = 3 AND hour < {since}"]:
            assert contents(db, query.format(f"TABLE {view}")) == contents(
                db, query.format(views.queries[view]))
        panel = f"SELECT at::date, k, {aggregate} FROM t WHERE at > {since} GROUP BY 1, 2"
        assert contents(rewritten, panel) == contents(db, panel)
    assert contents(old, f"SELECT count(*), sum(count) FROM {view}") == before
    views.vacuum()
    assert scan_counts(db, view)[0] == value(db, f"SELECT count(*) FROM {view}")


def test_a_damaged_pack_fails_only_its_own_times_until_a_rebuild(db, views, connect):
    view = hours(db, views)
    assert stored(db, view) == (0, 20000, 4)
    states = states_of(db, view)
    damage = connect()
    damage.execute(f"""ALTER TABLE {states} DISABLE TRIGGER ALL;
                       UPDATE {states} SET pack = overlay(pack PLACING 'xy' FROM 20)
                       WHERE pack_from = (SELECT min(pack_from) FROM {states})""")
    with pytest.raises(psycopg.errors.DataCorrupted):
        db.execute(f"TABLE {view}")
    assert value(db, f"SELECT count(*) FROM {view} WHERE hour >= '2020-02-11'") == 16 * 20
    db.execute("SELECT columnar.rebuild_continuous_view(%s)", [view])
    views.check()


def test_history_is_deleted_from_packs_by_a_condition(db, views):
    db.execute("CREATE TABLE t (at timestamptz, k int) USING columnar WITH (retention = '1 day')")
    view = views.create("SELECT date_trunc('hour', at) AS hour, k, count(*) FROM t GROUP BY 1, 2")
    db.execute("""INSERT INTO t SELECT timestamptz '2020-01-01' + g / 10 * interval '1 h', g % 10
                  FROM generate_series(0, 9999) g""")
    db.execute("SELECT columnar.expire('t')")
    wait_until(lambda: not rows(db, "TABLE t LIMIT 1"), "the rows have expired")
    db.execute("SELECT columnar.vacuum_continuous_view(%s)", [view])
    assert stored(db, view)[:2] == (0, 10000)
    # A join to it gives the states in another order.
    db.execute("CREATE TABLE gone AS SELECT generate_series(50000, 7, -1) AS k; ANALYZE gone")
    assert value(db, "SELECT columnar.delete_history(%s, 'k IN (TABLE gone)')", view) == 3000
    assert stored(db, view)[:2] == (0, 7000)
    assert rows(db, f"SELECT count(*), sum(count), max(k) FROM {view}") == [(7000, 7000, 6)]


def test_the_worker_packs_buckets_as_they_settle_and_merges_the_packs(db, views):
    db.execute("CREATE TABLE t (at timestamptz, k int)")
    view = views.create("SELECT date_trunc('hour', at), k, count(*) FROM t GROUP BY 1, 2")
    for hour in range(3):
        db.execute(f"""SET columnar.view_pack_threshold = 100000;
                       INSERT INTO t SELECT timestamptz '2020-01-01' + {hour} * interval '1 h', k
                       FROM generate_series(1, 1000) k; INSERT INTO t VALUES (now(), {hour})""")
        wait_until(lambda: stored(db, view)[0] == hour + 1, "only the current buckets are rows")
    assert stored(db, view)[1:] == (3000, 2)
    views.check()


def test_a_crash_while_packing_loses_nothing(new_cluster):
    cluster = new_cluster({"columnar.enable_compactor": "off"})
    database = cluster.create_database()
    with database.connect() as db:
        own = Views(db)
        view = hours(db, own)
        own.after("DELETE FROM t WHERE v % 100 = 0")
        with cluster.crashing(), pytest.raises(psycopg.OperationalError):
            db.execute("SET columnar.fault_point = 'view_pack:kill'")
            db.execute("SELECT columnar.vacuum_continuous_view(%s)", [view])
    with database.connect() as db:
        own.check(db)
        assert stored(db, view) == (200, 20000, 4)


def test_a_computed_state_has_no_pack(db, views):
    db.execute("CREATE TABLE t (at timestamptz, v int); INSERT INTO t VALUES ('2024-01-01', 1)")
    with db.transaction():
        view = views.create("SELECT at, max(v) FROM t GROUP BY 1", "populate = background")
        assert rows(db, f"SELECT part_2, pack FROM {states_of(db, view)} "
                        "WHERE columnar.read_states(kind, true)") == [(1, None)]


@pytest.mark.parametrize("rewrite", [
    "SELECT columnar.vacuum_continuous_view('v', true)", "VACUUM FULL columnar_views.v_states"])
def test_a_rewrite_ends_a_standbys_older_snapshot(new_cluster, new_standby, rewrite):
    cluster = new_cluster({"columnar.enable_compactor": "off", "autovacuum": "off"})
    database = cluster.create_database()
    database.psql("""CREATE TABLE t (k int);
                     CREATE VIEW v WITH (CONTINUOUS, populate = false) AS SELECT count(*) FROM t""")
    standby = new_standby(cluster, {"max_standby_streaming_delay": 0})
    with pytest.raises(psycopg.OperationalError), database.on(standby).connect() as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t")
        database.psql(f"INSERT INTO t VALUES (1); {rewrite}")
        standby.catch_up_with(cluster)
        assert value(reader, "TABLE v") == 0


def test_a_row_without_a_time_does_not_undo_an_update_of_a_packed_bucket(db, views):
    view = hours(db, views)
    views.vacuum()

    def have_worker_fold(time, change=""):
        groups = f"INSERT INTO t SELECT {time}, k, 1 FROM generate_series(1, 1000) k;"
        db.execute(groups + groups + change)
        folded = f"""SELECT count(*) FROM {states_of(db, view)}
                     WHERE key_1 IS NOT DISTINCT FROM {time} AND part_1 = 2"""
        wait_until(lambda: value(db, folded) == 1000, "the worker has folded them")

    have_worker_fold("'3000-01-01'", "UPDATE t SET v = -v WHERE v = 19000")
    have_worker_fold("NULL")
    views.check()


def test_the_worker_commits_a_shrink_before_it_goes_on(new_cluster):
    cluster = new_cluster({"columnar.enable_compactor": "off", "columnar.compactor_naptime": "20ms",
                           "columnar.fault_point": "view_fold:error"})
    with cluster.create_database().connect() as db:
        own = Views(db)
        db.execute("SET columnar.view_pack_threshold = 100000")
        view = hours(db, own)
        db.execute("RESET columnar.view_pack_threshold")
        own.vacuum()
        db.execute("INSERT INTO t SELECT '3000-01-01', generate_series(1, 500), 1;" * 2)
        loose = size_of(db, view)
        cluster.configure({"columnar.enable_compactor": "on"})
        cluster.reload()
        wait_until(lambda: size_of(db, view) < loose / 2, "it has shrunk, though the fold fails")
        own.check()


def test_a_shrink_leaves_an_older_snapshot_what_it_cannot_compute(db, connect):
    db.execute("""
        CREATE TABLE t (at date) PARTITION BY RANGE (at); CREATE TABLE p PARTITION OF t DEFAULT;
        CREATE VIEW kept WITH (CONTINUOUS) AS SELECT at, count(*) AS n FROM t GROUP BY 1;
        CREATE VIEW days WITH (CONTINUOUS, retention = '1 day') AS
            SELECT at, count(*) AS n FROM t GROUP BY 1;
        CREATE VIEW ever WITH (CONTINUOUS) AS SELECT sum(n) FROM days;
        INSERT INTO t VALUES ('2020-01-01'); DROP TABLE p; CREATE TABLE p PARTITION OF t DEFAULT""")
    db.execute("SELECT columnar.vacuum_continuous_view('days')")
    old, holder = connect(), connect()
    # So that the worker does not hand the late row over first.
    holder.execute("BEGIN; SELECT columnar.analyze_continuous_view('days')")
    db.execute("INSERT INTO t VALUES ('2020-01-02')")
    old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t")
    holder.execute("COMMIT")
    db.execute("SELECT columnar.delete_history('kept', 'true')")
    for view in ("kept", "days"):
        db.execute("SELECT columnar.vacuum_continuous_view(%s, true)", [view])
    assert rows(old, "SELECT sum(n), (TABLE ever) FROM kept") == [(2, 2)]


def test_reading_times_in_seconds_takes_no_memory_for_each_state(db):
    with db.transaction():
        db.execute("""
            SET columnar.view_pack_threshold = 100000;
            CREATE TABLE t AS SELECT timestamptz '2020-01-01' AS at FROM generate_series(1, 40000);
            CREATE VIEW v WITH (CONTINUOUS) AS
                SELECT floor(extract(epoch FROM at) / 60) * 60 FROM t""")
        assert value(db, """
            SELECT (SELECT sum(used_bytes) FROM pg_backend_memory_contexts
                    WHERE name = 'ExecutorState' AND n > 0)
            FROM (SELECT count(*) AS n FROM v) counted""") < 1 << 20
