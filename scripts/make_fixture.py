"""Writes what today's release stores into a new folder of test/fixtures/.

Run it once for each new format version. The folders of earlier versions never change.
"""

import argparse
import gzip
import re
import tarfile
from pathlib import Path

from scripts.cluster import Cluster, Database
from scripts.installation import ROOT, Installation, temporary_folder

FIXTURES = ROOT / "test/fixtures"
RELATIONS = ("stored", "stored_body")
PAGE = 8192
QUIET = {"columnar.enable_compactor": "off", "autovacuum": "off"}


def run_file(database: Database, name: str, *options: str) -> None:
    database.psql((FIXTURES / name).read_text(), *options)


def file_of(database: Database, relation: str) -> Path:
    path = database.psql(f"SELECT pg_relation_filepath('{relation}')").strip()
    return database.cluster.data / path


def store_files(cluster: Cluster, folder: Path) -> None:
    database = cluster.create_database()
    run_file(database, "rows.sql")
    run_file(database, "table.sql")
    database.psql("""
        INSERT INTO stored SELECT * FROM expected WHERE k <= 6000;
        SELECT columnar.compact('stored');
        INSERT INTO stored SELECT * FROM expected WHERE k > 6000""")
    run_file(database, "changes.sql", "--set=name=stored")
    database.psql("VACUUM FREEZE stored; CHECKPOINT")
    for relation in RELATIONS:
        pages = bytearray(file_of(database, relation).read_bytes())
        for start in range(0, len(pages), PAGE):
            pages[start:start + 10] = bytes(10)  # Another cluster has other WAL positions.
        (folder / f"{relation}.gz").write_bytes(gzip.compress(pages, mtime=0))


def store_dump(cluster: Cluster, folder: Path) -> None:
    database = cluster.create_database()
    run_file(database, "catalog.sql")
    dump = cluster.run("pg_dump", "--no-owner", database.name)
    (folder / "dump.sql").write_text(re.sub(r"(?m)^(--.*|\\(un)?restrict .*|)\n", "", dump))


def server_archive(folder: Path, installation: Installation) -> Path:
    """A data directory suits only one major version of PostgreSQL."""
    return folder / f"server_{installation.major_version}.tar.xz"


def store_server(cluster: Cluster, folder: Path) -> None:
    """The whole data directory, with one database and as little WAL as it can have."""
    database = Database(cluster, "postgres")
    database.psql("""
        ALTER DATABASE template0 IS_TEMPLATE false; DROP DATABASE template0;
        ALTER DATABASE template1 IS_TEMPLATE false; DROP DATABASE template1;
        CREATE EXTENSION columnar""")
    run_file(database, "server.sql")
    cluster.stop()
    cluster.run_as_server("pg_resetwal", "--wal-segsize=1", cluster.data)
    for name in ("postgresql.conf", "postmaster.opts"):
        (cluster.data / name).write_text("")
    with tarfile.open(server_archive(folder, cluster.installation), "w:xz") as archive:
        archive.add(cluster.data, "data")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m scripts.make_fixture", description=__doc__)
    parser.add_argument("version", type=int)
    target = FIXTURES / f"version_{parser.parse_args().version}"
    target.mkdir()
    with temporary_folder() as folder:
        installation = Installation.stage(folder / "install")
        for store in (store_files, store_dump, store_server):
            cluster = Cluster(installation, folder / "server")
            try:
                store(cluster.initdb(QUIET).start(), target)
            finally:
                cluster.destroy()


if __name__ == "__main__":
    main()
