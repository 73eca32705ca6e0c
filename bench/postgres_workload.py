"""A data set's tables in a PostgreSQL database, as heap or as columnar."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from psycopg import sql

from bench.dataset import SHOP, Dataset, Subject
from bench.measure import seconds
from scripts.cluster import Connection, Database, peak_private_megabytes, value


def create_tables(connection: Connection, method: str, subject: Subject = SHOP) -> None:
    """Creates the generated tables, empty, using "heap" or "columnar"."""
    with connection.transaction():
        connection.execute("SELECT set_config('default_table_access_method', %s, true)", [method])
        connection.execute(subject.read("schema.sql"))
    if method == "columnar":
        connection.execute(subject.read("options.sql"))


def copy_csv(connection: Connection, table: str, path: Path, columns: Sequence[str] = ()) -> None:
    """Sends the file from the client, since the server's user may be unable to read it."""
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    statement = sql.SQL("COPY {} ({}) FROM STDIN CSV" if columns else "COPY {} FROM STDIN CSV"
                        ).format(sql.Identifier(table), names)
    # Or libpq queues what the server has yet to take, and moves that queue after every write.
    connection.pgconn.nonblocking = 0
    with path.open("rb") as file, connection.cursor().copy(statement) as copy:
        while chunk := file.read(128 * 1024):
            copy.write(chunk)
    connection.pgconn.nonblocking = 1


@dataclass(frozen=True)
class Load:
    copy_seconds: float
    upkeep_seconds: float  # Compaction and VACUUM.
    bytes_a_row: float
    private_megabytes: float


class PostgresWorkload:
    """Loads on construction, and remembers what that took."""

    def __init__(self, database: Database, method: str, dataset: Dataset) -> None:
        self.database = database
        self.dataset = dataset
        self._method = method
        self.index_seconds = 0.0
        self.index_bytes = 0
        dataset.generate()
        with self.connect() as connection:
            create_tables(connection, method, dataset.subject)
            connection.execute(dataset.subject.lookup_tables)
        self.loads = {table: self._load(table) for table in dataset.subject.tables}
        with self.connect() as connection:
            if method == "columnar" and dataset.subject.searched_column:
                table, column = dataset.subject.searched_column
                self.index_seconds = seconds(lambda: connection.execute(
                    f"CREATE INDEX {table}_{column} ON {table} USING inverted ({column})"))
                self.index_bytes = value(connection, "SELECT pg_relation_size(%s)",
                                         f"{table}_{column}")
            connection.execute("ANALYZE")
            connection.execute("CHECKPOINT")  # Or it would run during some later measurement.

    def connect(self) -> Connection:
        return self.database.connect()

    def _load(self, table: str) -> Load:
        with self.connect() as connection:
            copy = seconds(lambda: copy_csv(connection, table, self.dataset.csv(table)))
            upkeep = seconds(lambda: self._compact_and_vacuum(connection, table))
            size = value(connection, "SELECT pg_total_relation_size(%s)", table)
            return Load(copy, upkeep, size / self.dataset.rows(table),
                        peak_private_megabytes(connection))

    def _compact_and_vacuum(self, connection: Connection, table: str) -> None:
        if self._method == "columnar":
            connection.execute("SELECT columnar.compact(%s)", [table])
        connection.execute(sql.SQL("VACUUM {}").format(sql.Identifier(table)))
