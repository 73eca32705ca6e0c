"""INSERT ... SELECT and CREATE TABLE AS give the rows, or the error, that they give with heap."""

import psycopg
import pytest
from table_checks import assert_sound, fingerprint

from scripts.cluster import value

COLUMNS = "k int, s text, f float4, n numeric, j jsonb"
QUERIES = [
    "SELECT * FROM source",
    "SELECT * FROM source WHERE k % 1000 = 1",
    "SELECT * FROM source WHERE k < 0",
    "SELECT k, s, f, n, j FROM source WHERE k < 200 AND s IS NOT NULL",
    "SELECT k + 1, upper(s), f * 2, NULL::numeric, j -> 'a' FROM source WHERE s IS NOT NULL",
    "SELECT k, j ->> 'b', 1.5::float4, n, '[]'::jsonb FROM source ORDER BY -k",
    "SELECT k % 7, max(s), min(f), sum(n), NULL::jsonb FROM source GROUP BY 1",
    "SELECT a.k, b.s, a.f, b.n, b.j FROM source a LEFT JOIN source b ON a.k = b.k * 2",
    "SELECT * FROM source UNION ALL SELECT g, 'g', 0, 0, 'null' FROM generate_series(1, 9) g",
    "SELECT k, repeat('long', 9000), f, n, j FROM source WHERE k <= 300",
    "SELECT k, s, f, n / (k - 15000), j FROM source",
    "VALUES (1, 'a', 1::float4, 1.0, '1'::jsonb), (2, NULL, 'NaN', 'NaN', NULL)",
]
TARGETS = {
    "plain": "",
    "dropped column": "ALTER TABLE t ADD gone text; ALTER TABLE t DROP gone",
    "not null": "ALTER TABLE t ALTER s SET NOT NULL",
    "computed": "ALTER TABLE t ADD id serial, ADD g text GENERATED ALWAYS AS (k || 'g') STORED",
    "checked": "ALTER TABLE t ADD d date DEFAULT '2026-01-01', ADD CHECK (k <> 19999)",
    "indexed": "CREATE INDEX ON t (k)",
}


@pytest.fixture
def twins(db):
    for method in ["heap", "columnar"]:
        db.execute(f"CREATE SCHEMA in_{method}; SET search_path = in_{method};"
                   f"CREATE TABLE source ({COLUMNS}) USING {method};"
                   "INSERT INTO source SELECT g, nullif('s' || g % 5, 's0'), g / 7.0, g * 0.01, "
                   "jsonb_build_object('a', g % 3, 'b', 'x' || g) FROM generate_series(1, 20000) g;"
                   "DELETE FROM source WHERE k % 11 = 0; ANALYZE source")
    return db


def assert_same_outcome(db, preparation, statement):
    outcomes = []
    for method in ["heap", "columnar"]:
        db.execute(f"SET search_path = in_{method}; SET default_table_access_method = {method};"
                   f"DROP TABLE IF EXISTS t; {preparation}")
        try:
            count = db.execute(statement).rowcount
        except psycopg.Error as error:
            outcomes.append((error.sqlstate, error.diag.message_primary))
            continue
        # Without ORDER BY, rows may draw their serial numbers in any order.
        db.execute("ALTER TABLE t DROP IF EXISTS id")
        outcomes.append((count, fingerprint(db, "t")))
    assert outcomes[0] == outcomes[1], statement


@pytest.mark.parametrize("target", TARGETS)
def test_insert_select(twins, target):
    for query in QUERIES[::1 if target == "plain" else 3]:
        assert_same_outcome(twins, f"CREATE TABLE t ({COLUMNS}); {TARGETS[target]}",
                            f"INSERT INTO t (k, s, f, n, j) {query}")
    assert_sound(twins, "t")


def test_create_table_as(twins):
    for query in QUERIES:
        assert_same_outcome(twins, "", f"CREATE TABLE t (k, s, f, n, j) AS {query}")
    twins.execute("CREATE TABLE plain USING heap AS TABLE source")
    assert fingerprint(twins, "plain") == fingerprint(twins, "source")


def test_a_table_can_be_doubled(twins):
    before = value(twins, "SELECT count(*) FROM source")
    twins.execute("SET columnar.write_buffer_size = '1MB'; INSERT INTO source TABLE source")
    assert value(twins, "SELECT count(*) FROM source") == 2 * before
