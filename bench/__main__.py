"""Runs the benchmark on a private server and prints a report in Markdown."""

import argparse
import contextlib
import importlib
import os
import pkgutil
import shutil
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from bench import sections
from bench.context import Bench
from bench.options import SETTINGS, Options
from bench.queries import QUERY_SETS
from bench.report import Report
from scripts.cluster import Cluster, value
from scripts.installation import ROOT, Installation, temporary_folder

FIRST_SECTIONS = ["load", "queries", "parallel", "growth"]
LAST_SECTIONS = ["default_settings", "cold"]  # They empty the caches that the others rely on.
ONLY_BY_NAME = ["everyday", "prepare", "soak"]
OTHER_ENGINES = ["heap", "duckdb", "clickhouse"]
TOOLS = Path(os.environ.get("COLUMNAR_TOOLS", "/opt/columnar"))


def section_names() -> list[str]:
    found = {module.name for module in pkgutil.iter_modules(sections.__path__)}
    return FIRST_SECTIONS + sorted(found - {*FIRST_SECTIONS, *LAST_SECTIONS}) + LAST_SECTIONS


def some_of(choices: list[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {','.join(choices)}")
        return [choice for choice in choices if choice in text.split(",")]

    return names


def absolute_path(text: str) -> Path:
    return Path(text).resolve()


def parse_options() -> Options:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("sections", nargs="*", help=f"the sections to run; also {', '.join(ONLY_BY_NAME)}",
        default=[name for name in section_names() if name not in ONLY_BY_NAME])
    add("--engines", type=some_of(OTHER_ENGINES), default=",".join(OTHER_ENGINES),
        help="those that queries are compared with; without heap, DuckDB's answers are the truth")
    add("--queries", type=some_of(list(QUERY_SETS)), default=",".join(QUERY_SETS),
        help="the sets of queries for the sections queries, parallel, growth and default_settings")
    add("--rows", type=int, default=5_000_000, help="log lines; the other tables are in proportion")
    add("--runs", type=int, default=5, help="warm runs of each query")
    add("--heap-runs", type=int, default=5, help="the same for heap; 0 times its first run")
    add("--query-seconds", type=float, default=2, help="no more runs of a query after this long")
    add("--duration", type=int, default=5, help="seconds for each throughput test")
    add("--soak-seconds", type=int, default=900, help="the length of the soak")
    add("--soak-rate", type=int, default=2000, help="its inserts a second")
    add("--cache", type=absolute_path, default=ROOT / "build/bench", help="for the generated data")
    add("--keep-peers", action="store_true",
        help="keep DuckDB's and ClickHouse's tables there too, with the times of their first load")
    add("--duckdb", default=shutil.which("duckdb") or str(TOOLS / "duckdb/bin/duckdb"),
        help="DuckDB's command-line program")
    add("--chdb", type=absolute_path, default=TOOLS / "chdb/node_modules/chdb",
        help="the npm package that embeds ClickHouse")
    add("--output", type=Path, default=ROOT / "build/bench/report.md", help="a copy of the report")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(section_names()):
        parser.error(f"no section {', '.join(unknown)}; there are {', '.join(section_names())}")
    if min(arguments.rows, arguments.duration) < 1:
        parser.error("--rows and --duration must be positive")
    return Options(**vars(arguments))


def describe_run(bench: Bench) -> None:
    with bench.cluster.connect() as connection:
        version = value(connection, "SHOW server_version").split()[0]
    options = bench.options
    bench.report.text(
        f"# Benchmark\n\n{options.rows:,} log lines, PostgreSQL {version}, "
        f"{len(os.sched_getaffinity(0))} cores. A time is the median of {options.runs} warm runs "
        f"({options.heap_runs or 'the first run'} for heap), or of those that fit "
        f"{options.query_seconds:g} s, planning included.")


def run_section(bench: Bench, name: str) -> None:
    start = time.monotonic()
    try:
        module = importlib.import_module(f"bench.sections.{name}")
        bench.report.heading((module.__doc__ or name).splitlines()[0].rstrip("."))
        module.run(bench)
    except Exception as error:  # The other sections are still worth their minutes.
        traceback.print_exc()
        bench.report.fail(f"section {name}: {error}")
        if not bench.cluster.is_running():
            bench.cluster.start()
        bench.cluster.wait_until_ready()
    bench.report.end_section()
    print(f"({name} took {time.monotonic() - start:.0f} s)\n", file=sys.stderr)


def main() -> int:
    options = parse_options()
    options.output.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(temporary_folder())
        report = Report([sys.stdout, stack.enter_context(options.output.open("w"))])
        cluster = Cluster(Installation.stage(folder / "install"), folder / "server")
        stack.callback(cluster.destroy)
        cluster.initdb(SETTINGS).start()
        bench = stack.enter_context(contextlib.closing(Bench(options, cluster, report)))
        describe_run(bench)
        for name in options.sections:
            run_section(bench, name)
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main())
