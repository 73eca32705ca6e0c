"""Each engine's copy of each data set, loaded when it is first needed and then shared."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from functools import partial

from bench.clickhouse_workload import ClickhouseWorkload
from bench.dataset import Dataset
from bench.duckdb_workload import DuckdbWorkload
from bench.measure import Timing, run_once
from bench.options import Options
from bench.peer import Peer
from bench.postgres_workload import PostgresWorkload
from scripts.cluster import Cluster

TITLES = {"heap": "heap", "duckdb": "DuckDB", "clickhouse": "ClickHouse", "columnar": "columnar"}
PEERS = ("duckdb", "clickhouse")


class Engines:
    def __init__(self, options: Options, cluster: Cluster) -> None:
        self._options = options
        self._cluster = cluster
        self._in_postgres: dict[str, PostgresWorkload] = {}
        self._peers: dict[str, Peer] = {}

    def postgres(self, method: str, dataset: Dataset) -> PostgresWorkload:
        name = _name_of(method, dataset)
        if name not in self._in_postgres:
            self._in_postgres[name] = PostgresWorkload(self._cluster.create_database(name), method,
                                                       dataset)
        return self._in_postgres[name]

    def peer(self, engine: str, dataset: Dataset) -> Peer:
        name = _name_of(engine, dataset)
        if name not in self._peers:
            folder = self._cluster.folder / name
            if self._options.keep_peers:
                schemas = "".join(map(dataset.subject.read, ["schema.sql", "clickhouse.sql"]))
                version = hashlib.sha256(schemas.encode()).hexdigest()[:8]
                folder = dataset.folder / f"{name}-{version}"
            self._peers[name] = (
                DuckdbWorkload(self._options.duckdb, folder, dataset) if engine == "duckdb"
                else ClickhouseWorkload(self._options.chdb, folder, dataset))
        return self._peers[name]

    @contextlib.contextmanager
    def session(self, engine: str, dataset: Dataset) -> Iterator[Callable[[str], Timing]]:
        """A function that runs a query once."""
        if engine in PEERS:
            yield self.peer(engine, dataset).run_once
        else:
            with self.postgres(engine, dataset).connect() as connection:
                yield partial(run_once, connection)

    def close(self) -> None:
        for peer in self._peers.values():
            peer.close()


def _name_of(engine: str, dataset: Dataset) -> str:
    return f"{engine}_{dataset.subject.name}_{dataset.log_rows}"
