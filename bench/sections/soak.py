"""A soak of inserts, queries and a short retention, and the hardships of real traffic."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import astuple, dataclass

from bench.collector import INSERT_ONE_LINE, figure, skip_commit_flushes
from bench.context import Bench
from bench.hardships import Hardships, private_megabytes
from bench.postgres_workload import create_tables
from scripts.cluster import Connection, rows, value

SAMPLES = 450
PERIODS = 5
QUERIES = [
    "SELECT * FROM otel_logs ORDER BY timestamp DESC LIMIT 100",
    "SELECT service_name, count(*) FROM otel_logs GROUP BY 1",
    "SELECT count(*) FROM otel_logs WHERE body @@ MATCH_PHRASE 'users 77 cart'",
]


@dataclass(frozen=True)
class Sample:
    rows: float
    segments: float
    file_megabytes: float
    private_megabytes: float


def take_sample(connection: Connection) -> Sample:
    for query in QUERIES:
        connection.execute(query)
    lasting = rows(connection, "SELECT pid FROM pg_stat_activity WHERE pid = pg_backend_pid() OR "
                               "application_name = 'pgbench' OR backend_type = 'columnar launcher'")
    return Sample(figure(connection, "rows"), figure(connection, "segments"),
                  value(connection, "SELECT pg_total_relation_size('otel_logs')") / 2**20,
                  sum(private_megabytes(pid) for pid, in lasting))


def prepare(connection: Connection, length: float) -> None:
    """The intervals are in proportion: in 15 minutes, windows of 30 s that are kept for 90 s."""
    create_tables(connection, "columnar")
    connection.execute(f"""
        ALTER TABLE otel_logs SET (
            partition_interval = '{max(1, length / 30)} s', retention = '{length / 10} s',
            group_commit_interval = '{length / 180} s',
            compaction_time_threshold = '{length / 45} s');
        CREATE INDEX ON otel_logs USING inverted (body);
        CREATE VIEW lines WITH (CONTINUOUS) AS
        SELECT date_trunc('minute', timestamp), count(*) FROM otel_logs GROUP BY 1""")


def soak(bench: Bench) -> None:
    length, rate = bench.options.soak_seconds, bench.options.soak_rate
    samples: list[tuple[float, Sample]] = []
    with bench.scratch() as database, database.connect() as connection, \
            ThreadPoolExecutor() as pool:
        prepare(connection, length)
        skip_commit_flushes(database)
        start = time.monotonic()
        writing = pool.submit(
            bench.cluster.run, "pgbench", "--no-vacuum", "--protocol=prepared", "--file=-",
            "--client=4", f"--rate={rate}", f"--time={length}", database.name,
            stdin=INSERT_ONE_LINE)
        # Sampling ends early, since the writers' memory goes with them.
        while not wait([writing], length / SAMPLES).done:
            if (progress := (time.monotonic() - start) / length) < 0.97:
                samples.append((progress, take_sample(connection)))
        counted = value(connection, "SELECT sum(count) FROM lines")
        if f"actually processed: {counted}\n" not in writing.result():
            bench.report.fail(f"the view counted {counted} lines: {writing.result()}")
        for error, in rows(connection, "SELECT error FROM columnar.compactions WHERE error <> '' "
                                       "UNION SELECT problem FROM columnar.verify('otel_logs')"):
            bench.report.fail(error)

    means = [Sample(*map(statistics.fmean, zip(*(astuple(sample) for progress, sample in samples
                                                 if int(progress * PERIODS) == period))))
             for period in range(PERIODS)]
    bench.report.text(f"Four clients insert {rate} lines a second; a fifth queries all along.")
    bench.report.table(
        ["mean until second", "rows", "segments", "table and index, MB", "private memory, MB"],
        [[length * (period + 1) // PERIODS, *astuple(mean)] for period, mean in enumerate(means)])
    for name, middle, last in zip(["rows", "segments", "file size", "memory"],
                                  astuple(means[PERIODS // 2]), astuple(means[-1])):
        bench.report.at_most(f"{name}, last fifth / middle fifth", last / middle, 1.1)


def run(bench: Bench) -> None:
    soak(bench)
    Hardships(bench).run()
