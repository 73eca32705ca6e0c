"""A data set's tables in ClickHouse, embedded in Node.js by its makers' package chdb."""

import json
from pathlib import Path

from bench.dataset import Dataset
from bench.peer import END, Peer

SETTINGS = {
    "max_threads": 2,
    "use_query_condition_cache": 0,  # It would remember the rows that the last run found.
    "session_timezone": "UTC",
    "date_time_input_format": "best_effort",
    "group_by_use_nulls": 1,
    "output_format_json_quote_64bit_integers": 0,
    "mutations_sync": 1,
}


class ClickhouseWorkload(Peer):
    def __init__(self, package: Path, folder: Path, dataset: Dataset) -> None:
        super().__init__(["node", Path(__file__).with_name("clickhouse_shell.js"), package,
                          folder / "tables", END], folder, dataset)

    def request(self, statements: str) -> str:
        return json.dumps(statements) + "\n"

    def configure(self) -> None:
        self.run_once("CREATE DATABASE IF NOT EXISTS bench")
        self.run_once("USE bench")
        self.run_once("SET " + ", ".join(f"{name} = {to!r}" for name, to in SETTINGS.items()))

    def create_tables(self) -> None:
        self.run_once(self.dataset.subject.read("clickhouse.sql"))

    def load_table(self, table: str, quoted_path: str) -> None:
        self.run_once(f"INSERT INTO {table} FROM INFILE {quoted_path} FORMAT CSV")
        self.run_once(f"OPTIMIZE TABLE {table} FINAL")

    def stored_bytes(self) -> int:
        (size,), = self.run_once("SELECT sum(bytes_on_disk) FROM system.parts WHERE active").answer
        return int(size or 0)

    def create_indexes(self) -> None:
        if self.dataset.subject.searched_column:
            table, column = self.dataset.subject.searched_column
            self.run_once(f"ALTER TABLE {table} ADD INDEX words {column} "
                          "TYPE text(tokenizer = splitByNonAlpha)")
            self.run_once(f"ALTER TABLE {table} MATERIALIZE INDEX words")
