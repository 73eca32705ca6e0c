"""The soak's second half: what real traffic does to a table, one hardship at a time."""

import contextlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.collector import figure, wait_for_workers
from bench.context import Bench
from bench.measure import run_once
from scripts.cluster import Connection, rows, value

COLUMNS = "timestamp timestamptz, id text, body text, attributes jsonb"
BATCH_ROWS = 1000
SCAN = "SELECT count(*), max(length(body)) FROM {}"
MEGABYTE = 2**20


def private_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) / 1024


def lines(count: int, timestamp: str = "clock_timestamp()") -> str:
    return (f"SELECT {timestamp}, md5(random()::text), 'GET /users/' || g % 5000 || ' took ' || "
            f"g % 977 || ' ms', jsonb_build_object('user', g % 5000, 'pod', 'web-' || g % 9) "
            f"FROM generate_series(1, {count}) g")


def file_megabytes(connection: Connection, table: str = "otel_logs") -> float:
    return float(value(connection, "SELECT pg_relation_size(%s)", table)) / MEGABYTE


class Hardships:
    """Each runs for a tenth of the soak's length. The table's intervals are in proportion."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.report = bench.report
        self.seconds = max(2, bench.options.soak_seconds / 10)
        self.interval = min(10, self.seconds / 9)
        self.rows = min(1_000_000, bench.options.rows)

    def run(self) -> None:
        for hardship in [self.late_rows, self.scattered_times, self.slow_vacuum, self.full_speed,
                         self.old_snapshot, self.vacuum_of_overlapping_segments,
                         self.random_fetches, self.small_cache]:
            hardship()

    @contextlib.contextmanager
    def table(self, *others: str) -> Iterator[Callable[[], Connection]]:
        """Makes otel_logs and its like in a scratch database, and gives a way to connect."""
        with self.bench.scratch() as database, contextlib.ExitStack() as connections:
            for name in ["otel_logs", *others]:
                database.psql(f"CREATE TABLE {name} ({COLUMNS}) USING columnar "
                              f"WITH (group_commit_interval = '{self.interval} s')")
            yield lambda: connections.enter_context(database.connect())

    def ship(self, connection: Connection, statement: str, pause: float = 0) -> None:
        connection.execute("SET synchronous_commit = off")
        end = time.monotonic() + self.seconds
        while time.monotonic() < end:
            connection.execute(statement)
            time.sleep(pause)

    def compare_with_ordered(self, connection: Connection, name: str) -> None:
        wait_for_workers(connection)
        connection.execute("VACUUM otel_logs, ordered")
        self.report.at_most(f"{name}: size / in order",
                            file_megabytes(connection) / file_megabytes(connection, "ordered"), 2)
        scan, ordered = self.bench.time_in_turns((connection, SCAN.format("otel_logs")),
                                                 (connection, SCAN.format("ordered")))
        self.report.at_most(f"{name}: scan / in order", scan.ms / ordered.ms, 2)

    def late_rows(self) -> None:
        late = "clock_timestamp() - (g % 100 = 0)::int * random() * interval '1 year'"
        with self.table("ordered") as connect:
            connection = connect()
            self.ship(connection, f"INSERT INTO otel_logs {lines(400, late)};"
                                  f"INSERT INTO ordered {lines(400)}", self.interval / 100)
            self.compare_with_ordered(connection, "1% of rows up to a year late")

    def scattered_times(self) -> None:
        with self.table("ordered") as connect:
            connection = connect()
            connection.execute(f"""
                ALTER TABLE otel_logs SET (compaction_time_threshold = '1 ms');
                INSERT INTO otel_logs {lines(self.rows, "to_timestamp(random() * 4e9)")};
                INSERT INTO ordered TABLE otel_logs ORDER BY timestamp""")
            self.compare_with_ordered(connection, "times scattered over 126 years")

    def slow_vacuum(self) -> None:
        with self.table() as connect, ThreadPoolExecutor() as pool:
            connection, vacuum = connect(), connect()
            connection.execute(f"INSERT INTO otel_logs {lines(self.rows)};"
                               "CREATE INDEX ON otel_logs (id);"
                               "DELETE FROM otel_logs WHERE id < '1'")
            vacuum.execute("SET vacuum_cost_delay = 100; SET vacuum_cost_limit = 1")
            pool.submit(vacuum.execute, "VACUUM otel_logs")
            self.ship(connection, f"INSERT INTO otel_logs {lines(100)}", 0.01)
            age = figure(connection, "extract(epoch FROM tail_age)")
            vacuum.cancel()
            self.report.at_most("beside a sleeping VACUUM: age of the tail / (interval + 2 s)",
                                age / (self.interval + 2), 2)

    def full_speed(self) -> None:
        with self.table() as connect, ThreadPoolExecutor() as pool:
            list(pool.map(lambda size: self.ship(connect(), f"INSERT INTO otel_logs {lines(size)}"),
                          [100, BATCH_ROWS]))
            connection = connect()
            contents = figure(connection, "stored_bytes - tail_bytes") / MEGABYTE
            self.report.at_most("two writers at full speed: file / (contents + 128 MB)",
                                file_megabytes(connection) / (contents + 128), 2)
            canceled = "SELECT count(*) FROM columnar.compactions WHERE state = 'canceled'"
            self.report.at_most("the same: jobs canceled", value(connection, canceled), 0)

    def old_snapshot(self) -> None:
        measured = []
        # Either transaction's lock keeps the file from being cut, but only one has a snapshot.
        for isolation in ["READ COMMITTED", "REPEATABLE READ"]:
            with self.table() as connect:
                connection = connect()
                connect().execute(f"BEGIN ISOLATION LEVEL {isolation}; LOCK otel_logs "
                                  "IN ACCESS SHARE MODE; SELECT")
                for _ in range(1 + 3 * self.rows // 2 // BATCH_ROWS):
                    connection.execute(f"INSERT INTO otel_logs {lines(BATCH_ROWS)}")
                wait_for_workers(connection)
                connection.execute("VACUUM otel_logs")
                measured.append((file_megabytes(connection),
                                 self.bench.time(connection, "SELECT count(*) FROM otel_logs").ms))
        for name, free, held in zip(["file", "count(*)"], *measured):
            self.report.at_most(f"under an old snapshot: {name} / without", held / free, 2)

    def vacuum_of_overlapping_segments(self) -> None:
        days = "'2020-01-01'::timestamptz + g % 10000 * interval '1 day'"
        with self.table() as connect:
            connection = connect()
            connection.execute(f"""
                INSERT INTO otel_logs {lines(self.rows, days)};
                SELECT columnar.compact('otel_logs');
                CREATE TABLE twin USING heap AS TABLE otel_logs""")
            times = []
            for table in ["otel_logs", "twin"]:
                connection.execute(f"CREATE INDEX ON {table} (id)")
                connection.execute(f"VACUUM {table}")
                connection.execute(f"DELETE FROM {table} WHERE id < '01'")
                start = time.monotonic()
                connection.execute(f"VACUUM (INDEX_CLEANUP on) {table}")
                times.append(time.monotonic() - start)
            self.report.at_most("VACUUM with a btree over 10,000 days / heap's",
                                times[0] / times[1], 3)

    def random_fetches(self) -> None:
        ordered = "SELECT max(attributes ->> 'pod') FROM (TABLE otel_logs ORDER BY id OFFSET 0) r"
        with self.table() as connect:
            connection, sorter, fetcher = connect(), connect(), connect()
            connection.execute(f"INSERT INTO otel_logs {lines(self.rows)};"
                               "CREATE INDEX ON otel_logs (id); ANALYZE otel_logs")
            sorter.execute("SET enable_indexscan = off")
            chosen, sort = run_once(connection, ordered), run_once(sorter, ordered)
            self.report.at_most("ORDER BY an indexed md5: the chosen plan / a sort",
                                chosen.ms / sort.ms, 1.3)
            fetcher.execute("SET enable_sort = off; SET columnar.enable_custom_scan = off")
            rows(fetcher, "TABLE otel_logs ORDER BY id LIMIT 5000")
            self.report.at_most("MB that a connection keeps after 5,000 index fetches",
                                private_megabytes(fetcher.info.backend_pid), 32)

    def small_cache(self) -> None:
        """The table is a few times as large as shared_buffers."""
        cluster = self.bench.cluster
        with cluster.connect() as connection:
            usual = value(connection, "SHOW shared_buffers")
        cluster.configure({"shared_buffers": "16MB"})
        cluster.restart()
        try:
            self.use_small_cache()
        finally:
            cluster.configure({"shared_buffers": usual})
            cluster.restart()

    def use_small_cache(self) -> None:
        with self.table() as connect:
            connection = connect()
            connection.execute("CREATE EXTENSION pg_buffercache; CREATE EXTENSION pg_prewarm;"
                               "CREATE TABLE hot USING heap AS SELECT generate_series(1, 100000)")
            evicted = 0
            for statement in [f"INSERT INTO otel_logs {lines(4 * self.rows)}",
                              "SELECT max(id) FROM otel_logs", "ANALYZE otel_logs",
                              "ALTER TABLE otel_logs SET (compression = lz4);"
                              "SELECT columnar.compact('otel_logs')", "VACUUM otel_logs",
                              "SELECT * FROM columnar.verify('otel_logs')"]:
                pages = value(connection, "SELECT pg_prewarm('hot') FROM generate_series(1, 5)")
                connection.execute(statement)
                evicted += pages - value(
                    connection, "SELECT count(*) FROM pg_buffercache WHERE relforknumber = 0 AND "
                                "relfilenode = pg_relation_filenode('hot')")
            self.report.at_most("pages of a hot heap table that bulk work evicts", evicted, 0)
            self.report.text(
                f"A scan of a {file_megabytes(connection):.0f} MB table through 16 MB of buffers "
                f"takes {self.bench.time(connection, 'SELECT max(id) FROM otel_logs').ms:.0f} ms.")
