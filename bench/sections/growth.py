"""Ten times the rows."""

from bench.context import Bench
from bench.postgres_workload import PostgresWorkload


def load_seconds(workload: PostgresWorkload) -> float:
    return sum(load.copy_seconds + load.upkeep_seconds for load in workload.loads.values())


def load_megabytes(workload: PostgresWorkload) -> float:
    return max(load.private_megabytes for load in workload.loads.values())


def run(bench: Bench) -> None:
    small, large = bench.small_columnar, bench.columnar
    with small.connect() as few, large.connect() as many:
        times = {}
        for query in bench.queries:
            on_few, on_many = bench.time_in_turns((few, query.sql), (many, query.sql))
            times[query.name] = on_few.ms, on_many.ms
    loading = {"load and compact, s": (load_seconds(small), load_seconds(large)),
               "its private memory, MB": (load_megabytes(small), load_megabytes(large)),
               "inverted index, s": (small.index_seconds, large.index_seconds)}

    bench.report.table(
        ["ms", *(f"{workload.dataset.rows('otel_logs'):,} lines" for workload in (small, large)),
         "growth"],
        [[name, before, after, after / before]
         for name, (before, after) in (times | loading).items()])
    growth = {name: after / before for name, (before, after) in times.items()}
    bench.report.at_most("growth of the worst query", max(growth.values()), 11)
    bench.report.at_most("growth of logs_tail", growth["logs_tail"], 2)
