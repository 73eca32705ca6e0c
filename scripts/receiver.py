"""A running `columnar-ingest serve`, for the tests, the benchmark and the demo."""

from __future__ import annotations

import http.client
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from scripts.cluster import Database, wait_until


@dataclass(frozen=True)
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Receiver:
    """It listens on loopback, on a free port unless one is given."""

    def __init__(self, database: Database, *options: str, port: int = 0,
                 detached_log: Path | None = None) -> None:
        """With a log file, it has a session of its own and can outlive this program."""
        cluster = database.cluster
        self._log = detached_log.open("wb") if detached_log else tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen(
            [str(cluster.installation.program("columnar-ingest")), "serve", "-d", database.name,
             "--listen", f"127.0.0.1:{port}", *options],
            env=cluster.environment(), stdin=subprocess.DEVNULL, stdout=self._log,
            stderr=self._log, start_new_session=detached_log is not None)
        wait_until(lambda: "listening on" in self.log() or self.process.poll() is not None,
                   "columnar-ingest listens")
        found = re.search(r"listening on (\w+://.*:(\d+))\n", self.log())
        if not found:
            raise RuntimeError(self.log())
        self.url, self.port = found[1], int(found[2])

    def log(self) -> str:
        return Path(self._log.name).read_text(errors="replace")

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def send(self, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None,
             connection: http.client.HTTPConnection | None = None) -> Answer:
        """A POST, or without a body a GET."""
        used = connection or self.connect()
        try:
            used.request("GET" if body is None else "POST", path, body, dict(headers or {}))
            response = used.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            if not connection:
                used.close()

    def counter(self, series: str) -> int:
        text = self.send("/metrics").body.decode()
        found = re.search(rf"^columnar_ingest_{re.escape(series)} (\d+)$", text, re.MULTILINE)
        return int(found[1]) if found else 0

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait()
