"""The summed rate of 1,000 counters, against Prometheus on the same samples."""

import struct
import time
from functools import partial

from bench.context import Bench
from bench.measure import Timing, medians_in_turns, run_once
from scripts.cluster import Connection
from scripts.prometheus import RECEIVING, Prometheus, prometheus
from scripts.telemetry_messages import series_labels, varint

SERIES = 1000
START = 1_772_323_200
SCRAPE_SECONDS, STEP_SECONDS, WINDOW_SECONDS = 15, 60, 300
# Each counter is reset now and then, to a value too far from zero for Prometheus 2 and 3 to differ.
SAMPLES = f"""
    SELECT ({START} + n * {SCRAPE_SECONDS}::bigint) * 1000 + id * 13 %% 997 + 1 AS millis,
           (5000 + (n + id) %% 3000 * (10 + id %% 40) + abs(hashint4(n + id) %% 10))::float8 value
    FROM generate_series(0, %(last)s::int) n"""
LABELS = {"job": "'shop'", "instance": "'host-' || id / 20", "route": "'/page/' || id %% 20"}
SQL = f"""
    SELECT extract(epoch FROM point.time)::bigint, sum(point.value)
    FROM (SELECT rate(value, time, '{STEP_SECONDS} s', '{WINDOW_SECONDS} s') AS points
          FROM otel_metrics
          WHERE name = 'http_requests_total' AND time > to_timestamp({{start}} - {WINDOW_SECONDS})
          GROUP BY labels) series,
         unnest(points) AS point
    WHERE point.time BETWEEN to_timestamp({{start}}) AND to_timestamp({{end}})
    GROUP BY point.time ORDER BY point.time"""
PROMQL = f"sum(rate(http_requests_total[{WINDOW_SECONDS}s]))"


def load(connection: Connection, peer: Prometheus, scrapes: int) -> None:
    connection.execute("CREATE TABLE otel_metrics (time timestamptz, name text, labels jsonb, "
                       "value float8) USING columnar WITH (order_by = 'name, labels, time')")
    labels = ", ".join(f"'{name}', {text}" for name, text in LABELS.items())
    series = f"(SELECT id, jsonb_build_object({labels}) AS labels " \
             f"FROM generate_series(0, {SERIES - 1}) id OFFSET 0) series, LATERAL ({SAMPLES}) s"
    last = {"last": scrapes - 1}
    connection.execute("INSERT INTO otel_metrics SELECT timestamptz 'epoch' + millis * interval "
                       f"'1 ms', 'http_requests_total', labels, value FROM {series}", last)
    connection.execute("SELECT columnar.compact('otel_metrics'); ANALYZE otel_metrics")

    # A sample as telemetry_messages.sample makes it, which is too slow for ten million.
    sample = struct.Struct("<3sd1s6s")
    for names, millis, values in connection.cursor(binary=True).stream(
            f"SELECT labels, array_agg(millis ORDER BY millis), array_agg(value ORDER BY millis) "
            f"FROM {series} GROUP BY id, labels", last):
        names["__name__"] = "http_requests_total"
        peer.write([series_labels(dict(sorted(names.items())))
                    + b"".join(sample.pack(b"\x12\x10\x09", value, b"\x10", varint(time))
                               for time, value in zip(millis, values))])


def ask(peer: Prometheus, start: int, end: int) -> Timing:
    began = time.perf_counter()
    result, = peer.query_range(PROMQL, start, end, STEP_SECONDS)
    return Timing((time.perf_counter() - began) * 1000,
                  [(str(second), value) for second, value in result["values"]])


def run(bench: Bench) -> None:
    scrapes = max(2 * bench.options.rows // SERIES, 40)
    end = START + scrapes * SCRAPE_SECONDS // STEP_SECONDS * STEP_SECONDS
    first = START + WINDOW_SECONDS
    lines = []
    with bench.scratch() as database, database.connect() as connection, \
            prometheus(bench.cluster.folder / "prometheus", {}, *RECEIVING) as peer:
        load(connection, peer, scrapes)
        for name, start in [("all samples", first), ("the last 6 hours", max(first, end - 21600))]:
            theirs, ours = medians_in_turns(
                bench.options.runs, bench.options.query_seconds,
                [partial(ask, peer, start, end),
                 partial(run_once, connection, SQL.format(start=start, end=end))])
            bench.check(name, theirs.answer, ours.answer)
            lines.append((name, theirs.ms, ours.ms))
    bench.report.text(f"{scrapes * SERIES:,} samples, 15 s apart. Prometheus has all in memory.")
    bench.report.table(["ms", "Prometheus", "columnar"], lines)
    for name, their_ms, our_ms in lines:
        bench.report.at_least(f"{name}: times as fast as Prometheus", their_ms / our_ms, 1)
