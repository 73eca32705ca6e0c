"""The benchmark's output: Markdown, printed as it is measured."""

import math
from collections.abc import Iterable, Sequence
from typing import TextIO


def format_cell(cell: object) -> str:
    """Numbers get three significant digits, and never an exponent."""
    if not isinstance(cell, float):
        return "" if cell is None else str(cell)
    if cell == 0 or not math.isfinite(cell):
        return f"{cell:g}"
    return f"{cell:.{max(0, 2 - math.floor(math.log10(abs(cell))))}f}"


class Report:
    def __init__(self, outputs: Sequence[TextIO]) -> None:
        self._outputs = outputs
        self._targets: list[Sequence[object]] = []
        self.failures: list[str] = []

    def heading(self, title: str) -> None:
        self.text(f"## {title}")

    def text(self, paragraph: str) -> None:
        for output in self._outputs:
            print(paragraph, end="\n\n", file=output, flush=True)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
        self.text("\n".join(f"| {' | '.join(map(format_cell, line))} |" for line in lines))

    def at_most(self, name: str, measured: float, target: float) -> None:
        self._target(name, measured, f"at most {target:g}", measured <= target)

    def at_least(self, name: str, measured: float, target: float) -> None:
        self._target(name, measured, f"at least {target:g}", measured >= target)

    def fail(self, message: str) -> None:
        """For a wrong answer or an error. Unlike a missed target, it fails the run."""
        self.failures.append(message)
        self.text(f"**FAILED:** {message}")

    def end_section(self) -> None:
        if self._targets:
            self.table(["measure", "result", "target", ""], self._targets)
        self._targets = []

    def _target(self, name: str, measured: float, target: str, met: bool) -> None:
        self._targets.append([name, float(measured), target, "met" if met else "**missed**"])
