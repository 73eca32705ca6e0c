"""What a scan skips and reads, as its counters tell it."""

import pytest
from scan_checks import PARALLEL, analyzed_nodes, apply_settings, fates, scan_of, scans_of

from scripts.cluster import rows, value

BLOCK = 8192
ROWS = 6 * BLOCK
START = "'2026-03-01Z'::timestamptz"


@pytest.fixture(scope="module")
def loaded(server):
    """Six blocks in time order, with a row every second."""
    database = server.create_database()
    with database.connect() as db:
        db.execute(f"""
            CREATE TABLE logs (at timestamptz, id int, service text, trace text, body text,
                               doc jsonb, local timestamp, took int)
            USING columnar WITH (bloom_filter_columns = 'trace', autovacuum_enabled = off);
            INSERT INTO logs
            SELECT {START} + g * interval '1 s', g, 's' || g % 8, md5(g::text),
                   CASE WHEN g % 100 = 0 THEN 'connection refused' ELSE 'all is well' END,
                   jsonb_build_object('code', g / {BLOCK}, 'route', '/r' || g % 5, 'pad', g),
                   '2026-03-01'::timestamp + g * interval '1 s', hashint4(g)
            FROM generate_series(0, {ROWS - 1}) g;
            CREATE INDEX ON logs USING inverted (body)""")
        db.execute("SELECT columnar.compact('logs')")
        # Every row is in the sample, so that no plan is a matter of chance.
        db.execute(f"SET default_statistics_target = {ROWS // 300 + 1}; ANALYZE logs")
        yield db
    database.drop()


@pytest.fixture
def logs(loaded):
    apply_settings(loaded, {"max_parallel_workers_per_gather": "0", "timezone": "UTC"})
    with loaded.transaction(force_rollback=True):
        yield loaded


@pytest.mark.parametrize("condition, kept", [
    (f"at < {START} + interval '10 s'", 10),
    (f"at < now() - (now() - {START} - interval '10 s')", 10),
    (f"at < (SELECT {START} + interval '10 s')", 10),
    (f"local < {START} + interval '10 s'", 10),
    ("id IN (1, 2, 3)", 3),
    ("id < 5 OR id BETWEEN 20 AND 24", 10),
    ("(doc->>'code')::int = 0 AND id % 1024 = 0", 8),
    ("doc @> '{\"pad\": 7}'", 1),
    ("doc['pad'] = '7'", 1)])
def test_zone_maps_skip_blocks(logs, condition, kept):
    scan = scan_of(logs, f"SELECT id FROM logs WHERE {condition}")
    assert fates(scan) == {"Skipped by Zone Map": 5 * BLOCK, "Filtered": BLOCK - kept, "Kept": kept}


def test_parameters_skip_blocks(logs):
    logs.execute("SET plan_cache_mode = force_generic_plan;"
                 "PREPARE p(int) AS SELECT id FROM logs WHERE $1 IS NULL OR id = $1")
    assert scan_of(logs, "EXECUTE p(5)")["Rows Skipped by Zone Map"] == 5 * BLOCK
    assert scan_of(logs, "EXECUTE p(NULL)")["Rows Kept"] == ROWS


def test_bloom_filters_skip_blocks(logs):
    scan = scan_of(logs, "SELECT id FROM logs WHERE trace IN (md5('7'), md5('8'))")
    assert fates(scan) == {"Skipped by Bloom Filter": 5 * BLOCK, "Filtered": BLOCK - 2, "Kept": 2}


def test_values_from_a_join_skip_blocks(logs):
    logs.execute("CREATE TABLE wanted AS SELECT md5(g::text) AS trace FROM generate_series(1, 2) g;"
                 "ANALYZE wanted")
    scan = scan_of(logs, "SELECT id FROM wanted JOIN logs USING (trace)")
    assert (scan["Rows Skipped by Bloom Filter"], scan["Rows Kept"]) == (10 * BLOCK, 2)


def test_count_comes_from_the_index_alone(logs):
    query = "SELECT count(*) FROM logs WHERE body @@ MATCH_ALL 'Refused connection'"
    logs.execute("DELETE FROM logs WHERE id IN (0, 1)")
    scan = scan_of(logs, query)
    assert scan["Count On Index"] and scan["Columns Read"] == []
    assert "refused" in str(scan["Search Tokens"])
    assert fates(scan) == {"Skipped by Inverted Index": ROWS - 492, "Deleted": 1, "Kept": 491}
    logs.execute("SET columnar.enable_inverted_index = off")
    assert fates(scan_of(logs, query)) == {"Deleted": 2, "Filtered": ROWS - 493, "Kept": 491}


def test_whole_blocks_are_aggregated_from_their_statistics(logs):
    query = "SELECT date_trunc('day', at), count(trace), sum(id), min(took) FROM logs GROUP BY 1"
    scan = scan_of(logs, query)
    assert (scan["Columns Read"], scan["Bytes Read"], scan["Rows Kept"]) == ([], 0, ROWS)


@pytest.mark.parametrize("expression", [
    "doc->>'route'", "doc->'route'", "doc#>>'{route}'", "doc['route']", "doc ? 'route'",
    "doc @> '{\"route\": \"/r1\"}'", "upper(doc->>'route')"])
def test_jsonb_operators_read_only_their_keys(logs, expression):
    for query in [f"SELECT {expression} FROM logs", f"SELECT DISTINCT {expression} FROM logs"]:
        assert scan_of(logs, query)["Read by Key Only"] == ["doc"]


@pytest.mark.parametrize("condition", ["service = 's1'", "body @@ MATCH_ANY 'refused'"])
def test_latest_rows_stop_early(logs, condition):
    scan = scan_of(logs, f"SELECT * FROM logs WHERE {condition} ORDER BY at DESC LIMIT 10")
    assert scan["Rows Kept"] == 10 and scan["Rows Skipped by Limit"] >= 5 * BLOCK


@pytest.mark.parametrize("order", ["took % 1000003", "id % 2, took", "took::numeric"])
def test_top_rows_alone_have_their_other_columns_read(logs, order):
    every = scan_of(logs, "SELECT trace FROM logs")["Bytes Read"]
    key = scan_of(logs, "SELECT id, took FROM logs")["Bytes Read"]
    top = scan_of(logs, f"SELECT trace FROM logs ORDER BY {order} LIMIT 1")
    assert top["Bytes Read"] < 2 * key + every * 3 / 4


@pytest.mark.parametrize("query", [
    "SELECT DISTINCT ON (service) id FROM logs ORDER BY service, at DESC",
    "SELECT last(id, at) FROM logs GROUP BY service ORDER BY service"])
def test_only_the_latest_row_of_each_key_is_returned(logs, query):
    assert fates(scan_of(logs, query)) == {"Skipped by Limit": ROWS - 8, "Kept": 8}
    assert rows(logs, query) == [(number,) for number in range(ROWS - 8, ROWS)]


@pytest.mark.parametrize("engine, leader", [("on", "on"), ("off", "on"), ("off", "off")])
@pytest.mark.parametrize("query", ["SELECT sum(took) FROM logs WHERE {}",
                                   "SELECT id FROM logs WHERE {}"])
def test_threads_and_workers_are_counted(logs, engine, leader, query):
    query = query.format(f"id >= {BLOCK} AND service = 's1' AND trace <> body")
    apply_settings(logs, PARALLEL | {"columnar.enable_engine": engine,
                                     "parallel_leader_participation": leader})
    scan = scan_of(logs, query)
    assert scan["Parallel Aware"] == (engine == "off")
    assert analyzed_nodes(logs, query)[0].get("Threads") == (3 if engine == "on" else None)
    assert fates(scan) == {"Skipped by Zone Map": BLOCK, "Filtered": 5 * BLOCK * 7 // 8,
                           "Kept": 5 * BLOCK // 8}


def test_switches(logs):
    query = "SELECT count(*) FROM logs WHERE id < 10"
    assert analyzed_nodes(logs, query)[0]["Operator"] == "Group"
    logs.execute("SET columnar.enable_engine = off")
    assert analyzed_nodes(logs, query)[0]["Node Type"] == "Aggregate"
    logs.execute("SET columnar.enable_vectorization = off")
    scan = scan_of(logs, query)
    assert (scan["Actual Rows"], scan["Filtered Row by Row"]) == (10, ["(id < 10)"])
    logs.execute("SET columnar.enable_custom_scan = off")
    assert analyzed_nodes(logs, query)[1]["Node Type"] == "Seq Scan"


def test_lookup_tables_keep_the_sequential_scan(logs):
    logs.execute("CREATE TABLE names USING columnar AS SELECT 'a b' AS name")
    assert scans_of(logs, "SELECT count(*) FROM names") == []
    assert scan_of(logs, "SELECT FROM names WHERE name @@ MATCH_ANY 'a'")["Rows Kept"] == 1


def test_partitions_are_pruned_and_stop_early(logs):
    logs.execute("CREATE TABLE parts (at timestamptz, id int) PARTITION BY RANGE (at)")
    for hour in range(3):
        logs.execute(f"CREATE TABLE part{hour} PARTITION OF parts FOR VALUES "
                     f"FROM ('2026-03-01 {hour}:00Z') TO ('2026-03-01 {hour + 1}:00Z') "
                     "USING columnar")
    logs.execute("INSERT INTO parts SELECT at, id FROM logs WHERE id < 10800")
    late = f"at >= now() - (now() - {START}) + interval '1 h'"
    scans = scans_of(logs, f"SELECT sum(id) FROM parts WHERE {late}")
    assert [scan["Rows Kept"] for scan in scans] == [3600, 3600]
    scans = scans_of(logs, "SELECT id FROM parts ORDER BY at DESC LIMIT 5")
    assert [scan["Actual Loops"] for scan in scans] == [1, 0, 0]


def test_profiles_are_kept_for_their_owner(logs):
    logs.execute("SELECT count(*) FROM logs")
    assert value(logs, "SELECT columnar.last_query_id()") is None
    logs.execute("SET columnar.enable_profile = on")
    logs.execute("SELECT 1; SELECT id FROM logs WHERE id < 10")
    (profile,) = rows(logs, """
        SELECT query, rows_returned, rows_considered, rows_skipped_by_zone_map, rows_filtered,
               rows_kept, bytes_read > 0, duration_ms > 0, plan LIKE '%%Columns Read: id%%'
        FROM columnar.query_profiles WHERE query_id = columnar.last_query_id()""")
    assert profile == ("SELECT id FROM logs WHERE id < 10", 10, ROWS, 5 * BLOCK, BLOCK - 10, 10,
                       True, True, True)
    logs.execute("CREATE ROLE profile_reader; SET ROLE profile_reader")
    assert value(logs, "SELECT count(*) FROM columnar.query_profiles") == 0
