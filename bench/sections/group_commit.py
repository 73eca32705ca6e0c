"""Single-row inserts."""

from bench.collector import INSERT_ONE_LINE, figure, wait_for_workers
from bench.context import Bench
from bench.measure import rates_in_turns
from bench.postgres_workload import create_tables
from scripts.cluster import Connection, value

CLIENTS = 4


def size_of(connection: Connection, table: str) -> int:
    return int(value(connection, "SELECT pg_total_relation_size(%s)", table))


def size_as_bulk_load(connection: Connection) -> int:
    connection.execute("CREATE TABLE bulk (LIKE otel_logs INCLUDING ALL) USING columnar")
    connection.execute("INSERT INTO bulk TABLE otel_logs")
    connection.execute("SELECT columnar.compact('bulk')")
    connection.execute("VACUUM bulk")
    return size_of(connection, "bulk")


def run(bench: Bench) -> None:
    duration = bench.options.duration
    with bench.twins(create_tables) as (heap, database), \
            heap.connect() as on_heap, database.connect() as connection:
        # So that the inserts share the machine with the worker, however short the run.
        connection.execute(
            f"ALTER TABLE otel_logs SET (group_commit_interval = '{min(10, duration / 2)} s')")
        (heap_rate, heap_rows), (rate, rows) = rates_in_turns(
            [heap, database], INSERT_ONE_LINE, CLIENTS, duration,
            lambda: wait_for_workers(connection))
        heap_bytes = size_of(on_heap, "otel_logs") / heap_rows
        if (kept := figure(connection, "rows")) != rows:
            bench.report.fail(f"{kept:.0f} of {rows} inserted rows are there")
        size, bulk_size = size_of(connection, "otel_logs"), size_as_bulk_load(connection)

    bench.report.table([f"{CLIENTS} clients", "inserts a second", "bytes a row"], [
        ["heap", heap_rate, heap_bytes],
        ["columnar, left to the workers", rate, size / rows],
        ["the same rows as a bulk load", None, bulk_size / rows]])
    bench.report.at_least("single-row inserts / heap's", rate / heap_rate, 0.8)
    bench.report.at_most("size once the worker has run / a bulk load's", size / bulk_size, 1.2)
