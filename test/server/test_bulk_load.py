"""What surrounds the rows of a bulk load: rights, indexes, progress, memory and WAL."""

import psycopg
import pytest
from table_checks import EVENT_COLUMNS, assert_sound, compact, events, fingerprint

from scripts.cluster import peak_private_megabytes, rows, value, wait_until


def copy_in(connection, statement, data):
    with connection.cursor().copy(statement) as copy:
        copy.write(data)


def text_of(connection, query):
    with connection.cursor().copy(f"COPY ({query}) TO STDOUT") as copy:
        return b"".join(copy)


def figure(connection, expression):
    return value(connection,
                 f"SELECT {expression} FROM columnar.tables WHERE relation = 't'::regclass")


@pytest.fixture
def table(db):
    db.execute(f"CREATE TABLE t ({EVENT_COLUMNS}) USING columnar "
               "WITH (group_commit_interval = '1 h', autovacuum_enabled = off)")
    db.execute(f"CREATE TABLE twin ({EVENT_COLUMNS}) USING heap")


@pytest.mark.parametrize("how", ["copy", "insert"])
def test_a_table_with_btrees_gets_segments(db, table, how):
    db.execute("CREATE INDEX ON t (k); CREATE INDEX ON t (lower(body)) WHERE v = 3;"
               "SET columnar.write_buffer_size = '1MB'")
    db.execute(f"INSERT INTO twin {events(1, 40000)}")
    if how == "copy":
        copy_in(db, "COPY t FROM STDIN", text_of(db, "TABLE twin"))
    else:
        db.execute("INSERT INTO t TABLE twin")
    assert figure(db, "tail_rows") == 0
    db.execute("SET enable_seqscan = off; SET enable_sort = off; SET enable_bitmapscan = off")
    for query in ["SELECT * FROM {} ORDER BY k",
                  "SELECT * FROM {} WHERE v = 3 ORDER BY lower(body)"]:
        assert "Index Scan" in str(rows(db, "EXPLAIN " + query.format("t")))
        assert rows(db, query.format("t")) == rows(db, query.format("twin"))
    assert_sound(db, "t")


def test_an_index_reports_the_line_of_its_row(db, table):
    db.execute("CREATE INDEX ON t ((1 / k))")
    with pytest.raises(psycopg.errors.DivisionByZero) as raised:
        copy_in(db, "COPY t (k) FROM STDIN", b"1\n2\n0\n4\n")
    assert raised.value.diag.context == "COPY t, line 3"


def test_a_volatile_function_sees_the_rows_before_its_own(db, table):
    db.execute("CREATE INDEX ON t (k);"
               "CREATE FUNCTION seen() RETURNS int VOLATILE LANGUAGE plpgsql AS "
               "'BEGIN RETURN (SELECT count(*) FROM t WHERE k > 0); END'")
    db.execute("INSERT INTO t (k, v) SELECT g, seen() FROM generate_series(1, 5) g")
    db.execute("CREATE FUNCTION wrapped(int) RETURNS int STABLE LANGUAGE plpgsql AS "
               "'BEGIN RETURN seen(); END'")
    db.execute("INSERT INTO t (k, v) SELECT g, wrapped(g) FROM generate_series(6, 9) g")
    assert rows(db, "SELECT k - v FROM t") == [(1,)] * 9


def test_aggregates_and_domains_see_the_rows_before_their_own(db, table):
    db.execute("CREATE FUNCTION seen(int, int) RETURNS int LANGUAGE plpgsql AS "
               "'BEGIN RETURN (SELECT count(*) FROM t); END';"
               "CREATE AGGREGATE last_seen(int) (SFUNC = seen, STYPE = int);"
               "CREATE DOMAIN next_key AS int CHECK (VALUE = seen(0, 0) + 1);"
               "CREATE TYPE keyed AS (k next_key)")
    db.execute("INSERT INTO t (k, v) SELECT g, last_seen(g) OVER (ORDER BY g) "
               "FROM generate_series(1, 3) g")
    db.execute("INSERT INTO t (k, v) SELECT (('{' || g || '}')::next_key[])[1], g - 1 "
               "FROM generate_series(4, 6) g")
    db.execute("INSERT INTO t (k, v) "
               "SELECT (jsonb_populate_record(NULL::keyed, jsonb_build_object('k', g))).k, g - 1 "
               "FROM generate_series(7, 9) g")
    db.execute("INSERT INTO t (k, v) SELECT k, g - 1 FROM generate_series(10, 12) g, "
               "jsonb_to_record(jsonb_build_object('k', g)) AS (k next_key)")
    assert rows(db, "SELECT k - v FROM t") == [(1,)] * 12


def test_the_expression_of_a_brin_index_is_checked(db, table):
    db.execute("INSERT INTO t (k, v) VALUES (1, 0); CREATE INDEX ON t USING brin ((1 / k))")
    for statement in ["INSERT INTO t (k) SELECT 0 FROM generate_series(1, 2)",
                      "COPY t (k) FROM PROGRAM 'echo 0'", "CREATE INDEX ON t USING brin ((1 / v))"]:
        with pytest.raises(psycopg.errors.DivisionByZero):
            db.execute(statement)


def test_empty_input_has_no_matching_header(db, table):
    assert db.execute("COPY t FROM '/dev/null' (HEADER)").rowcount == 0
    with pytest.raises(psycopg.errors.BadCopyFileFormat):
        db.execute("COPY t FROM '/dev/null' (HEADER MATCH)")


def test_columns_that_are_left_out_count_towards_the_memory(db):
    db.execute(f"CREATE TABLE t ({', '.join(f'c{i} int' for i in range(200))}) USING columnar;"
               "SET columnar.write_buffer_size = '4MB'")
    before = peak_private_megabytes(db)
    copy_in(db, "COPY t (c1) FROM STDIN", b"1\n" * 100000)
    assert value(db, "SELECT sum(c1) FROM t") == 100000
    assert peak_private_megabytes(db) - before < 150


def test_rights_are_checked(db, connect, table):
    user = f"loader_{db.info.dbname}"
    db.execute(f"CREATE ROLE {user} LOGIN; GRANT INSERT (k) ON t TO {user}")
    loader = connect(user=user)
    copy_in(loader, "COPY t (k) FROM STDIN", b"1\n")
    for statement in ["COPY t (k, v) FROM STDIN", "COPY t (k) FROM '/dev/null'",
                      "COPY t (k) FROM PROGRAM 'true'"]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            copy_in(loader, statement, b"")
    db.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        copy_in(loader, "COPY t (k) FROM STDIN", b"1\n")
    db.execute("SET default_transaction_read_only = on")
    with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
        copy_in(db, "COPY t (k) FROM STDIN", b"1\n")
    assert value(db, "SELECT count(*) FROM t") == 1


def test_files_and_programs(db, database, table):
    db.execute(f"INSERT INTO twin {events(1, 50000)}")
    path = database.cluster.write_file(f"{database.name}.txt", text_of(db, "TABLE twin"))
    for source in [f"'{path}'", f"PROGRAM 'cat {path}'"]:
        assert db.execute(f"COPY t FROM {source}").rowcount == 50000
        assert fingerprint(db, "t") == fingerprint(db, "twin")
        db.execute("TRUNCATE t")
    with pytest.raises(psycopg.errors.ExternalRoutineException):
        db.execute(f"COPY t FROM PROGRAM 'cat {path}; false'")
    assert value(db, "SELECT count(*) FROM t") == 0


def test_a_slow_client_shows_progress_and_can_give_up(db, connect, table):
    watcher = connect()
    with pytest.raises(psycopg.errors.QueryCanceled, match="COPY from stdin failed") as raised:
        db.pgconn.exec_(b"COPY t (k) FROM STDIN")
        db.pgconn.put_copy_data(b"1\n2\n3")
        db.pgconn.flush()
        progress = "SELECT tuples_processed, bytes_processed FROM pg_stat_progress_copy"
        wait_until(lambda: rows(watcher, f"{progress} WHERE pid = {db.info.backend_pid}")
                   == [(2, 5)], "the rows are counted")
        db.pgconn.put_copy_end(b"no more")
        result = db.pgconn.get_result()
        db.pgconn.get_result()
        raise psycopg.errors.error_from_result(result)
    assert raised.value.diag.context == "COPY t, line 3"
    assert value(db, "SELECT count(*) FROM t") == 0


def test_loads_share_their_memory(db, connect, table):
    data = text_of(db, "SELECT repeat('x', 1000) FROM generate_series(1, 1000)")

    def largest_segment(others):
        db.execute("TRUNCATE t")
        loaders = [connect() for _ in range(others + 1)]
        for loader, megabytes in zip(loaders, [10] * others + [30]):
            loader.execute("SET columnar.write_buffer_size = '32MB'")
            loader.pgconn.nonblocking = 0
            loader.pgconn.exec_(b"COPY t (body) FROM STDIN")
            loader.pgconn.put_copy_data(data * megabytes)
            loader.pgconn.flush()
            wait_until(lambda: value(db, "SELECT tuples_processed FROM pg_stat_progress_copy "
                                         "WHERE pid = %s", loader.info.backend_pid)
                       == megabytes * 1000, "the rows are read")
        for loader in loaders:
            loader.pgconn.put_copy_end()
            while loader.pgconn.get_result():
                pass
        return value(db, "SELECT max(rows) FROM columnar.segments WHERE relation = 't'::regclass")

    assert largest_segment(others=4) < 20000
    assert largest_segment(others=0) == 30000


def test_small_batches_write_less_wal_than_heap_and_change_row_by_row(db, table):
    def wal_bytes(name):
        plan = value(db, f"EXPLAIN (ANALYZE, WAL, FORMAT JSON) INSERT INTO {name} SELECT at, k, v, "
                         f"repeat('the same words ', 20) || body "
                         f"FROM ({events(1, 600)}) e (at, k, v, body)")
        return plan[0]["Plan"]["WAL Bytes"]

    assert wal_bytes("t") < wal_bytes("twin") / 3
    assert figure(db, "tail_rows") == 600
    db.execute("CREATE INDEX ON t (k); SET enable_seqscan = off")
    for change in ["DELETE FROM {} WHERE k % 3 = 0",
                   "UPDATE {} SET v = -1 WHERE k BETWEEN 250 AND 260",
                   "DELETE FROM {} WHERE k < 256"]:
        for name in ["t", "twin"]:
            db.execute(change.format(name))
            db.execute(f"VACUUM {name}")
        assert fingerprint(db, "t") == fingerprint(db, "twin")
        assert rows(db, "SELECT * FROM t ORDER BY k") == rows(db, "SELECT * FROM twin ORDER BY k")
    compact(db, "t")
    assert fingerprint(db, "t") == fingerprint(db, "twin")
    assert_sound(db, "t")
