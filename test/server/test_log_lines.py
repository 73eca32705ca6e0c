"""Raw log files come back byte for byte after a crash, and can be searched.

COLUMNAR_LOGS=folder runs the same checks on each *.log file there.
"""

import os
import random
import re
from pathlib import Path

import pytest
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
    yield pytest.param(synthetic_log(30000), id="large")
    if folder := os.environ.get("COLUMNAR_LOGS"):
        for path in sorted(Path(folder).glob("*.log")):
            yield pytest.param(path.read_bytes(), id=path.name)


def tokens(line):
    """The default parser on ASCII text: runs of letters and digits; a dot joins numbers."""
    return re.findall(r"\d+(?:\.\d+(?![a-z\d]))+|[a-z\d]+", line.lower())


def check_searches(db, lines):
    spaced = {number: f" {' '.join(tokens(line))} "
              for number, line in enumerate(lines, 1) if line.isascii()}
    generator = random.Random(1)
    candidates = [text.split() for text in spaced.values() if text.count(" ") > 2]
    for words in generator.choices(candidates, k=10):
        start = generator.randrange(len(words) - 1)
        words = words[start:start + 3]
        for kind, matches in [("any", lambda text: any(f" {word} " in text for word in words)),
                              ("all", lambda text: all(f" {word} " in text for word in words)),
                              ("phrase", lambda text: f" {' '.join(words)} " in text)]:
            found = rows(db, f"SELECT n FROM logs WHERE line @@ match_{kind}(%s)", " ".join(words))
            assert (sorted(number for number, in found if number in spaced)
                    == [number for number, text in spaced.items() if matches(text)]), (kind, words)


@pytest.mark.parametrize("contents", log_files())
def test_lines_survive_a_kill(contents, cluster):
    lines = re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", contents.decode("utf-8-sig")))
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
            check_searches(db, lines)
            compact(db, "logs")
