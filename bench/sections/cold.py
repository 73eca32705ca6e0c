"""The workload's queries, cold."""

import os
from pathlib import Path
from statistics import geometric_mean

from bench.context import Bench
from bench.measure import run_once
from scripts.cluster import value


def drop_from_page_cache(folder: Path) -> None:
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def run(bench: Bench) -> None:
    with bench.columnar.connect() as connection:
        file = value(connection, "SELECT pg_relation_filepath('otel_logs')")
    warm = {query.name: bench.on_columnar(query) for query in bench.queries}

    times = {}
    for query in bench.queries:
        bench.cluster.stop()  # Its checkpoint leaves no dirty page, which could not be dropped.
        drop_from_page_cache((bench.cluster.data / file).parent)
        bench.cluster.start()
        with bench.columnar.connect() as connection:
            cold = run_once(connection, query.sql)
        bench.check(f"{query.name}, cold", warm[query.name].answer, cold.answer)
        times[query.name] = [warm[query.name].ms, cold.ms]
    times["**geometric mean**"] = [geometric_mean(column) for column in zip(*times.values())]

    bench.report.text("Cold is the first query after a restart, with the database's files dropped "
                      "from the operating system's cache.")
    bench.report.table(["ms", "warm", "cold"], [[name, *row] for name, row in times.items()])
