"""The aggregates that list values, and those of pairs, where random queries cannot judge them."""

import psycopg
import pytest
from kernel_checks import choose_engine_for, make_twins
from query_answers import fetched
from scan_checks import PARALLEL, apply_settings

from scripts.cluster import rows, value

PAIR_STATISTICS = ["corr", "covar_pop", "covar_samp", "regr_avgx", "regr_avgy", "regr_count",
                   "regr_intercept", "regr_r2", "regr_slope", "regr_sxx", "regr_sxy", "regr_syy"]


def assert_same_in_engine(db, query):
    answers = []
    for table in "on_heap", "on_columnar":
        choose_engine_for(db, table)
        answers.append(sorted(fetched(db, query.format(table)), key=str))
    assert answers[0] == answers[1]
    assert "Left to" not in str(rows(db, f"EXPLAIN VERBOSE {query.format('on_columnar')}"))


def test_arrays_of_every_layout_have_the_bytes_of_postgres(db):
    columns = {"b bool": lambda r: r.random() < 0.5, "s int2": lambda r: r.randint(-9, 9),
               "l int8": lambda r: r.randint(-9, 9), "r float4": lambda r: r.random(),
               "f float8": lambda r: r.choice(["-0", "NaN", 1.5]),
               "m macaddr": lambda r: "1:2:3:4:5:6",
               "n numeric": lambda r: r.choice(["1.0", "1.00"]), "i interval": lambda r: "1 day",
               "t text": lambda r: "x" * r.choice([0, 1, 2, 3, 200]), "a name": lambda r: "n",
               "j jsonb": lambda r: '{"k": [1]}', "y bytea": lambda r: b"\0a"}
    make_twins(db, 0, columns)
    calls = [f"array_agg({column[0]} ORDER BY id DESC)" for column in columns]
    calls += ["array_agg((s, t) ORDER BY id)", "jsonb_agg((j, n) ORDER BY id)",
              "string_agg(y, '-' ORDER BY n, f, id)", "array_agg(s) FILTER (WHERE id < 0)"]
    assert_same_in_engine(db, f"SELECT {', '.join(calls)} FROM {{}} GROUP BY id % 23")
    arrays = ", ".join(f"{call} AS c{place}" for place, call in enumerate(calls[:len(columns)]))
    for table in "on_heap", "on_columnar":
        choose_engine_for(db, table)
        db.execute(f"CREATE TABLE of_{table} AS SELECT {arrays} FROM {table} GROUP BY id % 23")
    assert value(db, "SELECT count(*) FROM of_on_heap h JOIN of_on_columnar c ON h *= c") == 23


@pytest.mark.parametrize("work_mem", ["64kB", "64MB"])
def test_lists_without_an_order_keep_that_of_their_input(db, work_mem):
    db.execute("CREATE TABLE t USING columnar AS SELECT generate_series(0, 39999) AS id; ANALYZE t")
    apply_settings(db, PARALLEL | {"work_mem": work_mem, "columnar.enable_engine": "always"})
    for source, step in [("t", 1), ("(SELECT * FROM t ORDER BY id DESC) s", -1)]:
        assert rows(db, f"SELECT array_agg(id) FROM {source}") == [(list(range(40000))[::step],)]
        assert rows(db, f"SELECT array_agg(id) FROM {source} GROUP BY id % 3 ORDER BY id % 3") == [
            (list(range(first, 40000, 3))[::step],) for first in range(3)]


def test_statistics_of_pairs_have_the_digits_of_postgres(db):
    make_twins(db, 0, {"x float8": lambda r: r.choice([r.uniform(-9, 9)] * 30 + ["NaN", "inf"]),
                       "y float8": lambda r: r.choice([r.uniform(0, 1e9)] * 30 + ["-inf"])})
    for y, x in [("y", "x"), ("2", "x"), ("y", "2")]:
        calls = ", ".join(f"{name}({y}, {x})" for name in PAIR_STATISTICS)
        assert_same_in_engine(db, f"SELECT {calls} FROM {{}} GROUP BY floor(sqrt(id))")
        assert_same_in_engine(db, f"SELECT {calls} FROM {{}} WHERE id < 0")


def test_sums_of_bigints_outgrow_them(db):
    make_twins(db, 0, {"b int8": lambda r: r.choice([2 ** 63 - 1, -2 ** 63, r.getrandbits(63)])})
    assert_same_in_engine(db, "SELECT sum(b), avg(b), stddev(b) FROM {}")
    assert_same_in_engine(db,
                          "SELECT sum(b) OVER w, avg(b) OVER w FROM {} WINDOW w AS (ORDER BY id)")


def test_a_variance_is_exact_or_refused(db):
    db.execute("""CREATE TABLE t (k int, x numeric) USING columnar;
                  INSERT INTO t SELECT k, x FROM generate_series(8191, 8192) k, LATERAL (VALUES
                      (0), (3e-500), (-3e-500), (4e-500 - ('1e-' || k)::numeric),
                      (-4e-500 + ('1e-' || k)::numeric)) v (x), generate_series(1, 40);
                  CREATE TABLE twin AS TABLE t;
                  CREATE VIEW v WITH (CONTINUOUS) AS SELECT k, var_pop(x) FROM t GROUP BY k;
                  SET columnar.enable_view_rewrite = off; SET columnar.enable_engine = always""")
    expected = value(db, "SELECT var_pop(x) FROM twin WHERE k = 8191")
    for query in "SELECT var_pop(x) FROM t WHERE k = {}", "SELECT var_pop FROM v WHERE k = {}":
        assert value(db, query.format(8191)) == expected
        with pytest.raises(psycopg.errors.NumericValueOutOfRange, match="over 8191 decimals"):
            db.execute(query.format(8192))


def test_statistics_of_pairs_survive_merging(db):
    db.execute("CREATE TABLE t USING columnar AS SELECT id, sin(id) + id / 9e3 AS y "
               "FROM generate_series(1, 40000) id")
    query = f"SELECT {', '.join(f'{name}(y, id)' for name in PAIR_STATISTICS)} FROM t " \
            "GROUP BY id % 9000 ORDER BY id % 9000 LIMIT 20"
    apply_settings(db, {"columnar.enable_engine": "off"})
    expected = rows(db, query)
    apply_settings(db, PARALLEL | {"work_mem": "64kB", "columnar.enable_engine": "always"})
    assert rows(db, query) == [pytest.approx(row) for row in expected]
