"""zstd, lz4 and no compression, on the same rows in the same compaction state."""

from psycopg import sql

from bench.context import Bench
from bench.dataset import TABLES
from bench.measure import Timing, seconds
from bench.postgres_workload import copy_csv, create_tables
from scripts.cluster import value

CODECS = ("zstd", "lz4", "none")

# Prose has no patterns, so it shows the codecs at their most different.
PROSE = """
    INSERT INTO prose
    SELECT (SELECT string_agg(words[1 + abs(hashint4(n * 64 + i) % cardinality(words))], ' ')
            FROM generate_series(1, 5 + n % 55) i)
    FROM generate_series(1, {rows}) n,
         (SELECT array_agg(word || (ARRAY['', '', ',', '.', ';', '?'])[1 + length(word) % 6]
                           ORDER BY word) FROM pg_get_keywords()) AS vocabulary (words)"""

# Each decodes whole columns: no statistic, index or pattern can answer it.
SCANS = {
    "otel_logs": "SELECT sum(length(body)), max(span_id) FROM otel_logs",
    "otel_traces": "SELECT span_attributes->'net'->>'peer', sum(duration) FROM otel_traces "
                   "GROUP BY 1 ORDER BY 1 LIMIT 10",
    "metrics": "SELECT count(*) FROM metrics WHERE bytes % 7 = 0 AND sensor > 50",
    "prose": "SELECT count(*) FROM prose WHERE line LIKE '%select from%'",
}


def measure(bench: Bench, codec: str) -> dict[str, tuple[float, float, Timing]]:
    """For each table: bytes a row, seconds to load and compact, and the scan."""
    results = {}
    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, "columnar")
        connection.execute("CREATE TABLE prose (line text) USING columnar")

        def load(table: str) -> None:
            name = sql.Identifier(table)
            connection.execute(sql.SQL("ALTER TABLE {} SET (compression = {})").format(name, codec))
            if table in TABLES:
                copy_csv(connection, table, bench.small_dataset.csv(table))
            else:
                connection.execute(sql.SQL(PROSE).format(rows=bench.options.rows // 20))
            connection.execute("SELECT columnar.compact(%s)", [table])
            connection.execute(sql.SQL("VACUUM {}").format(name))

        for table, scan in SCANS.items():
            load_seconds = seconds(lambda: load(table))
            size = value(connection, "SELECT pg_total_relation_size(%s)", table)
            rows = value(connection, f"SELECT count(*) FROM {table}")
            results[table] = (size / rows, load_seconds, bench.time(connection, scan))
    return results


def run(bench: Bench) -> None:
    bench.small_dataset.generate()
    results = {codec: measure(bench, codec) for codec in CODECS}
    for table in SCANS:
        for codec in CODECS:
            bench.check(f"{table} under {codec}", results["none"][table][2].answer,
                        results[codec][table][2].answer)
    bench.report.table(
        ["table", "compression", "bytes a row", "load, s", "scan, ms"],
        [[table, codec, *results[codec][table][:2], results[codec][table][2].ms]
         for table in SCANS for codec in CODECS])
