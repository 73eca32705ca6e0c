"""Rare orders of events that must neither double a row nor lose one, and wide rows."""

import os
import signal

import pytest
from table_checks import assert_sound

from scripts.cluster import peak_private_megabytes, rows, value


def test_compacting_in_a_subtransaction_and_then_in_its_parent(db, connect):
    db.execute("CREATE TABLE t (k int) USING columnar; INSERT INTO t SELECT generate_series(1, 10)")
    db.execute("BEGIN; SELECT pg_current_xact_id()")
    # Holds the horizon between the xids of the parent and its subtransaction.
    connect().execute("BEGIN; SELECT pg_current_xact_id()")
    db.execute("SAVEPOINT s; SELECT columnar.compact('t'); RELEASE s")
    db.execute("INSERT INTO t VALUES (11); SELECT columnar.compact('t'); COMMIT")
    db.execute("CREATE UNIQUE INDEX ON t (k)")
    db.execute("VACUUM FULL t")
    assert rows(db, "SELECT k FROM t ORDER BY k") == [(k,) for k in range(1, 12)]
    assert_sound(db, "t")


def test_a_delete_that_a_crash_undoes_leaves_the_row_in_its_index(new_cluster):
    cluster = new_cluster({"shared_buffers": "1MB", "autovacuum": "off",
                           "columnar.enable_compactor": "off"})
    database = cluster.create_database()
    by_index = ("SET enable_seqscan = off; SET enable_bitmapscan = off;"
                "SET columnar.enable_custom_scan = off")
    with database.connect() as db:
        db.execute("CREATE TABLE t (k int PRIMARY KEY) USING columnar; INSERT INTO t VALUES (1)")
        db.execute("CREATE TABLE filler AS SELECT k, repeat('x', 1900) "
                   "FROM generate_series(1, 2000) k; CREATE INDEX ON filler (k)")
        db.execute(by_index)
        db.execute("SET synchronous_commit = off; BEGIN; DELETE FROM t")
        # No page that is written from here on makes the commit record durable.
        db.execute("CHECKPOINT")
        os.kill(value(db, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'"),
                signal.SIGSTOP)
        db.execute("COMMIT")
        assert rows(db, "SELECT * FROM t WHERE k = 1") == []
        for _ in range(3):  # Pushes the index's page, with any hint on it, out to disk.
            db.execute("SELECT count(repeat) FROM filler WHERE k > 0")
        cluster.kill()
    cluster.start()
    with database.connect() as db:
        assert rows(db, "SELECT * FROM t") == [(1,)]
        db.execute(by_index)
        assert rows(db, "SELECT * FROM t WHERE k = 1") == [(1,)]


@pytest.mark.measures_memory
def test_analyze_does_not_hold_every_wide_row(db, connect):
    db.execute("CREATE TABLE t (k int, body text) USING columnar WITH (compression = lz4)")
    db.execute("INSERT INTO t SELECT k, repeat('x', 100000) || k FROM generate_series(1, 3000) k")
    analyzer = connect()
    analyzer.execute("ANALYZE t")
    assert peak_private_megabytes(analyzer) < 250  # The rows come to 286 MB.
    assert value(db, "SELECT reltuples FROM pg_class WHERE oid = 't'::regclass") == 3000
