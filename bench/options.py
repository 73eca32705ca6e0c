"""What a run was asked to do, and the settings of its server."""

from dataclasses import dataclass
from pathlib import Path

SETTINGS = {
    "shared_buffers": "6GB",
    "work_mem": "64MB",
    "max_wal_size": "20GB",
    "checkpoint_timeout": "1h",
    "max_parallel_workers_per_gather": 1,
    "jit": "off",
}


@dataclass(frozen=True)
class Options:
    """`python3 -m bench --help` explains them."""
    sections: list[str]
    engines: list[str]
    queries: list[str]
    rows: int
    runs: int
    heap_runs: int
    query_seconds: float
    duration: int
    cache: Path
    keep_peers: bool
    output: Path
    duckdb: str
    chdb: Path
    soak_seconds: int
    soak_rate: int
