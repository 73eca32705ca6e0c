"""Workload policies: conditions, actions, and who can get around them."""

import random

import psycopg
import pytest
from psycopg import errors
from workload_checks import (  # noqa: F401
    FOREVER, PARALLEL, cancelled_by, database_without_policies, manage, policy, sets,
    shared_database, times_fired)

from scripts.cluster import rows, value, wait_until

SCAN = "SELECT count(*) FROM big WHERE body LIKE 'y%'"
SMALL = "SELECT body FROM big WHERE k = 7"


# Conditions

@pytest.mark.parametrize("conditions, query", [
    ("query_time > 50", FOREVER),
    ("query_time >= '0.05 s'", "DO $$ BEGIN LOOP END LOOP; END $$"),
    ("scan_rows > 10k", SCAN),
    ("BE_SCAN_ROWS > 19999", SCAN),
    ("scan_bytes > 1 MB", SCAN),
    ("be_scan_bytes >= 2097152", SCAN),
    ("query_memory_bytes > 2MB", "SELECT string_agg(body || body, '') FROM big"),
    ("query_memory_bytes > 2MB", "SELECT array_agg(g) FROM (SELECT generate_series(1, 1e12) g) s"),
    ("scan_rows > 100 AND query_time > 50, username = 'postgres'",
     "SELECT pg_sleep(1000 + count(*)) FROM big"),
    ("query_time > 50, scan_rows < 5", FOREVER),
])
def test_each_condition_cancels(db, conditions, query):
    db.execute(SMALL)
    policy(db, "limit", conditions, enabled=False)
    manage(db, "alter_workload_policy", "limit", enabled=True)
    with cancelled_by("limit"):
        db.execute(query)
    assert times_fired(db, "limit") == 1
    if "query_time" not in conditions:
        assert value(db, SMALL)


@pytest.mark.parametrize("conditions", [
    "scan_rows > 20000", "scan_bytes > 5GB", "query_time > 1h", "query_memory_bytes > 1MB",
    "username = 'wl_alice'", "username <> postgres", "scan_rows > 1, query_time > 1d",
    "scan_rows > 1, scan_rows <= 1"])
def test_a_statement_within_the_limit_runs(db, conditions):
    policy(db, "limit", conditions)
    assert value(db, SCAN) == 0
    assert times_fired(db, "limit") == 0


@pytest.mark.parametrize("statement", [
    "SELECT count(*) FROM big",
    "SELECT sum(k) FROM big WHERE k < 2000",
    "SELECT max(body) FROM big WHERE k < 1000 OR k > 19000",
    "SELECT (SELECT count(*) FROM big b WHERE b.k = g) FROM generate_series(1, 2000) g",
    "SELECT count(*) FROM big TABLESAMPLE BERNOULLI (50)",
    "INSERT INTO sink SELECT k FROM big",
    "UPDATE big SET body = 'changed' WHERE k < 1502",
    "DELETE FROM big WHERE k < 1502 RETURNING k",
    "WITH gone AS (DELETE FROM big RETURNING k) SELECT 1",
    "MERGE INTO sink USING big ON false WHEN NOT MATCHED THEN INSERT VALUES (1)",
    "CREATE TEMP TABLE copied USING heap AS TABLE big",
    "EXPLAIN ANALYZE TABLE big",
    "PREPARE p AS TABLE big; EXECUTE p",
    "DO $$ BEGIN FOR i IN 1..2000 LOOP PERFORM FROM big WHERE k = i; END LOOP; END $$",
    """CREATE FUNCTION pg_temp.f() RETURNS bigint IMMUTABLE LANGUAGE plpgsql
           AS 'BEGIN RETURN (SELECT count(*) FROM big); END'; SELECT pg_temp.f()""",
    "DO $$ BEGIN PERFORM count(*) FROM big; EXCEPTION WHEN query_canceled THEN END $$",
    "DECLARE c CURSOR FOR TABLE big; FETCH 1000 c; FETCH 1000 c",
    "DECLARE c CURSOR WITH HOLD FOR TABLE big",
])
def test_every_kind_of_statement_is_covered(db, statement):
    policy(db, "limit", "scan_rows > 1500")
    with cancelled_by("limit"):
        db.execute(statement)
    assert value(db, "SELECT count(*) FROM sink") == 0
    assert value(db, SMALL) == "x" * 100


def test_copy_is_covered(db, database):
    def copy_out(statement):
        with db.cursor().copy(statement) as copy:
            return b"".join(copy)

    db.execute('''CREATE TEMP TABLE odd ("A b" int, gone int, c text,
                                         d int GENERATED ALWAYS AS (1) STORED) USING heap;
                  ALTER TABLE odd DROP gone; INSERT INTO odd VALUES (1, 'one');
                  CREATE TEMP TABLE child () INHERITS (odd); INSERT INTO child VALUES (2, 'two')''')
    statements = ["COPY odd TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE (c))",
                  'COPY odd (c, "A b") TO STDOUT (FORMAT binary)']
    unmetered = [copy_out(statement) for statement in statements]
    policy(db, "rows", "scan_rows > 1500")
    assert [copy_out(statement) for statement in statements] == unmetered
    for statement in ["COPY big TO STDOUT", "COPY (TABLE big) TO STDOUT"]:
        with cancelled_by("rows"):
            copy_out(statement)
    policy(db, "time", "query_time > 50")
    with cancelled_by("time"), db.cursor().copy(
            "COPY sink FROM STDIN WHERE pg_sleep(1000) IS NOT NULL") as copy:
        copy.write("1\n")


@pytest.mark.parametrize("settings", [
    "SET max_parallel_workers_per_gather = 0", PARALLEL, "SET columnar.enable_custom_scan = off"],
    ids=["serial", "parallel", "row_by_row"])
def test_columnar_scans_are_metered(db, settings):
    db.execute("DROP TABLE IF EXISTS events; CREATE TABLE events (k int PRIMARY KEY, body text) "
               "USING columnar; INSERT INTO events SELECT k, md5(k::text) FROM big")
    db.execute("SELECT columnar.compact('events')")
    db.execute(f"INSERT INTO events VALUES (0, 'in the tail'); ANALYZE events; {settings}")
    scan = "SELECT sum(length(body || k)) FROM events"
    policy(db, "limit", "scan_rows > 20001")
    assert value(db, scan)
    for conditions in ["scan_rows > 20000", "scan_bytes > 200kB"]:
        manage(db, "alter_workload_policy", "limit", conditions)
        with cancelled_by("limit"):
            db.execute(scan)
        assert value(db, "SELECT body FROM events WHERE k = 7")


def test_a_limit_on_rows_acts_within_a_batch(db):
    db.execute("CREATE TEMP SEQUENCE seen")
    policy(db, "limit", "scan_rows > 5000")
    with cancelled_by("limit"):
        db.execute("SELECT FROM big WHERE nextval('seen') < 0")
    assert 5000 <= value(db, "SELECT last_value FROM seen") <= 5000 + 1024


def test_metering_leaves_explain_analyze_alone(db):
    query = "EXPLAIN (ANALYZE, TIMING off, SUMMARY off, BUFFERS off) " \
            "SELECT count(*) FROM big a JOIN big b USING (k) WHERE a.body <> ''"
    unmetered = rows(db, query)
    policy(db, "limit", "scan_rows > 1G, query_memory_bytes > 1TB")
    assert rows(db, query) == unmetered


@pytest.mark.parametrize("leader", ["on", "off"])
def test_parallel_workers_are_summed(db, leader):
    db.execute(f"{PARALLEL}; SET parallel_leader_participation = {leader}")
    assert "Gather" in str(rows(db, f"EXPLAIN {SCAN}"))
    policy(db, "limit", "scan_rows > 20000")
    assert value(db, SCAN) == 0
    for count, limit in enumerate([19999, 3000], 1):
        manage(db, "alter_workload_policy", "limit", f"scan_rows > {limit}")
        with cancelled_by("limit"):
            db.execute(SCAN)
        assert times_fired(db, "limit") == count


def test_statements_sent_together_are_measured_apart(db):
    policy(db, "limit", "scan_rows > 30000")
    db.execute(f"{SCAN}; {SCAN}; {SCAN}")
    assert times_fired(db, "limit") == 0


@pytest.mark.parametrize("session", ["new", "open", "prepared", "after_error"])
def test_a_wait_for_a_table_lock_is_cancelled(db, connect, session):
    waiter = connect()
    if session != "new":
        waiter.execute(SMALL, prepare=session == "prepared")
    policy(db, "slow", "query_time > 100")
    if session == "after_error":
        with pytest.raises(errors.SyntaxError):
            waiter.execute("SELEC")
    with db.transaction():
        db.execute("LOCK big")
        with cancelled_by("slow"):
            waiter.execute(SMALL, prepare=session == "prepared")
    assert times_fired(db, "slow") == 1


def test_a_wait_for_a_row_lock_is_cancelled(db, connect):
    with db.transaction():
        db.execute(f"{SMALL} FOR UPDATE")
        policy(connect(), "slow", "query_time > 50")
        with cancelled_by("slow"):
            connect().execute("DELETE FROM big WHERE k = %s", [7])


def test_other_cancellations_keep_their_message(db):
    policy(db, "slow", "query_time > 1h")
    db.execute("SET statement_timeout = 20")
    with pytest.raises(errors.QueryCanceled, match="statement timeout"):
        db.execute(FOREVER)


def test_a_procedure_is_one_statement_across_its_commits(db):
    db.execute("""CREATE PROCEDURE pg_temp.scans() LANGUAGE plpgsql AS $$ BEGIN LOOP
                      PERFORM count(*) FROM big; INSERT INTO sink VALUES (1); COMMIT;
                      INSERT INTO sink VALUES (2); ROLLBACK; END LOOP; END $$""")
    policy(db, "limit", "scan_rows > 50000")
    with cancelled_by("limit"):
        db.execute("CALL pg_temp.scans()")
    assert rows(db, "TABLE sink") == [(1,), (1,)]


# Actions, priority and enabling

def test_the_highest_priority_cancels(db):
    for name, priority in [("low", 1), ("high", 90), ("also_high", 90), ("middle", 50)]:
        policy(db, name, "scan_rows > 100", priority=priority)
    policy(db, "unmet", "scan_rows > 1M", priority=100)
    for expected in ["high", "also_high", "middle", "low"]:
        with cancelled_by(expected):
            db.execute(SCAN)
        manage(db, "alter_workload_policy", expected, enabled=False)
    assert value(db, SCAN) == 0
    assert rows(db, "SELECT version, times_fired FROM columnar.workload_policies ORDER BY id") == \
        [(1, 1)] * 4 + [(0, 0)]


def test_the_highest_priority_logs_once(db, database):
    policy(db, "log_low", "scan_rows > 100", "log_query")
    policy(db, "log_high", "scan_rows > 10000", "log_query", priority=5)
    start = len(database.cluster.log())
    db.execute(SMALL)
    db.execute(SCAN)
    policy(db, "stop", "scan_rows > 1000")
    with cancelled_by("stop"):
        db.execute("SELECT max(body) FROM big")
    logged = [line for line in database.cluster.log()[start:].splitlines() if "matched" in line]
    assert len(logged) == 2
    assert '"log_high"' in logged[0] and logged[0].endswith(SCAN)
    assert '"log_low"' in logged[1]
    assert [times_fired(db, name) for name in ("log_low", "log_high", "stop")] == [1, 1, 1]


def test_settings_come_and_go_with_their_policy(db, connect):
    alice, bob = connect(user="wl_alice"), connect(user="wl_bob")
    alice.execute("SET work_mem = '5MB'")
    policy(db, "low", "username = wl_alice", sets("work_mem=1MB", "jit_above_cost=7"))
    policy(db, "high", "username = wl_alice", sets("work_mem = 32MB", "log_temp_files=5"),
           priority=1)
    show = "SELECT current_setting('work_mem'), current_setting('log_temp_files'), " \
           "current_setting('jit_above_cost')"
    with alice.transaction(force_rollback=True):
        assert rows(alice, show) == [("32MB", "5kB", "100000")]
    assert rows(alice, show) == [("32MB", "5kB", "100000")]
    assert rows(bob, show) == [("4MB", "-1", "100000")]
    assert times_fired(db, "high") == 1
    with alice.transaction(force_rollback=True):
        manage(db, "drop_workload_policy", "high")
        assert rows(alice, show) == [("1MB", "-1", "7")]
    manage(db, "drop_workload_policy", "low")
    alice.execute("RESET ALL")
    assert rows(alice, show) == [("4MB", "-1", "100000")]
    alice.execute("SET work_mem = '6MB'")
    assert value(alice, "SHOW work_mem") == "6MB"


def test_settings_follow_a_row_that_is_replaced(db, connect):
    policy(db, "p", "username = wl_alice", sets("work_mem=1MB"))
    alice = connect(user="wl_alice")
    assert value(alice, "SHOW work_mem") == "1MB"
    db.execute("UPDATE columnar.workload_policy SET actions = %s", [sets("work_mem=2MB")])
    assert value(alice, "SHOW work_mem") == "2MB"


def test_settings_follow_a_statement_that_met_the_conditions(db):
    policy(db, "penalty", "scan_rows > 1000", sets("work_mem=1MB"))
    db.execute(SMALL)
    assert value(db, "SHOW work_mem") == "4MB"
    db.execute(SCAN)
    assert value(db, "SHOW work_mem") == "1MB"
    manage(db, "alter_workload_policy", "penalty", "scan_rows > 1M")
    assert value(db, "SHOW work_mem") == "4MB"


@pytest.mark.parametrize("condition", ["scan_rows > 15000", "scan_bytes > 1MB"])
def test_settings_follow_what_parallel_workers_did(db, condition):
    db.execute(f"{PARALLEL}; SET parallel_leader_participation = off")
    policy(db, "penalty", condition, sets("work_mem=1MB"))
    assert "Gather" in str(rows(db, f"EXPLAIN {SCAN}"))
    assert value(db, "SHOW work_mem") == "4MB"
    db.execute(SCAN)
    assert value(db, "SHOW work_mem") == "1MB"


def test_discard_all_ends_a_demotion_and_nothing_else(db, connect):
    manage(db, "create_workload_group", "slow", max_concurrency=1)
    policy(db, "always", "username = 'wl_alice'", sets("work_mem=2MB"))
    policy(db, "demote", "scan_rows > 1000", sets("work_mem=1MB", "workload_group=slow"),
           priority=10)
    alice = connect(user="wl_alice")
    settings = "SELECT current_setting('work_mem'), current_setting('columnar.workload_group')"
    for _ in range(2):
        alice.execute(SCAN)
        alice.execute("RESET ALL; DISCARD PLANS")
        assert rows(alice, settings) == [("1MB", "slow")]
        alice.execute("DISCARD ALL")
        assert rows(alice, settings) == [("2MB", "normal")]


def test_a_demotion_ends_at_the_configuration_of_that_moment(cluster):
    with cluster.create_database().connect() as db:
        policy(db, "demote", "scan_rows > 1000", sets("work_mem=1MB"))
        db.execute("SELECT count(*) FROM pg_proc, pg_attribute WHERE oid = attrelid")
        db.execute("ALTER SYSTEM SET work_mem = '7MB'")
        db.execute("ALTER SYSTEM SET cursor_tuple_fraction = 0.5")
        db.execute("SELECT pg_reload_conf()")
        wait_until(lambda: value(db, "SHOW cursor_tuple_fraction") == "0.5", "it has reloaded")
        assert value(db, "SHOW work_mem") == "1MB"
        db.execute("DISCARD ALL")
        assert value(db, "SHOW work_mem") == "7MB"


@pytest.mark.parametrize("in_block", [False, True])
def test_a_new_policy_reaches_a_session_that_only_repeats_a_plain_read(db, connect, in_block):
    reader, query = connect(), "SELECT k FROM big WHERE body = 'y'"
    reader.execute("BEGIN" if in_block else "SELECT")
    for _ in range(2):
        reader.execute(query, prepare=True)
    policy(db, "limit", "scan_rows > 100")
    with cancelled_by("limit"):
        reader.execute(query, prepare=True)


def test_definitions_are_transactional(db, connect):
    other = connect()
    with db.transaction(force_rollback=True):
        policy(db, "limit", "scan_rows > 100")
        assert value(other, SCAN) == 0
        with cancelled_by("limit"):
            db.execute(SCAN)
    assert value(db, SCAN) == 0
    other.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert value(other, SCAN) == 0
    policy(db, "limit", "scan_rows > 100")
    with cancelled_by("limit"):
        other.execute(SCAN)


def test_a_lock_on_the_definitions_blocks_nobody(db, connect):
    with db.transaction():
        db.execute("LOCK columnar.workload_policy")
        assert value(connect(), SCAN) == 0


# Escapes and lock-outs

@pytest.mark.parametrize("attempt", [
    "SET ROLE wl_team", "RESET ALL", "DISCARD ALL", "SET application_name = pg_dump",
    "SET row_security = off; SELECT set_config('search_path', '', false)",
    "SET work_mem = '1GB'", "SELECT set_config('work_mem', '1GB', false)",
    "BEGIN; SET LOCAL work_mem = '1GB'"])
def test_a_user_cannot_set_a_way_out(db, connect, attempt):
    manage(db, "create_workload_group", "slow")
    policy(db, "send", "username = wl_alice", sets("workload_group=slow", "work_mem=1MB"))
    policy(db, "lenient", "username = wl_team", sets("work_mem=1GB"), priority=9)
    policy(db, "limit", "scan_rows > 100, username = wl_alice", workload_group="slow")
    alice = connect(user="wl_alice")
    alice.execute(attempt)
    assert value(alice, "SHOW work_mem") == "1MB"
    assert value(alice, "SHOW columnar.workload_group") == "slow"
    with cancelled_by("limit"):
        alice.execute("SELECT count(*) FROM public.big")


def test_only_a_superuser_has_the_switches(db, connect):
    policy(db, "limit", "scan_rows > 100")
    alice = connect(user="wl_alice")
    for setting in ["workload_group = normal", "enable_workload_policies = off"]:
        with pytest.raises(errors.InsufficientPrivilege):
            alice.execute(f"SET columnar.{setting}")
    with cancelled_by("limit"):
        alice.execute(f"{SCAN} UNION SELECT id FROM columnar.workload_policies")
    db.execute("SET columnar.enable_workload_policies = off")
    assert value(db, SCAN) == 0


def test_a_function_cannot_raise_a_limit_on_resources(db, connect):
    policy(db, "set", "username = wl_alice", sets("work_mem=1MB", "timezone=Asia/Tokyo"))
    alice = connect(user="wl_alice")
    alice.execute("""CREATE FUNCTION pg_temp.f() RETURNS text SET work_mem = '1GB'
                     SET timezone = 'UTC' LANGUAGE sql
                     AS $$ SELECT current_setting('work_mem') || current_setting('timezone') $$""")
    assert value(alice, "SELECT pg_temp.f()") == "1MBUTC"
    assert "external" in str(rows(alice, """
        EXPLAIN ANALYZE SELECT * FROM (SELECT set_config('work_mem', '1GB', true) OFFSET 0) raised,
            LATERAL (SELECT * FROM big ORDER BY body, set_config || k OFFSET 0) sorted"""))


def test_an_imposed_statement_timeout_holds_from_the_first_statement(db, connect):
    policy(db, "set", "username = wl_alice", sets("statement_timeout=100"))
    for script in [FOREVER, f"SET statement_timeout = 0; {FOREVER}"]:
        with pytest.raises(errors.QueryCanceled, match="statement timeout"):
            connect(user="wl_alice").execute(script)


def test_set_role_takes_on_the_limits_of_the_role(db, connect):
    policy(db, "team", "username = wl_team")
    alice = connect(user="wl_alice")
    assert value(alice, SMALL)
    alice.execute("SET ROLE wl_team")
    with cancelled_by("team"):
        alice.execute(SMALL)


def test_a_careless_policy_does_not_stop_the_workers(new_cluster):
    db = new_cluster({"columnar.compactor_naptime": "20ms"}).create_database().connect()
    manage(db, "alter_workload_group", "normal", max_concurrency=1, max_queue_size=0)
    policy(db, "everything", "query_time >= 0")
    db.execute("SET columnar.enable_workload_policies = off")
    db.execute("CREATE TABLE t (k int) USING columnar WITH (group_commit_interval = '10ms')")
    db.execute("INSERT INTO t VALUES (1)")
    wait_until(lambda: rows(db, "SELECT FROM columnar.segments"), "the row is in a segment")
    assert times_fired(db, "everything") == 0


def test_a_careless_policy_can_be_found_and_dropped(db, connect):
    policy(db, "everything", "query_time >= 0")
    admin = connect()
    with cancelled_by("everything"):
        admin.execute("SELECT 1")
    admin.execute("VACUUM sink")
    assert value(admin, "SELECT count(*) FROM columnar.active_queries") >= 1
    assert value(admin, "SELECT name FROM columnar.workload_policies") == "everything"
    admin.execute("SELECT columnar.drop_workload_policy(%s)", ["everything"])
    assert value(admin, "SELECT 1") == 1


def test_managing_needs_a_grant_and_gives_no_new_setting(db, connect):
    bob = connect(user="wl_bob")
    with pytest.raises(errors.InsufficientPrivilege):
        policy(bob, "p", "scan_rows > 1M")
    with pytest.raises(errors.InsufficientPrivilege):
        bob.execute("DELETE FROM columnar.workload_policy")
    db.execute("GRANT EXECUTE ON FUNCTION columnar.create_workload_policy, "
               "columnar.alter_workload_policy TO wl_bob")
    policy(bob, "p", "username = wl_alice", sets("work_mem=1MB", "workload_group=g"))
    for setting in ["log_statement=none", "session_replication_role=replica", "search_path=x"]:
        with pytest.raises(errors.InsufficientPrivilege, match=setting.split("=")[0]):
            policy(bob, "q", "username = wl_bob", sets(setting))
    policy(db, "by_admin", "username = wl_alice", sets("log_statement=none"))
    with pytest.raises(errors.InsufficientPrivilege):
        manage(bob, "alter_workload_policy", "by_admin", "username = wl_bob")
    manage(bob, "alter_workload_policy", "by_admin", enabled=False)


def test_a_table_that_merely_has_the_name_is_ignored(server):
    database = server.create_database(extension=False)
    with database.connect() as db:
        db.execute("""CREATE SCHEMA columnar; CREATE TABLE columnar.workload_group ();
                      CREATE TABLE columnar.workload_policy AS SELECT 1::bigint, 'p' a,
                          'query_time >= 0' b, 'cancel_query' c, 0 d, true e, 0 f, NULL::text g""")
    assert database.psql("SELECT 1") == "1\n"
    database.drop()


# Refusals

def test_bad_definitions_are_refused_by_name(db):
    policy(db, "taken", "scan_rows > 1M")
    good = {"name": "p", "conditions": "scan_rows > 1", "actions": "log_query"}
    for key, text, sqlstate, named in [
            ("conditions", "cpu_time > 5", "22023", "cpu_time"),
            ("conditions", "scan_bytes > 5XB", "22023", '"XB"'),
            ("conditions", "query_time > 5GB", "22023", '"GB"'),
            ("conditions", "scan_rows > -1", "22023", '"-1"'),
            ("conditions", "scan_rows > nan", "22023", '"nan"'),
            ("conditions", "scan_rows > 1e30", "22023", "out of range"),
            ("conditions", "scan_rows = 5", "22023", '"="'),
            ("conditions", "scan_rows 5", "22023", "a comparison"),
            ("conditions", "scan_rows > 5k OR query_time > 1", "22023", "OR query_time"),
            ("conditions", "scan_rows > 5,", "22023", "a condition at the end"),
            ("conditions", "username > 'a'", "22023", '">"'),
            ("conditions", "username = 'a", "22023", "closing quote"),
            ("conditions", " ", "22023", "no conditions"),
            ("conditions", None, "22023", "no conditions"),
            ("conditions", "scan_rows > 1," * 1000, "54000", "8192 bytes"),
            ("actions", "kill_query", "22023", "kill_query"),
            ("actions", "cancel_query, log_query", "22023", "cannot be combined"),
            ("actions", sets("work_mem=1MB") + ", cancel_query", "22023", "cannot be combined"),
            ("actions", "set_session_variable", "22023", "name=value"),
            ("actions", sets("work_mem"), "22023", "work_mem"),
            ("actions", sets("work_mem=lots"), "22023", "lots"),
            ("actions", sets("work_mem=1MB", "WORK_MEM=2MB"), "22023", "twice"),
            ("actions", sets("wrk_mem=1MB"), "42704", "wrk_mem"),
            ("actions", sets("my.own=1"), "42704", "my.own"),
            ("actions", sets("shared_buffers=1GB"), "55P02", "shared_buffers"),
            ("actions", sets("role=postgres"), "55P02", "role"),
            ("actions", sets("columnar.enable_workload_policies=off"), "55P02", "enable_workload"),
            ("priority", 101, "22023", "priority"),
            ("priority", -1, "22023", "priority"),
            ("workload_group", "nowhere", "42704", "nowhere"),
            ("name", "taken", "42710", "taken"),
            ("name", "", "42602", "name"),
            ("name", "n" * 64, "42622", "63 bytes")]:
        with pytest.raises(psycopg.Error, match=named) as refusal:
            policy(db, **good | {key: text})
        assert refusal.value.sqlstate == sqlstate, text
    for function in ["alter_workload_policy", "drop_workload_policy"]:
        with pytest.raises(errors.UndefinedObject, match='"p"'):
            manage(db, function, "p")
    manage(db, "drop_workload_policy", "p", if_exists=True)
    policy(db, "taken", "scan_rows > 2M", if_not_exists=True)
    assert rows(db, "SELECT conditions FROM columnar.workload_policies") == [("scan_rows > 1M",)]


def test_any_text_is_accepted_or_refused(db):
    pieces = ["scan_rows", "username", "query_time", "set_session_variable", "log_query", ">", "=",
              "<=", "1", "1e", ".", "k", "'", '"', ",", " ", " and ", "é", "work_mem", "%s"]
    generator = random.Random(1)
    policy(db, "p", "scan_rows > 1", "log_query", enabled=False)
    for _ in range(300):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 6)))
        try:
            manage(db, "alter_workload_policy", "p",
                   **{generator.choice(["conditions", "actions"]): text})
        except psycopg.Error as error:
            assert error.sqlstate in ("22023", "42704"), text


# Restart, standbys and dumps

def test_definitions_survive_and_hold_everywhere(cluster, new_standby):
    source = cluster.create_database()
    with source.connect() as db:
        db.execute("CREATE TABLE big USING heap AS SELECT generate_series(1, 999)::text AS body")
        manage(db, "create_workload_group", "g", 2, 3, "4s")
        manage(db, "alter_workload_group", "normal", 9)
        policy(db, "limit", "scan_rows > 100", priority=3, workload_group="normal")
    standby = new_standby(cluster)
    reader = source.on(standby).connect()
    with cancelled_by("limit"):
        reader.execute(SCAN)
    assert times_fired(reader, "limit") == 1
    with pytest.raises(errors.ReadOnlySqlTransaction):
        manage(reader, "drop_workload_policy", "limit")

    restored = cluster.create_database(extension=False)
    restored.psql(cluster.run("pg_dump", source.name))
    definitions = """SELECT id, name, conditions, actions, priority, enabled, version,
                            workload_group FROM columnar.workload_policies;
                     SELECT name, max_concurrency, max_queue_size, queue_timeout
                     FROM columnar.workload_groups ORDER BY name"""
    assert restored.psql(definitions) == source.psql(definitions)
    cluster.restart()
    for database in (restored, source):
        with database.connect() as db:
            with cancelled_by("limit"):
                db.execute(SCAN)
            policy(db, "next", "scan_rows > 100", priority=4)
    standby.catch_up_with(cluster)
    with cancelled_by("next"):
        reader.execute(SCAN)
