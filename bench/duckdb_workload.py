"""A data set's tables in DuckDB, driven through its command-line program."""

import os
from pathlib import Path

from bench.dataset import Dataset
from bench.peer import END, Peer


class DuckdbWorkload(Peer):
    def __init__(self, program: str, folder: Path, dataset: Dataset) -> None:
        self._file = folder / "tables.duckdb"
        command = [program, "-batch", "-bail", "-init", os.devnull, "-jsonlines", str(self._file)]
        super().__init__(command, folder, dataset)

    def request(self, statements: str) -> str:
        return f"{statements};\n.print {END}\n"

    def configure(self) -> None:
        self.run_once("SET autoinstall_known_extensions = false; SET threads = 2;"
                      "SET TimeZone = 'UTC'")

    def create_tables(self) -> None:
        subject = self.dataset.subject
        self.run_once(subject.read("schema.sql").replace("jsonb", "json") + subject.lookup_tables
                      + "CHECKPOINT")

    def load_table(self, table: str, quoted_path: str) -> None:
        self.run_once(f"COPY {table} FROM {quoted_path} (HEADER false, DELIMITER ',', QUOTE '\"', "
                      "ESCAPE '\"', AUTO_DETECT false, ALLOW_QUOTED_NULLS false); CHECKPOINT")

    def stored_bytes(self) -> int:
        return self._file.stat().st_size
