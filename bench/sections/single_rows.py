"""Finding, updating and deleting single rows."""

from psycopg import sql

from bench.context import Bench
from bench.measure import pgbench
from bench.postgres_workload import copy_csv, create_tables
from scripts.cluster import Connection, value

METHODS = ("heap", "columnar")
WRITERS = 8


def settle(connection: Connection, table: str, method: str) -> None:
    if method == "columnar":
        connection.execute("SELECT columnar.compact(%s)", [table])
    connection.execute(sql.SQL("VACUUM ANALYZE {}").format(sql.Identifier(table)))


def lookups_a_second(bench: Bench, method: str) -> float:
    """Whole log lines by random keys, so that little is gained from the previous lookup."""
    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, method)
        copy_csv(connection, "otel_logs", bench.small_dataset.csv("otel_logs"))
        connection.execute("ALTER TABLE otel_logs ADD id serial PRIMARY KEY")
        settle(connection, "otel_logs", method)
        script = (f"\\set id random(1, {bench.small_dataset.rows('otel_logs')})\n"
                  "SELECT * FROM otel_logs WHERE id = :id;")
        return pgbench(database, script, 1, bench.options.duration)[0]


def increments_a_second(bench: Bench, method: str) -> float:
    with bench.scratch() as database, database.connect() as connection:
        connection.execute(f"CREATE TABLE counters (id int PRIMARY KEY, n bigint) USING {method}")
        connection.execute("INSERT INTO counters SELECT generate_series(1, 10000), 0")
        settle(connection, "counters", method)
        # Or both would only measure the disk's flushes.
        connection.execute(sql.SQL("ALTER DATABASE {} SET synchronous_commit = off").format(
            sql.Identifier(database.name)))
        rate, increments = pgbench(database, "UPDATE counters SET n = n + 1 WHERE id = 1;",
                                   WRITERS, bench.options.duration)
        counted = value(connection, "SELECT sum(n) FROM counters")
        if counted != increments:
            bench.report.fail(f"{method} counted {counted} of {increments} increments")
        return rate


def report_scan_after_delete(bench: Bench) -> None:
    """On the metrics, whose scan has the least other work to hide the cost behind."""
    scan = next(query.sql for query in bench.queries if query.name == "sensor_totals")
    doomed = "abs(hashint8(bytes + tag_id)::bigint) % 100 = 0"
    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, "columnar")
        connection.execute("ALTER TABLE metrics SET (autovacuum_enabled = off)")
        copy_csv(connection, "metrics", bench.dataset.csv("metrics"))
        settle(connection, "metrics", "columnar")
        before = bench.time(connection, scan)
        deleted = connection.execute(f"DELETE FROM metrics WHERE {doomed}").rowcount
        after = bench.time(connection, scan)
    remaining = sum(int(row[1] or 0) for row in after.answer)
    if remaining + deleted != bench.dataset.rows("metrics"):
        bench.report.fail(f"{remaining} rows remain after deleting {deleted}")
    bench.report.text(f"sensor_totals takes {before.ms:.1f} ms, and {after.ms:.1f} ms right after "
                      f"deleting {deleted:,} scattered rows.")
    bench.report.at_most("scan after deleting 1% / before", after.ms / before.ms, 1.2)


def run(bench: Bench) -> None:
    heap_lookups, lookups = (lookups_a_second(bench, method) for method in METHODS)
    heap_increments, increments = (increments_a_second(bench, method) for method in METHODS)
    bench.report.table(["a second", *METHODS], [
        ["log lines fetched by primary key, one client", heap_lookups, lookups],
        [f"updates of one row, {WRITERS} clients", heap_increments, increments]])
    bench.report.at_most("time of a lookup by primary key / heap's", heap_lookups / lookups, 10)
    bench.report.at_least("updates of one row / heap's", increments / heap_increments, 0.25)
    report_scan_after_delete(bench)
