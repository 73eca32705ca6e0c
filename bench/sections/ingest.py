"""columnar-ingest: OTLP logs and remote write, against heap's COPY."""

import csv
import functools
import itertools
import json
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import TypeVar

from bench.context import Bench
from bench.measure import seconds
from bench.postgres_workload import copy_csv, create_tables
from scripts.cluster import value
from scripts.receiver import Receiver
from scripts.telemetry_messages import (
    PROTOBUF, SNAPPY_PROTOBUF, attributes, field, log_record, otlp_request, sample, series_labels,
    write_request)

Item = TypeVar("Item")
SENDERS = 8
LOGS_IN_REQUEST = 1000
SAMPLES_IN_REQUEST = 2000  # Prometheus's default.


def in_batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(itertools.islice(rest, size)):
        yield batch


def csv_rows(bench: Bench, table: str) -> Iterator[list[str]]:
    with bench.small_dataset.csv(table).open(newline="") as file:
        yield from csv.reader(file)


def micros(time: str) -> int:
    return round(datetime.fromisoformat(time).timestamp() * 10**6)


def logs_request(lines: Sequence[list[str]]) -> bytes:
    by_origin = defaultdict(list)
    for time, service, instance, trace, span, number, level, body, resource, own, scope in lines:
        by_origin[service, instance, resource, scope].append(log_record(
            body, micros(time) * 1000,
            field(2, int(number)) + field(3, level) + attributes(6, json.loads(own or "{}"))
            + field(9, bytes.fromhex(trace)) + field(10, bytes.fromhex(span))))
    return b"".join(
        otlp_request(records, json.loads(resource) | {
            "service.name": service, "service.instance.id": instance}, field(1, scope))
        for (service, instance, resource, scope), records in by_origin.items())


def labels_of(tag: int) -> bytes:
    return series_labels({"__name__": f"sensor_reading_{tag % 50}", "job": "sensors",
                          "instance": f"gateway-{tag // 100}.example:9100", "tag": str(tag)})


def send_all(receiver: Receiver, path: str, requests: Sequence[bytes],
             headers: Mapping[str, str]) -> float:
    """Returns the seconds that it took."""
    local = threading.local()

    def send(body: bytes) -> None:
        if not hasattr(local, "connection"):
            local.connection = receiver.connect()
        while (answer := receiver.send(path, body, headers, local.connection)).status == 503:
            pass
        if answer.status >= 300:
            raise RuntimeError(f"{path} answered {answer.status}: {answer.body!r}")

    with ThreadPoolExecutor(SENDERS) as pool:
        return seconds(lambda: list(pool.map(send, requests)))


def measure(bench: Bench, path: str, requests: Sequence[bytes], headers: Mapping[str, str],
            table: str, count: int) -> tuple[float, float]:
    """Records a second, and the receiver's peak memory."""
    with bench.scratch() as database, database.connect() as connection:
        receiver = Receiver(database)
        try:
            rate = count / send_all(receiver, path, requests, headers)
            megabytes = receiver.peak_megabytes()
        finally:
            receiver.stop()
        if (stored := value(connection, f"SELECT count(*) FROM {table}")) != count:
            bench.report.fail(f"{table} has {stored} rows instead of {count}")
    return rate, megabytes


def heap_rate(bench: Bench, table: str) -> float:
    path = bench.small_dataset.csv(table)
    with bench.scratch() as database, database.connect() as connection:
        create_tables(connection, "heap")
        return bench.small_dataset.rows(table) / seconds(lambda: copy_csv(connection, table, path))


def run(bench: Bench) -> None:
    requests = [logs_request(lines)
                for lines in in_batches(csv_rows(bench, "otel_logs"), LOGS_IN_REQUEST)]
    heap_logs = heap_rate(bench, "otel_logs")
    logs, _ = measure(bench, "/v1/logs", requests, PROTOBUF, "otel_logs",
                      bench.small_dataset.rows("otel_logs"))

    labels = functools.cache(labels_of)
    requests = [write_request(batch) for batch in in_batches(
        (labels(int(tag)) + sample(micros(time) // 1000, float(reading or "nan"))
         for time, tag, reading, _ in csv_rows(bench, "metrics")), SAMPLES_IN_REQUEST)]
    heap_samples = heap_rate(bench, "metrics")
    samples, _ = measure(bench, "/api/v1/write", requests, SNAPPY_PROTOBUF, "otel_metrics",
                         bench.small_dataset.rows("metrics"))

    series = max(1, bench.options.rows // 5)
    requests = [write_request(labels_of(tag) + sample(0, 1) for tag in tags)
                for tags in in_batches(range(series), SAMPLES_IN_REQUEST)]
    new_series, megabytes = measure(bench, "/api/v1/write", requests, SNAPPY_PROTOBUF,
                                    "otel_series", series)

    report = bench.report
    report.table(["a second", "heap's COPY", "columnar-ingest"],
                 [["log records, with the index", heap_logs, logs],
                  ["samples", heap_samples, samples], ["new series", None, new_series]])
    report.at_least("OTLP logs / heap's COPY", logs / heap_logs, 1)
    report.at_least("remote write / the lower of 500,000 a second and 0.6 of heap's COPY",
                    samples / min(500_000, 0.6 * heap_samples), 1)
    report.at_most(f"the receiver's memory with {series:,} series, MB", megabytes, 512)
