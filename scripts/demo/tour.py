"""What the demo does in its database, and shows."""

import csv
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from psycopg import sql

from bench.dataset import Dataset
from scripts.cluster import Connection, Database, rows, value
from scripts.demo.line_time import create_line_time
from scripts.installation import ROOT

SAMPLE_LINES = 200_000
BAR_WIDTH = 40
TROUBLE = ["refused", "failed", "failure", "exception", "error", "warn"]

SCHEMA = """\
CREATE TABLE logs (
    time   timestamptz GENERATED ALWAYS AS (line_time(line)) STORED,
    number bigint,
    line   text
) USING columnar WITH (partition_interval = '365 days');
CREATE INDEX logs_line ON logs USING inverted (line);
CREATE VIEW log_minutes WITH (CONTINUOUS) AS
SELECT date_trunc('minute', time) AS minute, count(*) AS lines FROM logs GROUP BY 1;"""

SIZES = """\
SELECT pg_size_pretty({0}::bigint) AS "log file", pg_size_pretty(stored_bytes) AS compressed,
       round({0}::numeric / nullif(stored_bytes, 0), 1) AS "compression ratio",
       pg_size_pretty(file_bytes) AS "table's file",
       pg_size_pretty(pg_indexes_size(relation)) AS "inverted index"
FROM columnar.tables WHERE relation = 'logs'::regclass;"""

MINUTES = """\
SELECT minute, lines, repeat('#', ceil(30.0 * lines / max(lines) OVER ())::int) AS chart
FROM (SELECT * FROM log_minutes ORDER BY minute DESC NULLS LAST LIMIT 10) latest ORDER BY minute;"""


def write_sample_log(path: Path) -> None:
    """A day in the life of the benchmark's web shop."""
    with Dataset(ROOT / "build/bench", SAMPLE_LINES).csv("otel_logs").open() as source:
        with path.open("w") as log:
            for time, service, _, _, _, _, severity, body, *_ in csv.reader(source):
                print(time, severity, f"{service}:", " ".join(body.split()), file=log)


def heading(title: str) -> None:
    print(f"\n=== {title} ===\n", flush=True)


def show(database: Database, query: str, echo: bool = True) -> None:
    if echo:
        print(query, end="\n\n")
    print(database.cluster.run("psql", "--no-psqlrc", "--pset=footer=off", "--command", query,
                               database.name), end="", flush=True)


def draw_progress(fraction: float, lines: int) -> None:
    bar = "#" * round(fraction * BAR_WIDTH)
    print(f"[{bar:{BAR_WIDTH}}] {fraction:4.0%} {lines:,} lines",
          end="\r" if sys.stdout.isatty() else "\n", flush=True)


def load(database: Database, path: Path) -> None:
    with database.connect() as loader, database.connect() as watcher, ThreadPoolExecutor() as pool:
        job = pool.submit(value, loader, "SELECT columnar.load_log_file("
                          "'logs', %s, number_column => 'number')", str(path))
        try:
            while not wait([job], timeout=0.1 if sys.stdout.isatty() else 1).done:
                for done, total, lines in rows(
                        watcher, "SELECT bytes_processed, bytes_total, tuples_processed "
                                 "FROM pg_stat_progress_copy WHERE bytes_total > 0"):
                    draw_progress(done / total, lines)
        except KeyboardInterrupt:
            loader.cancel()
            raise
        count = int(job.result())
    draw_progress(1, count)
    print()


def choose_phrase(connection: Connection) -> str:
    """Two words that are next to each other in the log, about trouble if it has any."""
    samples = [rows(connection, "SELECT tokenize(line) FROM logs WHERE line @@ match_any(%s) "
                                "LIMIT 1", word) for word in TROUBLE]
    samples.append(rows(connection, "SELECT tokenize(line) FROM logs LIMIT 100"))
    pairs = [pair for sample in samples for tokens, in sample for pair in zip(tokens, tokens[1:])]
    pairs.sort(key=lambda pair: ("".join(pair).isalpha(), pair[1] in TROUBLE, pair[0] in TROUBLE),
               reverse=True)
    return " ".join(pairs[0]) if pairs else ""


def give_tour(database: Database, log: Path) -> None:
    """The server must be able to read the log."""
    with database.connect() as connection:
        with log.open(errors="replace") as file:
            has_times = create_line_time(connection, file.read(100_000).splitlines())
        heading("A table, a text index and a continuous view")
        print(SCHEMA)
        connection.execute(SCHEMA)

        heading("Loading")
        load(database, log)
        connection.execute("SELECT columnar.compact('logs')")
        connection.execute("VACUUM ANALYZE logs")
        phrase = sql.Literal(choose_phrase(connection)).as_string(connection)

    heading("Compression")
    show(database, SIZES.format(log.stat().st_size), echo=False)

    heading("A phrase search")
    search = (f"SELECT number, left(line, 110) AS line FROM logs\n"
              f"WHERE line @@ MATCH_PHRASE {phrase} ORDER BY time DESC LIMIT 5;")
    show(database, search)
    show(database, f"EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) {search}", echo=False)

    heading("Lines a minute, from the view that followed the load")
    if not has_times:
        print("The file has no timestamps in a format that the demo knows, so times are NULL.\n")
    show(database, MINUTES)
