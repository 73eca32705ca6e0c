"""Random queries on columnar tables and a heap twin, under every switch and instruction set.

Each seed is one query. COLUMNAR_QUERIES=5000 runs more of them, from COLUMNAR_FIRST_QUERY on.
"""

import os
import random

import psycopg
import pytest
from awkward_tables import COLUMNAR_TABLES, create_awkward_tables
from query_answers import (by_generic_plan, by_held_cursor, by_scroll_cursor, comparable,
                           difference, directly)
from random_queries import RandomQueries, with_constants
from scan_checks import PARALLEL, apply_settings, nodes_of

from scripts.cluster import value

FIRST_SEED = int(os.environ.get("COLUMNAR_FIRST_QUERY", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("COLUMNAR_QUERIES", 350)))
SEEDS_A_TEST = 50

ZONES = ["UTC", "Europe/Berlin", "Asia/Kolkata", "America/St_Johns"]
ALWAYS = {"columnar.enable_engine": "always"}
TINY_MEMORY = {"work_mem": "64kB", "hash_mem_multiplier": "1"}
# One of each list applies to a query's second run.
VARIATIONS = [
    [ALWAYS] * 5 + [{}, {}, {"columnar.enable_engine": "off"}],
    [{}, TINY_MEMORY],
    [{}, {}, PARALLEL, PARALLEL, PARALLEL | {"parallel_leader_participation": "off"}],
    [{}] * 6 + [{"columnar.max_simd_level": level} for level in ["scalar", "sse4", "avx2"]] + [
        {"columnar.enable_custom_scan": "off"}, {"columnar.enable_vectorization": "off"},
        {"columnar.enable_inverted_index": "off"}, {"columnar.enable_profile": "on"},
        {"enable_hashagg": "off"}, {"enable_hashjoin": "off"},
        {"enable_partitionwise_aggregate": "on", "enable_partitionwise_join": "on"}]]
WAYS = [directly] * 4 + [by_generic_plan, by_generic_plan, by_scroll_cursor, by_held_cursor]
OPERATORS = {"Aggregate", "Group", "Unique", "WindowAgg", "Sort", "Incremental Sort", "Hash Join",
             "Merge Join", "Nested Loop", "SetOp"}


@pytest.fixture(scope="module")
def twins(server):
    database = server.create_database()
    with database.connect() as db:
        create_awkward_tables(db)
    yield database
    server.wait_until_ready()
    database.drop()


def outcomes(db, query, text, way):
    """Each answer that this way of asking gets, or the SQLSTATE of a bad value."""
    try:
        return [comparable(query, answer) for answer in way(db, text)]
    except psycopg.DataError as error:
        return [error.sqlstate]


def reads_columnar_table(node):
    inputs = [below for below in node.get("Plans", [])
              if below["Parent Relationship"] not in ("InitPlan", "SubPlan")]
    return (node.get("Custom Plan Provider", "").startswith("Columnar")
            or node.get("Relation Name", "heap") != "heap"
            or any(map(reads_columnar_table, inputs)))


def operators_left_to_postgres(db, text):
    plan = value(db, f"EXPLAIN (FORMAT JSON) {with_constants(text)}")[0]["Plan"]
    return [node["Node Type"] for node in nodes_of(plan)
            if node["Node Type"] in OPERATORS and reads_columnar_table(node)]


def fault_of(db, seed):
    """What went wrong with this seed's query, if anything did."""
    generator = random.Random(seed)
    query = RandomQueries(generator).query()
    usual = {"timezone": generator.choice(ZONES), "max_parallel_workers_per_gather": "0",
             "statement_timeout": "120s"}
    # A poor estimate would otherwise compare every pair of rows of two large inputs.
    if not query.shapes & {"lateral", "correlated subquery"}:
        usual["enable_nestloop"] = "off"
    varied = {name: to for choices in VARIATIONS for name, to in generator.choice(choices).items()}
    runs = [(usual, query.on(lambda: "heap", "vacant_heap"), directly)] + [
        (usual | changes, query.on(lambda: generator.choice(COLUMNAR_TABLES)), way)
        for changes, way in [(ALWAYS, directly), (varied, generator.choice(WAYS))]]
    answers = []
    for number, (settings, text, way) in enumerate(runs):
        try:
            apply_settings(db, settings)
            answers += outcomes(db, query, text, way)
            fault = next(filter(None, (difference(answers[0], ours) for ours in answers[1:])), None)
            if (not fault and number == 1 and query.must_run_in_engine
                    and not isinstance(answers[0], str)
                    and (left := operators_left_to_postgres(db, text))):
                fault = f"the engine left {left} to PostgreSQL, of {sorted(query.shapes)}"
        except psycopg.Error as error:
            fault = f"{error.sqlstate}: {error}"
        if fault:
            return (f"COLUMNAR_FIRST_QUERY={seed} COLUMNAR_QUERIES=1, {way.__name__}: {fault}\n"
                    + "".join(f"SET {name} = '{to}'; " for name, to in settings.items())
                    + f"\n{with_constants(text)};")
    return None


@pytest.mark.parametrize("first", SEEDS[::SEEDS_A_TEST])
def test_answers_equal_those_of_heap(twins, first):
    faults = []
    twins.cluster.wait_until_ready()
    with twins.connect() as db:
        for seed in range(first, min(first + SEEDS_A_TEST, SEEDS.stop)):
            if not db.closed and (fault := fault_of(db, seed)):
                faults.append(fault)
    if faults:
        pytest.fail("\n\n".join(faults), pytrace=False)
