"""Each case in cases/*.sql must end as its "expect" line says; cases/tables.sql has the form."""

import re
import subprocess
from pathlib import Path

import pytest

CASE = re.compile(r"(?m)^-- case: (\w+)\n-- expect: (.*)\n")
REFUSED = "refused"
# Errors that are accidents rather than refusals: internal ones, syntax, timeouts.
ACCIDENT = re.compile(r"ERROR:  (XX...|42601|57014):")


def read_cases():
    for file in sorted((Path(__file__).parent / "cases").glob("*.sql")):
        _, *parts = CASE.split(file.read_text())
        for name, expected, script in zip(parts[::3], parts[1::3], parts[2::3]):
            yield pytest.param(expected.split(" / "), script, id=name)


def shared_objects(server):
    with server.connect() as connection:
        return set(connection.execute(
            "SELECT format('DATABASE %I WITH (FORCE)', datname) FROM pg_database "
            "UNION SELECT format('ROLE %I', rolname) FROM pg_roles"))


@pytest.fixture
def tidied_server(server):
    """Drops the databases and roles that a case makes."""
    before = shared_objects(server)
    yield
    with server.connect() as connection:
        for (made,) in sorted(shared_objects(server) - before):
            connection.execute(f"DROP {made}")


@pytest.mark.parametrize(("outcomes", "script"), list(read_cases()))
def test_case(outcomes, script, tidied_server, database):
    cluster = database.cluster
    psql = cluster.installation.program("psql")
    # For the programs that a case starts with \!.
    environment = cluster.environment() | {"PGDATABASE": database.name}
    environment["PATH"] = f"{Path(psql).parent}:{environment['PATH']}"
    result = subprocess.run(
        [psql, "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1",
         "--set=VERBOSITY=verbose"],
        input=script, env=environment, text=True, capture_output=True, check=False)
    print(result.stdout, result.stderr)
    script_failed = 3
    assert result.returncode in (0, script_failed), "the connection was lost"
    assert not ACCIDENT.search(result.stderr)
    last_line = result.stdout.rstrip("\n").rpartition("\n")[2]
    assert (REFUSED if result.returncode else last_line) in outcomes
