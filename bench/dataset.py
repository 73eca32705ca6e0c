"""The synthetic data of workload/ and web/, as CSV files that are kept between runs."""

import hashlib
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from scripts.installation import run

WORKLOAD = Path(__file__).parent / "workload"


@dataclass(frozen=True)
class Subject:
    """A folder with generate.cpp, schema.sql, options.sql and clickhouse.sql."""
    name: str
    folder: Path
    # For each table: the generator's name for it, and its rows for each log line.
    tables: Mapping[str, tuple[str, float]] = field(compare=False)
    lookup_tables: str = ""  # Statements that make them, as heap tables.
    searched_column: tuple[str, str] | None = None  # It gets a text index.

    def read(self, file: str) -> str:
        return (self.folder / file).read_text()


SHOP = Subject("shop", WORKLOAD,
               {"otel_logs": ("logs", 1), "otel_traces": ("traces", 1), "metrics": ("metrics", 2)},
               (WORKLOAD / "tags.sql").read_text(), ("otel_logs", "body"))
WEB = Subject("web", Path(__file__).parent / "web", {"page_views": ("views", 0.5)})
TABLES = tuple(SHOP.tables)


class Dataset:
    def __init__(self, cache: Path, log_rows: int, subject: Subject = SHOP) -> None:
        self.subject = subject
        self.log_rows = log_rows
        self._source = subject.folder / "generate.cpp"
        self.folder = cache / hashlib.sha256(self._source.read_bytes()).hexdigest()[:12]

    def rows(self, table: str) -> int:
        return max(1, int(self.log_rows * self.subject.tables[table][1]))

    def csv(self, table: str) -> Path:
        path = self.folder / f"{table}-{self.rows(table)}.csv"
        if not path.exists():
            unfinished = path.with_suffix(".part")
            command = [str(self._generator()), self.subject.tables[table][0], str(self.rows(table))]
            with unfinished.open("wb") as file:
                subprocess.run(command, stdout=file, check=True)
            unfinished.rename(path)
        return path

    def generate(self) -> None:
        """Makes all missing files at once."""
        self._generator()
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.csv, self.subject.tables))

    def _generator(self) -> Path:
        program = self.folder / "generate"
        if not program.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            run(["g++", "-std=c++20", "-O2", self._source, "-o", program])
        return program
