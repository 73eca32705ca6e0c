"""Everyday questions in many kinds of SQL, against DuckDB."""

from statistics import geometric_mean

from bench.context import Bench
from bench.dataset import SHOP, WEB
from bench.queries import read_queries


def run(bench: Bench) -> None:
    table = []
    ratios = []
    for subject in (SHOP, WEB):
        for query in read_queries(subject.folder / "everyday.sql", subject):
            theirs, ours = bench.on_duckdb(query), bench.on_columnar(query)
            bench.check(query.name, theirs.answer, ours.answer)
            ratios.append(ours.ms / theirs.ms)
            table.append([query.name, theirs.ms, ours.ms, ratios[-1]])
    bench.report.table(["ms", "DuckDB", "columnar", "/ DuckDB"], table)
    bench.report.at_most("everyday queries / DuckDB, geometric mean", geometric_mean(ratios), 0.6)
    bench.report.at_most("the worst of them", max(ratios), 1.5)
