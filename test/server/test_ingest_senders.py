"""Real senders, configured by the recipes of docs/senders.md."""

import contextlib
import os
import re
import socket
import subprocess

import pytest
import yaml

from scripts.cluster import PORT, SUPERUSER, rows, value, wait_until
from scripts.installation import ROOT, run
from scripts.prometheus import prometheus

MANUAL = (ROOT / "docs/senders.md").read_text()
SENDERS = ROOT / "build/senders"


@pytest.fixture(scope="module", autouse=True)
def senders():
    run([ROOT / "scripts/install-senders"])


def recipe(word):
    return next(block for block in re.findall(r"^```\w*\n(.*?)^```$", MANUAL, re.M | re.S)
                if word in block)


@contextlib.contextmanager
def running(*command):
    process = subprocess.Popen(command)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_node_libraries(receiver, db):
    run(["node", SENDERS / "send.js", receiver.url])
    assert rows(db, "SELECT service_name, severity_text FROM otel_logs ORDER BY 1") == [
        ("elastic", "INFO"), ("http", "WARN"), ("pino", "ERROR"), ("proto", "WARN")]
    for flavour in ("proto", "http"):
        assert rows(db, """SELECT timestamp::text, nanoseconds, body, event_name, log_attributes,
                                  scope_name, scope_version
                           FROM otel_logs WHERE service_name = %s""", flavour) == [
            ("2026-03-01 12:00:00.123456+00", 789, r"card declined\x00", "declined",
             {"amount": 9.5, "tries": 2, "tags": ["a", "b"]}, "checkout", "1.2")]
        assert rows(db, """SELECT span_name, span_kind, duration, status_code, status_message,
                                  span_attributes, events, links->0->>'span_id',
                                  links->0->'attributes', length(trace_id)
                           FROM otel_traces WHERE service_name = %s""", flavour) == [
            ("pay", "SPAN_KIND_SERVER", 250_000, "STATUS_CODE_ERROR", "declined", {"paid": False},
             [{"name": "retry", "time_unix_nano": 1772366400000000005, "attributes": {"n": 2}}],
             "2" * 16, {"n": 1}, 32)]
        assert dict(rows(db, """SELECT concat(name, labels->>'le', labels->>'http_route'), value
                                FROM otel_metrics WHERE labels->>'job' = %s""", flavour)) == {
            "orders_placed/pay": 3, "wait_bucket4": 1,
            "size_bucket0": 0, "size_bucket2": 0, "size_bucket4": 1, "size_bucket8": 2,
            **{f"{name}_{part}": number for name in ("wait", "size") for part, number in
               [("bucket+Inf", 2), ("count", 2), ("sum", 10), ("min", 3), ("max", 7)]}}


def test_prometheus_reads_back_what_it_wrote(receiver, db, tmp_path):
    remote = yaml.safe_load(recipe("remote_write").replace("http://127.0.0.1:4318", receiver.url))
    remote["remote_write"][0]["queue_config"] = {"batch_send_deadline": "50ms"}
    # Rules start at once, where a scrape would wait five seconds for its targets. The second
    # series comes and goes, and so has stale markers.
    (tmp_path / "rules.yml").write_text(yaml.dump({"groups": [{"name": "test", "rules": [
        {"record": "test:clock", "expr": "vector(time() / 7)", "labels": {"odd": 'a"\\é\n'}},
        {"record": "test:blink", "expr": "vector(time() * 10 % 4) < 2"},
        {"record": "test:nan", "expr": "vector(0) / 0"}]}]}))
    writing = {"global": {"evaluation_interval": "100ms"}, "remote_write": remote["remote_write"],
               "rule_files": [str(tmp_path / "rules.yml")]}
    with (prometheus(tmp_path / "writer", writing) as writer,
          prometheus(tmp_path / "reader", {"remote_read": remote["remote_read"]}) as reader):
        wait_until(lambda: value(db, "SELECT count(*) FROM otel_metrics WHERE name = 'test:blink' "
                                     "AND value = 'NaN'") >= 3, "there are stale markers")
        first, last = rows(db, """
            SELECT extract(epoch FROM max(first)), extract(epoch FROM min(last))
            FROM (SELECT min(time), max(time) FROM otel_metrics GROUP BY name) AS s (first, last)
            """)[0]
        window = int((last - first) * 1000)
        for promql in [f'{{__name__=~"test:.+"}}[{window}ms]', f"rate(test:clock[{window}ms])",
                       f"test:blink[{window}ms:20ms]"]:
            assert reader.query(promql, last) == writer.query(promql, last) != []


@pytest.mark.parametrize("module, query, level, latin", [
    ("omelasticsearch", "SELECT service_name, severity_text, ltrim(body) FROM otel_logs",
     "ERROR", r"caf\xE9"),
    ("ompgsql", "SELECT program, level, ltrim(message) FROM syslog", "err", "caf?")],
    ids=["bulk", "sql"])
def test_rsyslog(module, query, level, latin, receiver, database, db, tmp_path):
    db.execute(recipe("CREATE TABLE syslog"))
    path = tmp_path / "socket"
    (tmp_path / "rsyslog.conf").write_text(f"""
        global(processInternalMessages="on")
        module(load="imuxsock" SysSock.Use="off")
        input(type="imuxsock" Socket="{path}")
        if $programname != "shop" then stop
        """ + recipe(module).replace("4318", str(receiver.port)).replace(
        "postgresql:///telemetry",
        f"postgresql://{SUPERUSER}@/{database.name}?host={database.cluster.folder}&port={PORT}"))
    message = "it's \"C:\\new\", Zürich"
    modules = next(SENDERS.rglob("imuxsock.so")).parent
    with running(SENDERS / "debian/usr/sbin/rsyslogd", "-n", "-iNONE", f"-M{modules}/",
                 "-f", tmp_path / "rsyslog.conf"):
        wait_until(path.exists, "rsyslog listens")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as client:
            for text in [message.encode(), b"caf\xe9"]:
                client.sendto(b"<11>shop[7]: " + text, str(path))
        wait_until(lambda: len(rows(db, query)) == 2, "rsyslog has sent both")
    assert set(rows(db, query)) == {("shop", level, message), ("shop", level, latin)}


def test_curl(receiver, db):
    run(["sh", "-c", recipe("curl").replace("4318", str(receiver.port))],
        environment=os.environ | {"no_proxy": "*"})
    assert rows(db, "SELECT service_name, severity_text, body FROM otel_logs") == [
        ("cron", "INFO", "backup done")]


def test_statements_of_shippers_that_speak_sql(db):
    db.execute(recipe("CREATE TABLE fluentbit"))
    db.execute("""
        CREATE TABLE IF NOT EXISTS fluentbit (tag varchar, time timestamp, data jsonb);
        INSERT INTO fluentbit (tag, time, data)
        SELECT 'app', to_timestamp(CAST(value->>'date' AS float)), *
        FROM json_array_elements('[{"date": 1, "log": "a"}, {"date": 2, "log": "b"}]')""")
    db.execute("INSERT INTO vector SELECT * FROM jsonb_populate_recordset(NULL::vector, %s)",
               ['[{"timestamp": "2026-03-01T12:00:00Z", "message": "c", "other": 1}]'])
    template = re.search(r'"(CREATE TABLE .*)"', recipe("create_templates"))[1]
    db.execute(template.replace("{{ .table }}", "cpu").replace("{{ .columns }}", "time timestamp"))
    db.execute("BEGIN; ALTER TABLE cpu ADD COLUMN IF NOT EXISTS idle float8; SAVEPOINT batch")
    with db.cursor().copy("COPY cpu (time, idle) FROM STDIN") as copy:
        copy.write_row(["2026-03-01", 0.5])
    db.execute("RELEASE batch; COMMIT")
    assert rows(db, """SELECT data->>'log' FROM fluentbit UNION ALL SELECT message FROM vector
                       UNION ALL SELECT idle::text FROM cpu ORDER BY 1""") == [
        ("0.5",), ("a",), ("b",), ("c",)]
