"""Runs PostgreSQL's own regression or isolation suite with columnar as the default access method.

Prints how many tests are unchanged, the errors that the expected files do not have, and crashes.
The source must be that of the server which PG_CONFIG names, and need not have been built.
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from scripts.cluster import Cluster
from scripts.installation import ROOT, Installation, pg_config, run, temporary_folder

# The suite's C functions, by the name under which it loads them.
LIBRARIES = {"regress": "src/test/regress/regress.c", "autoinc": "contrib/spi/autoinc.c",
             "refint": "contrib/spi/refint.c"}
# Each suite's driver, schedule and database.
DRIVERS = {"regress": ("pg_regress", "parallel_schedule", "regression"),
           "isolation": ("pg_isolation_regress", "isolation_schedule", "isolation_regression")}


def prepare_suite(source: Path, kind: str, suite: Path) -> None:
    """Copies the suite to where the server may read its data and write its results."""
    shutil.copytree(source / "src/test" / kind, suite, dirs_exist_ok=True)
    for name, path in LIBRARIES.items():
        run(["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-DREFINT_VERBOSE",
             f"-I{pg_config('--includedir-server')}",
             source / path, "-o", suite / f"{name}.so"])
    (suite / "results").mkdir(exist_ok=True)
    (suite / "results").chmod(0o777)  # The cluster's folder around it keeps other users out.


def run_suite(cluster: Cluster, kind: str, suite: Path, connections: int) -> None:
    driver, schedule, database = DRIVERS[kind]
    # A schema of its own keeps the extension's functions and operators out of the tests' way.
    cluster.create_database(database, extension=False).psql(f"""
        CREATE SCHEMA extensions;
        CREATE EXTENSION columnar SCHEMA extensions;
        ALTER DATABASE {database} SET default_table_access_method = columnar;
        ALTER DATABASE {database} SET lc_messages = 'C';
        ALTER DATABASE {database} SET lc_monetary = 'C';
        ALTER DATABASE {database} SET lc_numeric = 'C';
        ALTER DATABASE {database} SET lc_time = 'C';""")
    subprocess.run(
        [Path(pg_config("--pgxs")).parents[1] / "test" / kind / driver, "--use-existing",
         f"--bindir={pg_config('--bindir')}", "--dlpath=.",
         f"--schedule={schedule}", f"--max-connections={connections}"],
        cwd=suite, env=cluster.environment(), stdout=sys.stderr)


def errors_in(path: Path) -> Counter[str]:
    return Counter(re.findall(r"(?m)^ERROR:  (.*)", path.read_text(errors="replace")))


def summarize(suite: Path, log: str) -> int:
    results = sorted((suite / "results").glob("*.out"))
    unchanged = 0
    new_errors: Counter[str] = Counter()
    for result in results:
        variants = [*(suite / "expected").glob(result.name),
                    *(suite / "expected").glob(f"{result.stem}_[0-9].out")]
        if any(variant.read_bytes() == result.read_bytes() for variant in variants):
            unchanged += 1
            continue
        errors = min((errors_in(result) - errors_in(variant) for variant in variants),
                     key=Counter.total)
        for message, count in errors.items():
            new_errors[re.sub(r'"[^"]*"', '"..."', message)] += count
    crashes = re.findall(r"(?m)was terminated by signal.*\n.*", log)

    for message, count in new_errors.most_common():
        print(f"{count:5} {message}")
    print(*crashes, sep="\n")
    print(f"{unchanged} of {len(results)} tests unchanged, {new_errors.total()} new errors, "
          f"{len(crashes)} crashes")
    return 1 if crashes else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m scripts.postgres_suite", description=__doc__)
    parser.add_argument("source", type=Path, help="PostgreSQL's source tree")
    parser.add_argument("--suite", choices=DRIVERS, default="regress")
    parser.add_argument("--connections", type=int, default=1,
                        help="tests at a time; with more than one, a crash takes others with it")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE",
                        help="a setting of the server; with columnar.enable_profile=on, the engine "
                             "reads even the smallest tables")
    parser.add_argument("--output", type=Path, default=ROOT / "build/postgres_suite",
                        help="where to leave results/, regression.diffs and server.log")
    arguments = parser.parse_args()
    with temporary_folder() as folder:
        cluster = Cluster(Installation.stage(folder / "install"), folder / "server")
        try:
            suite = cluster.make_folder("suite")
            prepare_suite(arguments.source, arguments.suite, suite)
            settings = dict(setting.split("=", 1) for setting in arguments.set)
            cluster.initdb({"fsync": "off", "max_prepared_transactions": 5, **settings}).start()
            run_suite(cluster, arguments.suite, suite, arguments.connections)
            output = arguments.output / arguments.suite
            shutil.copytree(suite, output, dirs_exist_ok=True)
            shutil.copy(cluster.log_file, output)
            return summarize(suite, cluster.log())
        finally:
            cluster.destroy()


if __name__ == "__main__":
    sys.exit(main())
