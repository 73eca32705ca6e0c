"""What a continuous view costs its table's writers, and its own readers."""

import statistics

from bench.context import Bench
from bench.dataset import Dataset
from bench.measure import rates_in_turns, seconds
from bench.postgres_workload import copy_csv, create_tables
from scripts.cluster import Connection, value

WRITERS = 4
INSERT = r"""\set service random(1, 12)
INSERT INTO otel_traces VALUES (now(), 'service-' || :service, '4bf92f3577b34da6a3ce929d0e0e4736',
    '00f067aa0ba902b7', NULL, 'GET /api/cart', 'SPAN_KIND_SERVER', now(), 1200,
    '{"http.route": "/api/cart"}', 'STATUS_CODE_OK');"""
READ = "SELECT * FROM server_minutes"


def view_query(bench: Bench) -> str:
    return next(query.sql for query in bench.queries if query.name == "server_minutes")


def create_view(bench: Bench, connection: Connection) -> None:
    connection.execute(f"CREATE VIEW server_minutes WITH (CONTINUOUS) AS {view_query(bench)}")


def timed_read(bench: Bench, connection: Connection) -> float:
    """Milliseconds to read the view once it is folded. Also checks it against its query."""
    connection.execute("SELECT columnar.vacuum_continuous_view('server_minutes')")
    connection.execute("SET columnar.enable_view_rewrite = off")
    read = bench.time(connection, READ)
    bench.check("server_minutes", bench.time(connection, view_query(bench)).answer, read.answer)
    return read.ms


def report_inserts(bench: Bench) -> None:
    with bench.twins(create_tables) as (heap, database), database.connect() as connection:
        create_view(bench, connection)
        (heap_rate, _), (rate, inserts) = rates_in_turns(
            [heap, database], INSERT, WRITERS, bench.options.duration,
            lambda: connection.execute("SELECT columnar.compact('otel_traces');"
                                       "SELECT columnar.vacuum_continuous_view('server_minutes')"))
        counted = value(connection, "SELECT sum(count) FROM server_minutes")
        if counted != inserts:
            bench.report.fail(f"the view counted {counted} of {inserts} inserts")
        read_ms = timed_read(bench, connection)
    bench.report.table([f"single-row INSERTs, {WRITERS} clients", "a second"],
                       [["heap table", heap_rate], ["columnar table with a view", rate]])
    bench.report.text(f"After those {inserts:,} transactions the view reads in {read_ms:.2f} ms.")
    bench.report.at_least("INSERTs with a view / heap's without", rate / heap_rate, 0.7)


def load(bench: Bench, dataset: Dataset, with_view: bool) -> tuple[float, float]:
    """Seconds to COPY the spans, and then microseconds to read each row of the view."""
    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, "columnar")
        if with_view:
            create_view(bench, connection)
        path = dataset.csv("otel_traces")
        copy_seconds = seconds(lambda: copy_csv(connection, "otel_traces", path))
        if not with_view:
            return copy_seconds, 0
        read_ms = timed_read(bench, connection)
        groups: int = value(connection, "SELECT count(*) FROM server_minutes")
        return copy_seconds, 1000 * read_ms / groups


def run(bench: Bench) -> None:
    report_inserts(bench)
    # In turns, so that a slow spell of the machine hits both.
    rounds = [(load(bench, bench.dataset, False), load(bench, bench.dataset, True))
              for _ in range(min(3, bench.options.runs))]
    plain_seconds = statistics.median(plain[0] for plain, _ in rounds)
    view_seconds = statistics.median(viewed[0] for _, viewed in rounds)
    read_us = statistics.median(viewed[1] for _, viewed in rounds)
    _, small_read_us = load(bench, bench.small_dataset, True)
    bench.report.table(["COPY of the spans", "seconds"],
                       [["without a view", plain_seconds], ["with server_minutes", view_seconds]])
    bench.report.at_most("COPY with a view / without", view_seconds / plain_seconds, 1.15)
    bench.report.at_most("time to read a group, with ten times the rows / before",
                         read_us / small_read_us, 1.5)
