"""Usage: python3 -m scripts.check_install [deb] [dist] [git]

Installs the extension in each of those ways into a private copy of PostgreSQL, outside the
checkout, and uses it there. The last two install the last commit.
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from scripts.cluster import Cluster
from scripts.installation import ROOT, Installation, run, temporary_folder

MAIN_JOB = """
    CREATE TABLE logs (timestamp timestamptz, service text, body text) USING columnar;
    CREATE INDEX ON logs USING inverted (body);
    CREATE VIEW hours WITH (CONTINUOUS) AS
        SELECT time_bucket('1 hour', timestamp), service, count(*) FROM logs GROUP BY 1, 2;
    INSERT INTO logs SELECT timestamptz '2025-01-01' + n * interval '1 s', 'shop',
                            'POST /api/checkout ' || CASE n % 100 WHEN 0 THEN 'failed' ELSE 'ok' END
        FROM generate_series(0, 7199) n;
    DO $$ BEGIN PERFORM columnar.compact('logs'); END $$;
    SELECT count(*) FROM logs WHERE body @@ MATCH_PHRASE 'checkout failed';
    SELECT count FROM hours;
    SELECT body FROM otel_logs;
"""
MAIN_JOB_OUTPUT = ["72", "3600", "3600", "loaded"]


def make(target: str, *variables: str, folder: Path = ROOT) -> str:
    return run(["make", "--silent", "--no-print-directory", f"--jobs={os.cpu_count()}", target,
                *variables], folder=folder)


def made_file(target: str) -> Path:
    return ROOT / make(target).splitlines()[-1]


def from_deb(root: Path, _: Path) -> None:
    run(["dpkg-deb", "--extract", made_file("deb"), root])
    unit = next(root.glob("lib/systemd/system/columnar-ingest-*.service")).read_text()
    if not (root / unit.split("ExecStart=/")[1].split()[0]).is_file():
        raise RuntimeError("the systemd unit starts a program that is not in the package")


def from_dist(root: Path, source: Path) -> None:
    source.mkdir()
    run(["tar", "--extract", "--strip-components=1", "--file", made_file("dist")], folder=source)
    provided = json.loads((source / "META.json").read_text())["provides"]["columnar"]
    for key in ("file", "docfile"):
        if not (source / provided[key]).exists():
            raise RuntimeError(f"the archive lacks {provided[key]}, which META.json names")
    make("install", f"DESTDIR={root}", folder=source)


def from_git(root: Path, source: Path) -> None:
    run(["git", "clone", ROOT.as_uri(), source])
    for target in ("install", "uninstall"):
        make(target, f"DESTDIR={root}", folder=source)
    if left := [path for path in root.rglob("columnar*") if path.is_file()]:
        raise RuntimeError(f"make uninstall left {left}")
    make("install", f"DESTDIR={root}", folder=source)


WAYS = {"deb": from_deb, "dist": from_dist, "git": from_git}


def check(install: Callable[[Path, Path], None]) -> None:
    with temporary_folder() as folder:
        root = folder / "root"
        run([ROOT / "scripts/stage", root, "--bare"])
        install(root, folder / "source")
        cluster = Cluster(Installation(root), folder / "server")
        try:
            database = cluster.initdb().start().create_database()
            cluster.run("columnar-ingest", "load", "-d", database.name, stdin="loaded\n")
            output = database.psql(MAIN_JOB).split()
        finally:
            cluster.destroy()
    if output != MAIN_JOB_OUTPUT:
        raise RuntimeError(f"the main job printed {output} instead of {MAIN_JOB_OUTPUT}")


def main() -> int:
    names = sys.argv[1:] or list(WAYS)
    if not set(names) <= set(WAYS):
        print(__doc__, file=sys.stderr)
        return 2
    for name in names:
        check(WAYS[name])
        print(f"{name}: ok")
    return 0


if __name__ == "__main__":
    sys.exit(main())
