"""Times as an SVG chart: a line for each query, a dot for each engine, on a logarithmic axis."""

import math
from collections.abc import Mapping, Sequence
from html import escape

COLOURS = {"heap": "#8c959f", "DuckDB": "#d4a72c", "ClickHouse": "#cf222e", "columnar": "#0969da"}
WIDTH, LEFT, RIGHT, TOP, LINE = 760, 180, 730, 66, 16


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def _dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="{colour}"/>'


def dot_chart(title: str, engines: Sequence[str], times: Mapping[str, Sequence[float]]) -> str:
    powers = [math.log10(ms) for line in times.values() for ms in line]
    least, most = math.floor(min(powers)), math.floor(max(powers)) + 1
    bottom = TOP + LINE * (len(times) - 0.5)

    def x_of(ms: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(ms) - least) / (most - least)

    shapes = [_text(LEFT, 20, title)]
    colours = [COLOURS[engine] for engine in engines]
    for place, (engine, colour) in enumerate(reversed(list(zip(engines, colours)))):
        shapes += [_dot(LEFT + 5 + 100 * place, 38, colour),
                   _text(LEFT + 15 + 100 * place, 42, engine)]
    for tick in (10.0 ** power for power in range(least, most + 1)):
        shapes += [f'<path d="M{x_of(tick):.0f} {TOP - 10}V{bottom:.0f}" stroke="#d0d7de"/>',
                   _text(x_of(tick), bottom + 16, f"{tick:,g}", "middle")]
    for place, (name, line) in enumerate(times.items()):
        y = TOP + LINE * place
        shapes += [_text(LEFT - 10, y + 4, name, "end"),
                   f'<path d="M{LEFT} {y}H{x_of(max(line)):.0f}" stroke="#eaeef2"/>',
                   *(_dot(x_of(ms), y, colour) for ms, colour in zip(line, colours))]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 26:.0f}" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])
