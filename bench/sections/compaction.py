"""Compaction."""

import itertools

from bench.collector import figure, wait_for_workers
from bench.context import Bench
from bench.dataset import Dataset
from bench.measure import seconds
from bench.postgres_workload import create_tables
from scripts.cluster import Connection, peak_private_megabytes

BATCHES = 200


def load_in_batches(connection: Connection, dataset: Dataset) -> None:
    """Each becomes a segment."""
    connection.execute("ALTER TABLE otel_logs SET (group_commit_mode = off)")
    with dataset.csv("otel_logs").open("rb") as file:
        while lines := list(itertools.islice(file, -(-dataset.rows("otel_logs") // BATCHES))):
            batch = b"".join(lines)
            while batch.count(b'"') % 2:  # The last row has a line break in a quoted value.
                batch += next(file)
            with connection.cursor().copy("COPY otel_logs FROM STDIN CSV") as copy:
                copy.write(batch)


def check_rows(bench: Bench, connection: Connection, dataset: Dataset) -> None:
    if (rows := figure(connection, "rows")) != dataset.rows("otel_logs"):
        bench.report.fail(f"{rows:.0f} of {dataset.rows('otel_logs')} rows are left after merging")


def rewrites_in_background(bench: Bench, policy: str) -> tuple[float, int]:
    """How often the workers rewrote the average row, and the segments that they left."""
    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, "columnar")
        connection.execute(f"ALTER TABLE otel_logs SET (compaction_policy = {policy}, "
                           "compaction_segment_threshold = 10)")
        load_in_batches(connection, bench.small_dataset)
        wait_for_workers(connection)
        check_rows(bench, connection, bench.small_dataset)
        return figure(connection, "write_amplification") - 1, int(figure(connection, "segments"))


def merge_everything(bench: Bench, dataset: Dataset) -> tuple[float, float]:
    """The seconds and the private megabytes of it."""
    with bench.scratch() as database:
        with database.connect() as connection:
            create_tables(connection, "columnar")
            load_in_batches(connection, dataset)
        with database.connect() as connection:
            # In one transaction, so that the policy wants it and no worker gets there first.
            elapsed = seconds(lambda: connection.execute(
                "ALTER TABLE otel_logs SET (compaction_segment_threshold = 2);"
                "SELECT columnar.compact('otel_logs')"))
            check_rows(bench, connection, dataset)
            return elapsed, peak_private_megabytes(connection)


def run(bench: Bench) -> None:
    policies = {policy: rewrites_in_background(bench, policy)
                for policy in ("time_series", "size_based")}
    bench.report.table([f"{BATCHES} loads, left to the workers", "rewrites of a row", "segments"],
                       [[policy, *figures] for policy, figures in policies.items()])
    datasets = bench.small_dataset, bench.dataset
    small, large = (merge_everything(bench, dataset) for dataset in datasets)
    bench.report.table(
        [f"merging {BATCHES} segments", "seconds", "private MB"],
        [[f"{dataset.rows('otel_logs'):,} lines", *figures]
         for dataset, figures in zip(datasets, (small, large))])
    bench.report.at_most("rewrites of a row under time_series", policies["time_series"][0], 1.1)
    bench.report.at_most("private memory of a merge, MB", large[1], 512)
    bench.report.at_most("time of a merge at ten times the rows", large[0] / small[0], 11)
