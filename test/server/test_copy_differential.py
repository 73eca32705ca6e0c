"""COPY into a columnar table gives the rows, or the error, that it gives with a heap table."""

import os
from random import Random

import psycopg
import pytest
from random_copy import DOMAIN, TYPES, Delimited, damage, random_rows

from scripts.cluster import value

SEEDS = range(int(os.environ.get("COLUMNAR_SEEDS", "2")))
METHODS = ["heap", "columnar"]
EXTRAS = ["", "", "", ", extra int", ", extra serial", ", extra text NOT NULL DEFAULT 'x'",
          ", extra bool GENERATED ALWAYS AS (c0 IS NULL) STORED", ", CHECK (c0 IS NOT NULL)",
          ", extra int NOT NULL"]


@pytest.fixture
def twins(db):
    db.execute(f"{DOMAIN}; CREATE SCHEMA in_heap; CREATE SCHEMA in_columnar")
    return db


def outcome(db, statement, data, message_bytes):
    try:
        with db.cursor() as cursor:
            with cursor.copy(statement) as copy:
                for start in range(0, len(data), message_bytes):
                    copy.write(data[start:start + message_bytes])
            return cursor.rowcount
    except psycopg.Error as error:
        found = error.diag
        # How much of a broken character is shown depends on where a message ended.
        message = found.message_primary.split(": 0x")[0]
        return found.sqlstate, message, found.message_detail, found.message_hint, found.context


def assert_same_outcome(db, columns, statement, data, message_bytes=1 << 16):
    outcomes = []
    for method in METHODS:
        db.execute(f"SET search_path = in_{method}; DROP TABLE IF EXISTS t;"
                   f"CREATE TABLE t ({columns}) USING {method}")
        outcomes.append(outcome(db, statement, data, message_bytes))
    assert outcomes[0] == outcomes[1], (columns, statement, data[:2000])
    # These operators compare the stored bytes.
    ordered = "(SELECT r, row_number() OVER (ORDER BY r USING *<) n FROM in_{}.t r)"
    assert value(db, f"SELECT min(concat(h.r, c.r)) FROM {ordered.format('heap')} h "
                     f"FULL JOIN {ordered.format('columnar')} c USING (n) "
                     "WHERE (h.r *= c.r) IS NOT TRUE") is None, (columns, statement, data[:2000])
    return outcomes[0]


def random_table(random):
    types = random.choices(list(TYPES) + ["text", "jsonb"] * 3, k=random.randint(1, 5))
    names = [f"c{i}" for i in range(len(types))]
    return types, names, ", ".join(map(" ".join, zip(names, types))) + random.choice(EXTRAS)


@pytest.mark.parametrize("seed", SEEDS)
def test_text_and_csv(twins, seed):
    random = Random(seed)
    kinds = set()
    for trial in range(120):
        twins.execute("SELECT set_config('timezone', %s, false)",
                      [random.choice(["UTC", "Etc/GMT+3", "Europe/Berlin"])])
        types, names, columns = random_table(random)
        style = Delimited(random, names)
        count = random.choice([1, 3, 30, 400])
        data = style.write(random_rows(random, types, count, random.choice([0, 0, 1, 3])))
        if trial % 30 == 0:
            # Several rounds of several pieces.
            style.header = []
            more = style.write(random_rows(random, types, 200, 0))
            data += more * min(3_000_000 // len(more), 200)
        if random.random() < 0.4:
            data = damage(random, data)
        kinds.add(type(assert_same_outcome(
            twins, columns, f"COPY t ({', '.join(names)}) FROM STDIN ({style.options})", data,
            7 if len(data) < 500 else 50000)))
    assert kinds == {int, tuple}


@pytest.mark.parametrize("seed", SEEDS)
def test_binary(twins, seed):
    random = Random(seed)
    kinds = set()
    for trial in range(40):
        types, names, columns = random_table(random)
        rows = random_rows(random, types, 30, 0)
        # Without their modifiers, so that the table's are left to do something.
        casts = ", ".join(f"(r ->> {i})::{name.split('(')[0]}" for i, name in enumerate(types))
        query = (f"COPY (SELECT {casts} FROM json_array_elements(%s) r, "
                 f"generate_series(1, {600 if trial % 20 == 0 else 1})) TO STDOUT BINARY")
        with twins.cursor().copy(query, [psycopg.types.json.Json(rows)]) as copy:
            data = b"".join(copy)
        if random.random() < 0.5:
            data = damage(random, data)
        kinds.add(type(assert_same_outcome(
            twins, columns, f"COPY t ({', '.join(names)}) FROM STDIN BINARY", data)))
    assert kinds == {int, tuple}


def test_every_odd_value(twins):
    for method in METHODS:
        twins.execute(f"CREATE TABLE in_{method}.t ("
                      + ", ".join(f'"{name}" {name} DEFAULT {1 if "positive" in name else "NULL"}'
                                  for name in TYPES) + f") USING {method}")
    for name, (_, oddities) in TYPES.items():
        for text in oddities:
            line = b"\n" if text is None else ('"' + text.replace('"', '""') + '"\n').encode()
            outcomes = [outcome(twins, f'COPY in_{method}.t ("{name}") FROM STDIN CSV', line, 9999)
                        for method in METHODS]
            assert outcomes[0] == outcomes[1], (name, text)
    assert value(twins, "SELECT count(*) FROM in_heap.t h "
                        "WHERE NOT EXISTS (SELECT FROM in_columnar.t c WHERE h *= c)") == 0


@pytest.mark.parametrize("encoding", ["LATIN1", "SJIS", "SQL_ASCII"])
def test_other_encodings(twins, encoding):
    data = b"1\tplain\n" * 5 + b"2\t\x83\x5c\xc3\xbc\n" * (encoding != "SQL_ASCII") + b"x\ty\n"
    statement = f"COPY t FROM STDIN (ENCODING '{encoding}')"
    assert assert_same_outcome(twins, "k int, s text", statement, data[:-4]) >= 5
    assert assert_same_outcome(twins, "k int, s text", statement, data)[0] == "22P02"
