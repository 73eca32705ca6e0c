"""The inverted index: searching, size, building and loading."""

from statistics import geometric_mean

from bench.context import Bench
from bench.measure import seconds
from bench.postgres_workload import copy_csv, create_tables
from scripts.cluster import value

OTHER_SEARCHES = [
    "body @@ MATCH_SEARCH 'request -received time*'", "body @@ MATCH_SEARCH '10.4.0.117'",
    "body LIKE '%10.4.0.117%'", "body LIKE '%7c41d9e2%'", "body LIKE '%HTTP/1.1%'",
    "body ~* 'unhandled'", "upper(body) LIKE upper('%unhandled%')"]


def run(bench: Bench) -> None:
    report = bench.report
    times = []
    speedups = []
    for query in bench.queries:
        if query.uses_match:
            duckdb, columnar = bench.on_duckdb(query), bench.on_columnar(query)
            bench.check(query.name, duckdb.answer, columnar.answer)
            speedups.append(duckdb.ms / columnar.ms)
            times.append([query.name, duckdb.ms, columnar.ms, speedups[-1]])
    report.table(["ms", "DuckDB", "columnar", "times faster"], times)

    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, "columnar")
        connection.execute("CREATE INDEX ON otel_logs USING inverted (body)")
        indexed_copy = seconds(
            lambda: copy_csv(connection, "otel_logs", bench.dataset.csv("otel_logs")))
    with bench.columnar.connect() as connection:
        table_bytes = value(connection, "SELECT pg_relation_size('otel_logs')")

    heap_copy = bench.heap.loads["otel_logs"].copy_seconds
    report.at_least("searches, times faster than DuckDB, geometric mean",
                    geometric_mean(speedups), 39)
    report.at_most("index / table", bench.columnar.index_bytes / table_bytes, 0.4)
    report.at_most("a search for one id, with ten times the rows / before", id_growth(bench), 5)
    report.at_most("the worst of other searches, with the index / without",
                   worst_slowdown(bench), 1.1)
    report.at_most("CREATE INDEX / heap's COPY", bench.columnar.index_seconds / heap_copy, 0.5)
    report.at_most("COPY with the index / heap's COPY", indexed_copy / heap_copy, 1.7)


def id_growth(bench: Bench) -> float:
    query = next(query for query in bench.queries if query.name == "search_needle")
    sql = query.sql_for("columnar")
    with bench.small_columnar.connect() as small, bench.columnar.connect() as large:
        before, after = bench.time_in_turns((small, sql), (large, sql))
    return after.ms / before.ms


def worst_slowdown(bench: Bench) -> float:
    times = []
    ratios = []
    with bench.columnar.connect() as indexed, bench.columnar.connect() as scanning:
        scanning.execute("SET columnar.enable_inverted_index = off")
        for condition in OTHER_SEARCHES:
            sql = f"SELECT count(*) FROM otel_logs WHERE {condition}"
            with_index, without = bench.time_in_turns((indexed, sql), (scanning, sql))
            bench.check(condition, without.answer, with_index.answer)
            ratios.append(with_index.ms / without.ms)
            times.append([f"`{condition}`", without.ms, with_index.ms])
    bench.report.table(["ms", "scan", "index"], times)
    return max(ratios)
