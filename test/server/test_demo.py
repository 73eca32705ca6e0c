import datetime

import pytest

from scripts.cluster import value
from scripts.demo.line_time import create_line_time
from scripts.demo.tour import give_tour


@pytest.mark.parametrize("line, expected", [
    ("2015-10-18 18:01:47,978 INFO", "2015-10-18 18:01:47"),
    ("at 2026-03-01T12:00:01.5Z", "2026-03-01 12:00:01"),
    ("2005-06-03-15.42.50.675872 R02", "2005-06-03 15:42:50"),
    ('::1 - - [10/Oct/2000:13:55:36 +0000] "GET /"', "2000-10-10 13:55:36"),
    ("[Sun Dec 04 04:47:44 2005] [notice]", "2005-12-04 04:47:44"),
    ("Jun  4 15:16:01 host sshd", f"{datetime.date.today().year}-06-04 15:16:01"),
    ("17/06/09 20:10:40 INFO", "2017-06-09 20:10:40"),
    ("081109 203615 148 INFO", "2008-11-09 20:36:15"),
    ("2026-13-45 12:00:00 no such day", None),
    ("no time at all", None),
])
def test_line_time(line, expected, db):
    create_line_time(db, [line])
    assert value(db, "SELECT line_time(%s)::timestamp::text", line) == expected


def test_tour(database, capsys):
    lines = [f"2026-03-01 12:0{n % 3}:00 request {n} done" for n in range(300)]
    lines += ["2026-03-01 12:02:30 Connection refused by 'peer'", "\tat a line with no time"]
    give_tour(database, database.cluster.write_file("tour.log", "\n".join(lines).encode()))
    output = capsys.readouterr().out
    assert "100% 302 lines" in output
    assert "MATCH_PHRASE 'connection refused'" in output
    assert "301 | 2026-03-01 12:02:30 Connection refused by 'peer'" in output
    assert "2026-03-01 12:02:00+00 |   101 |" in output


def test_tour_of_an_empty_file(database, capsys):
    give_tour(database, database.cluster.write_file("empty.log", b""))
    assert "no timestamps" in capsys.readouterr().out
