"""What the extension and its workload policies cost pgbench -S on heap tables."""

import contextlib
import re
import statistics
from collections.abc import Iterator

from bench.context import Bench
from scripts.cluster import Cluster, Database, value

# Every kind of condition and action. The limits are checked for each statement, and never met.
POLICIES = [
    ("query_time > 10s", "cancel_query"),
    ("query_time > 5s, scan_bytes > 5GB", "cancel_query"),
    ("scan_rows > 100M", "cancel_query"),
    ("scan_bytes > 10GB", "cancel_query"),
    ("query_memory_bytes > 1GB", "cancel_query"),
    ("username = 'postgres', scan_rows > 50M", "cancel_query"),
    ("username <> 'postgres', query_time > 1s", "cancel_query"),
    ("query_time > 5s", "log_query"),
    ("scan_rows > 10M, query_memory_bytes > 100MB", "log_query"),
    ("username = 'postgres'", "set_session_variable 'work_mem=32MB'"),
]
# A few percent only show through the noise when short runs take turns.
ROUNDS_A_SECOND = 12
TRANSACTIONS_A_RUN = 2000


@contextlib.contextmanager
def small_server(bench: Bench, name: str, preload: str) -> Iterator[Cluster]:
    cluster = Cluster(bench.cluster.installation, bench.cluster.folder / name)
    try:
        yield cluster.initdb({"shared_preload_libraries": preload, "autovacuum": "off"}).start()
    finally:
        cluster.destroy()


def pgbench_database(cluster: Cluster, extension: bool) -> Database:
    database = cluster.create_database(extension=extension)
    cluster.run("pgbench", "--initialize", "--quiet", database.name)
    return database


def selects_a_second(database: Database) -> float:
    output = database.cluster.run("pgbench", "--select-only", "--no-vacuum",
                                  f"--transactions={TRANSACTIONS_A_RUN}", database.name)
    rate = re.search(r"^tps = ([\d.]+)", output, re.MULTILINE)
    assert rate, output
    return float(rate[1])


def run(bench: Bench) -> None:
    with small_server(bench, "stock", "") as stock, \
            small_server(bench, "loaded", "columnar") as loaded:
        databases = [pgbench_database(stock, False), pgbench_database(loaded, True),
                     pgbench_database(loaded, True)]
        with databases[2].connect() as connection:
            for number, (conditions, actions) in enumerate(POLICIES):
                connection.execute("SELECT columnar.create_workload_policy(%s, %s, %s)",
                                   [f"p{number}", conditions, actions])
            if value(connection, "SHOW work_mem") != "32MB":
                bench.report.fail("the policies are not in force")
        rounds = [[selects_a_second(database) for database in databases]
                  for _ in range(ROUNDS_A_SECOND * bench.options.duration)]
    bench.report.table(
        ["a second", "without the extension", "no policy", "ten policies"],
        [["pgbench -S, one client", *map(statistics.median, zip(*rounds))]])
    for column, name, target in [(1, "no policy", 1), (2, "ten policies", 3)]:
        kept = statistics.median(rates[column] / rates[0] for rates in rounds)
        bench.report.at_most(f"loss with {name}, %", 100 * (1 - kept), target)
