"""Small writes: single rows, and the batches that shippers send."""

import itertools
import json
from collections.abc import Callable, Iterator
from typing import BinaryIO

from bench.collector import INSERT_ONE_LINE, figure, wait_for_workers
from bench.context import METHODS, Bench
from bench.measure import rates_in_turns, seconds
from bench.postgres_workload import create_tables
from scripts.cluster import Connection, value

CLIENTS = 4
WAL_TARGETS = {1000: 0.4, 100: 0.7}  # For each size of batch.
MOST_BATCHED_ROWS = 200_000
SHIPPED_BATCH_ROWS = 500


def size_of(connection: Connection, table: str) -> int:
    return int(value(connection, "SELECT pg_total_relation_size(%s)", table))


def size_as_bulk_load(connection: Connection) -> int:
    connection.execute("CREATE TABLE bulk (LIKE otel_logs INCLUDING ALL) USING columnar")
    connection.execute("INSERT INTO bulk TABLE otel_logs")
    connection.execute("SELECT columnar.compact('bulk')")
    connection.execute("VACUUM bulk")
    return size_of(connection, "bulk")


def csv_rows(file: BinaryIO) -> Iterator[bytes]:
    row = b""
    for line in file:
        row += line
        if row.count(b'"') % 2 == 0:
            yield row
            row = b""


def log_batches(bench: Bench, size: int) -> list[bytes]:
    with bench.small_dataset.csv("otel_logs").open("rb") as file:
        lines = list(itertools.islice(csv_rows(file), MOST_BATCHED_ROWS))
    return [b"".join(lines[start:start + size]) for start in range(0, len(lines), size)]


def copy_batch(connection: Connection, batch: bytes) -> None:
    with connection.cursor().copy("COPY otel_logs FROM STDIN CSV") as copy:
        copy.write(batch)


def wal_a_row(connection: Connection, method: str, batches: list[bytes]) -> float:
    """Until the workers have done their part and the table is fully compacted."""
    if method == "columnar":
        connection.execute("ALTER TABLE otel_logs SET (group_commit_interval = '1 s')")
    start = value(connection, "SELECT pg_current_wal_insert_lsn()::text")
    for batch in batches:
        copy_batch(connection, batch)
    if method == "columnar":
        wait_for_workers(connection)
        connection.execute("SELECT columnar.compact('otel_logs')")
        connection.execute("VACUUM otel_logs")
    return float(value(connection, "SELECT (pg_current_wal_insert_lsn() - %s::pg_lsn) "
                                   "/ (SELECT count(*) FROM otel_logs)", start))


def report_wal(bench: Bench) -> None:
    table = []
    for size, target in WAL_TARGETS.items():
        batches = log_batches(bench, size)
        figures = []
        with bench.twins(create_tables) as databases:
            for method, database in zip(METHODS, databases):
                with database.connect() as connection:
                    figures.append(wal_a_row(connection, method, batches))
        table.append([f"batches of {size:,}", *figures])
        bench.report.at_most(f"WAL a log row in batches of {size:,} / heap's",
                             figures[1] / figures[0], target)
    bench.report.table(["bytes of WAL a log row, compaction included", *METHODS], table)


def shipped_rows_a_second(connection: Connection, method: str,
                          batches: list[bytes]) -> dict[str, float]:
    def telegraf(number: int) -> None:
        with connection.transaction(), connection.transaction():
            copy_batch(connection, batches[number])

    def vector(number: int) -> None:
        connection.execute("INSERT INTO otel_logs SELECT * FROM "
                           "jsonb_populate_recordset(NULL::otel_logs, %s)", [documents[number]])

    def fluent_bit(number: int) -> None:
        connection.execute(
            "INSERT INTO fluent SELECT 'app', (line ->> 'timestamp')::timestamp, line "
            "FROM json_array_elements(%s) line", [documents[number]])

    def rate(send: Callable[[int], None]) -> float:
        return len(lines) / seconds(lambda: list(map(send, range(len(batches)))))

    connection.execute(
        f"CREATE TABLE fluent (tag varchar, time timestamp, data jsonb) USING {method}")
    for batch in batches:
        copy_batch(connection, batch)
    lines = [line for line, in connection.execute("SELECT to_jsonb(l) FROM otel_logs l")]
    documents = [json.dumps(lines[start:start + SHIPPED_BATCH_ROWS])
                 for start in range(0, len(lines), SHIPPED_BATCH_ROWS)]
    return {"Telegraf: COPY under a savepoint": rate(telegraf),
            "Vector: jsonb_populate_recordset": rate(vector),
            "Fluent Bit: json_array_elements": rate(fluent_bit)}


def report_shippers(bench: Bench) -> None:
    batches = log_batches(bench, SHIPPED_BATCH_ROWS)[:100]
    rates = []
    with bench.twins(create_tables) as databases:
        for method, database in zip(METHODS, databases):
            with database.connect() as connection:
                rates.append(shipped_rows_a_second(connection, method, batches))
    bench.report.table([f"rows a second in batches of {SHIPPED_BATCH_ROWS}", *METHODS],
                       [[name, rates[0][name], rates[1][name]] for name in rates[0]])


def report_single_rows(bench: Bench) -> None:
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
    bench.report.at_least("single-row inserts / heap's", rate / heap_rate, 0.9)
    bench.report.at_most("size once the worker has run / a bulk load's", size / bulk_size, 1.2)


def run(bench: Bench) -> None:
    report_single_rows(bench)
    report_wal(bench)
    report_shippers(bench)
