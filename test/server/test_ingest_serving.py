"""The receiver under load, limits and failures, and who may use it."""

import base64
import contextlib
import gzip
import http.client
import itertools
import os
import random
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from ingest_checks import ingest_command

from scripts.cluster import rows, value, wait_until
from scripts.installation import run
from scripts.telemetry_messages import (
    PROTOBUF, SNAPPY_PROTOBUF, log_record, otlp_request, sample, series_labels, write_request)


def is_blocked(db):
    return value(db, "SELECT count(*) FROM pg_locks WHERE NOT granted "
                     "AND relation = 'otel_logs'::regclass AND pid IN (SELECT pid FROM "
                     "pg_stat_activity WHERE application_name = 'columnar-ingest')") > 0


def test_tables_can_be_made_first_or_be_ones_own(database, db, serve):
    db.execute("""CREATE SCHEMA "My logs"; SET search_path = "My logs";
                  SELECT columnar.create_telemetry_tables(retention => '30 days');
                  SELECT columnar.create_telemetry_tables(); RESET search_path;
                  CREATE TABLE otel_logs (n serial, body varchar, timestamp timestamptz)""")
    receiver = serve()
    assert receiver.send("/v1/lines", b"narrow").status == 200
    assert rows(db, "SELECT n, body FROM otel_logs") == [(1, "narrow")]
    assert "has no such columns: service_name" in receiver.log()
    assert rows(db, "SELECT oid::regclass::text FROM pg_class "
                    "WHERE 'retention=30 days' = ANY (reloptions) ORDER BY 1") == [
        (f'"My logs".otel_{name}',) for name in ("logs", "samples", "traces")]
    assert value(db, """SELECT to_regclass('"My logs".otel_logs_body') IS NOT NULL""")

    db.execute("ALTER TABLE otel_logs ALTER timestamp TYPE date")
    assert receiver.send("/v1/lines", b"kept by its sender").status == 503
    db.execute("DROP TABLE otel_logs; DROP EXTENSION columnar CASCADE")
    result = subprocess.run(**ingest_command(database, "serve", "--listen=127.0.0.1:0"),
                            capture_output=True, text=True)
    assert result.returncode == 1 and "run CREATE EXTENSION columnar" in result.stderr


def test_requests_share_commits_and_sigterm_finishes_them(database, serve, db, connect):
    receiver = serve("--connections=1", "--timeout=100")
    locker = connect()

    def send_while_locked(pool):
        locker.execute("BEGIN; LOCK otel_logs")
        sent = [pool.submit(receiver.send, "/v1/lines", b"x" * 10_000)]
        wait_until(lambda: is_blocked(db), "the first waits")
        decoded = receiver.counter("held_bytes")
        sent += [pool.submit(receiver.send, "/v1/lines", b"x" * 10_000) for _ in range(9)]
        wait_until(lambda: receiver.counter("held_bytes") == 10 * decoded, "all are decoded")
        assert not any(request.done() for request in sent)
        return sent

    with ThreadPoolExecutor(10) as pool:
        sent = send_while_locked(pool)
        locker.execute("COMMIT")
        assert {request.result().status for request in sent} == {200}
        assert receiver.counter("commits_total") < 10
        assert receiver.counter('records_total{protocol="lines",outcome="stored"}') == 10

        wait_until(lambda: receiver.counter("held_bytes") == 0, "nothing is held")
        sent = send_while_locked(pool)
        receiver.process.terminate()

        def refuses_clients():
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", receiver.port)) != 0

        wait_until(refuses_clients, "it has stopped listening")
        locker.execute("COMMIT")
        assert {request.result().status for request in sent} == {200}
    assert receiver.process.wait() == 0
    assert value(db, "SELECT count(*) FROM otel_logs") == 20


def test_slow_databases_and_clients_are_given_up_on(database, serve, db):
    receiver = serve("--timeout=1", "--memory=1")
    wait_until(lambda: receiver.send("/v1/lines", b"first").status == 200, "it works")
    clients = [socket.create_connection(("127.0.0.1", receiver.port)) for _ in range(3)]
    clients[1].sendall(b"POST /v1/lines HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf")
    clients[2].sendall(b"POST /v1/lines HTTP/1.1\r\n")

    def drip():
        with pytest.raises(OSError):
            for _ in range(1000):
                clients[2].sendall(b"a")
                time.sleep(0.1)

    db.execute("BEGIN; LOCK otel_logs")
    with ThreadPoolExecutor(12) as pool:
        dripping = pool.submit(drip)
        answers = list(pool.map(lambda _: receiver.send("/v1/lines", b"x" * 500_000), range(10)))
        dripping.result()
    db.execute("COMMIT")
    assert {(answer.status, answer.headers["Retry-After"]) for answer in answers} == {(503, "1")}
    assert any(b"too much is waiting" in answer.body for answer in answers)
    for client in clients:
        with client, contextlib.suppress(ConnectionResetError):
            assert client.recv(100) == b""
    wait_until(lambda: receiver.send("/v1/lines", b"last").status == 200, "it works again")
    assert set(rows(db, "SELECT body FROM otel_logs")) == {("first",), ("last",)}


@pytest.mark.measures_memory
def test_large_bodies_are_refused(receiver, db):
    assert receiver.send("/v1/lines", bytes(65 << 20)).status == 413
    with socket.create_connection(("127.0.0.1", receiver.port)) as client:
        client.sendall(b"POST /v1/lines HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999\r\n\r\n")
        assert client.recv(100).startswith(b"HTTP/1.1 413")
    chunks = itertools.repeat(bytes(1 << 20), 65)
    assert receiver.send("/v1/lines", chunks).status == 413
    bomb = gzip.compress(bytes(1 << 20)) * 5000
    assert receiver.send("/v1/lines", bomb, {"Content-Encoding": "gzip"}).status == 413
    assert receiver.peak_megabytes() < 250
    repeated = otlp_request([b""] * 100_000, {"large": "x" * 10**6})
    assert receiver.send("/v1/logs", repeated, PROTOBUF).status == 413
    assert value(db, "SELECT count(*) FROM otel_logs") == 0


def test_credentials_and_tls(new_cluster, serve, tmp_path):
    cluster = new_cluster(start=False)
    (cluster.data / "pg_hba.conf").write_text(
        "local all sender,reader scram-sha-256\nlocal all all trust\n")
    database = cluster.start().create_database()
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
         "-out", certificate])
    receiver = serve("--require-credentials", f"--tls-cert={certificate}", f"--tls-key={key}",
                     on=database)
    database.psql("""
        CREATE ROLE sender LOGIN PASSWORD 'a:b''c'; CREATE ROLE reader LOGIN PASSWORD 'r';
        GRANT INSERT ON otel_logs, otel_traces, otel_samples, otel_series TO sender;
        GRANT SELECT ON otel_series, otel_series_version TO sender;
        ALTER TABLE otel_logs ADD sent_by name DEFAULT current_user""")
    context = ssl.create_default_context(cafile=certificate)

    def status(login, path="/v1/lines", body=b"line"):
        headers = {"Authorization": "Basic " + base64.b64encode(login).decode()} if login else {}
        with contextlib.closing(http.client.HTTPSConnection(
                "127.0.0.1", receiver.port, context=context)) as connection:
            return receiver.send(path, body, headers, connection).status

    assert status(b"sender:a:b'c") == 200
    samples = write_request([series_labels({"__name__": "up"}) + sample(0, 1)])
    assert status(b"sender:a:b'c", "/api/v1/write", samples) == 204
    # PostgreSQL would let the superuser in with any password.
    for login in [None, b"sender:wrong", b"sender:", b"sender:a:b'c\0", b":a", b"nobody:a",
                  b"postgres:any", b"sender dbname=postgres:a:b'c"]:
        assert status(login) == 401, login
    assert status(b"reader:r") == 403
    assert (status(None, "/health", None), status(None, "/metrics", None)) == (200, 401)
    assert database.psql("SELECT sent_by FROM otel_logs") == "sender\n"
    cluster.stop()
    assert (status(b"reader:new"), status(None, "/health", None)) == (503, 503)


def test_what_was_acknowledged_survives_kills(cluster, serve):
    """COLUMNAR_SEEDS sets the number of kills."""
    database = cluster.create_database()
    receiver = serve(on=database)
    numbers, acknowledged, statuses, done = itertools.count(), [], set(), threading.Event()

    def keep_sending():
        while not done.is_set():
            n = next(numbers)
            path, body, headers = [
                ("/v1/logs", otlp_request([log_record(str(n))] * 20), PROTOBUF),
                ("/api/v1/write", write_request(
                    series_labels({"__name__": "m", "n": str(n // 10), "k": str(k)}) + sample(0, n)
                    for k in range(20)), SNAPPY_PROTOBUF)][n % 2]
            status = None
            with contextlib.suppress(OSError, http.client.HTTPException):
                status = receiver.send(path, body, headers).status
            statuses.add(status)
            acknowledged.append(n) if status in (200, 204) else time.sleep(0.01)

    def wait_for_progress(count):
        goal = len(acknowledged) + count
        wait_until(lambda: len(acknowledged) >= goal, "requests succeed")

    generator = random.Random(1)
    with ThreadPoolExecutor(4) as pool:
        senders = [pool.submit(keep_sending) for _ in range(4)]
        try:
            for turn in range(int(os.environ.get("COLUMNAR_SEEDS", 4))):
                wait_for_progress(generator.randrange(10, 60))
                if turn % 2 == 0:
                    cluster.kill()
                    assert receiver.send("/health").status == 503
                    cluster.start()
                else:
                    successor = serve(on=database)
                    receiver.process.kill()
                    receiver = successor
            wait_for_progress(20)
        finally:
            done.set()
    assert [sender.result() for sender in senders] and statuses <= {200, 204, 503, None}
    with database.connect() as db:
        stored = dict(rows(db, """
            SELECT body::int, count(*) FROM otel_logs GROUP BY 1 UNION ALL
            SELECT value::int, count(*) FROM otel_metrics
            WHERE (labels->>'n')::int = value::int / 10 GROUP BY 1"""))
    assert set(stored.values()) == {20} and set(acknowledged) <= set(stored)
