"""Columnar tables in logical replication, with a real subscriber."""

import itertools

import pytest
from table_checks import compact, fingerprint

from scripts.cluster import rows, value, wait_until
from scripts.make_fixture import FIXTURES

COLUMNS = "k int NOT NULL, at timestamptz, body text, tags jsonb"
BARRIERS = itertools.count()


def generated(first, last):
    return (f"SELECT g, '2020-03-01Z'::timestamptz + g * interval '1 min', md5(g::text), "
            f"jsonb_build_object('n', nullif(g % 7, 0)) FROM generate_series({first}, {last}) g")


class Replication:
    """Two databases of one server. Making the slot first keeps them from a deadlock."""

    def __init__(self, cluster, with_extension=(True, True)):
        self.cluster = cluster
        self.publisher, self.subscriber = (cluster.create_database(extension=extension)
                                           for extension in with_extension)
        self.connect()
        self.on_both("CREATE TABLE barrier (n int) USING heap")

    def connect(self):
        self.source, self.target = self.publisher.connect(), self.subscriber.connect()

    def on_both(self, statement):
        self.source.execute(statement)
        self.target.execute(statement)

    def subscribe(self, publication, options=""):
        self.source.execute(f"CREATE PUBLICATION p {publication}")
        self.source.execute("SELECT pg_create_logical_replication_slot('s', 'pgoutput')")
        self.target.execute(f"CREATE SUBSCRIPTION s CONNECTION '{self.publisher.conninfo()}' "
                            f"PUBLICATION p WITH (create_slot = off{options})")
        wait_until(lambda: value(self.target, "SELECT bool_and(srsubstate = 'r') "
                                              "FROM pg_subscription_rel") or self.pass_barrier(),
                   "the tables are copied")

    def pass_barrier(self):
        """Returns nothing. The copy of a table ends only when there is more to decode."""
        number = next(BARRIERS)
        self.source.execute("INSERT INTO barrier VALUES (%s)", [number])
        wait_until(lambda: rows(self.target, "SELECT FROM barrier WHERE n = %s", number),
                   "the subscriber has caught up")

    def assert_same(self, *tables):
        self.pass_barrier()
        for table in tables:
            assert fingerprint(self.target, table) == fingerprint(self.source, table), table


@pytest.fixture
def replication(new_cluster):
    return Replication(new_cluster({"logical_decoding_work_mem": "64kB"}))


def change_in_every_way(source, table, first):
    source.execute(f"INSERT INTO {table} {generated(first, first + 4500)}")
    source.execute(f"INSERT INTO {table} (k, body) SELECT %s, body FROM toasted", [first + 4501])
    source.execute(f"INSERT INTO {table} (k, body) VALUES (%s, (TABLE toasted))", [first + 4502])
    with source.cursor().copy(f"COPY {table} (k, tags) FROM STDIN") as copy:
        copy.write(f"{first + 4503}\t[1]\n{first + 4504}\t\\N\n")
    with source.transaction():
        source.execute(f"UPDATE {table} SET body = 'new' WHERE k BETWEEN {first} AND {first + 3}")
        source.execute(f"SAVEPOINT s; INSERT INTO {table} {generated(9000, 9900)}; ROLLBACK TO s")
        source.execute(f"UPDATE {table} SET k = -k WHERE k IN ({first + 2}, {first + 4502})")
        source.execute(f"SAVEPOINT s; DELETE FROM {table} WHERE k = {first + 9}; RELEASE s")
    source.execute(f"BEGIN; INSERT INTO {table} {generated(9000, 9900)}; ROLLBACK")
    source.execute(f"INSERT INTO {table} (k) VALUES ({first + 4505}) ON CONFLICT DO NOTHING")


def test_every_change_arrives_through_compaction_and_a_crash(replication):
    tables = {"keyed": "heap", "whole": "columnar", "indexed": "columnar"}
    for table, method in tables.items():
        replication.source.execute(f"CREATE TABLE {table} ({COLUMNS}, gone int) USING columnar;"
                                   f"ALTER TABLE {table} DROP gone;"
                                   f"INSERT INTO {table} {generated(1, 10)}")
        replication.target.execute(f"CREATE TABLE {table} ({COLUMNS}) USING {method}")
    replication.on_both("ALTER TABLE keyed ADD PRIMARY KEY (k);"
                        "ALTER TABLE whole REPLICA IDENTITY FULL;"
                        "CREATE UNIQUE INDEX by_k ON indexed (k);"
                        "ALTER TABLE indexed REPLICA IDENTITY USING INDEX by_k;"
                        "CREATE TABLE toasted (body text) USING heap")
    replication.source.execute(
        "INSERT INTO toasted SELECT string_agg(md5(g::text), '') FROM generate_series(1, 3000) g")
    replication.subscribe("FOR ALL TABLES", ", streaming = on")
    for table in tables:
        change_in_every_way(replication.source, table, 100)
    replication.source.execute("INSERT INTO keyed (k) VALUES (1), (2), (-7) "
                               "ON CONFLICT (k) DO UPDATE SET body = 'again'")
    replication.assert_same(*tables)
    wait_until(lambda: value(replication.source, "SELECT sum(stream_txns) "
                                                 "FROM pg_stat_replication_slots"), "some streamed")

    replication.target.execute("ALTER SUBSCRIPTION s DISABLE")
    for table in tables:
        compact(replication.source, table)
        replication.source.execute(f"VACUUM FULL {table}")
        replication.source.execute(f"ALTER TABLE {table} ALTER body TYPE text USING body || ''")
        replication.source.execute(f"DELETE FROM {table} WHERE k % 1000 = 5")
    replication.cluster.kill()
    replication.cluster.start()
    replication.connect()
    replication.target.execute("ALTER SUBSCRIPTION s ENABLE")
    replication.source.execute(f"TRUNCATE indexed; INSERT INTO indexed {generated(1, 3)}")
    replication.assert_same(*tables)


def test_filters_column_lists_partitions_and_prepared_transactions(replication):
    source, target = replication.source, replication.target
    source.execute(f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (k)) PARTITION BY RANGE (k);"
                   "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (50) USING columnar;"
                   "CREATE TABLE high PARTITION OF t DEFAULT USING columnar")
    target.execute("CREATE TABLE t (k int PRIMARY KEY, body text) USING columnar")
    replication.subscribe("FOR TABLE barrier, t (k, body) WHERE (k % 2 = 0) "
                          "WITH (publish_via_partition_root)", ", two_phase = on")
    wait_until(lambda: value(target, "SELECT subtwophasestate FROM pg_subscription") == "e",
               "two-phase commit is on")
    source.execute(f"INSERT INTO t {generated(1, 100)}; UPDATE t SET k = k + 1000 WHERE k < 5;"
                   "UPDATE t SET k = k + 1001 WHERE k BETWEEN 60 AND 70")
    for name, end in [("kept", "COMMIT"), ("undone", "ROLLBACK")]:
        source.execute(f"BEGIN; UPDATE t SET body = '{name}' WHERE k < 20;"
                       f"PREPARE TRANSACTION '{name}'")
        wait_until(lambda: value(target, "SELECT count(*) FROM pg_prepared_xacts") == 2,
                   "the subscriber has prepared it too")
        source.execute(f"{end} PREPARED '{name}'")
        replication.pass_barrier()
    assert rows(target, "TABLE t ORDER BY k") == rows(
        source, "SELECT k, body FROM t WHERE k % 2 = 0 ORDER BY k")


def test_only_published_changes_are_logged(cluster):
    database = cluster.create_database()
    db, other = database.connect(), database.connect()

    def decoded():
        return [data.split(" at[")[0] for data, in rows(
            db, "SELECT data FROM pg_logical_slot_get_changes('s', NULL, NULL) "
                "WHERE data ~ '^table public'")]

    db.execute(f"CREATE TABLE t ({COLUMNS}, PRIMARY KEY (k)) USING columnar")
    db.execute("SELECT pg_create_logical_replication_slot('s', 'test_decoding')")
    db.execute(f"INSERT INTO t {generated(1, 3)}; DELETE FROM t WHERE k = 1")
    assert decoded() == []

    # A transaction that already holds its lock must notice the new publication.
    other.execute("BEGIN; DELETE FROM t WHERE k = 0")
    db.execute("CREATE PUBLICATION p FOR TABLE t WITH (publish = 'insert')")
    other.execute(f"INSERT INTO t {generated(4, 4)}; DELETE FROM t WHERE k = 2; COMMIT")
    assert decoded() == ["table public.t: INSERT: k[integer]:4"]

    db.execute("ALTER PUBLICATION p SET (publish = 'insert, update, delete')")
    compact(db, "t")
    db.execute("ALTER TABLE t SET (retention = '1 day')")
    db.execute("SELECT columnar.expire('t')")
    assert value(db, "SELECT count(*) FROM t") == 0
    assert decoded() == []


def test_a_subscriber_to_all_tables_needs_no_extension(cluster):
    replication = Replication(cluster, with_extension=(True, False))
    source = replication.source
    replication.target.execute(f"CREATE TABLE t ({COLUMNS})")
    source.execute(f"CREATE TABLE t ({COLUMNS}) USING columnar; INSERT INTO t {generated(1, 9)};"
                   "CREATE VIEW v WITH (CONTINUOUS) AS SELECT count(*) FROM t")
    replication.subscribe("FOR ALL TABLES")
    source.execute(f"INSERT INTO t {generated(10, 19)}; SELECT columnar.create_workload_group('g')")
    source.execute("SELECT columnar.vacuum_continuous_view('v', true)")
    replication.assert_same("t")
    source.execute("CREATE PUBLICATION named FOR TABLE columnar.workload_group")
    assert rows(source, "SELECT tablename FROM pg_publication_tables WHERE pubname = 'named'") == [
        ("workload_group",)]


def test_a_database_moves_with_the_history_of_its_views(new_cluster):
    replication = Replication(new_cluster({"columnar.enable_compactor": "off"}))
    source, target = replication.source, replication.target
    views = {
        "days": ", retention = '20 days') AS SELECT at::date, count(*) n, max(k) FROM t GROUP BY 1",
        "ever": ") AS SELECT sum(n) FROM days",
        "since": ", populate = false) AS SELECT count(*) FROM t",
        "billed": ", target = bills) AS SELECT k % 2 AS k, count(*) AS n FROM t GROUP BY 1",
        "gone": ") AS SELECT count(*) FROM emptied",
        "halves": ") AS SELECT k, count(*) FROM parts GROUP BY 1",
        "added": ", populate = false) AS SELECT count(*) FROM parts"}
    replication.on_both("""
        CREATE TABLE t (at timestamptz, k int) USING columnar WITH (retention = '30 days');
        CREATE TABLE emptied (at timestamptz) USING columnar WITH (retention = '30 days');
        CREATE TABLE bills (k int PRIMARY KEY, n bigint);
        CREATE TABLE parts (k int) PARTITION BY LIST (k);
        CREATE TABLE p0 PARTITION OF parts FOR VALUES IN (0);
        CREATE TABLE p1 PARTITION OF parts FOR VALUES IN (1)""")
    source.execute("INSERT INTO t VALUES (now(), 0)")
    for name, rest in views.items():
        replication.on_both(f"CREATE VIEW {name} WITH (CONTINUOUS{rest}")
    source.execute("CREATE VIEW other WITH (CONTINUOUS) AS SELECT count(*) FROM t WHERE k > 0")
    target.execute("CREATE VIEW other WITH (CONTINUOUS) AS SELECT count(*) FROM t")
    load = "INSERT INTO t SELECT now() - g * interval '1 day', g FROM generate_series(0, {}) g"
    source.execute(load.format(59) + """; INSERT INTO emptied VALUES ('2001-01-01');
        CREATE TABLE p2 PARTITION OF parts DEFAULT; INSERT INTO parts VALUES (0), (1), (2);
        DROP TABLE p2; SELECT columnar.expire('t'), columnar.expire('emptied')""")
    source.execute("SELECT columnar.vacuum_continuous_view('days')")
    replication.subscribe("FOR ALL TABLES")
    source.execute(load.format(9))
    replication.assert_same("t", *views)
    target.execute("SELECT columnar.vacuum_continuous_view(view) FROM columnar.continuous_views")
    replication.assert_same(*views)
    assert rows(target, "SELECT * FROM ever, since, gone, added") == [(71, 70, 1, 3)]
    assert value(target, "TABLE other") == value(target, "SELECT count(*) FROM t") < 71


def test_a_database_of_version_1_moves_as_the_manual_says(new_cluster):
    cluster = new_cluster({"columnar.enable_compactor": "off", "columnar.view_pack_threshold": "1"})
    replication = Replication(cluster, with_extension=(False, False))
    old, new = replication.publisher, replication.subscriber
    old.psql((FIXTURES / "version_1/dump.sql").read_text())
    new.psql(cluster.run("pg_dump", "--schema-only", "--exclude-table=barrier", old.name))
    replication.source.execute("SELECT columnar.vacuum_continuous_view('request_days')")
    replication.subscribe("FOR ALL TABLES")
    new.psql(cluster.run("pg_dump", "--data-only", "--table=columnar.workload_*",
                         old.name))
    replication.assert_same("requests", "request_days", "columnar.workload_policy")
    for query in ["SELECT sum(requests) > (SELECT count(*) FROM requests) FROM request_days",
                  "SELECT count(*) > 0 FROM columnar.workload_policy"]:
        assert value(replication.target, query)
