"""What a section is given to work with."""

import contextlib
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.collector import skip_commit_flushes
from bench.dataset import WORKLOAD, Dataset
from bench.duckdb_workload import DuckdbWorkload
from bench.measure import TURNS, Answer, Timing, first_difference, median_of, run_once
from bench.postgres_workload import PostgresWorkload
from bench.queries import Query, read_queries
from bench.report import Report
from scripts.cluster import Cluster, Connection, Database

METHODS = ("heap", "columnar")


@dataclass(frozen=True)
class Options:
    rows: int  # Log lines. There are as many spans, and twice as many metric samples.
    runs: int
    heap_runs: int
    duration: int  # Seconds for each throughput test.
    cache: Path
    output: Path
    duckdb: str
    soak_seconds: int
    soak_rate: int  # Inserts a second.


class Bench:
    """The loaded workloads are made on first use and shared: leave them as you found them."""

    def __init__(self, options: Options, cluster: Cluster, report: Report) -> None:
        self.options = options
        self.cluster = cluster
        self.report = report
        self.dataset = Dataset(options.cache, options.rows)
        self.small_dataset = Dataset(options.cache, max(1, options.rows // 10))
        self.queries = read_queries(WORKLOAD / "queries.sql")
        self._heap_timings: dict[str, Timing] = {}
        self._columnar_timings: dict[str, Timing] = {}

    @cached_property
    def heap(self) -> PostgresWorkload:
        return PostgresWorkload(self.cluster.create_database("heap"), "heap", self.dataset)

    @cached_property
    def columnar(self) -> PostgresWorkload:
        """Compacted, with the inverted index otel_logs_body."""
        return PostgresWorkload(self.cluster.create_database("columnar"), "columnar", self.dataset)

    @cached_property
    def small_columnar(self) -> PostgresWorkload:
        """The same with a tenth of the rows."""
        return PostgresWorkload(self.cluster.create_database("small_columnar"), "columnar",
                                self.small_dataset)

    @cached_property
    def duckdb(self) -> DuckdbWorkload:
        return DuckdbWorkload(self.options.duckdb, self.cluster.folder / "workload.duckdb",
                              self.dataset)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Database]:
        """An empty database with the extension, dropped afterwards."""
        database = self.cluster.create_database()
        try:
            yield database
        finally:
            database.drop()

    @contextlib.contextmanager
    def twins(self, prepare: Callable[[Connection, str], None]) -> Iterator[list[Database]]:
        """A scratch database for each of METHODS, ready for pgbench."""
        with self.scratch() as heap, self.scratch() as columnar:
            for database, method in zip((heap, columnar), METHODS):
                with database.connect() as connection:
                    prepare(connection, method)
                skip_commit_flushes(database)
            yield [heap, columnar]

    def time(self, connection: Connection, sql: str) -> Timing:
        """The median of the warm runs."""
        return median_of(self.options.runs, lambda: run_once(connection, sql))

    def time_in_turns(self, *sides: tuple[Connection, str]) -> list[Timing]:
        rounds = [[self.time(*side) for side in sides] for _ in range(TURNS)]
        return [Timing(statistics.median(timing.ms for timing in timings), timings[0].answer)
                for timings in zip(*rounds)]

    def on_heap(self, query: Query) -> Timing:
        """Measured once for all sections."""
        if query.plain_sql not in self._heap_timings:
            with self.heap.connect() as connection:
                self._heap_timings[query.plain_sql] = median_of(
                    self.options.heap_runs, lambda: run_once(connection, query.plain_sql))
        return self._heap_timings[query.plain_sql]

    def on_columnar(self, query: Query) -> Timing:
        """Measured once for all sections, so not for use while a section has changed the tables."""
        if query.sql not in self._columnar_timings:
            with self.columnar.connect() as connection:
                self._columnar_timings[query.sql] = self.time(connection, query.sql)
        return self._columnar_timings[query.sql]

    def on_duckdb(self, query: Query) -> Timing:
        return median_of(self.options.runs, lambda: self.duckdb.run_once(query.plain_sql))

    def check(self, name: str, expected: Answer, actual: Answer) -> None:
        """Fails the run unless the answers have the same rows in the same order."""
        if difference := first_difference(expected, actual):
            self.report.fail(f"{name}: {difference}")

    def close(self) -> None:
        if "duckdb" in vars(self):
            self.duckdb.close()
