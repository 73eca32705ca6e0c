"""With PostgreSQL's default settings."""

from statistics import geometric_mean

from bench.context import Bench
from bench.options import SETTINGS
from scripts.cluster import value


def run(bench: Bench) -> None:
    tuned = [bench.on_columnar(query) for query in bench.chosen_queries]
    with bench.cluster.connect() as connection:
        bench.cluster.configure({
            name: value(connection, "SELECT boot_val FROM pg_settings WHERE name = %s", name)
            for name in SETTINGS})
    table = []
    ratios = []
    try:
        bench.cluster.restart()
        for query, before in zip(bench.chosen_queries, tuned):
            with bench.connect_for(query) as connection:
                after = bench.time(connection, query.sql)
            bench.check(f"{query.name} with default settings", before.answer, after.answer)
            ratios.append(after.ms / before.ms)
            table.append([query.name, before.ms, after.ms, ratios[-1]])
    finally:
        bench.cluster.configure(SETTINGS)
        bench.cluster.restart()
    bench.report.table(["ms", "the benchmark's settings", "the defaults", "ratio"], table)
    bench.report.at_most("with the defaults / with the benchmark's, geometric mean",
                         geometric_mean(ratios), 2.5)
