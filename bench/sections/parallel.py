"""One process against two."""

from statistics import geometric_mean

from bench.context import Bench

# The queries that must look at every row of some column.
FULL_SCANS = {"logs_by_attribute", "logs_substring", "server_minutes", "failures_by_route",
              "failed_traces", "sensor_totals", "sensor_hours"}


def run(bench: Bench) -> None:
    table = []
    speedups = []
    with bench.columnar.connect() as connection:
        # Otherwise the index would answer logs_substring without a scan.
        connection.execute("SET columnar.enable_inverted_index = off")
        for query in bench.queries:
            if query.name not in FULL_SCANS:
                continue
            connection.execute("SET max_parallel_workers_per_gather = 0")
            one = bench.time(connection, query.sql)
            connection.execute("SET max_parallel_workers_per_gather = 1")
            two = bench.time(connection, query.sql)
            bench.check(f"{query.name} in parallel", one.answer, two.answer)
            speedups.append(one.ms / two.ms)
            table.append([query.name, one.ms, two.ms, speedups[-1]])
    bench.report.table(["ms", "one process", "two", "speed-up"], table)
    bench.report.at_least("speed-up on full scans, geometric mean", geometric_mean(speedups), 1.6)
