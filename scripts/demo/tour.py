"""What the demo does in its database, and shows."""

import csv
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from psycopg import sql

from bench.dataset import Dataset
from scripts.cluster import Connection, Database, rows
from scripts.installation import ROOT

SAMPLE_LINES = 200_000
TROUBLE = ["refused", "failed", "failure", "exception", "error", "warn"]

SCHEMA = """\
SELECT columnar.create_log_table('logs');  -- columnar, with an inverted index on its body
CREATE VIEW log_minutes WITH (CONTINUOUS) AS
SELECT date_trunc('minute', timestamp) AS minute, count(*) AS entries FROM logs GROUP BY 1;"""

SIZES = """\
SELECT pg_size_pretty({0}::bigint) AS "log file", pg_size_pretty(stored_bytes) AS compressed,
       round({0}::numeric / nullif(stored_bytes, 0), 1) AS "compression ratio",
       pg_size_pretty(file_bytes) AS "table's file",
       pg_size_pretty(pg_indexes_size(relation)) AS "inverted index"
FROM columnar.tables WHERE relation = 'logs'::regclass;"""

MINUTES = """\
SELECT minute, entries, repeat('#', ceil(30.0 * entries / max(entries) OVER ())::int) AS chart
FROM (SELECT * FROM log_minutes ORDER BY minute DESC LIMIT 10) latest ORDER BY minute;"""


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


def load(database: Database, path: Path, options: Sequence[str]) -> None:
    def succeeds(*more: str) -> bool:
        words = ["load", "-d", database.name, "--table", "logs", *options, *more, "--", str(path)]
        print(shlex.join(["columnar-ingest", *words]), end="\n\n", flush=True)
        program = database.cluster.installation.program("columnar-ingest")
        return subprocess.run([program, *words], env=database.cluster.environment()).returncode == 0

    if succeeds():
        return
    print("\nLOG_OPTIONS='...' gives options to the loader. Trying without the file's times.\n")
    if not succeeds("--time-format", "none"):
        raise RuntimeError("the file could not be loaded")


def choose_phrase(connection: Connection) -> str:
    """Two words that are next to each other in the log, about trouble if it has any."""
    samples = [rows(connection, "SELECT tokenize(body) FROM logs WHERE body @@ match_any(%s) "
                                "LIMIT 1", word) for word in TROUBLE]
    samples.append(rows(connection, "SELECT tokenize(body) FROM logs LIMIT 100"))
    pairs = [pair for sample in samples for tokens, in sample for pair in zip(tokens, tokens[1:])]
    pairs.sort(key=lambda pair: ("".join(pair).isalpha(), pair[1] in TROUBLE, pair[0] in TROUBLE),
               reverse=True)
    return " ".join(pairs[0]) if pairs else ""


def give_tour(database: Database, log: Path, options: Sequence[str]) -> None:
    with database.connect() as connection:
        heading("A table, a text index and a continuous view")
        print(SCHEMA)
        connection.execute(SCHEMA)
        # A file may have a few lines on each of many days.
        connection.execute("ALTER TABLE logs SET (partition_interval = '365 days')")

        heading("Loading")
        load(database, log, options)
        connection.execute("SELECT columnar.compact('logs')")
        connection.execute("VACUUM ANALYZE logs")
        phrase = sql.Literal(choose_phrase(connection)).as_string(connection)

    heading("Compression")
    show(database, SIZES.format(log.stat().st_size), echo=False)

    heading("A phrase search")
    search = (f"SELECT line_number, left(body, 110) AS body FROM logs\n"
              f"WHERE body @@ MATCH_PHRASE {phrase} ORDER BY timestamp DESC LIMIT 5;")
    show(database, search)
    show(database, f"EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) {search}", echo=False)

    heading("Entries a minute, from the view that followed the load")
    show(database, MINUTES)
