"""The dashboards for metrics and traces, on what columnar-ingest has received."""

import json

import pytest
from grafana_sql import expand
from ingest_checks import NOON

from scripts.cluster import rows
from scripts.demo.dashboards import GRAFANA
from scripts.receiver import Receiver
from scripts.telemetry_messages import (
    PROTOBUF, SNAPPY_PROTOBUF, STALE_MARKER, attributes, field, fixed, log_record, otlp_request,
    sample, series_labels, write_request)

RANGE = ("2026-03-01T12:09:31.412Z", "2026-03-01T12:12:31.412Z")
ODD = "$__timeFilter(x)', \"y\""
TRACE = bytes(range(16))
START = (NOON + 600) * 10**9


def series(name, per_second, start=0, **labels):
    """Sampled every 15 seconds for a quarter of an hour."""
    return series_labels({"__name__": name, **labels}) + b"".join(
        sample((NOON + second) * 1000, start + per_second * second) for second in range(0, 900, 15))


def span(service, number, parent, millis, rest=b""):
    ids = field(1, TRACE) + field(2, bytes([number]) * 8) + field(4, parent * 8)
    times = fixed(7, START + number * 10**6) + fixed(8, START + (number + millis) * 10**6)
    return otlp_request([ids + times + field(6, 2) + rest], {"service.name": service})


@pytest.fixture(scope="module")
def grafana(server):
    database = server.create_database()
    database.psql((GRAFANA / "setup.sql").read_text())
    receiver = Receiver(database)
    try:
        receiver.send("/api/v1/write", write_request([
            series(ODD, 2, job="web", host="a"), series(ODD, 3, job="web", host="b"),
            series(ODD, 7, job=ODD), series("level", 0, 4, job="web"),
            series_labels({"__name__": "level"})
            + sample((NOON + 590) * 1000, 9) + sample((NOON + 610) * 1000, STALE_MARKER),
            series("sent", 0, 1, job="web", __temporality__="delta"),
            *(series("wait_bucket", share, le=le)
              for le, share in [("1", 50), ("2", 100), ("+Inf", 100), ("bogus", 1)])]),
            SNAPPY_PROTOBUF)
        failed = field(15, field(3, 2)) + field(11, fixed(1, START) + field(2, "retry"))
        receiver.send("/v1/traces", b"".join([
            span("shop", 1, b"", 30, attributes(9, {"n": 1})), span("shop", 2, b"\1", 20),
            span(ODD, 3, b"\2", 5, failed), span(ODD, 4, b"\2", 4)]), PROTOBUF)
        receiver.send("/v1/logs", otlp_request([log_record("in it", START, field(9, TRACE)),
                                                log_record("not in it", START)]), PROTOBUF)
    finally:
        receiver.stop()
    assert database.psql("SELECT caller, callee FROM otel_calls") == 2 * f"shop|{ODD}\n"
    with database.connect("grafana") as connection:
        yield connection
    database.drop()
    with server.connect() as connection:
        connection.execute("DROP ROLE grafana")


def show(connection, name, title, **chosen):
    """The panel's rows, with the variables chosen by the names that a user sees."""
    dashboard = json.loads((GRAFANA / "dashboards" / f"{name}.json").read_text())
    variables = {}
    for variable in dashboard["templating"]["list"]:
        text = chosen.get(variable["name"])
        if variable["type"] == "textbox":
            variables[variable["name"]] = text or variable["query"]
        else:
            choices = dict(rows(connection, variable["query"]))
            variables[variable["name"]] = choices[text] if text else variable["allValue"]
    panel, = (panel for panel in dashboard["panels"] if panel["title"] == title)
    cursor = connection.execute(expand(panel["targets"][0]["rawSql"], variables, *RANGE, 60))
    names = [column.name for column in cursor.description]
    assert panel["type"] != "timeseries" or names[:2] == ["time", "metric"]
    return [dict(zip(names, row)) for row in cursor]


def test_metrics(grafana):
    def lines(title, **chosen):
        found = {}
        for row in show(grafana, "metrics", title, **chosen):
            _, metric, number = row.values()
            found.setdefault(metric, []).append(round(number, 6))
        return found

    assert lines("Rate", metric=ODD) == {"web": [5] * 3, ODD: [7] * 3}
    assert lines("Rate", metric=ODD, job="web", by="host") == {"a": [2] * 3, "b": [3] * 3}
    assert lines("Rate", metric=ODD, job=ODD, by=ODD) == {"(none)": [7] * 3}
    assert lines("Value", metric="level") == {"web": [4] * 3, "(none)": [9]}
    assert lines("Quantiles", metric="wait_bucket") == {
        "p50": [1] * 3, "p95": [1.9] * 3, "p99": [1.98] * 3}
    assert lines("Deltas", metric="sent") == {"web": [1, 4, 4, 3]}
    assert lines("Rate", metric="sent") == lines("Quantiles", metric="level") == {}
    assert [json.loads(row["labels"]) for row in show(
        grafana, "metrics", "Series", metric=ODD, job=ODD)] == [{"job": ODD}]


def test_traces(grafana):
    edge, = show(grafana, "traces", "Service map", service=ODD)
    assert list(edge.values())[1:] == ["shop", ODD, 2, 1]
    slowest = show(grafana, "traces", "Slowest spans", service=ODD)
    assert [row["duration"] for row in slowest] == [5000, 4000]

    trace = slowest[0]["trace_id"].upper() + " "
    spans = show(grafana, "traces", "Waterfall", trace=trace)
    assert [(row["parentSpanID"], row["startTime"] - START / 10**6, row["duration"], row["kind"],
             row["statusCode"]) for row in spans[:3]] == [
        ("", pytest.approx(1, abs=0.01), 30, "server", 0),
        ("01" * 8, pytest.approx(2, abs=0.01), 20, "server", 0),
        ("02" * 8, pytest.approx(3, abs=0.01), 5, "server", 2)]
    assert json.loads(spans[0]["tags"]) == [{"key": "n", "value": 1}]
    assert json.loads(spans[2]["logs"]) == [
        {"timestamp": START / 10**6, "name": "retry", "fields": []}]
    assert [row["body"] for row in show(grafana, "traces", "Lines of the trace", trace=trace)] == [
        "in it"]
    assert show(grafana, "traces", "Waterfall", trace=ODD) == []
