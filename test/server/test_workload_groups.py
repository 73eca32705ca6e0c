"""Workload groups: slots, the queue, and policies restricted to a group."""

import psycopg
import pytest
from psycopg import errors
from workload_checks import (  # noqa: F401
    FOREVER, PARALLEL, cancelled_by, database_without_policies, in_background, manage, policy, sets,
    shared_database)

from scripts.cluster import rows, value, wait_until

GATED = "SELECT pg_advisory_xact_lock_shared(1)"


class Group:
    """The group "g" with one slot. Statements that run GATED keep theirs until open_gate()."""

    def __init__(self, db, connect):
        self.db = db
        self._connect = connect
        manage(db, "create_workload_group", "g", max_concurrency=1)
        policy(db, "send", "username = wl_alice", sets("columnar.workload_group=g"))
        db.execute("SELECT pg_advisory_lock(1)")

    def alter(self, **limits):
        manage(self.db, "alter_workload_group", "g", **limits)

    def member(self):
        return self._connect(user="wl_alice")

    def start(self, query, state, connection=None):
        connection = connection or self.member()
        pid = connection.info.backend_pid
        future = in_background(connection, query)
        future.pid = pid
        self.wait_for(future, state)
        return future

    def wait_for(self, future, state):
        wait_until(lambda: rows(
            self.db, "SELECT q.state, workload_group FROM columnar.active_queries q "
                     "JOIN pg_stat_activity USING (pid) WHERE pid = %s "
                     "AND wait_event_type IN ('Lock', 'Timeout', 'Extension')",
            future.pid) == [(state, "g")], f"the statement is {state}")

    def open_gate(self):
        self.db.execute("SELECT pg_advisory_unlock(1)")


@pytest.fixture
def group(db, connect):
    return Group(db, connect)


def test_the_queue_is_first_come_first_served(db, group):
    statements = [group.start(GATED, "running")]
    statements += [group.start(f"INSERT INTO sink VALUES ({n})", "queued") for n in range(4)]
    assert rows(db, "SELECT running, queued FROM columnar.workload_groups WHERE name = 'g'") == \
        [(1, 4)]
    assert value(db, "SELECT wait_event_type FROM pg_stat_activity WHERE pid = %s",
                 statements[1].pid) == "Extension"
    group.open_gate()
    for statement in statements:
        statement.result()
    assert rows(db, "SELECT k FROM sink ORDER BY xmin::text::bigint") == [(n,) for n in range(4)]


def test_a_full_queue_and_a_timeout_refuse(group):
    group.alter(max_queue_size=1)
    holder, waiter = group.start(GATED, "running"), group.start("SELECT 1", "queued")
    refused = group.member()
    for statement in ["SELECT 1", "DO $$ BEGIN END $$", "COPY sink FROM STDIN"]:
        with pytest.raises(errors.ConfigurationLimitExceeded, match='group "g" is full'):
            refused.execute(statement)
    group.alter(queue_timeout="30ms")
    with pytest.raises(errors.QueryCanceled, match='queue timeout of workload group "g"'):
        waiter.result()
    group.open_gate()
    holder.result()
    assert value(refused, "SELECT 1") == 1


def test_catching_the_timeout_is_no_way_in(group):
    group.alter(queue_timeout="10ms")
    holder = group.start(GATED, "running")
    member = group.member()
    # Being immutable, it runs while the statement is planned, before that has a slot.
    member.execute("""CREATE FUNCTION pg_temp.f() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
                          BEGIN PERFORM FROM big; EXCEPTION WHEN query_canceled THEN END;
                          RETURN (SELECT 1 / (count(*) - 20000) FROM big); END $$""")
    with pytest.raises(errors.QueryCanceled, match="queue timeout"):
        member.execute("SELECT pg_temp.f()")
    group.open_gate()
    holder.result()


@pytest.mark.parametrize("function", ["pg_cancel_backend", "pg_terminate_backend"])
def test_a_slot_and_a_place_in_the_queue_are_given_back(db, group, function):
    holder = group.start(FOREVER, "running")
    first, second = group.start("SELECT 1", "queued"), group.start("SELECT 2", "queued")
    for victim in (first, holder):
        db.execute(f"SELECT {function}({victim.pid})")
        assert isinstance(victim.exception(), psycopg.OperationalError)
    assert second.result().fetchone() == (2,)


def test_an_idle_session_holds_no_slot(group):
    group.alter(max_queue_size=0)
    idle, other = group.member(), group.member()
    for script in ["BEGIN; DECLARE c CURSOR FOR TABLE big; FETCH 1 c",
                   "INSERT INTO sink VALUES (1)",
                   "SAVEPOINT s; SELECT 1 / (k - 5) FROM big", "ROLLBACK; SELECT 1 / 0"]:
        try:
            idle.execute(script)
        except errors.DivisionByZero:
            pass
        assert value(other, "SELECT 1") == 1


def test_a_statement_needs_one_slot_for_its_functions_and_workers(group):
    group.alter(max_queue_size=0)
    member = group.member()
    member.execute(PARALLEL)
    member.execute("CREATE FUNCTION pg_temp.f() RETURNS bigint LANGUAGE plpgsql "
                   "AS 'BEGIN RETURN (SELECT count(body) FROM big); END'")
    assert value(member, "SELECT pg_temp.f()") == 20000
    assert value(member, "SELECT count(body) FROM big") == 20000


def test_raising_the_limit_or_dropping_the_group_admits_waiters(db, group):
    statements = [group.start(GATED, "running"), group.start(GATED, "queued"),
                  group.start("SELECT 1", "queued")]
    group.alter(max_concurrency=2)
    group.wait_for(statements[1], "running")
    group.wait_for(statements[2], "queued")
    manage(db, "drop_workload_group", "g")
    statements[2].result()
    group.open_gate()
    statements[0].result(), statements[1].result()


def test_a_waiter_that_blocks_the_slot_holder_goes_ahead(db, group):
    policy(db, "quick", "username = wl_alice", sets("workload_group=g", "deadlock_timeout=20ms"),
           priority=1)
    first = group.member()
    first.execute("BEGIN; SELECT FROM big WHERE k = 1 FOR UPDATE")
    second = group.start("SELECT FROM big WHERE k = 1 FOR UPDATE", "running")
    assert value(first, "SELECT 1") == 1
    first.execute("COMMIT")
    second.result()


def test_a_limit_on_time_counts_the_queue(db, group):
    holder = group.start(GATED, "running")
    policy(db, "slow", "query_time > 50", workload_group="g")
    with cancelled_by("slow"):
        group.member().execute("SELECT 1")
    group.open_gate()
    holder.result()


def test_the_administrator_passes_a_full_default_group(db, connect):
    manage(db, "alter_workload_group", "normal", max_concurrency=1, max_queue_size=0)
    sleeper = connect(user="wl_bob")
    pid = sleeper.info.backend_pid
    holder = in_background(sleeper, FOREVER)
    wait_until(lambda: rows(db, "SELECT FROM columnar.active_queries JOIN pg_stat_activity "
                                "USING (pid) WHERE wait_event = 'PgSleep'"), "it sleeps")
    with pytest.raises(errors.ConfigurationLimitExceeded):
        db.execute("SELECT 1")
    db.execute("SELECT pg_cancel_backend(pid) FROM columnar.active_queries WHERE pid = %s", [pid])
    assert isinstance(holder.exception(), errors.QueryCanceled)


def test_never_more_statements_than_slots(db, database):
    manage(db, "create_workload_group", "g", max_concurrency=2)
    policy(db, "send", "username = wl_alice", sets("workload_group=g"))
    # Each statement holds one of two locks from its start to its end, or divides by zero.
    database.cluster.run(
        "pgbench", "--no-vacuum", "--username=wl_alice", "--client=6", "--transactions=30",
        "--protocol=prepared", "--file=-", database.name, stdin="""
            SELECT pg_sleep(0.001), pg_advisory_unlock(1 / n + n - 1 / n) FROM (SELECT CASE
                WHEN pg_try_advisory_lock(1) THEN 1 WHEN pg_try_advisory_lock(2) THEN 2
                WHEN pg_try_advisory_lock(1) THEN 1 ELSE 0 END AS n OFFSET 0) held""")
    assert value(db, "SELECT running + queued FROM columnar.workload_groups WHERE name = 'g'") == 0


def test_active_queries_shows_usage_to_those_who_may_see_it(db, connect, group):
    policy(db, "meter", "scan_rows > 1M")
    holder = group.start("SELECT pg_advisory_xact_lock_shared(count(body) / 20000) FROM big",
                         "running")
    query = f"SELECT username, scan_rows FROM columnar.active_queries WHERE pid = {holder.pid}"
    assert rows(db, query) == [("wl_alice", pytest.approx(20000, abs=1024))]
    bob = connect(user="wl_bob")
    assert rows(bob, query) == []
    wait_until(lambda: rows(bob, "SELECT pid FROM columnar.workload_activity()")
               == [(bob.info.backend_pid,)], "bob's earlier sessions have gone")
    group.open_gate()
    holder.result()


def test_a_policy_can_be_restricted_to_a_group(db):
    scan = "SELECT count(*) FROM big"
    manage(db, "create_workload_group", "g")
    policy(db, "limit", "scan_rows > 100", workload_group="g")
    assert value(db, "SHOW columnar.workload_group") == "normal"
    assert value(db, scan) == 20000
    db.execute("SET columnar.workload_group = g")
    with cancelled_by("limit"):
        db.execute(scan)
    with pytest.raises(errors.DependentObjectsStillExist, match='"limit"'):
        manage(db, "drop_workload_group", "g")
    manage(db, "alter_workload_policy", "limit", workload_group="normal")
    assert value(db, scan) == 20000
    manage(db, "alter_workload_policy", "limit", workload_group="")
    with cancelled_by("limit"):
        db.execute(scan)


def test_bad_groups_are_refused(db):
    for function, name, limits, sqlstate, named in [
            ("create", "normal", {}, "42710", "normal"),
            ("drop", "normal", {}, "42939", "normal"),
            ("alter", "nowhere", {}, "42704", "nowhere"),
            ("drop", "nowhere", {}, "42704", "nowhere"),
            ("create", "g", {"max_concurrency": -1}, "22023", "max_concurrency"),
            ("create", "g", {"max_queue_size": -1}, "22023", "max_queue_size"),
            ("create", "g", {"queue_timeout": "-1s"}, "22023", "queue_timeout"),
            ("create", "g", {"queue_timeout": "1 year"}, "22023", "queue_timeout")]:
        with pytest.raises(psycopg.Error, match=named) as refusal:
            manage(db, f"{function}_workload_group", name, **limits)
        assert refusal.value.sqlstate == sqlstate
    with pytest.raises(errors.InvalidParameterValue, match="nowhere"):
        db.execute("SET columnar.workload_group = nowhere")
    assert rows(db, "SELECT name FROM columnar.workload_groups") == [("normal",)]
