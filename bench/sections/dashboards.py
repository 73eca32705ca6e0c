"""Unchanged dashboard queries, answered from per-minute views."""

import contextlib
import statistics
from collections.abc import Iterator, Mapping
from itertools import islice, product

from bench.context import Bench
from bench.measure import TURNS
from bench.postgres_workload import PostgresWorkload
from scripts.cluster import Connection, rows, value

PANELS = ["server_minutes", "latency_panel", "logs_histogram"]
VIEWS = {
    "server_by_minute": """
        SELECT date_trunc('minute', end_time) AS minute, service_name, count(*) AS requests,
               sum(CASE WHEN status_code = 'STATUS_CODE_ERROR' THEN 1 ELSE 0 END) AS errors
        FROM otel_traces WHERE span_kind = 'SPAN_KIND_SERVER' GROUP BY 1, 2""",
    "latency_by_minute": """
        SELECT date_trunc('minute', timestamp) AS minute, service_name, avg(duration), max(duration)
        FROM otel_traces GROUP BY 1, 2""",
    "logs_by_minute": """
        SELECT date_trunc('minute', timestamp) AS minute, severity_text, count(*)
        FROM otel_logs GROUP BY 1, 2""",
}

# Twenty in all on otel_traces, with the two above.
MORE_VIEWS = {
    f"traces_{number}": f"SELECT date_trunc('{unit}', timestamp), {keys}, {aggregates} "
                        "FROM otel_traces GROUP BY 1, " + keys
    for number, (keys, aggregates, unit) in enumerate(islice(product(
        ["service_name, span_kind", "span_name", "status_code"],
        ["count(*)", "sum(duration), max(duration)"], ["minute", "hour", "day"]), 18))}
PLANNING_RUNS = 200


@contextlib.contextmanager
def with_views(workload: PostgresWorkload, views: Mapping[str, str]) -> Iterator[Connection]:
    with workload.connect() as connection:
        try:
            for name, query in views.items():
                connection.execute(f"CREATE VIEW {name} WITH (CONTINUOUS) AS {query}")
                connection.execute("SELECT columnar.analyze_continuous_view(%s)", [name])
            yield connection
        finally:
            connection.execute(f"DROP VIEW IF EXISTS {', '.join(views)}")


def chosen_view(connection: Connection, query: str) -> str:
    chosen = rows(connection, "SELECT view::text FROM columnar.explain_rewrite(%s) WHERE chosen",
                  query)
    return str(chosen[0][0]) if chosen else "none"


def planning_ms(connection: Connection, query: str) -> float:
    """The fastest run: at some tens of microseconds, all else is noise."""
    return float(min(
        value(connection, f"EXPLAIN (SUMMARY, FORMAT JSON) {query}")[0]["Planning Time"]
        for _ in range(PLANNING_RUNS)))


def measure_panels(bench: Bench) -> None:
    panels = [query for query in bench.queries if query.name in PANELS]
    on_table = [bench.on_columnar(query).ms for query in panels]
    with with_views(bench.small_columnar, VIEWS) as connection:
        small = [bench.time(connection, query.sql).ms for query in panels]
    with with_views(bench.columnar, VIEWS) as connection:
        timings = [bench.time(connection, query.sql) for query in panels]
        chosen = [chosen_view(connection, query.sql) for query in panels]
    duckdb = [bench.on_duckdb(query).ms for query in panels]
    for query, timing in zip(panels, timings):
        bench.check(f"{query.name} with views", bench.expected(query), timing.answer)

    large = [timing.ms for timing in timings]
    speedups = [theirs / ours for theirs, ours in zip(duckdb, large)]
    growths = [after / before for after, before in zip(large, small)]
    bench.report.table(
        ["ms", "view", "DuckDB", "without views", "with views", "DuckDB / that",
         "a tenth of the rows", "growth"],
        zip((query.name for query in panels), chosen, duckdb, on_table, large, speedups, small,
            growths))
    bench.report.at_least("DuckDB / with views, geometric mean",
                          statistics.geometric_mean(speedups), 30)
    bench.report.at_least("the least of them", min(speedups), 30)
    bench.report.at_most("growth of the worst, for ten times the rows", max(growths), 3)


def measure_planning(bench: Bench) -> None:
    on_traces = ["server_minutes", "latency_panel", "failures_by_route", "slowest_spans"]
    queries = [query for query in bench.queries if query.name in [*on_traces, "sensor_totals"]]
    without, beside = [], []
    for _ in range(min(TURNS, bench.options.runs)):
        with bench.small_columnar.connect() as connection:
            without.append([planning_ms(connection, query.sql) for query in queries])
        with with_views(bench.small_columnar, VIEWS | MORE_VIEWS) as connection:
            beside.append([planning_ms(connection, query.sql) for query in queries])
            chosen = [chosen_view(connection, query.sql) for query in queries]
    before, after = ([min(times) for times in zip(*rounds)] for rounds in (without, beside))

    ratios = {query.name: late / early for query, early, late in zip(queries, before, after)}
    bench.report.table(["planning, ms", "view", "no views", "twenty on otel_traces", "ratio"],
                       zip(ratios, chosen, before, after, ratios.values()))
    bench.report.at_most("planning with twenty views / none, the worst query",
                         max(ratios[name] for name in on_traces), 2)
    bench.report.at_most("the same for a query on another table", ratios["sensor_totals"], 1.1)


def run(bench: Bench) -> None:
    measure_panels(bench)
    measure_planning(bench)
