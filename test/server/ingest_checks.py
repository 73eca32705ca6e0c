"""Fixtures for the tests of columnar-ingest, which conftest.py loads.

    serve      serve(*options) starts a receiver on loopback, for the database or for on=another
    receiver   one with no options
    load_files load_files(*arguments) runs `columnar-ingest load`
"""

import subprocess

import pytest

from scripts.receiver import Receiver

JSON = {"Content-Type": "application/json"}
NOON = 1_772_366_400  # 2026-03-01 12:00 UTC


@pytest.fixture
def serve(request):
    started = []

    def start(*options, on=None, port=0):
        started.append(Receiver(on or request.getfixturevalue("database"), *options, port=port))
        return started[-1]

    yield start
    for receiver in started:
        print(receiver.log())
        assert receiver.stop() in (0, -9), "columnar-ingest crashed"


@pytest.fixture
def receiver(database, serve):
    return serve()


def ingest_command(database, command, *arguments):
    """For subprocess.run or Popen."""
    program = database.cluster.installation.program("columnar-ingest")
    return {"args": [program, command, "-d", database.name, *arguments],
            "env": database.cluster.environment() | {"TZ": "UTC"}}


@pytest.fixture
def load_files(database):
    def run(*arguments, stdin=b"", status=0):
        result = subprocess.run(**ingest_command(database, "load", *arguments), input=stdin,
                                capture_output=True)
        output = (result.stdout + result.stderr).decode()
        assert result.returncode == status, output
        return output

    return run
