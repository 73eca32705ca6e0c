"""What the tests of workload policies and groups share."""

import contextlib
from concurrent.futures import Future
from threading import Thread

import psycopg
import pytest

from scripts.cluster import value

FOREVER = "SELECT pg_sleep(1000)"
PARALLEL = """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
              SET min_parallel_table_scan_size = 0; SET max_parallel_workers_per_gather = 2"""


def manage(db, function, name, *arguments, **named):
    """Calls columnar.FUNCTION(name, arguments..., key => value...)."""
    places = ["%s"] * (1 + len(arguments)) + [f"{key} => %s" for key in named]
    psycopg.ClientCursor(db).execute(f"SELECT columnar.{function}({', '.join(places)})",
                                     [name, *arguments, *named.values()])


def policy(db, name, conditions, actions="cancel_query", **named):
    manage(db, "create_workload_policy", name, conditions, actions, **named)


def sets(*settings):
    return ", ".join(f"set_session_variable '{setting}'" for setting in settings)


def times_fired(db, name):
    return value(db, "SELECT times_fired FROM columnar.workload_policies WHERE name = %s", name)


@contextlib.contextmanager
def cancelled_by(name):
    with pytest.raises(psycopg.errors.QueryCanceled, match=f'workload policy "{name}"'):
        yield


def in_background(connection, query):
    """A future for the statement's cursor."""
    future = Future()

    def run():
        try:
            future.set_result(connection.execute(query))
        except psycopg.Error as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def reset(db):
    """Removes all policies and groups, so that tests can share a database."""
    db.execute("SET columnar.enable_workload_policies = off")
    db.execute("DELETE FROM columnar.workload_policy; DELETE FROM columnar.workload_group")
    db.execute("RESET columnar.enable_workload_policies")


@pytest.fixture(scope="module")
def shared_database(server):
    database = server.create_database()
    database.psql("""
        CREATE ROLE wl_team; CREATE ROLE wl_alice LOGIN IN ROLE wl_team; CREATE ROLE wl_bob LOGIN;
        CREATE TABLE big USING heap AS
            SELECT g AS k, repeat('x', 100) AS body FROM generate_series(1, 20000) g;
        CREATE INDEX ON big (k);
        CREATE TABLE sink (k int) USING heap;
        VACUUM ANALYZE big;
        GRANT ALL ON big, sink TO PUBLIC;
        GRANT CREATE ON SCHEMA public TO PUBLIC""")
    yield database
    database.drop()
    with server.connect() as connection:
        connection.execute("DROP ROLE wl_alice, wl_bob, wl_team")


@pytest.fixture(name="database")
def database_without_policies(shared_database):
    """Stands in for conftest.py's, because these tests are many and short."""
    yield shared_database
    with shared_database.connect() as connection:
        reset(connection)
        connection.execute("TRUNCATE sink")
