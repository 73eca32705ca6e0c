"""What each protocol stores and answers."""

import gzip
import json
import struct
from datetime import datetime, timezone

import snappy
from ingest_checks import JSON, NOON
from psycopg.rows import dict_row

from scripts.cluster import rows, value
from scripts.telemetry_messages import (
    PROTOBUF, SNAPPY_PROTOBUF, STALE_MARKER, attributes, field, fields_of, fixed, log_record,
    otlp_request, sample, series_labels, varint, write_request)

NANOS = NOON * 10**9 + 123_456_789
TRACE, SPAN = "5b8efff798038103d269b633813fc60c", "eee19b7ec3c1b174"


def at(second=0, micros=0):
    return datetime(2026, 3, 1, 12, 0, second, micros, timezone.utc)


def records(db, table):
    """Without their NULLs."""
    found = db.cursor(row_factory=dict_row).execute(f"TABLE {table}").fetchall()
    return [{name: cell for name, cell in row.items() if cell is not None} for row in found]


def bodies(db):
    return sorted(body for body, in rows(db, "SELECT body FROM otel_logs"))


def post_json(receiver, path, content):
    answer = receiver.send(path, json.dumps(content).encode(), JSON)
    return answer.status, json.loads(answer.body) if answer.body.startswith(b"{") else answer.body


def pairs(**values):
    return [{"key": key.replace("_", "."), "value": content} for key, content in values.items()]


def test_otlp_logs_lose_nothing(receiver, db):
    assert post_json(receiver, "/v1/logs", {"future": [1], "resourceLogs": [{
        "resource": {"droppedAttributesCount": 1, "attributes": pairs(
            service_name={"stringValue": "shop"}, service_instance_id={"stringValue": "a"})},
        "schemaUrl": "r", "scopeLogs": [{
            "scope": {"name": "lib", "version": "1", "attributes": pairs(on={"boolValue": True})},
            "schemaUrl": "s", "logRecords": [{
                "timeUnixNano": str(NANOS), "observedTimeUnixNano": NANOS + 10**9 + 1,
                "severityNumber": 17, "traceId": TRACE.upper(), "spanId": SPAN, "flags": 1,
                "eventName": "paid", "droppedAttributesCount": 2,
                "body": {"kvlistValue": {"values": pairs(n={"intValue": "-9007199254740993"})}},
                "attributes": pairs(
                    list={"arrayValue": {"values": [{"doubleValue": 0.1}, {}]}},
                    nan={"doubleValue": "NaN"}, raw={"bytesValue": "AP8="})}]}]}]}) == (200, {})
    record = log_record({"n": -9007199254740993}, NANOS, b"".join([
        fixed(11, NANOS + 10**9 + 1), field(2, 17), field(9, bytes.fromhex(TRACE)),
        field(10, bytes.fromhex(SPAN)), fixed(8, b"\1\0\0\0"), field(12, "paid"), field(7, 2),
        attributes(6, {"list": [0.1, None], "nan": float("nan"), "raw": bytearray(b"\0\xff")}),
        field(99, "future")]))
    resource = attributes(1, {"service.name": "shop", "service.instance.id": "a"}) + field(2, 1)
    scope = field(1, "lib") + field(2, "1") + attributes(3, {"on": True})
    request = field(1, field(2, field(2, record) + field(1, scope) + field(3, "s"))
                    + field(1, resource) + field(3, "r"))
    answer = receiver.send("/v1/logs", gzip.compress(request),
                           PROTOBUF | {"Content-Encoding": "gzip"})
    assert (answer.status, answer.body) == (200, b"")
    assert answer.headers["Content-Type"] == PROTOBUF["Content-Type"]
    assert records(db, "otel_logs") == 2 * [{
        "timestamp": at(0, 123456), "nanoseconds": 789, "observed_timestamp": at(1, 123456),
        "observed_nanoseconds": 790, "service_name": "shop", "service_instance_id": "a",
        "trace_id": TRACE, "span_id": SPAN, "flags": 1, "severity_number": 17,
        "severity_text": "ERROR", "event_name": "paid", "body": '{"n":-9007199254740993}',
        "resource_attributes": {"service.name": "shop", "service.instance.id": "a"},
        "log_attributes": {"list": [0.1, None], "nan": "NaN", "raw": "AP8="},
        "scope_name": "lib", "scope_version": "1", "scope_attributes": {"on": True},
        "details": {"body_type": "json", "dropped_attributes_count": 2, "scope_schema_url": "s",
                    "resource_dropped_attributes_count": 1, "resource_schema_url": "r"}}]


def test_otlp_spans_lose_nothing(receiver, db):
    assert post_json(receiver, "/v1/traces", {"resource_spans": [{"scopeSpans": [{"spans": [{
        "traceId": TRACE, "spanId": SPAN, "parentSpanId": "01" * 8, "traceState": "a=b",
        "name": "GET /", "kind": "SPAN_KIND_SERVER", "flags": 257, "startTimeUnixNano": NANOS,
        "endTimeUnixNano": NANOS + 2_000_001, "status": {"code": 2, "message": "no"},
        "droppedEventsCount": 3, "droppedLinksCount": 4,
        "events": [{"timeUnixNano": NANOS, "name": "retry", "droppedAttributesCount": 5,
                    "attributes": pairs(n={"intValue": 1})}],
        "links": [{"traceId": TRACE, "spanId": SPAN, "traceState": "c=d", "flags": 1}]}]}]}]}
    ) == (200, {})
    assert records(db, "otel_traces") == [{
        "timestamp": at(0, 123456), "nanoseconds": 789, "end_time": at(0, 125456),
        "end_nanoseconds": 790, "duration": 2000, "trace_id": TRACE, "span_id": SPAN,
        "parent_span_id": "01" * 8, "trace_state": "a=b", "span_name": "GET /", "flags": 257,
        "span_kind": "SPAN_KIND_SERVER", "status_code": "STATUS_CODE_ERROR", "status_message": "no",
        "span_attributes": {}, "resource_attributes": {},
        "events": [{"time_unix_nano": NANOS, "name": "retry", "attributes": {"n": 1},
                    "dropped_attributes_count": 5}],
        "links": [{"trace_id": TRACE, "span_id": SPAN, "trace_state": "c=d", "flags": 1,
                   "attributes": {}}],
        "details": {"dropped_events_count": 3, "dropped_links_count": 4}}]
    assert rows(db, "SELECT timestamp, name FROM otel_span_events") == [(at(0, 123456), "retry")]


def test_otlp_metrics_become_series(receiver, db):
    def metric(name, kind, point, rest=b""):
        return field(1, name) + field(kind, field(1, fixed(3, NANOS) + point) + rest)

    totals = fixed(4, 6) + field(5, 9.5)
    request = otlp_request([
        metric("queue.size", 5, fixed(6, -3) + attributes(7, {"a.b": 1, "a_b": "x", "host": "p"})),
        metric("gone", 5, field(8, 1)),
        metric("sent", 7, field(4, 1.5), field(2, 1) + field(3, 1)),
        metric("wait", 9, totals + field(6, struct.pack("<3Q", 1, 2, 3))
               + field(7, struct.pack("<2d", 0.5, 1e6))),
        metric("size", 10, totals + field(6, 0) + fixed(7, 1)
               + field(8, field(1, 2) + field(2, varint(2) + varint(1))) + field(9, field(2, 2))),
        metric("lag", 11, totals + field(6, field(1, 0.99) + field(2, 7.0))),
        metric("broken", 9, totals + field(6, struct.pack("<2Q", 1, 2)))],
        {"service.name": "shop", "host": "h"})
    answer = receiver.send("/v1/metrics", request, PROTOBUF)
    assert fields_of(fields_of(answer.body)[1][0])[1] == [1]
    found = rows(db, """SELECT name, coalesce(labels->>'le', labels->>'quantile'), value
                        FROM otel_metrics WHERE time = %s AND name <> 'gone'""", at(0, 123456))
    assert set(found) == {
        ("queue_size", None, -3), ("sent", None, 1.5),
        ("wait_bucket", "0.5", 1), ("wait_bucket", "1000000", 3), ("wait_bucket", "+Inf", 6),
        ("size_bucket", "-1", 2), ("size_bucket", "0", 3), ("size_bucket", "2", 3),
        ("size_bucket", "4", 5), ("size_bucket", "8", 6), ("size_bucket", "+Inf", 6),
        ("lag", "0.99", 7),
        *((f"{name}_count", None, 6) for name in ("wait", "size", "lag")),
        *((f"{name}_sum", None, 9.5) for name in ("wait", "size", "lag"))}
    assert rows(db, "SELECT labels, type FROM otel_series WHERE name IN ('queue_size', 'sent') "
                    "ORDER BY name") == [
        ({"a_b": "1;x", "host": "p", "resource_host": "h", "job": "shop", "service_name": "shop"},
         "gauge"),
        ({"__temporality__": "delta", "host": "h", "job": "shop", "service_name": "shop"},
         "counter")]
    assert value(db, "SELECT float8send(value) FROM otel_metrics WHERE name = 'gone'"
                 ) == STALE_MARKER[::-1]


def remote_read(receiver, first, last, *matchers):
    query = field(1, first) + field(2, last) + b"".join(
        field(3, field(1, ["=", "!=", "=~", "!~"].index(kind)) + field(2, name) + field(3, text))
        for name, kind, text in matchers)
    answer = receiver.send("/api/v1/read", snappy.compress(field(1, query)), SNAPPY_PROTOBUF)
    assert answer.status == 200, answer.body
    result, = fields_of(snappy.uncompress(answer.body))[1]
    return fields_of(result)[1]


def test_remote_read_gives_back_what_was_written(receiver, db):
    odd = "'); DROP TABLE otel_series; --\\ \"\n{,}"
    points = b"".join(sample(*point) for point in [
        (-1, 1.0), (1000, float("nan")), (2000, STALE_MARKER), (3000, -0.0), (4000, float("inf"))])
    first, second, third = (series_labels(labels) + points for labels in [
        {"__name__": "up", "job": odd}, {"__name__": "up", "job": "web", "zone": "a"},
        {"__name__": "upper"}])
    shuffled = series_labels({"zone": "a", "empty": "", "job": "web", "__name__": "up"}) + points
    for request in [[third, second, first], [shuffled]]:
        assert receiver.send("/api/v1/write", write_request(request), SNAPPY_PROTOBUF).status == 204
    assert value(db, "SELECT count(*) FROM otel_series") == 3
    for _ in ("in the tail", "compressed"):
        for matchers, expected in [
                ([("__name__", "=~", "up.*")], [first, second, third]),
                ([("__name__", "=~", "up")], [first, second]),
                ([("__name__", "=", "up"), ("zone", "=", "")], [first]),
                ([("job", "=", odd)], [first]),
                ([("job", "!=", "web"), ("__name__", "!~", "up")], [third]),
                ([("__name__", "=", "none")], [])]:
            assert remote_read(receiver, -2**63, 2**63 - 1, *matchers) == expected
        db.execute("SELECT columnar.compact('otel_samples')")
    assert remote_read(receiver, 2000, 3000, ("__name__", "=", "upper")) == [
        series_labels({"__name__": "upper"}) + sample(2000, STALE_MARKER) + sample(3000, -0.0)]


def test_series_that_were_removed_come_back(receiver, db):
    request = write_request([series_labels({"__name__": "up"}) + sample(0, 1)])
    for removal in ["DELETE FROM otel_series", "TRUNCATE otel_series, otel_samples",
                    "DROP TABLE otel_series, otel_samples CASCADE", "SELECT"]:
        assert receiver.send("/api/v1/write", request, SNAPPY_PROTOBUF).status == 204
        assert value(db, "SELECT count(*) FROM otel_metrics") == 1
        db.execute(removal)


def test_loki(receiver, db):
    entry = (field(1, field(1, NOON) + field(2, 5000)) + field(2, 'level=warn msg="slow"')
             + field(3, field(1, "trace_id") + field(2, TRACE)))
    request = field(1, field(1, r'{app="shop", path="C:\\a \"b\", \u00e9"}') + field(2, entry))
    assert receiver.send("/loki/api/v1/push", snappy.compress(request), PROTOBUF).status == 204
    assert post_json(receiver, "/loki/api/v1/push", {"streams": [{
        "stream": {"app": "shop", "path": 'C:\\a "b", é'},
        "values": [[f"{NOON}000005000", 'level=warn msg="slow"', {"trace_id": TRACE}]]}]})[0] == 204
    assert records(db, "otel_logs") == 2 * [{
        "timestamp": at(0, 5), "nanoseconds": 0, "service_name": "shop", "trace_id": TRACE,
        "severity_number": 13, "severity_text": "WARN", "body": 'level=warn msg="slow"',
        "resource_attributes": {"app": "shop", "path": 'C:\\a "b", é'},
        "log_attributes": {"trace_id": TRACE}}]


def test_elasticsearch_answers_for_each_item(receiver, db):
    db.execute("ALTER TABLE otel_logs ADD CHECK (body <> 'refused')")
    answer = receiver.send("/web/_bulk", b"""\
{"index":{}}
{"@timestamp":"2026-03-01T13:00:00+01:00","message":"one","log":{"level":"error"}}
{"delete":{"_id":"1"}}
{"index":{}}
not JSON
{"index":{}}
{"message":"refused"}
{"update":{"_id":"1"}}
{"doc":{}}
{"create":{"_index":"x'; DROP TABLE otel_logs; --","_id":"7"}}
{"message":"two","@timestamp":1772366401000}""")
    result = json.loads(answer.body)
    assert answer.headers["X-Elastic-Product"] == "Elasticsearch" and result["errors"]
    assert [(action, item[action]["status"]) for item in result["items"] for action in item] == [
        ("index", 201), ("delete", 400), ("index", 400), ("index", 400), ("update", 400),
        ("create", 201)]
    assert rows(db, "SELECT timestamp, body, severity_text, service_name FROM otel_logs ORDER BY 1"
                ) == [(at(), "one", "ERROR", "web"),
                      (at(1), "two", None, "x'; DROP TABLE otel_logs; --")]


def test_lines(receiver, db):
    deep = '{"a":' * 500 + "1" + "}" * 500
    answer = receiver.send("/v1/lines?service=cron", b"\r\n".join([
        b'{"time":1772366400.5,"level":50,"msg":"json","big":123456789012345678901234567890}', b"",
        b"2026-03-01T12:00:01Z WARN text", b'{"cut":', b"01/02/03 12:00:00 when", deep.encode()]))
    assert json.loads(answer.body) == {"accepted": 5, "rejected": 0}
    assert rows(db, "SELECT timestamp, severity_text, body, log_attributes FROM otel_logs "
                    "WHERE timestamp NOT BETWEEN now() - interval '1 h' AND now() "
                    "AND service_name = 'cron' ORDER BY 1") == [
        (at(0, 500000), "ERROR", "json", {"level": 50, "big": "123456789012345678901234567890"}),
        (at(1), "WARN", "2026-03-01T12:00:01Z WARN text", {})]
    assert {'{"cut":', "01/02/03 12:00:00 when", deep} < set(bodies(db))
    receiver.send("/v1/lines",
                  b'{"msg":"exact","a":0.00030000000000000004,"b":1234567890123456.78}')
    assert value(db, "SELECT log_attributes FROM otel_logs WHERE body = 'exact'") == {
        "a": 0.00030000000000000004, "b": "1234567890123456.78"}
    assert post_json(receiver, "/v1/lines", [{"msg": "a"}, {"msg": "b"}])[1]["accepted"] == 2


def test_bytes_that_text_cannot_hold_stay_visible(receiver, db):
    raw, shown = b"a\0b caf\xe9 \xed\xa0\x80", r"a\x00b caf\xE9 \xED\xA0\x80"
    in_json = b'"a\\u0000b caf\xe9 \xed\xa0\x80"'
    for path, body, headers in [
            ("/v1/logs", otlp_request([log_record(raw, 1, attributes(6, {raw: raw}))]), PROTOBUF),
            ("/v1/logs", b'{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":'
             + in_json + b"}}]}]}]}", JSON),
            ("/loki/api/v1/push", b'{"streams":[{"values":[["1",' + in_json + b"]]}]}", JSON),
            ("/_bulk", b'{"index":{}}\n{"message":' + in_json + b"}\n", JSON),
            ("/v1/lines", raw + b'\n{"msg":"half \\ud83d pair \\ud83d\\ude00"}', {}),
            ("/api/v1/write", write_request([series_labels({"__name__": raw, "a": raw})
                                             + sample(0, 1)]), SNAPPY_PROTOBUF)]:
        assert receiver.send(path, body, headers).status in (200, 204), path
    assert bodies(db) == 5 * [shown] + ["half \\ud83d pair 😀"]
    assert value(db, "SELECT count(*) FROM otel_logs WHERE log_attributes->>%s = body", shown) == 1
    assert rows(db, "SELECT name, labels FROM otel_metrics") == [(shown, {"a": shown})]


def test_a_bad_record_does_not_cost_the_others(receiver, db):
    db.execute("ALTER TABLE otel_logs ADD CHECK (body NOT LIKE 'refused%')")
    deep = "x"
    for _ in range(150):
        deep = [deep]
    sent = [f"refused {n}" if n % 40 == 7 else f"kept {n}" for n in range(100)]
    answer = receiver.send("/v1/logs", otlp_request(map(log_record, [*sent, deep])), PROTOBUF)
    assert (answer.status, fields_of(fields_of(answer.body)[1][0])[1]) == (200, [4])
    status, result = post_json(receiver, "/v1/logs", {"resourceLogs": [{"scopeLogs": [{
        "logRecords": [{"traceId": "xyz"}, {"body": {"stringValue": "json"}}, 7]}]}]})
    assert (status, result["partialSuccess"]["rejectedLogRecords"]) == (200, "2")
    assert post_json(receiver, "/loki/api/v1/push", {"streams": [
        {"values": [["soon", "no time"], ["1", "loki"]]}]})[0] == 400
    assert bodies(db) == sorted([line for line in sent if "kept" in line] + ["json", "loki"])

    answer = receiver.send("/api/v1/write", write_request([
        series_labels({"job": "nameless"}) + sample(0, 1),
        series_labels({"__name__": "up"}) + sample(2**62, 1) + sample(0, 2)]), SNAPPY_PROTOBUF)
    assert answer.status == 400 and b"stored 1 and rejected 2" in answer.body
    assert rows(db, "SELECT name, value FROM otel_metrics") == [("up", 2)]


def test_malformed_requests_store_nothing(receiver, db):
    logs = otlp_request([log_record("a"), log_record("b")])
    version_2 = {"Content-Type": "application/x-protobuf;proto=io.prometheus.write.v2.Request"}
    for path, body, headers, status in [
            ("/v1/logs", logs + logs[:-1], PROTOBUF, 400),
            ("/v1/logs", gzip.compress(logs)[:-3], PROTOBUF | {"Content-Encoding": "gzip"}, 400),
            ("/v1/logs", logs, PROTOBUF | {"Content-Encoding": "br"}, 415),
            ("/v1/logs", logs, {"Content-Type": "text/plain"}, 415),
            ("/v1/logs", b"", PROTOBUF, 200),
            ("/v1/logs", None, {}, 405),
            ("/v1/traces", b'{"resourceSpans": 1}', JSON, 400),
            ("/v1/metrics", b"[" * 100_000 + b"]" * 100_000, JSON, 400),
            ("/api/v1/write", b"not snappy", SNAPPY_PROTOBUF, 400),
            ("/api/v1/write", write_request([]), version_2, 415),
            ("/api/v1/read", snappy.compress(b"\xff"), SNAPPY_PROTOBUF, 400),
            ("/loki/api/v1/push", b"{}", JSON, 400),
            ("/_bulk", b'{"index":{}}\n{}\n{"message":"no action"}\n', JSON, 400),
            ("/v1/lines", b"from a web page", {"Origin": "null"}, 403),
            ("/v2/logs", b"", {}, 404)]:
        assert receiver.send(path, body, headers).status == status, (path, body)
    assert b"invalid protobuf" in fields_of(receiver.send("/v1/logs", b"\n", PROTOBUF).body)[2][0]
    assert "invalid JSON" in json.loads(receiver.send("/v1/logs", b"{", JSON).body)["message"]
    assert bodies(db) == []


def test_a_refused_series_does_not_cost_the_others(receiver, db):
    db.execute("ALTER TABLE otel_series ADD CHECK (name <> 'bad')")
    request = write_request(series_labels({"__name__": name}) + sample(0, 1)
                            for name in ["a", "bad", "b", "c"])
    assert b"stored 3 and rejected 1" in receiver.send("/api/v1/write", request).body
    db.execute("ALTER TABLE otel_series DROP CONSTRAINT otel_series_name_check")
    assert receiver.send("/api/v1/write", request).status == 204
    assert value(db, "SELECT count(*) FROM otel_metrics") == 7


def test_a_server_with_no_transaction_ids_is_no_fault_of_the_records(database, db, serve):
    db.execute(f"""
        ALTER DATABASE {database.name} SET search_path = public, pg_catalog;
        CREATE FUNCTION pg_current_xact_id() RETURNS xid8 LANGUAGE plpgsql
        AS 'BEGIN RAISE program_limit_exceeded; END'""")
    assert serve().send("/v1/lines", b"kept by its sender").status == 503
