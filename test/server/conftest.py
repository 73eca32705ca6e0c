"""Fixtures for tests that need a server.

    db            a connection (autocommit) to a fresh database with the extension
    connect       connect(user=...) opens more connections to that database
    views         makes continuous views there, and compares them with their queries
    database      that database itself: .psql(script), .conninfo(), .cluster
    server        the cluster that all of those share: never stop, kill or reconfigure it
    cluster       a running cluster of the test's own
    new_cluster   new_cluster(settings, start=True) makes more of them
    new_standby   new_standby(primary, settings) starts a streaming standby
    new_restored  new_restored(primary) starts a server from a base backup

ingest_checks.py has those for columnar-ingest.

A test fails if a process of the shared server crashes while it runs.
"""

import functools
import itertools
import re

import pytest
from ingest_checks import load_files, receiver, serve  # noqa: F401
from view_checks import Views

from scripts.cluster import Cluster, rows, wait_until
from scripts.installation import Installation, temporary_folder
from scripts.server_settings import TEST_SETTINGS

CRASH = re.compile(r"was terminated by signal|PANIC:|TRAP:")


@pytest.fixture(scope="session")
def workspace():
    with temporary_folder() as folder:
        yield folder


@pytest.fixture(scope="session")
def installation(workspace):
    return Installation.stage(workspace / "install")


@pytest.fixture(scope="session")
def empty_cluster(workspace, installation):
    numbers = itertools.count()
    return lambda: Cluster(installation, workspace / f"cluster{next(numbers)}")


@pytest.fixture(scope="session")
def template(empty_cluster):
    return empty_cluster().initdb(TEST_SETTINGS)


@pytest.fixture(scope="session")
def server(empty_cluster, template):
    shared = empty_cluster().copy_from(template).start()
    yield shared
    shared.destroy()


@functools.cache
def prototype_on(server):
    """Copying it takes less than half the work of creating the extension."""
    closed = server.create_database("prototype")
    with server.connect() as connection:
        connection.execute("ALTER DATABASE prototype ALLOW_CONNECTIONS false")
        wait_until(lambda: not rows(connection, "SELECT FROM pg_stat_activity "
                                                "WHERE datname = 'prototype'"), "workers have left")
    return closed


@pytest.fixture(scope="module")
def prototype(server):
    """A module may have a server of its own."""
    return prototype_on(server)


@pytest.fixture
def database(server, prototype):
    log_start = len(server.log())
    fresh = prototype.copy()
    yield fresh
    server.wait_until_ready()
    fresh.drop()
    log = server.log()[log_start:]
    print(log[-8000:])  # Shown only for a test that failed.
    assert not CRASH.search(log), "the server crashed"


@pytest.fixture
def connect(database):
    connections = []

    def open_connection(**arguments):
        connections.append(database.connect(**arguments))
        return connections[-1]

    yield open_connection
    for connection in connections:
        connection.close()


@pytest.fixture
def db(connect):
    return connect()


@pytest.fixture
def views(db):
    return Views(db)


@pytest.fixture
def own_cluster(empty_cluster):
    """Makes empty clusters that are destroyed after the test."""
    clusters = []

    def make():
        clusters.append(empty_cluster())
        return clusters[-1]

    yield make
    for cluster in reversed(clusters):
        print(f"--- {cluster.log_file}\n{cluster.log()[-8000:]}")
        cluster.destroy()


@pytest.fixture
def new_cluster(own_cluster, template):
    def make(settings=None, start=True):
        cluster = own_cluster().copy_from(template)
        cluster.configure(settings or {})
        return cluster.start() if start else cluster

    return make


@pytest.fixture
def cluster(new_cluster):
    return new_cluster()


@pytest.fixture
def new_standby(own_cluster):
    def make(primary, settings=None):
        standby = own_cluster().restore_backup_of(primary, standby=True)
        standby.configure(settings or {})
        return standby.start()

    return make


@pytest.fixture
def new_restored(own_cluster):
    return lambda primary: own_cluster().restore_backup_of(primary).start()
