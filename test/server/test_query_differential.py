"""Random queries on columnar tables and a heap twin, under every switch and instruction set.

COLUMNAR_SEEDS=100 runs more of them.
"""

import itertools
import math
import os
import random
from decimal import Decimal

import psycopg
import pytest
from psycopg.types.string import TextLoader
from random_queries import COLUMNS, ROWS, ZONES, RandomQueries
from scan_checks import PARALLEL, apply_settings

QUERIES_A_SEED = 60
SETTINGS = [
    {"columnar.max_simd_level": "scalar"}, {"columnar.max_simd_level": "sse4"},
    {"columnar.max_simd_level": "avx2"}, {"columnar.enable_custom_scan": "off"},
    {"columnar.enable_vectorization": "off"}, {"columnar.enable_inverted_index": "off"},
    {"columnar.enable_profile": "on"}, {"work_mem": "64kB"}, {"enable_hashagg": "off"},
    {"enable_partitionwise_aggregate": "on"}, PARALLEL,
    PARALLEL | {"parallel_leader_participation": "off"}]
TABLES = ["by_time", "by_tag", "partitioned"]


@pytest.fixture(scope="module")
def twins(server):
    """The same rows in segments, some deleted, and in the tail."""
    database = server.create_database()
    with database.connect() as db:
        for type_name in ["timestamptz", "timestamp", "date", "jsonb"]:
            db.adapters.register_loader(type_name, TextLoader)
        db.execute(f"""
            CREATE TABLE heap ({COLUMNS});
            CREATE TABLE by_time ({COLUMNS}) USING columnar
                WITH (bloom_filter_columns = 'trace, code', partition_interval = '30 days',
                      group_commit_interval = '1 day');
            CREATE INDEX ON by_time USING inverted (line);
            CREATE TABLE by_tag ({COLUMNS}) USING columnar
                WITH (order_by = 'tag, at', partition_interval = '2 days');
            CREATE TABLE partitioned ({COLUMNS}) PARTITION BY RANGE (at);
            CREATE TABLE early PARTITION OF partitioned
                FOR VALUES FROM (MINVALUE) TO ('2026-03-29Z') USING columnar;
            CREATE TABLE late (dropped int, {COLUMNS}) USING columnar;
            ALTER TABLE late DROP dropped;
            ALTER TABLE partitioned ATTACH PARTITION late DEFAULT;
            CREATE TABLE tags AS
            SELECT tag, 'tag ' || tag AS label FROM generate_series(2, 9) tag""")
        db.execute("INSERT INTO heap " + ROWS, [1, 20000])
        for table in TABLES:
            db.execute(f"INSERT INTO {table} SELECT * FROM heap WHERE id <= 19500")
        for table in ["by_time", "by_tag", "early", "late"]:
            db.execute("SELECT columnar.compact(%s)", [table])
        for table in TABLES:
            db.execute(f"INSERT INTO {table} SELECT * FROM heap WHERE id > 19500")
        for table in ["heap", *TABLES]:
            db.execute(f"ALTER TABLE {table} ADD added int DEFAULT 3")
            db.execute(f"DELETE FROM {table} WHERE id > 12000 AND id % 97 = 0")
            db.execute(f"UPDATE {table} SET added = NULL WHERE id > 18000 AND id % 50 = 0")
        db.execute("SET default_statistics_target = 10; ANALYZE")
        yield db
    database.drop()


def comparable(cell):
    """A group's key may be any of its equal values, and variances round by the order of rows."""
    if isinstance(cell, float):
        return f"{cell + 0.0:.9g}" if math.isfinite(cell) else str(cell)
    return str(cell.normalize() if isinstance(cell, Decimal) else cell).replace("1.50", "1.5")


def outcome(db, query, table, is_ordered):
    try:
        result = db.execute(query.replace("{t}", table)).fetchall()
    except psycopg.DataError as error:
        return error.sqlstate
    answer = [tuple(map(comparable, row)) for row in result]
    return answer if is_ordered else sorted(answer)


@pytest.mark.parametrize("seed", range(int(os.environ.get("COLUMNAR_SEEDS", 3))))
def test_answers_equal_those_of_heap(twins, seed):
    generator = random.Random(seed)
    queries = RandomQueries(generator)
    compared = 0
    for settings in itertools.islice(itertools.cycle(SETTINGS), QUERIES_A_SEED):
        query, is_ordered = queries.query()
        usual = {"timezone": generator.choice(ZONES), "max_parallel_workers_per_gather": "0"}
        apply_settings(twins, usual)
        expected = outcome(twins, query, "heap", is_ordered)
        # A row that fails on heap may be skipped here, but no other row may fail.
        if isinstance(expected, str):
            continue
        compared += 1
        for table, changes in zip(generator.sample(TABLES, 2), [{}, settings]):
            apply_settings(twins, usual | changes)
            actual = outcome(twins, query, table, is_ordered)
            if actual != expected:
                pytest.fail(f"{usual | changes}\n{query.replace('{t}', table)}\n"
                            + difference(expected, actual))
    assert compared > QUERIES_A_SEED * 0.7


def difference(expected, actual):
    if isinstance(actual, str):
        return f"failed with {actual}"
    pairs = itertools.zip_longest(expected, actual)
    return next(f"heap has {left}, columnar {right}" for left, right in pairs if left != right)
