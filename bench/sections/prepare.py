"""Data made ahead of a run.

It generates the files, and with --keep-peers loads DuckDB and ClickHouse. Nothing is measured.
"""

from bench.context import Bench
from bench.engines import PEERS


def run(bench: Bench) -> None:
    for subject in {query.subject for query in bench.chosen_queries}:
        bench.dataset_of(subject).generate()
        bench.dataset_of(subject, small=True).generate()
        for engine in PEERS:
            if bench.options.keep_peers and engine in bench.options.engines:
                bench.engines.peer(engine, bench.dataset_of(subject))
