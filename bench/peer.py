"""Another engine with a data set's tables, driven through a program's input and output."""

import abc
import json
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from bench.dataset import Dataset
from bench.measure import Timing, seconds

END = "-- end of output --"


class Peer(abc.ABC):
    """Loads on construction unless `folder` has the tables already, and knows what that took."""

    def __init__(self, command: Sequence[str | Path], folder: Path, dataset: Dataset) -> None:
        self.folder = folder
        self.dataset = dataset
        figures = folder / "loaded.json"
        if not figures.exists():
            dataset.generate()
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
        self._process = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE,
                                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.configure()
        if not figures.exists():
            figures.write_text(json.dumps(self._load()))
        self.load_seconds: dict[str, float]
        self.bytes_a_row: dict[str, float]
        self.load_seconds, self.bytes_a_row = json.loads(figures.read_text())

    @abc.abstractmethod
    def request(self, statements: str) -> str:
        """What makes the program run them, print each row as a line of JSON, and then print END."""

    @abc.abstractmethod
    def configure(self) -> None:
        ...

    @abc.abstractmethod
    def create_tables(self) -> None:
        ...

    @abc.abstractmethod
    def load_table(self, table: str, quoted_path: str) -> None:
        ...

    @abc.abstractmethod
    def stored_bytes(self) -> int:
        ...

    def create_indexes(self) -> None:
        """After the tables have been measured."""

    def run_once(self, query: str) -> Timing:
        """Timed as PostgreSQL is: until the client has all rows as text."""
        assert self._process.stdin and self._process.stdout
        end = f"{END}\n".encode()
        output = bytearray()
        start = time.perf_counter()
        self._process.stdin.write(self.request(query).encode())
        while not output.endswith(end):
            chunk = self._process.stdout.read(1 << 20)
            if not chunk:
                raise RuntimeError(f"{type(self).__name__} stopped: {output.decode()}")
            output += chunk
        elapsed = time.perf_counter() - start
        return Timing(elapsed * 1000, [
            tuple(json.loads(line, parse_int=str, parse_float=str,
                             object_pairs_hook=lambda pairs: [cell for _, cell in pairs]))
            for line in output[:-len(end)].splitlines()
            if line not in (b"", b"{")])  # DuckDB prints that brace for no rows.

    def close(self) -> None:
        self._process.communicate()

    def _load(self) -> list[dict[str, float]]:
        self.create_tables()
        load_seconds, bytes_a_row = {}, {}
        for table in self.dataset.subject.tables:
            before = self.stored_bytes()
            path = str(self.dataset.csv(table)).replace("'", "''")
            load_seconds[table] = seconds(lambda: self.load_table(table, f"'{path}'"))
            bytes_a_row[table] = (self.stored_bytes() - before) / self.dataset.rows(table)
        self.create_indexes()
        return [load_seconds, bytes_a_row]
