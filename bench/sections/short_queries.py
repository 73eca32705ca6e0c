"""Queries of about a millisecond, with the engine and without."""

from statistics import median

from bench.context import Bench
from bench.dataset import WORKLOAD
from bench.queries import read_queries

# No one run of such a query says much.
REPEATS = 10


def run(bench: Bench) -> None:
    table = []
    ratios = []
    with bench.columnar.connect() as without, bench.columnar.connect() as usual:
        without.execute("SELECT set_config(name, 'off', false) FROM pg_settings "
                        "WHERE name = 'columnar.enable_engine'")
        for query in read_queries(WORKLOAD / "short.sql"):
            rounds = [bench.time_in_turns((without, query.sql), (usual, query.sql))
                      for _ in range(REPEATS)]
            bench.check(query.name, rounds[0][0].answer, rounds[0][1].answer)
            off, on = (median(timing.ms for timing in side) for side in zip(*rounds))
            ratios.append(on / off)
            table.append([query.name, off, on, ratios[-1]])
    bench.report.table(["ms", "without", "with", "ratio"], table)
    bench.report.at_most("with the engine / without, the worst query", max(ratios), 1.05)
