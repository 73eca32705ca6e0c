"""The workload's queries, warm."""

from statistics import geometric_mean

from bench.chart import dot_chart
from bench.context import Bench


def run(bench: Bench) -> None:
    times: dict[str, list[float]] = {}
    ratios_without_match = []
    for query in bench.queries:
        heap, duckdb = bench.on_heap(query), bench.on_duckdb(query)
        columnar = bench.on_columnar(query)
        bench.check(f"{query.name} on DuckDB", heap.answer, duckdb.answer)
        bench.check(f"{query.name} on columnar", heap.answer, columnar.answer)
        times[query.name] = [heap.ms, duckdb.ms, columnar.ms,
                             columnar.ms / heap.ms, columnar.ms / duckdb.ms]
        if not query.uses_match:
            ratios_without_match.append(columnar.ms / duckdb.ms)
    (bench.options.output.parent / "queries.svg").write_text(dot_chart(
        f"Milliseconds for each query on {bench.options.rows:,} log lines; further left is faster",
        ["PostgreSQL heap", "DuckDB", "columnar"], {name: row[:3] for name, row in times.items()}))
    times["**geometric mean**"] = [geometric_mean(column) for column in zip(*times.values())]

    bench.report.table(["ms", "heap", "DuckDB", "columnar", "/ heap", "/ DuckDB"],
                       [[name, *row] for name, row in times.items()])
    bench.report.at_most("queries without MATCH / DuckDB, geometric mean",
                         geometric_mean(ratios_without_match), 0.5)
    bench.report.at_most("the worst of them", max(ratios_without_match), 2)
