"""One process against two."""

from statistics import geometric_mean

from bench.context import Bench

# The queries that must look at every row of some column.
FULL_SCANS = {"logs_by_attribute", "logs_substring", "server_minutes", "failures_by_route",
              "failed_traces", "sensor_totals", "sensor_hours"}


def run(bench: Bench) -> None:
    table = []
    speedups = []
    with bench.columnar.connect() as serial, bench.columnar.connect() as parallel:
        serial.execute("SET max_parallel_workers_per_gather = 0")
        for connection in serial, parallel:
            # Otherwise the index would answer logs_substring without a scan.
            connection.execute("SET columnar.enable_inverted_index = off")
        for query in bench.queries:
            if query.name not in FULL_SCANS:
                continue
            one, two = bench.time_in_turns((serial, query.sql), (parallel, query.sql))
            bench.check(f"{query.name} in parallel", one.answer, two.answer)
            speedups.append(one.ms / two.ms)
            table.append([query.name, one.ms, two.ms, speedups[-1]])
        force = "force_parallel_mode" if parallel.info.server_version < 160000 else (
            "debug_parallel_query")
        parallel.execute("SELECT set_config(%s, 'on', false)", [force])
        worker_ms = bench.time(parallel, "SELECT 1").ms
    bench.report.table(["ms", "one process", "two", "speed-up"], table)
    bench.report.text(f"PostgreSQL takes {worker_ms:.1f} ms to start and stop a worker.")
    bench.report.at_least("speed-up on full scans, geometric mean", geometric_mean(speedups), 1.6)
