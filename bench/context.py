"""What a section is given to work with."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

from bench.collector import skip_commit_flushes
from bench.dataset import SHOP, Dataset, Subject
from bench.engines import Engines
from bench.measure import TURNS, Answer, Timing, first_difference, medians_in_turns, run_once
from bench.options import Options
from bench.peer import Peer
from bench.postgres_workload import PostgresWorkload
from bench.queries import QUERY_SETS, Query
from bench.report import Report
from scripts.cluster import Cluster, Connection, Database

METHODS = ("heap", "columnar")


class Bench:
    """The loaded workloads are made on first use and shared: leave them as you found them."""

    def __init__(self, options: Options, cluster: Cluster, report: Report) -> None:
        self.options = options
        self.cluster = cluster
        self.report = report
        self.engines = Engines(options, cluster)
        self.dataset = self.dataset_of(SHOP)
        self.small_dataset = self.dataset_of(SHOP, small=True)
        self.queries = QUERY_SETS["searches"] + QUERY_SETS["dashboards"]
        self.chosen_queries = [query for name in options.queries for query in QUERY_SETS[name]]
        self._timings: dict[tuple[str, Query], Timing] = {}

    def dataset_of(self, subject: Subject, small: bool = False) -> Dataset:
        """The small one has a tenth of the rows."""
        rows = self.options.rows
        return Dataset(self.options.cache, max(1, rows // 10) if small else rows, subject)

    @property
    def heap(self) -> PostgresWorkload:
        return self.engines.postgres("heap", self.dataset)

    @property
    def columnar(self) -> PostgresWorkload:
        """Compacted, with the inverted index otel_logs_body."""
        return self.engines.postgres("columnar", self.dataset)

    @property
    def small_columnar(self) -> PostgresWorkload:
        return self.engines.postgres("columnar", self.small_dataset)

    @property
    def duckdb(self) -> Peer:
        return self.engines.peer("duckdb", self.dataset)

    def connect_for(self, query: Query, small: bool = False) -> Connection:
        """To the columnar tables that the query reads."""
        return self.engines.postgres("columnar", self.dataset_of(query.subject, small)).connect()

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
        return self._medians(self.options.runs, partial(run_once, connection, sql))[0]

    def time_in_turns(self, *sides: tuple[Connection, str]) -> list[Timing]:
        return self._medians(self.options.runs * TURNS,
                             *(partial(run_once, *side) for side in sides))

    def on(self, engine: str, query: Query) -> Timing:
        """Measured once for all sections, so not for use while a section has changed the tables."""
        if (engine, query) not in self._timings:
            runs = self.options.heap_runs if engine == "heap" else self.options.runs
            with self.engines.session(engine, self.dataset_of(query.subject)) as run:
                self._timings[engine, query], = self._medians(
                    runs, partial(run, query.sql_for(engine)))
        return self._timings[engine, query]

    def on_heap(self, query: Query) -> Timing:
        return self.on("heap", query)

    def on_columnar(self, query: Query) -> Timing:
        return self.on("columnar", query)

    def on_duckdb(self, query: Query) -> Timing:
        return self.on("duckdb", query)

    def expected(self, query: Query) -> Answer:
        """Heap's answer, or DuckDB's in a run that leaves heap out."""
        return self.on("heap" if "heap" in self.options.engines else "duckdb", query).answer

    def check(self, name: str, expected: Answer, actual: Answer) -> None:
        """Fails the run unless the answers have the same rows in the same order."""
        if difference := first_difference(expected, actual):
            self.report.fail(f"{name}: {difference}")

    def close(self) -> None:
        self.engines.close()

    def _medians(self, runs: int, *sides: Callable[[], Timing]) -> list[Timing]:
        return medians_in_turns(runs, self.options.query_seconds, sides)
