"""One core against two."""

from statistics import geometric_mean

from bench.context import Bench

LONG_MS = 100


def run(bench: Bench) -> None:
    table = []
    speedups = []
    for query in bench.chosen_queries:
        # One core takes twice the time of two at the most.
        if bench.on_columnar(query).ms < LONG_MS / 2:
            continue
        with bench.connect_for(query) as serial, bench.connect_for(query) as parallel:
            serial.execute("SET max_parallel_workers_per_gather = 0")
            one, two = bench.time_in_turns((serial, query.sql), (parallel, query.sql))
        bench.check(f"{query.name} on one core", two.answer, one.answer)
        if one.ms > LONG_MS:
            speedups.append(one.ms / two.ms)
            table.append([query.name, one.ms, two.ms, speedups[-1]])
    bench.report.text(f"{len(table)} queries take over {LONG_MS} ms on one core, which is with "
                      "`max_parallel_workers_per_gather = 0`.")
    if table:
        bench.report.table(["ms", "one core", "two", "speed-up"], table)
        bench.report.at_least("speed-up, geometric mean", geometric_mean(speedups), 1.7)
