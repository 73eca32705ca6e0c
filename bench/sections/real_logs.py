"""The size of real log files, a row a line, and of their index.

COLUMNAR_LOGS names a folder of *.log files.
"""

import os
import re
from pathlib import Path

from bench.context import Bench
from scripts.cluster import Connection, rows, value


def lines_of(path: Path) -> list[str]:
    return re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", path.read_bytes().decode("utf-8-sig")))


def load(connection: Connection, method: str, lines: list[str]) -> int:
    """Returns the size of the table, which is named after its access method."""
    connection.execute(f"CREATE TABLE {method} (line text) USING {method}")
    with connection.cursor().copy(f"COPY {method} FROM STDIN") as copy:
        for line in lines:
            copy.write_row([line])
    if method == "columnar":
        connection.execute("SELECT columnar.compact('columnar')")
    connection.execute(f"VACUUM {method}")
    return int(value(connection, "SELECT pg_total_relation_size(%s)", method))


def run(bench: Bench) -> None:
    folder = os.environ.get("COLUMNAR_LOGS")
    if not folder:
        bench.report.text("Skipped: set `COLUMNAR_LOGS` to a folder of `*.log` files.")
        return
    paths = sorted(Path(folder).glob("*.log"))
    if not paths:
        bench.report.fail(f"{folder} has no *.log file")
        return
    lines = [line for path in paths for line in lines_of(path)]
    with bench.scratch() as database, database.connect() as connection:
        sizes = [load(connection, method, lines) for method in ("heap", "columnar")]
        if sorted(line for line, in rows(connection, "SELECT line FROM columnar")) != sorted(lines):
            bench.report.fail("the lines did not come back as they were loaded")
        connection.execute("CREATE INDEX words ON columnar USING inverted (line)")
        sizes.append(int(value(connection, "SELECT pg_relation_size('words')")))
    raw = sum(path.stat().st_size for path in paths)
    bench.report.table(["files", "lines", "raw, kB", "heap, kB", "columnar, kB", "index, kB"],
                       [[len(paths), len(lines), *(round(size / 1024) for size in [raw, *sizes])]])
    bench.report.at_most("index / table, on real logs", sizes[2] / sizes[1], 0.8)
