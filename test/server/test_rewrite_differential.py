"""Random queries on a table with random views, with rewriting on and off. They must agree.

COLUMNAR_SEEDS=100 runs more of them.
"""

import os
import random
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

SEEDS = range(int(os.environ.get("COLUMNAR_SEEDS", 3)))
ROUNDS = 4
QUERIES = 45

# When each zone changed its clocks, in UTC. Havana does so at midnight, Lord Howe by half an hour,
# and Apia skipped a day.
CHANGES = {
    "Europe/Berlin": ["2025-10-26 01:00", "2026-03-29 01:00"],
    "America/Havana": ["2025-11-02 05:00", "2026-03-08 05:00"],
    "Australia/Lord_Howe": ["2025-10-04 15:30", "2026-04-04 15:00"],
    "Asia/Kathmandu": ["1985-12-31 18:30", "1970-01-01 00:00"],
    "Pacific/Apia": ["2011-12-30 10:00", "2011-09-24 14:00"],
}
ODD_TIMES = [None, "infinity", "-infinity", "3000-01-01 00:04:59.999999Z", "1200-06-01 12:00Z"]
SECONDS = [60, 300, 600, 1800, 3600, 7200, 86400]
UNITS = ["minute", "hour", "day", "week", "month", "year"]

KEYS = ["k", "s", "n", "k % 2", "lower(s)"]
OVER_KEY = {
    "k": ["k", "k + 1", "coalesce(k, 0)", "60 / (k - 9)"],
    "s": ["s", "upper(s)", "s || '!'"],
    "n": ["n"],
    "k % 2": ["k % 2"],
    "lower(s)": ["lower(s)", "length(lower(s))"],
}
FILTERS = {
    "k": ["k = 1", "k IN (1, 2)", "k IS NULL", "k <> 2", "k = k", "k * 2 > 2", "k > (SELECT 1)"],
    "s": ["s = 'a'", "s LIKE 'a%'", "s IS NOT NULL", "(s < 'b' OR s IS NULL)"],
    "n": ["n = 1", "n <> 1", "n IS NULL", "n::text = '1.0'"],
    "k % 2": ["k % 2 = 0"],
    "lower(s)": ["lower(s) = 'a'"],
}
OVER_KEY_AGGREGATES = {
    "k": ["sum(k)", "avg(k)", "count(k)", "max(k)", "count(DISTINCT k)", "sum(k::bigint + 1)",
          "sum(CASE WHEN k = 1 THEN 1 ELSE 0 END)", "count(*) FILTER (WHERE k > 1)",
          "sum(CASE WHEN k = 1 THEN 1.0 ELSE 0 END)", "avg(k::float8)"],
    "s": ["min(s)", "string_agg(DISTINCT s, ',')", "count(*) FILTER (WHERE s LIKE 'A%')"],
    "n": ["count(DISTINCT n)", "count(n)"],
}
# What a view keeps, and what else follows from that.
AGGREGATES = {
    "sum(v)": ["avg(v)", "count(v)", "sum(v) + count(*)", "sum(v * 0.001)", "sum(8 * v)",
               "round(avg(v / 1000.0), 9)", "sum(v::float8 / 4)"],
    "avg(f)": ["sum(f)"],
    "min(v)": ["min(v / 1000.0)"],
    "max(f)": [],
    "var_pop(v)": ["stddev(v)", "avg(v)"],
    "count(*) FILTER (WHERE v > 50)": [],
    "bool_or(v = 7)": [],
    "last(v, at)": [],
    "approx_percentile(f, 0.9)": ["approx_percentile(f, 0.5)"],
    "percentile_sketch(f)": ["approx_percentile(f, 0.99)"],
    "approx_count_distinct(v)": ["distinct_sketch(v)"],
}
VIEW_FILTERS = {"v > 20": ["v > 20", "20 < v"], "k IS NOT NULL": ["k = 1", "k IS NOT NULL"]}


@dataclass
class View:
    column: str
    rank: int  # How coarse its buckets are.
    bucket: str
    keys: list
    aggregates: list
    filter: str
    zone: str


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.home = list(CHANGES)[seed % len(CHANGES)]
        self.anchors = [self.near(datetime.fromisoformat(change))
                        for change in CHANGES[self.home] for _ in range(25)]
        self.views = [self.view() for _ in range(7)]

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, choices, most):
        return self.random.sample(list(choices), self.random.randint(0, min(most, len(choices))))

    def zone(self):
        return self.random.choice([self.home] * 4 + ["UTC", "Asia/Kolkata"])

    def near(self, time):
        step, count = self.random.choice([(10, 12), (30, 6), (60, 30), (1440, 40)])
        return time + timedelta(minutes=step * self.random.randint(-count, count))

    def time(self):
        jitter = self.random.choice([0, 0, -1, 1, self.random.randrange(60_000_000)])
        return self.random.choice(self.anchors) + timedelta(microseconds=jitter)

    def rows(self, count):
        pick = self.random.choice
        for _ in range(count):
            yield (pick(ODD_TIMES) if self.chance(0.01) else f"{self.time()}Z",
                   pick([None, 1, 2, 2]), pick([None, "a", "A", "b"]), pick([None, "1.0", "2"]),
                   pick([None, self.random.randrange(100)]), self.random.randrange(64) / 4)

    def bucket(self, column, rank):
        seconds, unit = SECONDS[min(rank, len(SECONDS) - 1)], UNITS[max(0, min(rank // 2, 5))]
        if column == "epoch":
            return self.random.choice([f"floor((epoch)/{seconds})*{seconds}",
                                       f"epoch / {seconds} * {seconds}"])
        spellings = [f"date_trunc('{unit}', {column})"] * 2 + [
            f"floor(extract(epoch from {column})/{seconds})*{seconds}",
            f"time_bucket('{seconds}.000s',{column})",
            f"date_bin('{seconds} s', {column}, '2001-01-01 00:{self.random.choice([0, 30])}Z')"]
        if self.chance(0.2):
            field = self.random.choice([unit, "dow"])
            spellings += [f"extract({field} from {column})", f"date_part('{field}', {column})",
                          f"floor(extract(epoch from {column})/{seconds})"]
        if rank >= 6:
            spellings += [f"{column}::date", f"time_bucket('1 month', {column})"]
        if column == "at":
            spellings += [f"date_trunc('{unit}', at, '{self.zone()}')",
                          f"time_bucket('{seconds} s', at, '{self.zone()}')",
                          f"date_trunc('{unit}', at AT TIME ZONE '{self.zone()}')"]
        return self.random.choice(spellings)

    def view(self):
        column = self.random.choice(["at"] * 4 + ["local", "epoch"])
        rank = self.random.choice([0, 0, 1, 2, 3, 4, 6, 8])
        return View(column, rank, self.bucket(column, rank) if self.chance(0.9) else "",
                    self.some(KEYS, 2), self.some(AGGREGATES, 3),
                    self.random.choice(list(VIEW_FILTERS)) if self.chance(0.2) else "", self.zone())

    def bound(self, column):
        time = self.near(self.time()) if self.chance(0.3) else self.time()
        if column == "epoch":
            return str(int((time - datetime(1970, 1, 1)).total_seconds()))
        return self.random.choice([f"'{time}Z'"] * 20 + ["NULL", "'infinity'", "'-infinity'"])

    def bounds(self, column):
        bounds = [self.bound(column), self.bound(column)]
        return bounds if self.chance(0.1) else sorted(bounds, key=lambda text: (len(text), text))

    def range(self, column):
        """With the parameters $1 and $2."""
        kind = "bigint" if column == "epoch" else self.random.choice(
            ["timestamptz"] * 3 + ["timestamp", "date"])
        low, high = f"$1::{kind}", f"$2::{kind}"
        return self.random.choice([
            f"{column} BETWEEN {low} AND {high}", f"{column} >= {low} AND {column} < {high}",
            f"{low} < {column} AND {high} >= {column}", f"{column} > {low}", f"{column} <= {high}",
            f"{column} IS NOT NULL", "true", "true"])

    def query(self, view):
        """Usually one that the view can answer."""
        pick = self.random.choice
        keys = view.keys + ([pick(KEYS)] if self.chance(0.05) else [])
        groups = [pick(OVER_KEY[key]) for key in self.some(keys, 2)]
        filters = [pick(FILTERS[key]) for key in self.some(keys, 1)]
        if view.bucket:
            coarser = self.bucket(view.column, view.rank + self.random.randint(-1, 6))
            if view.column != "epoch" and self.chance(0.3):
                seconds = pick(SECONDS)
                coarser = pick([f"floor(date_part('epoch', {view.column}) / {seconds}) * {seconds}",
                                f"floor(date_part('epoch', {view.column}) / {seconds})",
                                f"time_bucket((SELECT interval '{seconds} s'), {view.column})"])
            groups += pick([[], [view.bucket], [coarser], [coarser], [coarser, view.bucket]])
            filters.append(self.range(view.column))
            if self.chance(0.05):
                filters.append(f"{coarser} IS NOT NULL")
        if view.filter and self.chance(0.9):
            filters.append(pick(VIEW_FILTERS[view.filter]))
        possible = ["count(*)", "count(1)", *view.aggregates,
                    *(other for kept in view.aggregates for other in AGGREGATES[kept]),
                    *(other for key in keys for other in OVER_KEY_AGGREGATES.get(key, []))]
        if view.bucket:
            cut = f"{view.column} {pick(['>', '<=', '>='])} {self.bound(view.column)}"
            possible += [f"count(*) FILTER (WHERE {cut})", f"count(({cut}) OR NULL)"]
        join = ""
        if "k" in keys and self.chance(0.3):
            join = f"{pick(['JOIN', 'LEFT JOIN'])} names USING (k)"
            groups += self.some(["name"], 1)
            possible += ["max(name)", "count(*) FILTER (WHERE name = 'two')"]
        aggregates = self.some(possible, 3) or ([] if groups else ["count(*)"])
        columns = ", ".join(f"{text} AS c{i}" for i, text in enumerate(groups + aggregates))
        source = f"{pick(['t', 't', '(SELECT * FROM t) flat', 'plain_view'])} {join} " \
                 f"WHERE {' AND '.join(filters) or 'true'}"
        if not aggregates and self.chance(0.5):
            return f"SELECT DISTINCT {columns} FROM {source}"
        query = f"SELECT {columns} FROM {source} GROUP BY {', '.join(groups) or '()'}"
        if self.chance(0.15):
            query += " HAVING count(*) > 30"
        if self.chance(0.3):
            order = self.random.sample(range(len(groups)), len(groups))
            return query + (" ORDER BY " * bool(order) + ", ".join(
                f"c{i} {pick(['', 'DESC', 'NULLS FIRST'])}" for i in order))
        return pick(["{}", "{}", "WITH q AS MATERIALIZED ({}) SELECT * FROM q",
                     "SELECT q.* FROM ({}) q, generate_series(1, 2)"]).format(query)


def create_table(db, kind):
    columns = "at timestamptz, k int, s text, n numeric, v bigint, f float8, local timestamp, " \
              "epoch bigint"
    db.execute("CREATE TABLE names (k, name) AS VALUES (2, 'two'), (2, 'deux'), (3, 'three')")
    if kind == "partitioned":
        db.execute(f"CREATE TABLE t ({columns}) PARTITION BY LIST (k);"
                   "CREATE TABLE t_1 PARTITION OF t FOR VALUES IN (1) USING heap;"
                   "CREATE TABLE t_rest PARTITION OF t DEFAULT USING columnar")
    else:
        db.execute(f"CREATE TABLE t ({columns}) USING {kind}")
    if kind == "heap":
        db.execute("CREATE INDEX ON t (at); CREATE INDEX ON t (local); CREATE INDEX ON t (epoch)")
    db.execute("CREATE VIEW plain_view AS SELECT * FROM t;"
               "CREATE TEMP TABLE batch USING heap AS SELECT at, k, s, n, v, f FROM t")


def insert(db, generator, count):
    """Each row several times, so that views are smaller than the table."""
    db.execute("TRUNCATE batch")
    with db.cursor().copy("COPY batch FROM STDIN") as copy:
        for row in generator.rows(count):
            copy.write_row(row)
    db.execute("INSERT INTO t SELECT at, k, s, n, v + copy, f, at AT TIME ZONE %s, "
               "CASE WHEN isfinite(at) THEN floor(extract(epoch from at)) END "
               "FROM batch, generate_series(0, 4) copy", [generator.home])


def create_views(db, generator):
    for number, view in enumerate(generator.views):
        groups = [view.bucket] * bool(view.bucket) + view.keys
        columns = [f"{text} AS c{i}" for i, text in enumerate(groups + view.aggregates)]
        db.execute(f"SET TimeZone = '{view.zone}';"
                   f"CREATE VIEW v{number} WITH (CONTINUOUS) AS "
                   f"SELECT {', '.join(columns + ['count(*)'])} FROM t "
                   f"WHERE {view.filter or 'true'}"
                   + (f" GROUP BY {', '.join(groups)}" if groups else ""))


def change(db, generator, kind):
    """Leaves negative states, groups to recompute, emptied groups and history behind."""
    insert(db, generator, 60)
    db.execute("INSERT INTO t (at, k) VALUES (%s, 9)", [f"{generator.time()}Z"])
    db.execute("DELETE FROM t WHERE k = 9")
    db.execute(generator.random.choice([
        f"DELETE FROM t WHERE at BETWEEN '{generator.time()}Z' AND "
        f"'{generator.time()}Z' AND s = 'b'",
        f"UPDATE t SET v = v + 1, s = 'a' WHERE v = {generator.random.randrange(100)}",
        "SELECT columnar.compact('t')" if kind == "columnar" else "ANALYZE t"]))
    if kind == "columnar" and generator.chance(0.4):
        db.execute("ALTER TABLE t SET (time_column = 'at', retention = '%d days')"
                   % (datetime.now() - sorted(generator.anchors)[8]).days)
        db.execute("SELECT columnar.expire('t'); ALTER TABLE t RESET (retention)")
    for number in generator.some(range(len(generator.views)), 4):
        db.execute(f"SELECT columnar.vacuum_continuous_view('v{number}')")


def answer(connection, query, is_ordered):
    result = connection.execute(query).pgresult
    fields = range(result.nfields)
    rows = [repr([result.get_value(row, i) for i in fields]) for row in range(result.ntuples)]
    return ([(result.fname(i), result.ftype(i), result.fmod(i)) for i in fields],
            rows if is_ordered else sorted(rows))


def compare(rewriting, plain, generator):
    """Runs one query twice, perhaps from one cached plan. Returns whether it used a view."""
    view = generator.random.choice(generator.views)
    query = generator.query(view)
    kind = "bigint" if view.column == "epoch" else "timestamptz"
    setup = (f"SET plan_cache_mode = force_{generator.random.choice(['generic', 'custom'])}_plan;"
             f"SET enable_hashagg = {generator.chance(0.9)};"
             f"DEALLOCATE ALL; PREPARE q({kind}, {kind}) AS {query};")
    for zone in [view.zone, generator.zone()]:
        run = f"EXECUTE q({', '.join(generator.bounds(view.column))})"
        for connection in (rewriting, plain):
            connection.execute(f"SET TimeZone = '{zone}'; {setup}")
        actual, expected = (answer(each, run, "ORDER BY" in query) for each in (rewriting, plain))
        assert actual == expected, f"{view}\n{zone}\n{query}\n{run}"
        setup = ""
    return "Continuous View" in str(rewriting.execute(f"EXPLAIN {run}").fetchall())


@pytest.mark.parametrize("seed", SEEDS)
def test_rewriting_changes_no_answer(seed, db, connect):
    generator = Generator(seed)
    kind = ["columnar", "heap", "partitioned"][seed % 3]
    create_table(db, kind)
    insert(db, generator, 600)
    create_views(db, generator)
    db.execute("ANALYZE")
    rewriting, plain = connect(), connect()
    plain.execute("SET columnar.enable_view_rewrite = off")

    rewritten = 0
    for round_number in range(ROUNDS):
        uses_old_snapshot = round_number % 2 == 1
        for connection in (rewriting, plain) if uses_old_snapshot else ():
            connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        change(db, generator, kind)
        rewritten += sum(compare(rewriting, plain, generator) for _ in range(QUERIES))
        for connection in (rewriting, plain):
            connection.rollback()
    print(f"{rewritten} of {ROUNDS * QUERIES} queries used a view")
    assert rewritten > ROUNDS * QUERIES / 4
