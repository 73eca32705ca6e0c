"""The ways in which a client gets a query's rows, and comparing them up to what SQL leaves open."""

import itertools
import math
import re
import unicodedata
from decimal import Decimal

from random_expressions import OPEN, ROUNDED
from random_queries import with_constants, with_parameters

DAYS = {"year": 360, "mon": 30, "day": 1}


def fetched(db, statement):
    """The rows, as the text that the server sent."""
    result = db.execute(statement).pgresult
    cell, columns = result.get_value, range(result.nfields)
    return [tuple([cell(row, column) for column in columns]) for row in range(result.ntuples)]


def directly(db, text):
    return [fetched(db, with_constants(text))]


def by_generic_plan(db, text):
    prepared, arguments = with_parameters(text)
    db.execute(f"DEALLOCATE ALL; SET plan_cache_mode = force_generic_plan; PREPARE q AS {prepared}")
    execute = f"EXECUTE q({', '.join(arguments)})" if arguments else "EXECUTE q"
    return [fetched(db, execute), fetched(db, execute)]


def by_scroll_cursor(db, text):
    with db.transaction():
        db.execute(f"DECLARE c SCROLL CURSOR FOR {with_constants(text)}")
        db.execute("MOVE 3 IN c; MOVE ABSOLUTE 0 IN c")
        return [fetched(db, "FETCH ALL c"), fetched(db, "FETCH BACKWARD ALL c")[::-1]]


def by_held_cursor(db, text):
    with db.transaction():
        db.execute(f"CLOSE ALL; DECLARE held NO SCROLL CURSOR WITH HOLD FOR {with_constants(text)}")
        first = fetched(db, "FETCH 3 held")
    return [first + fetched(db, "FETCH ALL held")]


def _seconds_of_interval(text):
    counts = re.findall(r"(-?\d+) (year|mon|day)", text)
    days = sum(int(count) * DAYS[unit] for count, unit in counts)
    seconds = 0
    if time := re.search(r"(-?)(\d+):(\d+):([\d.]+)", text):
        seconds = (int(time[2]) * 3600 + int(time[3]) * 60 + Decimal(time[4])) * int(time[1] + "1")
    return f"{days * 86400 + seconds:.6f}"


def _one_spelling(text, kind):
    if kind in ("real", "float"):
        return "0" if text == "-0" else text
    if kind == "numeric":
        return text.rstrip("0").rstrip(".") if "." in text else text
    if kind == "span":
        return _seconds_of_interval(text)
    if kind == "folded":
        return unicodedata.normalize("NFC", text).lower()
    return text.rstrip(" ") if kind == "padded" else text.replace("1.50", "1.5")


def comparable(query, rows):
    """Each row as its defined cells and its rounded ones, sorted unless the query sorts them."""
    def cells(row):
        defined, rounded = [], []
        for column, cell in zip(query.columns, row):
            if cell is not None and column.defined == OPEN:
                cell = _one_spelling(cell.decode(), column.kind).encode()
            (rounded if column.defined == ROUNDED else defined).append(
                b"\\N" if cell is None else cell)
        return defined, rounded

    answer = list(map(cells, rows))
    return answer if query.is_ordered else sorted(answer)


def _is_close(one, other):
    return one == other or (b"\\N" not in (one, other) and math.isclose(
        float(one), float(other), rel_tol=1e-4, abs_tol=1e-6))


def difference(expected, actual):
    """Of two comparable answers or SQLSTATEs; None if there is none."""
    if expected == actual:
        return None
    if isinstance(expected, str) or isinstance(actual, str):
        heap, ours = (f"error {outcome}" if isinstance(outcome, str) else f"{len(outcome)} rows"
                      for outcome in (expected, actual))
        return f"heap gives {heap}, columnar {ours}"
    for number, (heap, ours) in enumerate(itertools.zip_longest(expected, actual), 1):
        if not (heap and ours and heap[0] == ours[0] and all(map(_is_close, heap[1], ours[1]))):
            return (f"row {number} is {heap!s:.600} of heap's {len(expected)}, "
                    f"and {ours!s:.600} of columnar's {len(actual)}")
    return None
