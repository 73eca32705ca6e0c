"""pg_upgrade from the PostgreSQL whose pg_config is $COLUMNAR_UPGRADE_FROM, or else from itself."""

import os

import pytest
from psycopg import errors

from scripts.cluster import Cluster, rows, value
from scripts.installation import Installation
from scripts.server_settings import TEST_SETTINGS

SCHEMA = """
    CREATE TABLE logs (time timestamptz, id int, service text, body text, attributes jsonb,
                       PRIMARY KEY (id, time)) PARTITION BY RANGE (time);
    CREATE TABLE early PARTITION OF logs FOR VALUES FROM (MINVALUE) TO ('2026-01-01 01:00Z')
        USING columnar WITH (order_by = 'service, time', compression = lz4);
    CREATE TABLE late PARTITION OF logs DEFAULT
        USING columnar WITH (bloom_filter_columns = 'service');
    CREATE INDEX ON logs USING inverted (body) WITH (parser = 'english');
    CREATE TABLE twin (LIKE logs) USING heap;
    CREATE INDEX ON twin USING gin (body match_ops);
    CREATE TABLE empty (k int) USING columnar;
    SELECT columnar.create_workload_group('few', max_concurrency => 3);
    SELECT columnar.create_workload_policy('limit', 'scan_rows > 100', 'cancel_query',
                                           workload_group => 'few');
"""
# The state behind avg(interval) differs between major versions.
SUMMARY = """SELECT time_bucket('10 min', time) AS bucket, service, count(*), avg(id), max(id),
                    round(stddev(id), 6) AS spread, approx_count_distinct(id) AS ids,
                    last(body, time), round(corr(id, id % 7)::numeric, 6) AS corr,
                    avg(id * interval '1 s') AS mean_span
             FROM {} GROUP BY 1, 2"""
QUERIES = ["SELECT * FROM {} ORDER BY id",
           "SELECT id FROM {} WHERE body @@ MATCH_PHRASE 'status 7' ORDER BY id",
           "SELECT body FROM {} WHERE id = 4321",
           "SELECT count(*) FROM {} WHERE attributes->>'k' = '3'"]
DEFINITIONS = ["SELECT columnar.show_create_table('early'), columnar.show_create_table('late')",
               "SELECT id, name, conditions, workload_group FROM columnar.workload_policies",
               "SELECT name, max_concurrency FROM columnar.workload_groups ORDER BY name"]


def change(db, first, last):
    for table in ("logs", "twin"):
        db.execute(f"""
            INSERT INTO {table}
                SELECT timestamptz '2026-01-01Z' + n * interval '1 s', n, 's' || n % 3,
                       'status ' || n % 50, jsonb_build_object('k', n % 9)
                FROM generate_series({first}, {last}) n;
            DELETE FROM {table} WHERE id = {first} / 2;
            UPDATE {table} SET body = 'changed' WHERE id = {first} / 3""")


def compact(db):
    db.execute("SELECT columnar.compact('early'), columnar.compact('late')")


def check_against_twin(db):
    for query in QUERIES:
        assert rows(db, query.format("logs")) == rows(db, query.format("twin")), query
    assert rows(db, "TABLE summary ORDER BY 1, 2") == \
        rows(db, SUMMARY.format("twin") + " ORDER BY 1, 2")
    for table in ("early", "late"):
        assert rows(db, "SELECT columnar.verify(%s)", table) == []


def upgrade(old, new):
    try:
        new.run_as_server(
            "pg_upgrade", "--no-sync", "--old-datadir", old.data, "--new-datadir", new.data,
            "--old-bindir", old.installation.program("postgres").parent,
            "--new-bindir", new.installation.program("postgres").parent, "--socketdir", new.folder)
    finally:  # It keeps its logs only after a failure.
        for log in new.data.glob("pg_upgrade_output.d/*/log/pg_upgrade_dump_*.log"):
            print(log.read_text()[-2000:])


@pytest.fixture
def old(workspace, installation):
    if pg_config := os.environ.get("COLUMNAR_UPGRADE_FROM"):
        installation = Installation.stage(workspace / "old_install", pg_config)
    cluster = Cluster(installation, workspace / "old")
    yield cluster.initdb(TEST_SETTINGS)
    cluster.destroy()


def test_pg_upgrade_keeps_tables_indexes_views_and_policies(old, new_cluster):
    new = new_cluster(start=False)
    if old.installation.major_version < 18 <= new.installation.major_version:  # Its new default.
        old.run_as_server("pg_checksums", "--enable", "--no-sync", old.data)
    database = old.start().create_database()
    with database.connect() as db:
        db.execute(SCHEMA)
        db.execute(f"CREATE VIEW summary WITH (CONTINUOUS) AS {SUMMARY.format('logs')}")
        change(db, 1, 6000)
        compact(db)
        change(db, 6001, 6020)  # So that there are tail rows and row marks too.
        check_against_twin(db)
        definitions = [rows(db, query) for query in DEFINITIONS]
        if old.installation.major_version != new.installation.major_version:
            # 15.20 gives every column the option pg_attver, which 18.6 refuses to restore.
            db.execute("UPDATE pg_attribute SET attoptions = NULL WHERE attrelid >= 16384")
    old.stop()

    upgrade(old, new)

    with database.on(new.start()).connect() as db:
        check_against_twin(db)
        assert [rows(db, query) for query in DEFINITIONS] == definitions
        change(db, 6021, 7000)
        check_against_twin(db)
        compact(db)
        db.execute("VACUUM FREEZE early, late, empty")
        check_against_twin(db)
        assert value(db, "SELECT count(*) FROM empty") == 0

        db.execute("SELECT columnar.create_workload_policy('next', 'query_time > 1h', 'log_query')")
        db.execute("SET columnar.workload_group = few")
        with pytest.raises(errors.QueryCanceled, match='"limit"'):
            db.execute("TABLE logs")
