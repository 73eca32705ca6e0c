"""Timing statements and comparing their answers."""

import math
import re
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from scripts.cluster import Connection, Database

Answer = list[tuple[str | None, ...]]  # Rows, as the text that the engine sent.
# The two sides of a ratio take turns, so that a slow spell of the machine hits both.
TURNS = 5
_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?(\+00)?")


@dataclass(frozen=True)
class Timing:
    ms: float
    answer: Answer


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def run_once(connection: Connection, query: str) -> Timing:
    """From sending the query until the client has all rows, so planning is included."""
    start = time.perf_counter()
    result = connection.execute(query).pgresult
    elapsed = time.perf_counter() - start
    assert result is not None
    get_value = result.get_value

    def cell(row: int, column: int) -> str | None:
        text = get_value(row, column)
        return None if text is None else text.decode()

    return Timing(elapsed * 1000, [tuple(cell(row, column) for column in range(result.nfields))
                                   for row in range(result.ntuples)])


def medians_in_turns(runs: int, most_seconds: float,
                     sides: Sequence[Callable[[], Timing]]) -> list[Timing]:
    """The median of each side's warm runs, which end early once each has had about that long.

    With no runs asked for, the time of the warm-up itself.
    """
    warm_ups = [run() for run in sides]
    rounds: list[list[float]] = []
    most_ms = most_seconds * 1000 * len(sides)
    while len(rounds) < runs and sum(ms for times in rounds for ms in times) <= most_ms:
        rounds.append([run().ms for run in sides])
    return [Timing(statistics.median([times[side] for times in rounds] or [first.ms]), first.answer)
            for side, first in enumerate(warm_ups)]


def pgbench(database: Database, script: str, clients: int, duration: int) -> tuple[float, int]:
    """Runs a pgbench script for some seconds: transactions a second, and how many in all."""
    output = database.cluster.run(
        "pgbench", "--no-vacuum", "--protocol=prepared", "--file=-", f"--client={clients}",
        f"--time={duration}", database.name, stdin=script)
    rate = re.search(r"^tps = ([\d.]+)", output, re.MULTILINE)
    count = re.search(r"actually processed: (\d+)", output)
    assert rate and count, output
    return float(rate[1]), int(count[1])


def rates_in_turns(databases: Sequence[Database], script: str, clients: int, duration: int,
                   settle: Callable[[], object] = lambda: None) -> list[tuple[float, int]]:
    """The same for each database, as the median of runs that take turns.

    `settle` ends the background work that the last database leaves, which would slow the first.
    """
    rounds = []
    for _ in range(min(TURNS, duration)):
        rounds.append([pgbench(database, script, clients, duration) for database in databases])
        settle()
    return [(statistics.median(rate for rate, _ in runs), sum(count for _, count in runs))
            for runs in zip(*rounds)]


def _same_cell(left: str | None, right: str | None) -> bool:
    if left == right or left is None or right is None:
        return left == right
    if _TIME.fullmatch(left) and _TIME.fullmatch(right):
        return _as_time(left) == _as_time(right)
    if left.lstrip("-").isdigit() and right.lstrip("-").isdigit():
        return False
    try:
        # Sums of floats depend on the order of the rows, and float4 has seven digits.
        tolerance = 0 if _is_whole(left, right) else 1e-6
        return math.isclose(float(left), float(right), rel_tol=tolerance)
    except ValueError:
        return False


def _as_time(text: str) -> datetime:
    return datetime.fromisoformat(text.removesuffix("+00"))


def _is_whole(*numbers: str) -> bool:
    return all(float(number).is_integer() for number in numbers)


def first_difference(expected: Answer, actual: Answer) -> str | None:
    if len(expected) != len(actual):
        return f"{len(actual)} rows instead of {len(expected)}"
    for number, (left, right) in enumerate(zip(expected, actual), 1):
        if len(left) != len(right) or not all(map(_same_cell, left, right)):
            return f"row {number} is {right} instead of {left}"
    return None
