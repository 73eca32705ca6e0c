"""The demo's `columnar-ingest serve`, which outlives the demo as its server does."""

import contextlib
import os
import signal
from pathlib import Path

from scripts.cluster import Cluster, Database
from scripts.receiver import Receiver

OTLP_PORT = 4318


def start_receiver(database: Database) -> str:
    """Returns its URL."""
    folder = database.cluster.folder
    try:
        receiver = Receiver(database, port=OTLP_PORT, detached_log=folder / "ingest.log")
    except RuntimeError:  # The port is taken.
        receiver = Receiver(database, detached_log=folder / "ingest.log")
    (folder.parent / "ingest.pid").write_text(str(receiver.process.pid))
    return receiver.url


def stop_receiver(cluster: Cluster) -> None:
    with contextlib.suppress(OSError):
        pid = int((cluster.folder.parent / "ingest.pid").read_text())
        # The number may be another process's by now.
        if Path(f"/proc/{pid}/exe").samefile(cluster.installation.program("columnar-ingest")):
            os.kill(pid, signal.SIGTERM)
