"""Private PostgreSQL clusters for the tests, the benchmark and the demo.

A cluster listens only on a Unix socket in a folder of its own that no other user can enter, so
it never meets another server on the machine.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import psycopg

from scripts.installation import Installation, give_to_server, run

Connection = psycopg.Connection[tuple[Any, ...]]
Settings = Mapping[str, object]

SUPERUSER = "postgres"
PORT = 5432  # Only names the socket file.
# What a server must preload for an extension that was built with sanitizers.
SANITIZER_LIBRARIES = os.environ.get("COLUMNAR_SANITIZER_LIBRARIES")


def wait_until(condition: Callable[[], object], what: str, timeout: float = 120) -> None:
    """Polls until the condition holds. The timeout only keeps a failure from hanging."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.02)


def value(connection: Connection, query: str, *parameters: object) -> Any:
    """The first column of the first row."""
    return rows(connection, query, *parameters)[0][0]


def rows(connection: Connection, query: str, *parameters: object) -> list[tuple[Any, ...]]:
    return connection.execute(query, parameters or None).fetchall()


def peak_private_megabytes(connection: Connection) -> float:
    """An upper bound for the backend: its peak resident size, less its share of shared memory."""
    status = Path(f"/proc/{connection.info.backend_pid}/status").read_text()
    fields = dict(line.split(":", 1) for line in status.splitlines())
    peak, shared = (int(fields[name].split()[0]) for name in ("VmHWM", "RssShmem"))
    return (peak - shared) / 1024


def _is_alive(pid: int) -> bool:
    try:
        status = Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False
    return status.rpartition(") ")[2][0] != "Z"


class Cluster:
    """One server. Its folder holds data/, server.log, the socket and any files given to it."""

    def __init__(self, installation: Installation, folder: Path) -> None:
        """Creates the folder if need be. Fill a new one with initdb() or copy_from()."""
        self.installation = installation
        self.folder = folder
        self.data = folder / "data"
        self.log_file = folder / "server.log"
        self._databases_created = 0
        folder.mkdir(mode=0o700, exist_ok=True)
        give_to_server(folder)

    # Creating and configuring

    def initdb(self, settings: Settings | None = None) -> Cluster:
        self.run_as_server("initdb", "--pgdata", self.data, "--username", SUPERUSER, "--no-sync",
                           "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8")
        return self._set_up(settings)

    def unpack(self, archive: Path, settings: Settings | None = None) -> Cluster:
        """Takes its data directory from a tar file."""
        run(["tar", "--extract", "--file", archive, "--directory", self.folder])
        for path in (self.data, *self.data.rglob("*")):
            give_to_server(path)
        return self._set_up(settings)

    def _set_up(self, settings: Settings | None) -> Cluster:
        self.configure({"listen_addresses": "", "port": PORT, "timezone": "UTC",
                        "shared_preload_libraries": "columnar", **self.installation.settings,
                        **(settings or {})})
        self._listen_in_own_folder()
        return self

    def copy_from(self, stopped: Cluster) -> Cluster:
        """Takes a copy of a stopped cluster, which is much quicker than initdb."""
        run(["cp", "--archive", stopped.data, self.data])
        self._listen_in_own_folder()
        return self

    def configure(self, settings: Settings) -> None:
        """Appends to postgresql.conf; follow with reload() or restart()."""
        with (self.data / "postgresql.conf").open("a") as file:
            for name, setting in settings.items():
                quoted = str(setting).replace("\\", "\\\\").replace("'", "''")
                file.write(f"{name} = '{quoted}'\n")

    def _listen_in_own_folder(self) -> None:
        self.configure({"unix_socket_directories": f'"{self.folder}"'})

    # Starting and stopping

    def start(self) -> Cluster:
        """Returns once the server accepts connections."""
        try:
            self._control("start", "--log", self.log_file)
        except RuntimeError as error:
            raise RuntimeError(f"{error}\n{self.log()[-4000:]}") from None
        return self

    def stop(self, mode: str = "fast") -> None:
        if self.is_running():
            self._control("stop", "--mode", mode)

    def restart(self) -> None:
        self.stop()
        self.start()

    def reload(self) -> None:
        self._control("reload")

    def promote(self) -> None:
        self._control("promote")

    def kill(self) -> None:
        """Sends SIGKILL to every process of this server. start() then runs crash recovery."""
        postmaster = self._postmaster()
        if postmaster is not None:
            os.kill(postmaster, signal.SIGSTOP)  # So that it forks no child after the listing.
            children = Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text()
            processes = [*map(int, children.split()), postmaster]
            for pid in processes:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            wait_until(lambda: not any(map(_is_alive, processes)), "the server is gone")
        # The server takes a process that nobody has reaped yet for a live owner of these.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        (self.folder / f".s.PGSQL.{PORT}.lock").unlink(missing_ok=True)

    def destroy(self) -> None:
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def is_running(self) -> bool:
        return self._postmaster() is not None

    @contextlib.contextmanager
    def crashing(self) -> Iterator[None]:
        """Waits for the recovery from a crash in the block, which the server may notice late."""
        def starts() -> int:
            return self.log().count("ready to accept connections")

        before = starts()
        yield
        wait_until(lambda: starts() > before, "the server has recovered")

    def wait_until_ready(self) -> None:
        """Waits for the end of any recovery that has begun."""
        def accepts_connections() -> bool:
            try:
                self.connect().close()
            except psycopg.OperationalError:
                return False
            return True

        wait_until(accepts_connections, "the server accepts connections")

    def _postmaster(self) -> int | None:
        try:
            pid = int((self.data / "postmaster.pid").read_text().split()[0])
        except FileNotFoundError:
            return None
        return pid if _is_alive(pid) else None

    def _control(self, *arguments: str | Path) -> None:
        self.run_as_server("pg_ctl", "--pgdata", self.data, "--timeout=300", *arguments)

    # Clients

    def conninfo(self, database: str = "postgres", user: str = SUPERUSER) -> str:
        return psycopg.conninfo.make_conninfo(
            host=str(self.folder), port=PORT, dbname=database, user=user)

    def connect(self, database: str = "postgres", user: str = SUPERUSER) -> Connection:
        """A connection in autocommit mode that never prepares a statement by itself."""
        return psycopg.connect(self.conninfo(database, user), autocommit=True,
                               prepare_threshold=None, client_encoding="UTF8")

    def new_database_name(self) -> str:
        self._databases_created += 1
        return f"db{self._databases_created}"

    def create_database(self, name: str | None = None, extension: bool = True) -> Database:
        database = Database(self, name or self.new_database_name())
        with self.connect() as connection:
            connection.execute(psycopg.sql.SQL("CREATE DATABASE {}").format(
                psycopg.sql.Identifier(database.name)))
        if extension:
            with database.connect() as connection:
                connection.execute("CREATE EXTENSION columnar")
        return database

    def environment(self) -> dict[str, str]:
        """Points client programs at this server, and at no other."""
        inherited = {name: text for name, text in os.environ.items() if not name.startswith("PG")}
        return inherited | {"PGHOST": str(self.folder), "PGPORT": str(PORT), "PGUSER": SUPERUSER}

    def run(self, program: str, *arguments: str | Path, stdin: str | None = None) -> str:
        """Runs a client such as psql, pg_dump or pgbench against this server, for its output."""
        return run([self.installation.program(program), *arguments],
                   environment=self.environment(), stdin=stdin)

    def run_as_server(self, program: str, *arguments: str | Path, stdin: str | None = None) -> str:
        """Like run(), as the user who owns the data directory."""
        preload = {"LD_PRELOAD": SANITIZER_LIBRARIES} if SANITIZER_LIBRARIES else {}
        return run([self.installation.program(program), *arguments], stdin=stdin,
                   environment=self.environment() | preload, folder=self.folder, as_server=True)

    def spawn(self, program: str, *arguments: str | Path) -> subprocess.Popen[str]:
        """Like run(), without waiting. Errors are merged into the output."""
        return subprocess.Popen([self.installation.program(program), *arguments], text=True,
                                env=self.environment(), stdin=subprocess.PIPE,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    # Files

    def write_file(self, name: str, contents: bytes) -> Path:
        """A file that the server may read, for COPY and the like."""
        path = self.folder / name
        path.write_bytes(contents)
        give_to_server(path)
        return path

    def make_folder(self, name: str) -> Path:
        """A folder that the server may write, for a tablespace and the like."""
        path = self.folder / name
        path.mkdir(mode=0o700)
        give_to_server(path)
        return path

    def log(self) -> str:
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    # Replication

    def restore_backup_of(self, primary: Cluster, standby: bool = False) -> Cluster:
        """Fills this cluster from a base backup. A standby then streams from the primary."""
        self.run_as_server("pg_basebackup", "--dbname", primary.conninfo(), "--pgdata", self.data,
                           "--checkpoint=fast", "--no-sync",
                           *(["--write-recovery-conf"] if standby else []))
        self._listen_in_own_folder()
        return self

    def catch_up_with(self, primary: Cluster) -> None:
        """Waits until this standby has replayed all that the primary has written."""
        with primary.connect() as connection:
            # A commit of its own flushes whatever asynchronous commits have left in the buffers.
            connection.execute("SELECT pg_logical_emit_message(true, 'flush', '')")
            position = value(connection, "SELECT pg_current_wal_flush_lsn()")
        with self.connect() as connection:
            wait_until(lambda: value(connection, "SELECT pg_last_wal_replay_lsn() >= %s", position),
                       "the standby has caught up")


class Database:
    """A database of a cluster. It stays usable across restarts, unlike a connection."""

    def __init__(self, cluster: Cluster, name: str) -> None:
        self.cluster = cluster
        self.name = name

    def connect(self, user: str = SUPERUSER) -> Connection:
        return self.cluster.connect(self.name, user)

    def conninfo(self) -> str:
        return self.cluster.conninfo(self.name)

    def on(self, cluster: Cluster) -> Database:
        """The same database on a standby or a restored backup."""
        return Database(cluster, self.name)

    def copy(self) -> Database:
        """Nobody may be connected to this one."""
        copy = Database(self.cluster, self.cluster.new_database_name())
        with self.cluster.connect() as connection:
            connection.execute(psycopg.sql.SQL("CREATE DATABASE {} TEMPLATE {} STRATEGY file_copy")
                               .format(*map(psycopg.sql.Identifier, (copy.name, self.name))))
        return copy

    def psql(self, script: str, *options: str) -> str:
        """Runs a script, stopping at its first error. Returns rows only, unaligned."""
        return self.cluster.run("psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only",
                                "--set=ON_ERROR_STOP=1", *options, self.name, stdin=script)

    def drop(self) -> None:
        with self.cluster.connect() as connection:
            connection.execute(psycopg.sql.SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(
                psycopg.sql.Identifier(self.name)))
