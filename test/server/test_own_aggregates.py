"""The engine gives what PostgreSQL's executor does for each of the extension's own aggregates."""

import pytest
from workload_checks import PARALLEL

from scripts.cluster import rows

# Times repeat, so that first and last meet ties.
VALUES = {
    "flag": "n % 3 = 0", "small": "(n % 700 - 350)::int2", "whole": "n * 7 % 3001 - 1500",
    "big": "(n % 2000 - 1000)::int8 << 40", "single": "(n % 41 - 20)::float4 / 8",
    "reading": "CASE WHEN n % 211 = 0 THEN 'NaN' ELSE n % 1013 * 1.5 - 9 END::float8",
    "price": "round((n % 901 - 400) / 8.0, n % 3)", "day": "date '1999-12-01' + n % 90",
    "word": "'wörd ' || n % 1500", "padded": "(n % 9)::char(3)", "id": "md5((n % 800)::text)::uuid",
    "raw": "int4send(n % 999)", "doc": "jsonb_build_object('n', n % 23)", "list": "ARRAY[n % 5]",
    "span": "n % 50 * interval '1 hour'", "mood": "(enum_range(NULL::mood))[n % 3 + 1]",
    "amount": "(n % 77)::amount"}
AGGREGATES = [
    *(f"first({column}, at), last({column}, at), last_not_null({column}, tick), "
      f"approx_count_distinct({column}), distinct_sketch({column.replace('mood', 'mood::text')})"
      for column in VALUES),
    "approx_percentile(reading, 0.5), approx_percentile(reading, 0.9), percentile_sketch(reading), "
    "approx_percentile(whole, 0) FILTER (WHERE flag), approx_percentile(whole, NULL)",
    "counter_increase(reading, at), counter_increase(whole, tick) FILTER (WHERE false)",
    *(f"{function}(reading, at, '7 min', '20 min')"
      for function in ("rate", "increase", "irate", "delta", "latest")),
    "rate(whole, at, '1 h', '2 h') FILTER (WHERE flag), rate(whole, at, '1 h', NULL)",
    "histogram_quantile(0.9, CASE WHEN small % 5 = 0 THEN 'Infinity' "
    "ELSE small % 5 * 1e0::real END, small % 5 + 9)"]


@pytest.fixture(scope="module")
def twins(server):
    database = server.create_database()
    columns = ", ".join(f"CASE WHEN n % 13 <> {place % 13} THEN {value} END AS {column}"
                        for place, (column, value) in enumerate(VALUES.items()))
    database.psql(f"""
        CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
        CREATE DOMAIN amount AS int;
        CREATE TABLE twin USING heap AS
        SELECT n % 4 AS few, n % 997 AS many, nullif(n / 50, 7)::int8 AS tick,
               to_timestamp(nullif(n / 40, 3) * 60) AS at, {columns}
        FROM generate_series(1, 10000) n;
        CREATE TABLE events USING columnar AS TABLE twin;
        CREATE TABLE twin_sketches USING heap AS
        SELECT few, percentile_sketch(reading) AS spread, distinct_sketch(word) AS words
        FROM twin GROUP BY few, many;
        CREATE TABLE events_sketches USING columnar AS TABLE twin_sketches;
        ANALYZE""")
    yield database
    database.drop()


@pytest.fixture(params=["SET max_parallel_workers_per_gather = 0",
                        f"{PARALLEL}; SET work_mem = '64kB'"], ids=["alone", "spilling"])
def assert_same(request, twins):
    with twins.connect() as ours, twins.connect() as oracle:
        ours.execute(f"SET columnar.enable_engine = always; {request.param}")
        oracle.execute("SET columnar.enable_engine = off")

        def check(query):
            plan = str(rows(ours, "EXPLAIN " + query.format("events")))
            assert "ColumnarEngine" in plan and "Aggregate  (" not in plan, plan
            whole = f"SELECT md5(r::text) FROM ({query}) r ORDER BY 1"
            assert rows(ours, whole.format("events")) == rows(oracle, whole.format("twin")), query

        yield check


@pytest.mark.parametrize("keys", ["()", "few", "many"])
def test_groups(keys, assert_same):
    for aggregates in AGGREGATES:
        assert_same(f"SELECT {aggregates} FROM {{}} GROUP BY {keys}".replace(" GROUP BY ()", ""))


def test_windows(assert_same):
    assert_same("SELECT first(word, at) OVER w, last(price, at) OVER w FROM {} WHERE many < 300 "
                "WINDOW w AS (PARTITION BY few ORDER BY tick RANGE 3 PRECEDING)")


def test_sketches_of_sketches(assert_same):
    assert_same("SELECT approx_percentile(spread, 0.3), percentile_sketch(spread), "
                "approx_count_distinct(words), distinct_sketch(words) "
                "FROM {}_sketches GROUP BY few")
