"""Finding, updating and deleting single rows."""

from psycopg import sql

from bench.context import METHODS, Bench
from bench.measure import rates_in_turns
from bench.postgres_workload import copy_csv, create_tables
from scripts.cluster import Connection, value

WRITERS = 8


def settle(connection: Connection, table: str, method: str) -> None:
    if method == "columnar":
        connection.execute("SELECT columnar.compact(%s)", [table])
    connection.execute(sql.SQL("VACUUM ANALYZE {}").format(sql.Identifier(table)))


def lookups_a_second(bench: Bench) -> list[float]:
    """Whole log lines by random keys, so that little is gained from the previous lookup."""
    def prepare(connection: Connection, method: str) -> None:
        create_tables(connection, method)
        copy_csv(connection, "otel_logs", bench.small_dataset.csv("otel_logs"))
        connection.execute("ALTER TABLE otel_logs ADD id serial PRIMARY KEY")
        settle(connection, "otel_logs", method)

    script = (f"\\set id random(1, {bench.small_dataset.rows('otel_logs')})\n"
              "SELECT * FROM otel_logs WHERE id = :id;")
    with bench.twins(prepare) as databases:
        return [rate for rate, _ in rates_in_turns(databases, script, 1, bench.options.duration)]


def increments_a_second(bench: Bench) -> list[float]:
    def prepare(connection: Connection, method: str) -> None:
        connection.execute(f"CREATE TABLE counters (id int PRIMARY KEY, n bigint) USING {method}")
        connection.execute("INSERT INTO counters SELECT generate_series(1, 10000), 0")
        settle(connection, "counters", method)

    with bench.twins(prepare) as databases:
        results = rates_in_turns(databases, "UPDATE counters SET n = n + 1 WHERE id = 1;",
                                 WRITERS, bench.options.duration)
        for method, database, (_, increments) in zip(METHODS, databases, results):
            with database.connect() as connection:
                counted = value(connection, "SELECT sum(n) FROM counters")
            if counted != increments:
                bench.report.fail(f"{method} counted {counted} of {increments} increments")
        return [rate for rate, _ in results]


def report_scan_after_delete(bench: Bench) -> None:
    """On the metrics, whose scan has the least other work to hide the cost behind."""
    scan = next(query.sql for query in bench.queries if query.name == "sensor_totals")
    doomed = "abs(hashint8(bytes + tag_id)::bigint) % 100 = 0"
    with bench.columnar.connect() as whole, \
            bench.scratch() as database, database.connect() as connection:
        create_tables(connection, "columnar")
        connection.execute("ALTER TABLE metrics SET (autovacuum_enabled = off)")
        copy_csv(connection, "metrics", bench.dataset.csv("metrics"))
        settle(connection, "metrics", "columnar")
        deleted = connection.execute(f"DELETE FROM metrics WHERE {doomed}").rowcount
        before, after = bench.time_in_turns((whole, scan), (connection, scan))
    remaining = sum(int(row[1] or 0) for row in after.answer)
    if remaining + deleted != bench.dataset.rows("metrics"):
        bench.report.fail(f"{remaining} rows remain after deleting {deleted}")
    bench.report.text(f"sensor_totals takes {before.ms:.1f} ms, and {after.ms:.1f} ms on a copy "
                      f"from which {deleted:,} scattered rows have just been deleted.")
    bench.report.at_most("scan after deleting 1% / before", after.ms / before.ms, 1.2)


def run(bench: Bench) -> None:
    heap_lookups, lookups = lookups_a_second(bench)
    heap_increments, increments = increments_a_second(bench)
    bench.report.table(["a second", *METHODS], [
        ["log lines fetched by primary key, one client", heap_lookups, lookups],
        [f"updates of one row, {WRITERS} clients", heap_increments, increments]])
    bench.report.at_most("time of a lookup by primary key / heap's", heap_lookups / lookups, 10)
    bench.report.at_least("updates of one row / heap's", increments / heap_increments, 0.25)
    report_scan_after_delete(bench)
