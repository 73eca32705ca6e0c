"""Loading and size."""

from bench.context import Bench
from bench.dataset import TABLES

BYTES_A_ROW_TARGETS = {"otel_logs": 40, "otel_traces": 38, "metrics": 3.5}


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

    for table, target in BYTES_A_ROW_TARGETS.items():
        report.at_most(f"bytes a row, {table}", columnar[table].bytes_a_row, target)
    report.at_most("COPY, compact and VACUUM / heap's COPY",
                   sum(load.copy_seconds + load.upkeep_seconds for load in columnar.values())
                   / sum(load.copy_seconds for load in heap.values()), 1.2)
    report.at_most("private memory of a load and its compaction, MB",
                   max(load.private_megabytes for load in columnar.values()), 512)
