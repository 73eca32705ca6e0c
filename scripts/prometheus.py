"""A private Prometheus on the loopback interface, for tests and benchmarks to compare with."""

import contextlib
import json
import socket
import subprocess
import urllib.parse
import urllib.request
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from scripts.cluster import wait_until
from scripts.installation import ROOT, run
from scripts.telemetry_messages import SNAPPY_PROTOBUF, write_request

PROGRAM = ROOT / "build/senders/debian/usr/bin/prometheus"
# It then takes samples of any age up to a month, and compacts nothing behind a measurement.
RECEIVING = ("--web.enable-remote-write-receiver", "--storage.tsdb.min-block-duration=60d",
             "--storage.tsdb.max-block-duration=60d", "--storage.tsdb.retention.time=1y")


class Prometheus:
    def __init__(self, address: str) -> None:
        self._url = f"http://{address}/api/v1"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(self, promql: str, time: object) -> Any:
        """Times are in seconds since 1970."""
        return self._ask("query", query=promql, time=time)

    def query_range(self, promql: str, start: float, end: float, step: float) -> Any:
        return self._ask("query_range", query=promql, start=start, end=end, step=step)

    def write(self, all_series: Iterable[bytes]) -> None:
        """Needs the flags RECEIVING."""
        self._opener.open(urllib.request.Request(
            f"{self._url}/write", write_request(all_series), SNAPPY_PROTOBUF)).close()

    def _ask(self, path: str, **arguments: object) -> Any:
        with self._opener.open(f"{self._url}/{path}?{urllib.parse.urlencode(arguments)}") as reply:
            answer = json.load(reply)
        assert "warnings" not in answer, answer["warnings"]
        return answer["data"]["result"]


@contextlib.contextmanager
def prometheus(folder: Path, configuration: Mapping[str, object],
               *flags: str) -> Iterator[Prometheus]:
    if not PROGRAM.exists():
        run([ROOT / "scripts/install-senders"])
    folder.mkdir()
    (folder / "prometheus.yml").write_text(json.dumps(configuration))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    server = Prometheus(address)

    def is_ready() -> bool:
        assert process.poll() is None, "Prometheus has stopped"
        with contextlib.suppress(OSError):
            return bool(server.query("1", 0))
        return False

    with subprocess.Popen([PROGRAM, f"--config.file={folder}/prometheus.yml",
                           f"--storage.tsdb.path={folder}", f"--web.listen-address={address}",
                           "--log.level=warn", *flags]) as process:
        try:
            wait_until(is_ready, "Prometheus is ready")
            yield server
        finally:
            process.kill()
