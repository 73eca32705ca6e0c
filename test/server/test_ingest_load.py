"""columnar-ingest load. How single lines are read is in test/unit/ingest_formats_test.cpp."""

import bz2
import gzip
import lzma
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from ingest_checks import NOON, ingest_command

from scripts.cluster import rows, value, wait_until

ENTRIES = [
    "2026-03-01 12:00:00,100 INFO C:\\new\\table \"open, quote\ttab Zürich 订单",
    "2026-03-01 12:00:01,200 ERROR failed\njava.io.IOException: closed\n\tat a.B.c(B.java:1)\n\n"
    "Caused by: x\n\\.",
    "2026-03-01 12:00:02,300 WARN last"]
TEXT = "\n".join(ENTRIES) + "\n"


def bodies(db, table="otel_logs"):
    return [body for body, in rows(db, f"SELECT body FROM {table} ORDER BY timestamp, line_number")]


def numbered(first, end):
    return [f"{NOON + n} line {n}" for n in range(first, end)]


def append(path, lines):
    with path.open("a") as file:
        file.write("".join(f"{line}\n" for line in lines))


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


def test_every_way_of_saving_gives_the_same_entries(load_files, db, tmp_path):
    data = TEXT.encode()
    ways = [data, data[:-1], data + b"\n\n", TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
            TEXT.replace("\n", "\r").encode(), TEXT.encode("utf-16"), zstd(data),
            lzma.compress(data), gzip.compress(data[:30]) + gzip.compress(data[30:])]
    paths = [tmp_path / f"shop.log.{n}" for n in range(len(ways))]
    for path, contents in zip(paths, ways):
        path.write_bytes(contents)
    assert "Loaded 27 entries into public.otel_logs" in load_files("--again", *paths)
    load_files("--service=shop", stdin=gzip.compress(data))
    load_files("--service=shop", "--encoding=GB18030", "-", stdin=TEXT.encode("gb18030"))
    assert rows(db, "SELECT timestamp::text, severity_text, service_name, line_number, body, "
                    "count(*) FROM otel_logs GROUP BY 1, 2, 3, 4, 5 ORDER BY 1") == [
        (f"2026-03-01 12:00:0{n}.{n + 1}+00", level, "shop", line, ENTRIES[n], 11)
        for n, (level, line) in enumerate([("INFO", 1), ("ERROR", 2), ("WARN", 8)])]


def test_bad_bytes_lose_no_line(load_files, db):
    output = load_files("--table", '"Odd; name"', stdin=b"one\n\0\0two\nthree\n\0\0four\ncaf\xe9\n")
    assert bodies(db, '"Odd; name"') == [
        "one", r"\x00\x00two", "three", r"\x00\x00four", r"caf\xE9"]
    assert "3 entries have zero bytes or invalid UTF-8" in output


def test_a_file_that_fails_loads_nothing_and_spares_the_others(load_files, db, tmp_path):
    data = "\n".join(numbered(0, 20_000)).encode()
    packed = gzip.compress(data, 1)
    causes = {
        "gzip data is truncated": packed[:-100], "zstd data is truncated": zstd(data)[:-1],
        "xz data is truncated": lzma.compress(data, preset=0)[:-20],
        "incorrect data check": packed[:-8] + bytes(4) + packed[-4:],
        "bzip2": bz2.compress(b"text"), "--encoding UTF-16LE": "text".encode("utf-16-le"),
        "a JSON array": b'[\n  {"msg": "a"}\n]',
        "line 2 is longer than 64 MB": b"short\n" + b"x" * (65 << 20), "": b"fine\n"}
    paths = [tmp_path / str(n) for n in range(len(causes))]
    for path, contents in zip(paths, causes.values()):
        path.write_bytes(contents)
    output = load_files(tmp_path / "missing", tmp_path, *paths, status=1)
    for cause in [*causes, "No such file", "Is a directory"]:
        assert cause in output
    assert "truncated" in load_files(stdin=packed[:-100], status=1)
    assert bodies(db) == ["fine"]


def test_dates_are_not_guessed(load_files, db, tmp_path):
    def times(text, *options, status=0):
        path = tmp_path / "dates.log"
        path.write_text(text)
        os.utime(path, (NOON, NOON))
        output = load_files(path, *options, status=status)
        found = rows(db, "DELETE FROM otel_logs RETURNING line_number, timestamp::timestamp::text")
        return [time for _, time in sorted(found)] if status == 0 else (output, found)

    output, found = times("title\n01/02/2026 10:00:00 a\n", status=1)
    assert 'line 2: the date "01/02/2026 10:00:00" is ambiguous' in output and not found
    assert "--date-order dmy or --date-order mdy" in output
    assert times("title\n01/02/2026 10:00:00 a\n", "--date-order=mdy", "--zone=Asia/Tokyo"
                 ) == 2 * ["2026-01-02 01:00:00"]
    settled_late = f"01/02/2026 10:00:00 {'a' * 1000}\n" * 600 + "13/02/2026 10:00:00 b\n"
    assert times(settled_late)[0] == "2026-02-01 10:00:00"
    new_year = "Dec 31 23:59:59 host cron[1]: a\nJan  1 00:00:00 host cron[1]: b\n"
    assert times(new_year) == ["2025-12-31 23:59:59", "2026-01-01 00:00:00"]
    assert times(new_year, "--year=2004") == ["2004-12-31 23:59:59", "2005-01-01 00:00:00"]
    assert times("at 10h05, 1.3.26\n", "--time-format=%Hh%M, %d.%m.%y") == ["2026-03-01 10:05:00"]
    assert times("no time\n") == ["2026-03-01 12:00:00"]


def test_a_file_cut_anywhere_and_loaded_as_it_grows_equals_the_whole(load_files, db, tmp_path):
    data = (TEXT + '{"time":"2026-03-01T12:00:03Z","msg":"json"}\n').replace("\n", "\r\n").encode()
    path = tmp_path / "app.log"
    for cut in [*sorted(random.Random(1).sample(range(len(data)), 14)), len(data)]:
        path.write_bytes(data[:cut])
        load_files(path)
    assert bodies(db) == [*ENTRIES, "json"]
    assert "0 entries; 9 lines were loaded before" in load_files(path)
    db.execute("TRUNCATE otel_logs")
    with ThreadPoolExecutor() as pool:
        list(pool.map(load_files, [path] * 3))
    assert bodies(db) == [*ENTRIES, "json"]


def test_the_streams_of_a_container_do_not_split_each_other(load_files, db, tmp_path):
    generator, waiting, entries = random.Random(1), {}, []
    for stream in ["stdout", "stderr"]:
        for n in range(8):
            lines = [f"ERROR {stream} {n}"] + [f"\tat frame{k}" for k in range(n % 3)]
            entries.append("\n".join(lines))
            for line in lines:
                waiting.setdefault(stream, []).extend([f"P {line[:4]}", f"F {line[4:]}"])
    order = generator.sample([stream for stream in waiting for _ in waiting[stream]], 60)
    data = "".join(f"2026-03-01T12:00:00Z {stream} {waiting[stream].pop(0)}\n" for stream in order)
    path = tmp_path / "0.log"
    for cut in [*sorted(generator.sample(range(len(data)), 14)), len(data)]:
        path.write_text(data[:cut])
        load_files(path)
    assert sorted(bodies(db)) == sorted(entries)

    for _ in range(2):  # By then stderr's last entry is too far back to be read again.
        append(path, [f"2026-03-01T12:00:01Z stdout F INFO {'x' * 400_000}"] * 3)
        load_files(path)
    assert sorted(body for body in bodies(db) if len(body) < 100) == sorted(entries)
    assert len(bodies(db)) == len(entries) + 6


def test_rotated_files_are_continued(load_files, db, tmp_path):
    path, banner = tmp_path / "app.log", f"{NOON} the same first line {'=' * 80}"
    append(path, [banner, *numbered(1, 5)])
    load_files(path)
    append(path, numbered(5, 8))
    (tmp_path / "app.log.1.gz").write_bytes(gzip.compress(path.read_bytes()))
    (tmp_path / "app.log.old").write_text("never asked for\n")
    path.write_text("")
    append(path, [banner, *numbered(8, 20)])
    load_files(path)
    assert "Loaded 0 entries" in load_files(path, tmp_path / "app.log.1.gz")
    assert bodies(db) == [banner, banner, *numbered(1, 20)]


@pytest.fixture
def start_loading(database, db):
    db.execute("SELECT columnar.create_telemetry_tables()")
    started = []

    def start(*arguments):
        started.append(subprocess.Popen(**ingest_command(database, "load", *arguments), text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_following(start_loading, db, tmp_path):
    def expect(count):
        wait_until(lambda: bodies(db) == numbered(0, count), f"{count} lines are loaded")

    path = tmp_path / "app.log"
    append(path, numbered(0, 2))
    follower = start_loading("--follow", path)
    expect(2)
    db.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
               "WHERE application_name = 'columnar-ingest' AND datname = current_database()")
    append(path, numbered(2, 4))
    expect(4)
    append(path.rename(tmp_path / "app.log.1"), numbered(4, 6))
    append(path, numbered(6, 8))
    expect(8)
    # As logrotate's copytruncate does, with lines that the follower has not seen.
    (tmp_path / "app.log.2").write_text(path.read_text())
    append(tmp_path / "app.log.2", numbered(8, 10))
    path.write_text("")
    append(path, numbered(10, 15))
    expect(15)
    follower.terminate()
    assert "Loaded 15 entries" in follower.stdout.read() and follower.wait() == 0


def test_a_pipe_that_pauses_is_committed(start_loading, db):
    loader = start_loading()
    print("first", file=loader.stdin, flush=True)
    wait_until(lambda: bodies(db) == ["first"], "the line is loaded")
    assert "Loaded 2 entries" in loader.communicate("second")[0]
    assert value(db, "SELECT count(*) FROM otel_log_files") == 0


def test_files_that_begin_alike_keep_their_lines(load_files, db, tmp_path):
    paths = [tmp_path / f"worker{n}.log" for n in range(3)]
    for path, rest in zip(paths, ["", "  port 81\nready\n", "ready 3\n"]):
        path.write_text("starting\n" + rest)
    for _ in range(2):
        load_files(*paths)
        assert sorted(bodies(db)) == [
            "ready", "ready 3", "starting", "starting", "starting\n  port 81"]


def test_a_followed_file_that_is_written_anew_is_new(start_loading, db, tmp_path):
    job, other = tmp_path / "job.log", tmp_path / "other.log"
    job.write_text("done\n")
    other.touch()
    start_loading("--follow", job, other)
    wait_until(lambda: bodies(db) == ["done"], "it is loaded")
    job.write_text("")
    for line in numbered(0, 2):  # By the second, the follower has looked at the empty file.
        append(other, [line])
        wait_until(lambda: line in bodies(db), "the other file is loaded")
    job.write_text("done\n")
    wait_until(lambda: bodies(db).count("done") == 2, "it is loaded again")


def test_the_hole_that_copytruncate_leaves_is_skipped(load_files, db, tmp_path):
    path = tmp_path / "app.log"
    with path.open("wb") as file:
        file.seek((70 << 20) + 9)
        file.write(TEXT.encode())
    load_files(path)
    (tmp_path / "app.log.1.gz").write_bytes(gzip.compress(bytes(200_000) + TEXT.encode()))
    load_files(tmp_path / "app.log.1.gz")
    assert bodies(db) == ENTRIES


def test_times_in_fields_and_short_offsets(load_files, db):
    load_files(stdin=b"""{"ts":"2026-03-01T12:00:00Z","msg":"a","time":1500000000}
{"msg":"b","date":"2026-03-01 12:00 to 13:00"}
{"msg":"c","t":{"$date":"2026-03-01T12:00:00Z"}}
2026-03-01 14:00:00 GMT+2 d
2026-03-01 17:30:00 UTC+5:30 e""")
    assert rows(db, "SELECT log_attributes FROM otel_logs WHERE timestamp = to_timestamp(%s) "
                    "ORDER BY line_number", NOON) == [
        ({"time": 1500000000},), ({"date": "2026-03-01 12:00 to 13:00"},),
        ({"t": {"$date": "2026-03-01T12:00:00Z"}},), ({},), ({},)]
