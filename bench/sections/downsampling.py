"""A day of metrics, and its five-minute views."""

from bench.context import Bench
from scripts.cluster import Connection, value

SCRAPES = 5760
NOISE = "abs(hashint4(series * 100000 + step))"
RUNNING = "OVER (PARTITION BY series ORDER BY step)"
VALUES = {
    "counters": f"sum({NOISE} % (5 + series % 50)) {RUNNING}",
    "gauges of two decimals": f"round(50 + sum({NOISE} % 41 - 20) {RUNNING} / 100.0, 2)",
}
SUMMARIES = "min(value), max(value), avg(value), last(value, time)"


def view_bytes(bench: Bench, connection: Connection, aggregates: str) -> int:
    query = f"SELECT time_bucket('5 min', time), series, {aggregates} FROM samples GROUP BY 1, 2"
    connection.execute(f"CREATE VIEW downsampled WITH (CONTINUOUS) AS {query}")
    connection.execute("SET columnar.enable_view_rewrite = off")
    bench.check("downsampled", bench.time(connection, f"{query} ORDER BY 1, 2").answer,
                bench.time(connection, "TABLE downsampled ORDER BY 1, 2").answer)
    size: int = value(connection, "SELECT size FROM columnar.continuous_views")
    connection.execute("DROP VIEW downsampled")
    return size


def sizes(bench: Bench, values: str, series: int) -> list[int]:
    """Bytes of the table, and of its views of summaries and of increases."""
    with bench.scratch() as database, database.connect() as connection:
        connection.execute(f"""
            CREATE TABLE samples (time timestamptz, series int, value float8) USING columnar
            WITH (order_by = 'series, time');
            INSERT INTO samples SELECT timestamptz '2026-03-01Z' + step * interval '15 s', series,
                {values}
            FROM generate_series(1, {series}) series, generate_series(1, {SCRAPES}) step
            ORDER BY 1, 2""")
        connection.execute("SELECT columnar.compact('samples')")
        connection.execute("VACUUM FULL samples")
        return [value(connection, "SELECT pg_total_relation_size('samples')"),
                view_bytes(bench, connection, SUMMARIES),
                view_bytes(bench, connection, "counter_increase(value, time)")]


def run(bench: Bench) -> None:
    series = max(bench.options.rows // 25_000, 1)
    measured = {name: sizes(bench, values, series) for name, values in VALUES.items()}
    bench.report.table(
        [f"{series} series every 15 s, kB", "table", "min, max, avg and last", "counter_increase"],
        [[name, *(size / 1000 for size in found)] for name, found in measured.items()])
    table, summaries, _ = measured["counters"]
    bench.report.at_most("the counters' view of summaries / their table", summaries / table, 0.5)
