"""A private copy of a PostgreSQL installation with the extension in it, and running programs.

The environment variable PG_CONFIG chooses the installation to copy. The server refuses to run as
root, so a caller who is root runs it as "nobody".
"""

from __future__ import annotations

import contextlib
import os
import pwd
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_SERVER_USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def run(command: Sequence[str | Path], *, environment: Mapping[str, str] | None = None,
        folder: Path | None = None, stdin: str | None = None, as_server: bool = False) -> str:
    """Returns the program's output. A failure raises RuntimeError with all that it printed."""
    user = _SERVER_USER if as_server else None
    result = subprocess.run(
        command, env=environment, cwd=folder, input=stdin or "", capture_output=True, text=True,
        user=user.pw_uid if user else None, group=user.pw_gid if user else None,
        extra_groups=[] if user else None)
    if result.returncode != 0:
        raise RuntimeError(f"{Path(command[0]).name} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def give_to_server(path: Path) -> None:
    if _SERVER_USER:
        os.chown(path, _SERVER_USER.pw_uid, _SERVER_USER.pw_gid)


def pg_config(option: str, program: str | None = None) -> str:
    return run([program or os.environ.get("PG_CONFIG") or "pg_config", option]).strip()


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """A place for installations and clusters.

    It is outside the checkout, which the server's user may be unable to enter, and whose path may
    be too long for a socket.
    """
    with tempfile.TemporaryDirectory(prefix="columnar.") as name:
        os.chmod(name, 0o711)
        yield Path(name)


class Installation:
    def __init__(self, root: Path, pg_config_program: str | None = None) -> None:
        """An installation that stage() has made."""
        self._bin = root / pg_config("--bindir", pg_config_program).lstrip("/")
        self.major_version = int(pg_config("--version", pg_config_program).split()[1].split(".")[0])
        # conda-forge's server cannot tell that it has been copied. From 18 on it can be told.
        self.settings = {} if self.major_version < 18 else {
            setting: root / pg_config(option, pg_config_program).lstrip("/")
            for setting, option in [("dynamic_library_path", "--pkglibdir"),
                                    ("extension_control_path", "--sharedir")]}

    @staticmethod
    def stage(root: Path, pg_config_program: str | None = None) -> Installation:
        """Copies the installation under root, with the extension as it was last built."""
        chosen = {"PG_CONFIG": pg_config_program} if pg_config_program else {}
        run([ROOT / "scripts/stage", root], environment=os.environ | chosen, folder=ROOT)
        return Installation(root, pg_config_program)

    def program(self, name: str) -> Path:
        return self._bin / name
