"""Starts the demo's server in place of an earlier one. With the argument "stop", removes it."""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import psycopg

from scripts.cluster import PORT, SUPERUSER, Cluster
from scripts.demo.dashboards import grafana_command, load_shop
from scripts.demo.receiving import start_receiver, stop_receiver
from scripts.demo.tour import SAMPLE_LINES, give_tour, heading, write_sample_log
from scripts.installation import ROOT, Installation

# Leads to the server's folder, which its user must be able to reach: see temporary_folder().
LINK = ROOT / "build/demo"


def remove_server() -> None:
    folder = LINK.resolve()
    if LINK.is_symlink() and folder.exists() and folder.stat().st_uid == os.geteuid():
        cluster = Cluster(Installation(folder / "install"), folder / "server")
        stop_receiver(cluster)
        cluster.stop()
        shutil.rmtree(folder)
    LINK.unlink(missing_ok=True)


def run_demo(own_log: str) -> None:
    folder = Path(tempfile.mkdtemp(prefix="columnar-demo."))
    folder.chmod(0o711)
    LINK.symlink_to(folder)
    cluster = Cluster(Installation.stage(folder / "install"), folder / "server")
    sample = cluster.folder / "shop.log"
    log = Path(own_log) if own_log else sample
    if not own_log:
        print("Writing a sample log")
        write_sample_log(sample)

    print("Starting a private server")
    database = cluster.initdb().start().create_database("demo")
    give_tour(database, log, shlex.split(os.environ.get("COLUMNAR_DEMO_OPTIONS", "")))
    sample.unlink(missing_ok=True)

    heading("Dashboards")
    print("Loading a day of a web shop's logs and spans", flush=True)
    load_shop(database, SAMPLE_LINES)
    print(f"To see them, run this in Grafana's folder:\n\n    {grafana_command(database)}")

    heading("The server is still running")
    psql = ["psql", "-h", str(cluster.folder), "-p", str(PORT), "-U", SUPERUSER, database.name]
    print(f"Connect:          {shlex.join(psql)}\nStop and remove:  make demo-stop")
    print("\nTo send your own logs, traces and metrics, start an OpenTelemetry SDK with\n\n"
          f"    OTEL_EXPORTER_OTLP_ENDPOINT={start_receiver(database)} "
          "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf")


def main() -> str | None:
    own_log = os.environ.get("COLUMNAR_DEMO_LOG", "")
    if own_log and not (os.path.isfile(own_log) and os.access(own_log, os.R_OK)):
        return f"LOG={own_log} is not a file that you can read"
    remove_server()
    if sys.argv[1:] == ["stop"]:
        return None
    try:
        run_demo(own_log)
    except (psycopg.Error, RuntimeError, OSError, KeyboardInterrupt) as error:
        remove_server()
        return f"\nThe demo stopped: {str(error) or 'interrupted'}"
    return None


if __name__ == "__main__":
    sys.exit(main())
