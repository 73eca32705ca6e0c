"""Raw log files come back byte for byte after a crash, and can be searched.

COLUMNAR_LOGS=folder runs the same checks on each *.log file there.
"""

import os
import random
import re
from pathlib import Path

import pytest
from reference_search import matcher, readings, words
from table_checks import compact

from scripts.cluster import rows

AWKWARD = ["C:\\Windows\\new\\table", "\\.", "\\N", "", " ", "tab\there", '"unclosed, quote',
           "it's", "trailing\\", "Zürich 订单 🙂", "x" * 100_000, "10.0.0.1:80,blk_-12."]


def synthetic_log(count):
    generator = random.Random(count)
    lines = [generator.choice(AWKWARD[:-2]) if generator.random() < 0.1 else
             f"2026-03-01 12:{n % 60:02} host{n % 7} sshd[{generator.randrange(999)}]: "
             + " ".join(generator.choices(["Failed", "password", "for", "root", "1.5", "a.b"], k=4))
             for n in range(count)]
    return "\r\n".join(AWKWARD + lines + ["no final newline"]).encode()


def log_files():
    yield pytest.param(synthetic_log(50), id="small")
    yield pytest.param(synthetic_log(12000), id="large")
    if folder := os.environ.get("COLUMNAR_LOGS"):
        for path in sorted(Path(folder).glob("*.log")):
            yield pytest.param(path.read_bytes(), id=path.name)


def searches(lines):
    """Queries made of words from the lines, with the numbers of the lines that they match."""
    generator = random.Random(1)
    read = [readings(line) for line in lines]
    for chosen in generator.choices([row for row in map(words, lines) if len(row) > 2], k=4):
        start = generator.randrange(len(chosen) - 2)
        first, second, third = chosen[start:start + 3]
        for kind, text in [("any", f"{first} {third}"), ("all", f"{third} {first}"),
                           ("phrase", f"{first} {second} {third}"),
                           ("phrase", f"{third} {first} ~3"),
                           ("phrase_prefix", f"{first} {second[:2]}"),
                           ("regexp", re.escape(second[-3:]) + "$")]:
            matches = matcher(kind, text)
            yield kind, text, [n for n, row in enumerate(read, 1) if matches(row)]


@pytest.mark.parametrize("contents", log_files())
def test_lines_survive_a_kill(contents, cluster):
    lines = re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", contents.decode("utf-8-sig")))
    expected = list(searches(lines))
    # These have further readings, which the reference does not know.
    escaped = {n for n, line in enumerate(lines, 1) if re.search(r"[\\%\x1b]", line)}
    database = cluster.create_database()
    with database.connect() as db:
        db.execute("CREATE TABLE logs (n bigint, line text) USING columnar")
        db.execute("CREATE INDEX ON logs USING inverted (line)")
        db.execute("SELECT columnar.load_log_file('logs', %s, number_column => 'n')",
                   [str(cluster.write_file("input.log", contents))])
    for _ in ("as loaded", "compacted"):
        cluster.kill()
        cluster.start()
        with database.connect() as db:
            assert [line for line, in rows(db, "SELECT line FROM logs ORDER BY n")] == lines
            for kind, text, numbers in expected:
                found = rows(db, f"SELECT n FROM logs WHERE line @@ match_{kind}(%s)", text)
                further = escaped.difference(numbers)
                assert sorted(n for n, in found if n not in further) == numbers, (kind, text)
            compact(db, "logs")
    with database.connect() as db:
        tokenized = rows(db, "SELECT tokenize(line) FROM logs ORDER BY n")
        assert [row for row, in tokenized] == [words(line) for line in lines]
