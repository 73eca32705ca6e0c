"""Queries, warm."""

from statistics import geometric_mean

from bench.chart import dot_chart
from bench.context import Bench
from bench.engines import PEERS, TITLES
from bench.queries import QUERY_SETS, Query

# For each set, as a share of the faster peer's time: the geometric mean, and the worst query.
TARGETS = {"dashboards": (0.19, 1.5), "investigation": (0.6, 1.5), "web": (0.6, 1.5)}


def measure(bench: Bench, engines: list[str], query: Query) -> list[float]:
    for engine in engines:
        answer = bench.on(engine, query).answer
        bench.check(f"{query.name} on {TITLES[engine]}", bench.expected(query), answer)
    return [bench.on(engine, query).ms for engine in engines]


def run(bench: Bench) -> None:
    engines = [*bench.options.engines, "columnar"]
    titles = [TITLES[engine] for engine in engines]
    peers = [engine for engine in engines if engine in PEERS] or ["heap"]
    bench.report.text(f"The peer is the faster of {' and '.join(map(TITLES.__getitem__, peers))} "
                      "on each query.")

    lines: dict[str, list[float]] = {}
    summary = []
    for name in bench.options.queries:
        for query in QUERY_SETS[name]:
            times = measure(bench, engines, query)
            peer_ms = min(bench.on(peer, query).ms for peer in peers)
            lines[query.name] = [*times, times[-1] / peer_ms]
        table = {query.name: lines[query.name] for query in QUERY_SETS[name]}
        bench.report.table([f"{name}, ms", *titles, "/ peer"],
                           [[query, *line] for query, line in table.items()])
        means = [geometric_mean(column) for column in zip(*table.values())]
        worst = max(line[-1] for line in table.values())
        summary.append([f"{len(table)} of {name}", *means, worst])
        if name in TARGETS:
            bench.report.at_most(f"{name} / peer, geometric mean", means[-1], TARGETS[name][0])
            bench.report.at_most("the worst of them", worst, TARGETS[name][1])

    summary.append([f"**all {len(lines)}**", *map(geometric_mean, zip(*lines.values())),
                    max(line[-1] for line in lines.values())])
    bench.report.table(["geometric mean, ms", *titles, "/ peer", "the worst"], summary)
    (bench.options.output.parent / "queries.svg").write_text(dot_chart(
        f"Milliseconds for each query at {bench.options.rows:,} log lines; further left is faster",
        titles, {name: line[:-1] for name, line in lines.items()}))
