"""columnar-ingest tail."""

import contextlib
import json
import subprocess

from ingest_checks import ingest_command

INSERT = "INSERT INTO otel_logs (timestamp, service_name, severity_text, body) VALUES "


@contextlib.contextmanager
def tailing(database, *arguments):
    with subprocess.Popen(**ingest_command(database, "tail", *arguments), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert "following" in process.stderr.readline()
            yield process
        finally:
            process.terminate()
        assert process.stdout.read() == "" and process.wait() == 0


def test_each_matching_entry_comes_once(database, db, connect):
    db.execute("SELECT columnar.create_telemetry_tables()")
    db.execute(INSERT + "(now(), 'shop', NULL, 'failed before')")
    late = connect()
    late.execute("BEGIN;" + INSERT + "('2001-01-01Z', 'shop', NULL, 'failed late')")
    with tailing(database, "--service=shop", "--", "failed", "-password") as tail:
        db.execute(INSERT + """
                   (now(), 'shop', NULL, 'failed password'), (now(), 'x', NULL, 'failed'),
                   ('2026-03-01Z', 'shop', 'ERROR', E'it failed \\x1b[2J\\u009b\\n\\tat a')""")
        assert [tail.stdout.readline() for _ in range(2)] == [
            "2026-03-01 00:00:00.000+00 ERROR shop: it failed \\x1B[2J\\xC2\\x9B\n", "  \tat a\n"]
        db.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                   "WHERE application_name = 'columnar-ingest' AND datname = current_database()")
        late.execute("COMMIT")
        assert tail.stdout.readline() == "2001-01-01 00:00:00.000+00 shop: failed late\n"


def test_a_match_behind_full_steps_that_have_none(database, db):
    db.execute("CREATE TABLE t (timestamp timestamptz, body text) USING columnar")
    with tailing(database, "--table=t", "rare") as tail:
        db.execute("INSERT INTO t SELECT NULL, CASE n WHEN 30001 THEN 'rare' ELSE 'usual' END "
                   "FROM generate_series(1, 30001) n")
        assert tail.stdout.readline() == "rare\n"


def test_json_of_ones_own_table_after_a_truncate(database, db):
    db.execute('CREATE TABLE "A b" (timestamp timestamptz, body text, n int) USING columnar;'
               'INSERT INTO "A b" DEFAULT VALUES')
    with tailing(database, "--json", '--table="A b"') as tail:
        db.execute('TRUNCATE "A b"')
        assert "truncated" in tail.stderr.readline()
        db.execute("""INSERT INTO "A b" VALUES (NULL, 'new', 1)""")
        assert json.loads(tail.stdout.readline()) == {"timestamp": None, "body": "new", "n": 1}
