"""Ten times the rows."""

from bench.context import Bench
from bench.postgres_workload import PostgresWorkload
from bench.queries import Query
from scripts.cluster import peak_private_megabytes

# Small enough for the smaller tables to fill it too, so that what still grows has no bound.
WORK_MEM = "4MB"


def load_seconds(workload: PostgresWorkload) -> float:
    return sum(load.copy_seconds + load.upkeep_seconds for load in workload.loads.values())


def load_megabytes(workload: PostgresWorkload) -> float:
    return max(load.private_megabytes for load in workload.loads.values())


def query_megabytes(bench: Bench, query: Query, small: bool) -> float:
    with bench.connect_for(query, small) as connection:
        connection.execute("SELECT set_config('work_mem', %s, false)", [WORK_MEM])
        connection.execute(query.sql)
        return peak_private_megabytes(connection)


def run(bench: Bench) -> None:
    lines = {}
    for query in bench.chosen_queries:
        with bench.connect_for(query, small=True) as few, bench.connect_for(query) as many:
            before, after = bench.time_in_turns((few, query.sql), (many, query.sql))
        lines[query.name] = [before.ms, after.ms, after.ms / before.ms,
                             *(query_megabytes(bench, query, small) for small in (True, False))]
    sizes = [f"{dataset.log_rows:,} lines" for dataset in (bench.small_dataset, bench.dataset)]
    report = bench.report
    report.text(f"Memory is the backend's private peak, with `work_mem = {WORK_MEM}`.")
    report.table(["", *(f"{size}, ms" for size in sizes), "growth",
                  *(f"{size}, MB" for size in sizes)],
                 [[name, *line] for name, line in lines.items()])
    _, _, growths, few_megabytes, many_megabytes = zip(*lines.values())
    report.at_most("growth of the worst query", max(growths), 14)
    report.at_most("growth of the most memory that a query takes",
                   max(many_megabytes) / max(few_megabytes), 1.25)
    if "logs_tail" not in lines:
        return
    report.at_most("growth of logs_tail", lines["logs_tail"][2], 2)
    small, large = bench.small_columnar, bench.columnar
    loading = {"load and compact, s": (load_seconds(small), load_seconds(large)),
               "its private memory, MB": (load_megabytes(small), load_megabytes(large)),
               "inverted index, s": (small.index_seconds, large.index_seconds)}
    report.table(["", *sizes, "growth"],
                 [[name, few, many, many / few] for name, (few, many) in loading.items()])
