"""The inverted index: searching, size, building and loading."""

from statistics import geometric_mean

from bench.context import Bench
from bench.measure import seconds
from bench.postgres_workload import copy_csv, create_tables
from scripts.cluster import value

# The sizes are stated for the workload at its full size.
FULL_ROWS = 5_000_000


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
    with bench.columnar.connect() as connection, connection.transaction(force_rollback=True):
        connection.execute("CREATE INDEX no_positions ON otel_logs USING inverted (body) "
                           "WITH (support_phrase = false)")
        bytes_without_positions = value(connection, "SELECT pg_relation_size('no_positions')")

    heap_copy = bench.heap.loads["otel_logs"].copy_seconds
    megabytes_a_byte = FULL_ROWS / bench.options.rows / 1e6
    report.at_least("searches, times faster than DuckDB, geometric mean",
                    geometric_mean(speedups), 25)
    report.at_most("index with positions, MB for 5 million rows",
                   bench.columnar.index_bytes * megabytes_a_byte, 250)
    report.at_most("index without positions, MB for 5 million rows",
                   bytes_without_positions * megabytes_a_byte, 150)
    report.at_most("CREATE INDEX / heap's COPY", bench.columnar.index_seconds / heap_copy, 0.5)
    report.at_most("COPY with the index / heap's COPY", indexed_copy / heap_copy, 1.7)
