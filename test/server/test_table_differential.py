"""Random statements from interleaved transactions, each run on a heap twin and a columnar table.

One thread drives all connections, so a seed always gives the same history. A statement that
would wait for another transaction times out instead, and must do so on both tables.
COLUMNAR_SEEDS=100 runs more histories.
"""

import os
import random

import psycopg
import pytest
from table_checks import assert_sound, compact, fingerprint

SESSIONS = 4
STEPS = 350
HOT_KEYS = 30
LEVELS = ["READ COMMITTED", "READ COMMITTED", "REPEATABLE READ"]
LOCKS = ["KEY SHARE", "SHARE", "NO KEY UPDATE", "UPDATE"]
PLANNER_SWITCHES = ["enable_seqscan", "enable_indexscan", "enable_bitmapscan",
                    "columnar.enable_custom_scan", "columnar.enable_vectorization"]


class Statements:
    """Makes statements, with {t} for the table, whose results do not depend on row order."""

    def __init__(self, generator, keyed):
        self.random = generator
        self.keyed = keyed
        self.next_key = HOT_KEYS

    def hot_key(self):
        return self.random.randrange(HOT_KEYS)

    def condition(self):
        start = self.random.randrange(self.next_key)
        return self.random.choice([
            f"k = {self.hot_key()}", f"k = {self.hot_key()}", f"k = {start}",
            f"k IN ({self.hot_key()}, {start})",
            f"k BETWEEN {start} AND {start + self.random.choice([3, 40, 600])}",
            f"k % 499 = {start % 499} AND v < 50"])

    def row(self, key):
        day = self.random.choice([1, 1, 2, 3])
        text = self.random.choice(["NULL", "''", "md5(g::text)", "'word ' || g % 7"])
        return (f"{key}, '2026-03-0{day}Z'::timestamptz + g * 7919 % 50000 * interval '1 s', "
                f"g % 100, {text}, jsonb_build_object('n', g % 5)")

    def load(self):
        count = self.random.choice([1, 1, 3, 3, 40, 40, 700, 700, 9000])
        first, self.next_key = self.next_key, self.next_key + count
        return (f"INSERT INTO {{t}} SELECT {self.row('g')} "
                f"FROM generate_series({first}, {self.next_key - 1}) g")

    def insert_hot(self):
        action = self.random.choice(
            ["", "ON CONFLICT DO NOTHING", "ON CONFLICT (k) DO UPDATE SET v = r.v + 1"])
        return (f"INSERT INTO {{t}} AS r SELECT {self.row('g')} FROM (VALUES ({self.hot_key()})) "
                f"one (g) {action if self.keyed else ''} RETURNING *")

    def update(self):
        change = self.random.choice(["v = v + 1", "v = v + 1", "s = repeat(md5(v::text), k % 400)",
                                     "at = at + interval '1 day'", "j = NULL"])
        return f"UPDATE {{t}} SET {change} WHERE {self.condition()} RETURNING k, v"

    def change_key(self):
        return f"UPDATE {{t}} SET k = {self.hot_key()} WHERE k = {self.hot_key()} RETURNING *"

    def delete(self):
        return f"DELETE FROM {{t}} WHERE {self.condition()} RETURNING k, v"

    def merge(self):
        return (f"MERGE INTO {{t}} r USING (VALUES ({self.hot_key()})) one (g) ON k = g "
                "WHEN MATCHED AND v % 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET v = v + 1 "
                f"WHEN NOT MATCHED THEN INSERT VALUES ({self.row('g')})")

    def lock(self):
        return (f"SELECT k, v FROM {{t}} WHERE {self.condition()} FOR {self.random.choice(LOCKS)} "
                + self.random.choice(["", "NOWAIT", "SKIP LOCKED"]))

    def read(self):
        return self.random.choice([
            f"SELECT * FROM {{t}} WHERE {self.condition()}",
            "SELECT count(*), sum(v), min(at), max(k), count(s) FROM {t}",
            "SELECT j->>'n', count(*), max(v) FROM {t} GROUP BY 1",
            "SELECT at FROM {t} ORDER BY at DESC LIMIT 5"])

    def any(self):
        return self.random.choice([
            self.load, self.insert_hot, self.insert_hot, self.update, self.update, self.update,
            self.change_key, self.delete, self.merge, self.lock, self.read, self.read])()


class Session:
    def __init__(self, name, connection, generator):
        self.name = name
        self.connection = connection
        self.random = generator
        self.savepoints = 0
        self.prepared = False

    def execute(self, statement):
        print(f"{self.name}: {statement};")
        return self.connection.execute(statement)

    def is_idle(self):
        status = self.connection.info.transaction_status
        return status == psycopg.pq.TransactionStatus.IDLE and not self.prepared

    def step(self, statements):
        chance = self.random.random()
        if self.prepared:
            self.finish()
        elif self.is_idle():
            self.savepoints = 0
            self.execute(f"BEGIN ISOLATION LEVEL {self.random.choice(LEVELS)}")
            for switch in self.random.sample(PLANNER_SWITCHES, self.random.randrange(3)):
                self.execute(f"SET LOCAL {switch} = off")
        elif chance < 0.18:
            self.finish()
        elif chance < 0.20:
            self.execute(f"PREPARE TRANSACTION '{self.name}'")
            self.prepared = True
        elif chance < 0.26:
            self.savepoints += 1
            self.execute("SAVEPOINT s")
        elif chance < 0.36 and self.savepoints:
            self.savepoints -= 1
            self.execute(self.random.choice(["RELEASE s", "ROLLBACK TO s; RELEASE s"]))
        else:
            self.compare(statements.any())

    def finish(self):
        ending = self.random.choice(["COMMIT", "COMMIT", "COMMIT", "ROLLBACK"])
        self.execute(f"{ending} PREPARED '{self.name}'" if self.prepared else ending)
        self.prepared = False

    def result(self, statement, table):
        cursor = self.connection.execute(statement.replace("{t}", table))
        return cursor.rowcount, sorted(map(repr, cursor.fetchall())) if cursor.description else []

    def compare(self, statement):
        print(f"{self.name}: {statement};")
        self.connection.execute("SET lock_timeout = '1ms'; SAVEPOINT attempt")
        try:
            expected = self.result(statement, "twin")
        except psycopg.Error as error:
            print(f"-- {error.sqlstate}")
            assert error.sqlstate in ("55P03", "40001", "23505", "21000")
            self.connection.execute("ROLLBACK TO attempt")
            with pytest.raises(psycopg.Error) as raised:
                self.result(statement, "t")
            # A statement on many rows may meet another of its conflicts first.
            assert raised.value.sqlstate in (error.sqlstate, "55P03", "40001")
            self.connection.execute("ROLLBACK TO attempt; RELEASE attempt")
        else:
            # Long enough for a background worker to give way.
            self.connection.execute("RELEASE attempt; SET lock_timeout = '30s'")
            assert self.result(statement, "t") == expected


@pytest.mark.parametrize("keyed", [False, True], ids=["no_index", "primary_key"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("COLUMNAR_SEEDS", 3))))
def test_same_as_heap(seed, keyed, db, connect):
    generator = random.Random(seed * 2 + keyed)
    columns = f"k int {'PRIMARY KEY' if keyed else ''}, at timestamptz, v int, s text, j jsonb"
    options = ["order_by = 'at'", "order_by = 'v, at', compression = lz4",
               "group_commit_mode = 'off', compaction_policy = size_based"][seed % 3]
    db.execute(f"CREATE TABLE twin ({columns}) USING heap WITH (autovacuum_enabled = off)")
    db.execute(f"CREATE TABLE t ({columns}) USING columnar WITH ({options})")
    statements = Statements(generator, keyed)
    sessions = [Session(f"s{n}", connect(), generator) for n in range(SESSIONS)]
    keeper = Session("keeper", db, generator)

    try:
        for _ in range(STEPS):
            generator.choice(sessions).step(statements)
            if generator.random() < 0.08:
                chores = ["SELECT columnar.compact('t')"] * 3 + ["VACUUM t", "VACUUM FREEZE t"]
                if all(session.is_idle() for session in sessions):
                    chores = ["VACUUM FULL t", "REINDEX TABLE t"]
                keeper.execute(generator.choice(chores))
                assert fingerprint(db, "t") == fingerprint(db, "twin")
    finally:
        # A prepared transaction would keep the database from being dropped.
        for session in sessions:
            if not session.is_idle() and not session.connection.broken:
                session.finish()

    compact(db, "t")
    db.execute("VACUUM t")
    assert fingerprint(db, "t") == fingerprint(db, "twin")
    assert_sound(db, "t")
