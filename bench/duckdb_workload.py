"""The workload's tables in DuckDB, driven through its command-line program."""

import json
import os
import subprocess
import time
from pathlib import Path

from bench.dataset import SCHEMA, TABLES, Dataset
from bench.measure import Timing

_END = "-- end of output --"


class DuckdbWorkload:
    """Loads on construction, and remembers what that took."""

    def __init__(self, program: str, file: Path, dataset: Dataset) -> None:
        dataset.generate()
        self._process = subprocess.Popen(
            [program, "-batch", "-bail", "-init", os.devnull, file], bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self._send(".mode jsonlines")
        self._send("SET autoinstall_known_extensions = false; SET threads = 2;"
                   "SET TimeZone = 'UTC';")
        self._send(SCHEMA.replace("jsonb", "json"))
        self.load_seconds: dict[str, float] = {}
        self.bytes_a_row: dict[str, float] = {}
        for table in TABLES:
            size = file.stat().st_size
            path = str(dataset.csv(table)).replace("'", "''")
            self.load_seconds[table], _ = self._send(
                f"COPY {table} FROM '{path}' (HEADER false, DELIMITER ',', QUOTE '\"', "
                "ESCAPE '\"', AUTO_DETECT false); CHECKPOINT;")
            self.bytes_a_row[table] = (file.stat().st_size - size) / dataset.rows(table)

    def run_once(self, query: str) -> Timing:
        """Timed as PostgreSQL is: until the client has all rows as text."""
        elapsed, output = self._send(query + ";")
        return Timing(elapsed * 1000, [
            json.loads(line, parse_int=str, parse_float=str,
                       object_pairs_hook=lambda pairs: tuple(cell for _, cell in pairs))
            for line in output.splitlines() if line])

    def close(self) -> None:
        self._process.communicate()

    def _send(self, commands: str) -> tuple[float, bytes]:
        assert self._process.stdin and self._process.stdout
        end = f"{_END}\n".encode()
        output = bytearray()
        start = time.perf_counter()
        self._process.stdin.write(f"{commands}\n.print {_END}\n".encode())
        while not output.endswith(end):
            chunk = self._process.stdout.read(1 << 20)
            if not chunk:
                raise RuntimeError(f"DuckDB stopped: {output.decode()}")
            output += chunk
        return time.perf_counter() - start, bytes(output[:-len(end)])
