"""Loading and size."""

from concurrent.futures import ThreadPoolExecutor

from bench.context import METHODS, Bench
from bench.dataset import TABLES
from bench.measure import seconds
from bench.postgres_workload import copy_csv, create_tables
from scripts.cluster import Connection, Database, peak_private_megabytes, value

BYTES_A_ROW_TARGETS = {"otel_logs": 40, "otel_traces": 38, "metrics": 3.5}
CONCURRENT_COPIES = 12
LEVELS_BY_MINUTE = ("SELECT time_bucket('1 minute', timestamp) AS minute, service_name, "
                    "severity_text, count(*) FROM otel_logs GROUP BY 1, 2, 3")


def copy_with_index_and_view(bench: Bench) -> float:
    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, "columnar")
        connection.execute("CREATE INDEX ON otel_logs USING inverted (body)")
        connection.execute(f"CREATE VIEW levels WITH (CONTINUOUS) AS {LEVELS_BY_MINUTE}")
        took = seconds(lambda: copy_csv(connection, "otel_logs", bench.dataset.csv("otel_logs")))
        counted = value(connection, "SELECT sum(count) FROM levels")
        if counted != bench.dataset.rows("otel_logs"):
            bench.report.fail(f"the view counted {counted} rows")
        return took


def other_ways_in(bench: Bench, method: str) -> dict[str, float]:
    """Seconds for each way of loading a tenth of the logs."""
    def copy_from_file(form: str) -> str:
        path = bench.cluster.make_folder(f"load-{method}-{form}") / "logs"
        connection.execute(f"COPY source TO '{path}' (FORMAT {form})")
        return f"COPY otel_logs FROM '{path}' (FORMAT {form})"

    def timed(statement: str) -> float:
        connection.execute("TRUNCATE otel_logs")
        return seconds(lambda: connection.execute(statement))

    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, method)
        connection.execute("CREATE TABLE source (LIKE otel_logs) USING heap")
        copy_csv(connection, "source", bench.small_dataset.csv("otel_logs"))
        copies = {form: copy_from_file(form) for form in ("text", "binary")}
        times = {f"COPY, {form}": timed(statement) for form, statement in copies.items()}
        times["INSERT ... SELECT"] = timed("INSERT INTO otel_logs TABLE source")
        times["CREATE TABLE AS"] = timed(f"CREATE TABLE made USING {method} AS TABLE source")
        connection.execute("CREATE INDEX ON otel_logs (timestamp)")
        times["COPY, text, with a btree"] = timed(copies["text"])
        return times


def megabytes_of_concurrent_copies(bench: Bench) -> float:
    def copy(connection: Connection) -> float:
        with connection:
            copy_csv(connection, "otel_logs", bench.small_dataset.csv("otel_logs"))
            return peak_private_megabytes(connection)

    def sum_of_peaks(database: Database) -> float:
        with ThreadPoolExecutor(CONCURRENT_COPIES) as pool:
            return sum(pool.map(copy, [database.connect() for _ in range(CONCURRENT_COPIES)]))

    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, "columnar")
        return sum_of_peaks(database)


def run(bench: Bench) -> None:
    heap, columnar, duckdb = bench.heap.loads, bench.columnar.loads, bench.duckdb
    report = bench.report
    report.table(
        ["bytes a row", "heap", "DuckDB", "columnar"],
        [[table, heap[table].bytes_a_row, duckdb.bytes_a_row[table], columnar[table].bytes_a_row]
         for table in TABLES])
    report.table(
        ["seconds", "heap COPY", "DuckDB", "columnar COPY", "compact and VACUUM"],
        [[table, heap[table].copy_seconds, duckdb.load_seconds[table],
          columnar[table].copy_seconds, columnar[table].upkeep_seconds] for table in TABLES])
    report.text(f"The inverted index took {bench.columnar.index_seconds:.1f} s and has "
                f"{bench.columnar.index_bytes / bench.options.rows:.1f} bytes a row.")
    heap_ways, ways = (other_ways_in(bench, method) for method in METHODS)
    report.table(["seconds for a tenth of the logs", *METHODS],
                 [[way, heap_ways[way], ways[way]] for way in ways])

    report.at_most("COPY of the three tables / DuckDB's",
                   sum(load.copy_seconds for load in columnar.values())
                   / sum(duckdb.load_seconds[table] for table in TABLES), 0.9)
    report.at_most("COPY of the logs with the index and a view / DuckDB's plain COPY",
                   copy_with_index_and_view(bench) / duckdb.load_seconds["otel_logs"], 1.3)
    for table, target in BYTES_A_ROW_TARGETS.items():
        report.at_most(f"bytes a row, {table}", columnar[table].bytes_a_row, target)
    report.at_most("COPY, compact and VACUUM / heap's COPY",
                   sum(load.copy_seconds + load.upkeep_seconds for load in columnar.values())
                   / sum(load.copy_seconds for load in heap.values()), 1.2)
    report.at_most("private memory of a load and its compaction, MB",
                   max(load.private_megabytes for load in columnar.values()), 512)
    report.at_most(f"private memory of {CONCURRENT_COPIES} COPYs at once, sum of their peaks, MB",
                   megabytes_of_concurrent_copies(bench), 900)
