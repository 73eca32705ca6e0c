"""Twenty more kinds of query, against heap."""

from bench.context import Bench
from bench.dataset import WORKLOAD
from bench.queries import read_queries

SMALL_TABLES = """
    CREATE TABLE services AS
    SELECT service_name, 'team ' || length(service_name) % 4 AS team FROM otel_logs GROUP BY 1;
    CREATE TABLE sensors AS
    SELECT tag_id, 'site ' || tag_id % 20 AS site FROM generate_series(0, 999) tag_id;
    ANALYZE services, sensors"""


def run(bench: Bench) -> None:
    table = []
    ratios = []
    with bench.heap.connect() as heap, bench.columnar.connect() as columnar:
        for connection in (heap, columnar):
            connection.execute(SMALL_TABLES)
        for query in read_queries(WORKLOAD / "shapes.sql"):
            theirs, ours = bench.on_heap(query), bench.on_columnar(query)
            bench.check(query.name, theirs.answer, ours.answer)
            ratios.append(ours.ms / theirs.ms)
            table.append([query.name, theirs.ms, ours.ms, ratios[-1]])
        for connection in (heap, columnar):
            connection.execute("DROP TABLE services, sensors")
    bench.report.table(["ms", "heap", "columnar", "/ heap"], table)
    bench.report.at_most("the worst of them / heap", max(ratios), 1)
