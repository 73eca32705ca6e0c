"""The synthetic day of telemetry in workload/, as CSV files that are kept between runs."""

import hashlib
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts.installation import run

WORKLOAD = Path(__file__).parent / "workload"
SCHEMA = (WORKLOAD / "schema.sql").read_text()
OPTIONS = (WORKLOAD / "options.sql").read_text()

# For each table: the generator's name for it, and its rows for each log line.
_KINDS = {"otel_logs": ("logs", 1), "otel_traces": ("traces", 1), "metrics": ("metrics", 2)}
TABLES = tuple(_KINDS)


class Dataset:
    def __init__(self, cache: Path, log_rows: int) -> None:
        self._source = WORKLOAD / "generate.cpp"
        self._folder = cache / hashlib.sha256(self._source.read_bytes()).hexdigest()[:12]
        self._log_rows = log_rows

    def rows(self, table: str) -> int:
        return self._log_rows * _KINDS[table][1]

    def csv(self, table: str) -> Path:
        path = self._folder / f"{table}-{self.rows(table)}.csv"
        if not path.exists():
            unfinished = path.with_suffix(".part")
            command = [str(self._generator()), _KINDS[table][0], str(self.rows(table))]
            with unfinished.open("wb") as file:
                subprocess.run(command, stdout=file, check=True)
            unfinished.rename(path)
        return path

    def generate(self) -> None:
        """Makes all missing files at once."""
        self._generator()
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.csv, TABLES))

    def _generator(self) -> Path:
        program = self._folder / "generate"
        if not program.exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            run(["g++", "-std=c++20", "-O2", self._source, "-o", program])
        return program
