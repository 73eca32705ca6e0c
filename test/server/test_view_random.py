"""Random histories with retention, views on views, partitions that come and go, and dumps.

The oracle is `everything`, a heap table that gets the same writes and never loses history, and
`inserted`, which gets the inserts alone.
"""

import os
import random

import psycopg
import pytest

from scripts.cluster import rows, value
from view_checks import NO_REWRITE, contents

SEEDS = range(int(os.environ.get("COLUMNAR_SEEDS", "2")))
STEPS = int(os.environ.get("COLUMNAR_STEPS", "30"))
DUMPS = ["plain", "halves", "halves_of_inserts", "rows_first", "piped_parallel"]
PARTITIONS = range(4)  # Five days each, the newest first.

HOURS = "SELECT date_trunc('hour', at) AS hour, k, count(*) AS n, {} AS x FROM {{}} GROUP BY 1, 2"
DAYS = "SELECT date_trunc('day', hour) AS day, k, sum(n) AS n, {}(x) AS x FROM {{}} GROUP BY 1, 2"
PEAKS = "SELECT k, max(n) AS peak, count(*) AS hours FROM {} GROUP BY k"
TOTAL = "SELECT k, sum(n) AS n, {}(x) AS x FROM {{}} GROUP BY k"
NAMED = "SELECT name, count(*) AS n FROM {} JOIN names USING (k) GROUP BY name"
SUMS = "SELECT k, count(*) AS n, max(v) AS top FROM {} GROUP BY k"


class History:
    def __init__(self, server, database, seed):
        self.server, self.database, self.copies = server, database, []
        self.chance = random.Random(seed)
        self.db = database.connect()
        self.db.execute(NO_REWRITE)
        self.start = value(self.db, "SELECT date_trunc('hour', now())::text")
        self.expected = {}  # For each view, its query over the oracles.
        self.recent = {}    # For a view with a retention, the rows that it must have.
        self.next_id = 0
        self.db.execute("""
            CREATE TABLE t (id int, at timestamptz, k int, v int) PARTITION BY RANGE (at);
            CREATE TABLE everything (LIKE t); CREATE TABLE inserted (LIKE t);
            CREATE TABLE names AS SELECT k, 'n' || k AS name FROM generate_series(0, 2) k;
            CREATE TABLE sums (k int PRIMARY KEY, n bigint, top int)""")
        for number in PARTITIONS:
            self.db.execute(f"CREATE TABLE p{number} PARTITION OF t {self.bounds(number)}"
                            f" {self.storage()}")
        fold = self.chance.choice(["sum", "max"])
        self.add_view("hours", HOURS.format(f"{fold}(v)"), "everything", ("hour", 3))
        self.add_view("days", DAYS.format(fold), "hours", ("day", self.chance.choice([2, 9])))
        self.add_view("total", TOTAL.format(fold), "days")
        if self.chance.random() < 0.3:
            self.add_view("peaks", PEAKS, "hours")
        self.add_view("named", NAMED, "everything")
        self.add_view("newer", SUMS, "inserted", options="populate = false")
        self.add_view("summed", SUMS, "inserted", options="target = sums")

    def add_view(self, name, query, source, retention=None, options=None):
        is_on_view = source in self.expected
        self.expected[name] = query.format(f"({self.expected[source]}) s" if is_on_view else source)
        if retention:
            column, days = retention
            options = f"retention = '{days} days'"
            self.recent[name] = f"{column} > now() - interval '{days - 1} days'"
        self.db.execute(f"CREATE VIEW {name} WITH (CONTINUOUS{options and ', ' + options or ''})"
                        f" AS {query.format(source if is_on_view else 't')}")

    def ago(self, days):
        return f"timestamptz '{self.start}' - {days} * interval '24 hours'"

    def bounds(self, number):
        return f"FOR VALUES FROM ({self.ago(5 * number + 5)}) TO ({self.ago(5 * number)})"

    def storage(self):
        return self.chance.choice(["", "USING columnar WITH (retention = '7 days')"])

    def check(self, context):
        for name, query in self.expected.items():
            where = self.recent.get(name, "true")
            assert contents(self.db, f"SELECT * FROM {name} WHERE {where}") == contents(
                self.db, f"SELECT * FROM ({query}) s WHERE {where}"), (name, context)

    def some_rows(self):
        return f"id % 5 = {self.chance.randrange(5)}"

    def insert(self):
        first, self.next_id = self.next_id, self.next_id + self.chance.choice([1, 8, 40])
        days = f"(0.5 + g * 7 % {self.chance.choice([2, 20, 20])})"
        return f"""WITH new AS (INSERT INTO t SELECT g, {self.ago(days)}, g % 3, g * 13 % 50
                                FROM generate_series({first}, {self.next_id - 1}) g RETURNING *),
                        kept AS (INSERT INTO everything TABLE new)
                   INSERT INTO inserted TABLE new"""

    def update(self):
        change = self.chance.choice(["v = v + 1", "k = (k + 1) % 3", f"at = {self.ago(6.5)}"])
        age = self.chance.choice([2, 20])
        return f"""WITH new AS (UPDATE t SET {change}
                                WHERE {self.some_rows()} AND at > {self.ago(age)} RETURNING *)
                   UPDATE everything old SET (at, k, v) = (new.at, new.k, new.v)
                   FROM new WHERE new.id = old.id"""

    def delete(self):
        # Older rows may have become the outer views' history.
        return f"""WITH gone AS (DELETE FROM t WHERE {self.some_rows()} AND at > {self.ago(1)}
                                 RETURNING id)
                   DELETE FROM everything WHERE id IN (TABLE gone)"""

    def expire(self):
        return """SELECT columnar.expire(oid) FROM pg_class
                  WHERE relname ~ '^p\\d$' AND reloptions::text ~ 'retention'"""

    def vacuum(self):
        name = self.chance.choice(["hours", *self.expected])
        return f"SELECT columnar.vacuum_continuous_view('{name}', {self.chance.random() < 0.1})"

    def rebuild(self):
        name = self.chance.choice(["hours", "days", "total", "named"])
        return f"REFRESH MATERIALIZED VIEW {name}"

    def change_partition(self):
        number = self.chance.choice(PARTITIONS)
        name, bounds = f"p{number}", self.bounds(number)
        attach = f"ALTER TABLE t ATTACH PARTITION {name} {bounds}"
        return self.chance.choice([
            f"DROP TABLE {name}; CREATE TABLE {name} PARTITION OF t {bounds} {self.storage()}",
            f"ALTER TABLE t DETACH PARTITION {name}; {attach}",
            f"CREATE TABLE copy {self.storage()} AS TABLE {name}; DROP TABLE {name};"
            f" ALTER TABLE copy RENAME TO {name}; {attach}",
            f"ALTER TABLE {name} SET {self.chance.choice(['LOGGED', 'UNLOGGED'])}"])

    def step(self):
        statement = self.chance.choice([
            self.insert, self.insert, self.insert, self.update, self.delete,
            self.expire, self.vacuum, self.vacuum, self.vacuum, self.rebuild,
            self.change_partition, self.change_partition])()
        try:
            self.db.execute(statement)
        except psycopg.errors.ObjectNotInPrerequisiteState as refusal:
            assert "cannot follow this update" in str(refusal) or "twice" in str(refusal)
        self.check(statement)

    def move_to_a_restored_copy(self, form):
        def dump(*arguments):
            return self.server.run("pg_dump", *arguments, self.database.name)

        copy = self.server.create_database(extension=False)
        self.copies.append(copy)
        if form == "plain":
            copy.psql(dump())
        elif form == "piped_parallel":
            archive = self.server.make_folder(f"piped_{copy.name}") / "archive"
            self.server.run("pg_dump", "--format=custom", "--no-sync", "--file", archive,
                            self.database.name)
            # Such an archive has no sizes, so the markers can come before a partition's rows.
            listing = self.server.run("pg_restore", "--list", archive).splitlines()
            listing.sort(key=lambda line: " TABLE DATA public p" in line)
            archive.with_name("order").write_text("\n".join(listing) + "\n")
            self.server.run("pg_restore", "--jobs=2", "--exit-on-error", "--dbname", copy.name,
                            "--use-list", archive.with_name("order"), archive)
        elif form == "rows_first":
            copy.psql(dump("--schema-only") + dump("--data-only", "--schema=public")
                      + dump("--data-only", "--schema=columnar_views"))
        else:
            copy.psql(dump("--schema-only"))
            copy.psql(dump("--data-only", *["--rows-per-insert=30"] * ("inserts" in form)))
        self.db.close()
        self.database, self.db = copy, copy.connect()
        self.db.execute(NO_REWRITE)
        self.check(form)

    def close(self):
        self.db.close()
        for copy in self.copies:
            copy.drop()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_history(server, database, seed):
    history = History(server, database, seed)
    try:
        for form in history.chance.sample(DUMPS, len(DUMPS))[:3] if seed else DUMPS:
            for _ in range(STEPS // 3):
                history.step()
            history.move_to_a_restored_copy(form)
        for name in history.expected:
            history.db.execute(f"SELECT columnar.vacuum_continuous_view('{name}')")
        history.check("the end")
        assert rows(history.db, "SELECT * FROM hours WHERE hour < now() - interval '4 days'") == []
    finally:
        history.close()
