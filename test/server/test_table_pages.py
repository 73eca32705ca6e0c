"""Tests that edit a table's file by docs/page-format.md: damage, later versions, spent row ids."""

import ctypes
import random
import struct
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from table_checks import EVENT_COLUMNS, assert_sound, compact, events, fingerprint, stop_for_editing

from scripts.cluster import rows, value, wait_until

PAGE = 8192
LABEL = 24
BODY = 32
KINDS = {1: "meta", 2: "bitmap", 3: "tree", 4: "blob"}
TID_CAPACITY = 291 * (2**32 - 2)
QUIET = {"columnar.enable_compactor": "off", "autovacuum": "off"}

xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
xxh3.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
xxh3.restype = ctypes.c_uint64


def path_of(database, table):
    return database.cluster.data / database.psql(f"SELECT pg_relation_filepath('{table}')").strip()


def edit_metapage(database, offset, layout, *numbers):
    path = path_of(database, "t")
    stop_for_editing(database)
    contents = bytearray(path.read_bytes())
    struct.pack_into(layout, contents, BODY + offset, *numbers)
    lower, upper = struct.unpack_from("<HH", contents, 12)
    checksum = lower << 16 | upper
    for part in (bytes(contents[LABEL + 4:lower]), bytes(contents[upper:PAGE])):
        checksum = xxh3(part, len(part), checksum)
    struct.pack_into("<I", contents, LABEL, checksum & 0xFFFFFFFF)
    path.write_bytes(contents)
    database.cluster.start()


def used_offsets(page):
    lower, upper = struct.unpack_from("<HH", page, 12)
    return [*range(LABEL, lower), *range(upper, PAGE)]


def test_a_flipped_byte_gives_an_error_or_the_right_answer(new_cluster):
    cluster = new_cluster(QUIET)
    database = cluster.create_database()
    with database.connect() as db:
        db.execute(f"CREATE TABLE t ({EVENT_COLUMNS}, tags jsonb) USING columnar")
        for first, last in [(1, 4200), (4201, 4400)]:
            db.execute(f"INSERT INTO t SELECT *, jsonb_build_object('n', g % 7) "
                       f"FROM ({events(first, last)}) e (at, g)")
        db.execute("DELETE FROM t WHERE k % 15 = 0")
        db.execute("VACUUM FREEZE t")
        expected = fingerprint(db, "t")
        db.execute("CHECKPOINT")
        original = path_of(database, "t").read_bytes()
        # Each copy of the file gets one flipped byte.
        generator = random.Random(1)
        flips = []
        for block in range(len(original) // PAGE):
            page = original[block * PAGE:(block + 1) * PAGE]
            kind = KINDS[struct.unpack_from("<H", page, LABEL + 4)[0]]
            for offset in [generator.choice([12, 13, 14, 15, 28, 29, 30, 32, 40]),
                           *generator.sample(used_offsets(page), 3)]:
                db.execute(f"CREATE TABLE t{len(flips)} (LIKE t) USING columnar")
                flips.append((kind, block * PAGE + offset))
        paths = dict(rows(db, "SELECT relname::text, pg_relation_filepath(oid) FROM pg_class"))
    stop_for_editing(database)
    for number, (_, offset) in enumerate(flips):
        damaged = bytearray(original)
        damaged[offset] ^= 1 << generator.randrange(8)
        (cluster.data / paths[f"t{number}"]).write_bytes(damaged)
    cluster.start()

    reported = set()
    with database.connect() as db:
        for number, (kind, offset) in enumerate(flips):
            table = f"t{number}"
            problems = rows(db, "SELECT * FROM columnar.verify(%s)", table)
            if problems:
                reported.add(kind)
            try:
                assert fingerprint(db, table) == expected, (kind, offset)
                db.execute(f"UPDATE {table} SET v = v WHERE k % 100 = 0")
                compact(db, table)
                db.execute(f"VACUUM {table}")
                assert fingerprint(db, table) == expected, (kind, offset)
            except psycopg.errors.DataCorrupted:
                assert problems, (kind, offset)
    assert reported == set(KINDS.values())


def test_a_later_format_is_refused(new_cluster):
    database = new_cluster(QUIET).create_database()
    database.psql("CREATE TABLE t USING columnar AS SELECT 1 AS k")
    edit_metapage(database, 4, "<I", 3)
    with database.connect() as db, pytest.raises(psycopg.errors.FeatureNotSupported,
                                                 match="page format version 3"):
        db.execute("TABLE t")


def test_tids_are_given_again_only_once_vacuum_has_cleared_them(new_cluster):
    database = new_cluster(QUIET).create_database()
    database.psql("CREATE TABLE t (k int PRIMARY KEY) USING columnar;"
                  "INSERT INTO t SELECT generate_series(1, 10)")
    edit_metapage(database, 16, "<Q", TID_CAPACITY - 5)
    with database.connect() as db:
        db.execute("INSERT INTO t SELECT generate_series(11, 15)")
        with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="run out of row ids"):
            db.execute("INSERT INTO t VALUES (16)")
        db.execute("DELETE FROM t WHERE k <= 10")
        db.execute("VACUUM t")
        db.execute("VACUUM t")
        db.execute("INSERT INTO t SELECT generate_series(16, 1000)")
        assert value(db, "SELECT ctid::text FROM t WHERE k = 16") == "(0,1)"
        for step in ["SELECT", "SELECT columnar.compact('t')", "VACUUM FULL t"]:
            db.execute(step)
            for method in ["seqscan", "indexscan", "bitmapscan"]:
                db.execute("SET columnar.enable_custom_scan = off; SET enable_seqscan = off;"
                           "SET enable_indexscan = off; SET enable_bitmapscan = off;"
                           f"SET enable_{method} = on")
                assert rows(db, "SELECT count(*), min(k) FROM t WHERE k < 100") == [(89, 11)]
            assert value(db, "SELECT count(*) FROM t TABLESAMPLE SYSTEM (100)") == 990
        assert_sound(db, "t")


def test_bitmap_scan_in_a_recheck_with_tids_past_the_first_file(new_cluster):
    database = new_cluster(QUIET).create_database()
    database.psql("CREATE TABLE t (k int) USING columnar; CREATE INDEX ON t (k);"
                  "INSERT INTO t VALUES (0); CREATE TABLE totals AS SELECT 0 AS k, 0 AS n")
    edit_metapage(database, 16, "<Q", 10**9)
    with database.connect() as first, database.connect() as second, ThreadPoolExecutor() as pool:
        first.execute("INSERT INTO t SELECT generate_series(1, 3000) % 2 + 1")
        first.execute("BEGIN; UPDATE totals SET k = 1")
        second.execute("SET columnar.enable_custom_scan = off; SET enable_seqscan = off;"
                       "SET enable_indexscan = off")
        counted = pool.submit(rows, second, "UPDATE totals SET n = (SELECT sum(k) FROM t "
                                            "WHERE t.k = totals.k) RETURNING n")
        wait_until(lambda: value(first, "SELECT count(*) FROM pg_locks WHERE NOT granted"),
                   "the second update waits")
        first.execute("COMMIT")
        assert counted.result() == [(1500,)]
