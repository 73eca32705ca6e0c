"""Runs the benchmark on a private server and prints a report in Markdown."""

import argparse
import contextlib
import importlib
import os
import pkgutil
import sys
import time
import traceback
from pathlib import Path

from bench import sections
from bench.context import Bench, Options
from bench.report import Report
from scripts.cluster import Cluster, value
from scripts.installation import ROOT, Installation, temporary_folder

SETTINGS = {
    "shared_buffers": "6GB",
    "work_mem": "64MB",
    "max_wal_size": "20GB",
    "checkpoint_timeout": "1h",
    "max_parallel_workers_per_gather": 1,
    "jit": "off",
}
FIRST_SECTIONS = ["load", "queries", "parallel", "growth"]
LAST_SECTIONS = ["cold"]  # It empties the caches that the others rely on.
ONLY_BY_NAME = ["soak"]


def section_names() -> list[str]:
    found = {module.name for module in pkgutil.iter_modules(sections.__path__)}
    return FIRST_SECTIONS + sorted(found - {*FIRST_SECTIONS, *LAST_SECTIONS}) + LAST_SECTIONS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("sections", nargs="*", help=f"the sections to run; also {', '.join(ONLY_BY_NAME)}",
        default=[name for name in section_names() if name not in ONLY_BY_NAME])
    add("--rows", type=int, default=5_000_000, help="log lines; the other tables are in proportion")
    add("--runs", type=int, default=5, help="warm runs of each query")
    add("--heap-runs", type=int, default=5, help="the same for heap; 0 times its first run")
    add("--duration", type=int, default=5, help="seconds for each throughput test")
    add("--soak-seconds", type=int, default=900, help="the length of the soak")
    add("--soak-rate", type=int, default=2000, help="its inserts a second")
    add("--cache", type=Path, default=ROOT / "build/bench", help="where generated data is kept")
    add("--duckdb", default="duckdb", help="DuckDB's command-line program")
    add("--output", type=Path, default=ROOT / "build/bench/report.md", help="a copy of the report")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(section_names()):
        parser.error(f"no section {', '.join(unknown)}; there are {', '.join(section_names())}")
    if min(arguments.rows, arguments.duration) < 1:
        parser.error("--rows and --duration must be positive")
    return arguments


def describe_run(bench: Bench) -> None:
    with bench.cluster.connect() as connection:
        version = value(connection, "SHOW server_version").split()[0]
    options = bench.options
    bench.report.text(
        f"# Benchmark\n\n{options.rows:,} log lines, PostgreSQL {version}, "
        f"{len(os.sched_getaffinity(0))} cores. A time is the median of {options.runs} warm runs "
        f"({options.heap_runs or 'the first run'} for heap), planning included.")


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
    arguments = parse_arguments()
    options = Options(arguments.rows, arguments.runs, arguments.heap_runs, arguments.duration,
                      arguments.cache.resolve(), arguments.output, arguments.duckdb,
                      arguments.soak_seconds, arguments.soak_rate)
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(temporary_folder())
        report = Report([sys.stdout, stack.enter_context(arguments.output.open("w"))])
        cluster = Cluster(Installation.stage(folder / "install"), folder / "server")
        stack.callback(cluster.destroy)
        cluster.initdb(SETTINGS).start()
        bench = stack.enter_context(contextlib.closing(Bench(options, cluster, report)))
        describe_run(bench)
        for name in arguments.sections:
            run_section(bench, name)
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main())
