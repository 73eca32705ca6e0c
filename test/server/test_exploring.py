"""log_pattern, logfmt, the try_ casts and columnar.attributes."""

import os
import random
from pathlib import Path

import psycopg
import pytest
from table_checks import compact

from scripts.cluster import rows, value

PATTERNS = {
    "Failed password for root from 10.0.0.1:22 ssh2": "Failed password for root from <*> <*>",
    "[Sun Dec  4 05:04:03 2005] blk_-83 took -1.5ms": "[<*> <*> <*>] blk_<*> took <*>",
    "2026-03-01T12:00:00.123+01:00 May fail": "<*> May fail",
    "id abcdefab-face-4bad-dead-0123456789ab, mac aa:bb:0c:dd:ee:ff": "id <*>, mac <*>",
    "a bad-face deadbeef node-7": "a bad-face <*> node-<*>", "订单123已发货": "订单<*>已发货", "": ""}
TYPES = ["int", "bigint", "float8", "numeric", "boolean", "uuid", "inet", "jsonb", "timestamptz"]
TEXTS = ["", " ", "-", "+", "12", " +12 ", "-0", "+-1", "1 2", "2147483648", "-9223372036854775808",
         "9223372036854775808", "1.2.3", ".5", "5.", ".", "1e3", "1e", "1e400", "1e-400",
         "1e200000", "1e-20000", "NaN", "-Infinity", "inf", "0x1F", "1_000", "yes", "o", "1ms",
         "10.0.0.1", "10.0.0.1/33", "10.0.0.256", "::1", "1::2::3", "a" * 32, "{" + "a" * 32 + "}",
         "{" + "a" * 32, "aaaa-" * 8, "abcdefab-face-4bad-dead-0123456789ab", '{"a": [1, null]}',
         '{"a": }', '"\\u0000"', '"\\ud800"', "[1e999999]", "2026-03-01T12:00:00Z", "2026-02-30",
         "2026-03-01 12:00 Europe/Berlin", "2026-03-01 12:00 Mars/Base", "2026-03-01 Mars/Base",
         "Mar 1 2026 a/b", "Jan-08-1999 12:00", "999999-01-01", "epoch", "12:00", "x" * 500]


def test_log_pattern(db):
    assert {line: value(db, "SELECT log_pattern(%s)", line) for line in PATTERNS} == PATTERNS


def random_lines(generator):
    fields = [lambda: str(generator.randrange(10 ** generator.randrange(1, 6))),
              lambda: "%04x" % generator.getrandbits(16), lambda: "eth%d" % generator.randrange(9),
              lambda: "%08x-abcd-%04x-face-%012x" % tuple(map(generator.getrandbits, (32, 16, 48))),
              lambda: "1é" + generator.choice(["", "2", "a"]),
              lambda: generator.choice(["Jan", "Mon", "ab", "dead", "user", "x1", ""])]
    gaps = [" ", " ", "-", ":", ".", " took ", "=", ""]
    templates = [[(generator.choice(gaps), generator.choice(fields)) for _ in range(5)]
                 for _ in range(12)]
    return [None if generator.random() < 0.02 else "served the request"
            + "".join(gap + field() for gap, field in generator.choice(templates))
            for _ in range(16000)]


def test_stored_patterns_give_the_pattern_of_each_line(db):
    """COLUMNAR_LOGS names a folder of *.log files to try as well."""
    lines = random_lines(random.Random(1))
    if folder := os.environ.get("COLUMNAR_LOGS"):
        lines += [line for path in Path(folder).glob("*.log")
                  for line in path.read_text().split("\n")]
    db.execute("CREATE TABLE oracle (k serial, line text)")
    with db.cursor().copy("COPY oracle (line) FROM STDIN") as copy:
        for line in lines:
            copy.write_row([line])
    db.execute("CREATE TABLE t USING columnar AS TABLE oracle")
    compact(db, "t")
    for query in ["SELECT log_pattern(line), sum(k), min(line) FROM {} GROUP BY 1 ORDER BY 1",
                  "SELECT k FROM {} WHERE log_pattern(line) LIKE '%<*> took <*>' ORDER BY 1"]:
        assert rows(db, query.format("t")) == rows(db, query.format("oracle")) != []


def test_logfmt(db):
    line = r'12:00 it is "odd a=1 msg="disk \"x\"\tis=full" url=/?q=1 e= a=2 =3 cut="sho'
    pairs = {"a": "2", "msg": 'disk "x"\tis=full', "url": "/?q=1", "e": "", "cut": "sho"}
    assert value(db, "SELECT logfmt(%s)", line) == pairs
    db.execute("CREATE TABLE t (at timestamptz, line text) USING columnar")
    db.execute("INSERT INTO t (line) VALUES (%s)", [line])
    for key in [*pairs, "is", "q", "it", ""]:
        assert value(db, "SELECT logfmt(%s, %s)", line, key) == pairs.get(key)
        assert value(db, f"SELECT max(logfmt(line, '{key}')) FROM t") == pairs.get(key)


@pytest.mark.parametrize("type_name", TYPES)
def test_try_cast_is_the_cast_or_null(db, type_name):
    def cast(text):
        try:
            return value(db, f"SELECT %s::text::{type_name}::text", text)
        except psycopg.DataError:
            return None

    expected = {text: cast(text) for text in TEXTS}
    assert any(expected.values())
    for method in ("heap", "columnar"):
        db.execute(f"CREATE TABLE {method} (at timestamptz, s text) USING {method}")
        db.execute(f"INSERT INTO {method} (s) SELECT unnest(%s::text[])", [TEXTS])
        query = f"SELECT s, max(try_{type_name}(s)::text) FROM {method} GROUP BY 1"
        assert dict(rows(db, query)) == expected


def test_try_jsonb_survives_deep_nesting(db):
    assert value(db, "SELECT try_jsonb(repeat('[', 100000))") is None
    assert value(db, """SELECT try_jsonb('"\\"' || repeat('[', 2000) || '"')""") == '"' + "[" * 2000


def test_bad_text_does_not_fail_an_insert_under_a_view(db):
    db.execute("""
        CREATE TABLE t (at timestamptz, line text) USING columnar;
        CREATE VIEW v WITH (CONTINUOUS) AS
        SELECT count(*), sum(try_numeric(rtrim(logfmt(line, 'took'), 'ms'))) FROM t;
        INSERT INTO t (line) VALUES ('took=1.5ms'), ('took=1.2.3ms'), ('other')""")
    assert rows(db, "TABLE v") == [(3, 1.5)]


CENSUS = """
    WITH RECURSIVE walk (path, value) AS (
        SELECT '{{}}'::text[], doc FROM {} WHERE {}
        UNION ALL
        SELECT path || key, member.value
        FROM walk,
             jsonb_each(CASE jsonb_typeof(walk.value) WHEN 'object' THEN walk.value END) member)
    SELECT array_to_string(path, '.'), jsonb_typeof(value), count(*), path
    FROM walk WHERE path <> '{{}}' GROUP BY 4, 2"""


def test_attributes(db):
    with db.transaction(force_rollback=True):
        db.execute("""
            CREATE TABLE t (at timestamptz, k int, doc jsonb) PARTITION BY RANGE (k);
            CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (12000) USING columnar;
            CREATE TABLE high PARTITION OF t DEFAULT USING columnar;
            CREATE FUNCTION made(int, int) RETURNS SETOF t BEGIN ATOMIC
                SELECT '2026-03-01Z'::timestamptz + nullif(k, 7) * interval '1 s', k, CASE k % 500
                    WHEN 0 THEN NULL WHEN 1 THEN '[{"a": 1}]' ELSE jsonb_build_object(
                        'n', '[1, 1.5, "x", true, null, [2], {"z": {}}, 1e40]'::jsonb -> (k % 8),
                        'net', jsonb_build_object('peer', k, 'rare' || k % 300, k), 'a.b', k) END
                FROM generate_series($1, $2) k; END;
            INSERT INTO t SELECT * FROM made(0, 19999);
            INSERT INTO t SELECT * FROM made(20000, 20004);
            DELETE FROM t WHERE k % 9 = 0 AND k > 15000;
            CREATE TABLE plain USING heap AS TABLE t;
            CREATE ROLE tenant""")

        def compare(table):
            for bounds, condition in [
                    ("", "true"), (", \"to\" => '2026-03-01 01:00Z'", "at < '2026-03-01 01:00Z'"),
                    (", '2026-03-01 03:00Z'", "at >= '2026-03-01 03:00Z'")]:
                ours = rows(db, f"SELECT * FROM columnar.attributes('{table}', 'doc'{bounds})")
                assert sorted(ours) == sorted(rows(db, CENSUS.format(table, condition))) != []

        compare("t")
        compare("plain")
        db.execute("SET ROLE tenant")
        with pytest.raises(psycopg.errors.InsufficientPrivilege), db.transaction():
            db.execute("SELECT columnar.attributes('t', 'doc')")
        db.execute("RESET ROLE; GRANT SELECT ON t TO tenant;"
                   "ALTER TABLE t ENABLE ROW LEVEL SECURITY;"
                   "CREATE POLICY few ON t USING (k % 300 = 5); SET ROLE tenant")
        compare("t")
        with pytest.raises(psycopg.errors.DatatypeMismatch), db.transaction():
            db.execute("SELECT columnar.attributes('t', 'k')")
