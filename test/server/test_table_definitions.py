"""Definitions survive pg_dump and columnar.show_create_table."""

import re

import psycopg
import pytest

from scripts.cluster import rows, value

SCHEMA = """
CREATE SCHEMA "Odd; Schema";
CREATE TABLE "Odd; Schema"."it's" (
    id bigint GENERATED ALWAYS AS IDENTITY (START 5) PRIMARY KEY, counter serial, gone int,
    "Event Time" timestamptz NOT NULL DEFAULT now(), seen date, body text COLLATE "C",
    size int GENERATED ALWAYS AS (length(body)) STORED CHECK (size < 100)
) USING columnar WITH (time_column = '"Event Time"', order_by = 'body DESC', retention = '10 years',
                       compression = zstd, bloom_filter_columns = 'id', autovacuum_enabled = off);
ALTER TABLE "Odd; Schema"."it's" DROP gone;
ALTER TABLE "Odd; Schema"."it's" RENAME body TO line;
CREATE INDEX ON "Odd; Schema"."it's" (seen) WHERE size > 1;
INSERT INTO "Odd; Schema"."it's" (line) VALUES ('one'), ('two');

CREATE TABLE p (at date, k int) PARTITION BY LIST (k) USING columnar WITH (compression = lz4);
CREATE TABLE p1 PARTITION OF p (at DEFAULT '2001-01-01') FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2) WITH (compression = zstd);
CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3) USING heap;
CREATE TABLE p4 PARTITION OF p DEFAULT PARTITION BY RANGE (at);
CREATE TABLE p4a PARTITION OF p4 DEFAULT;
CREATE INDEX ON p (k);
INSERT INTO p SELECT current_date, generate_series(1, 4);

CREATE MATERIALIZED VIEW m USING columnar WITH (order_by = 'k DESC') AS TABLE p;
"""
ROOTS = ['"Odd; Schema"."it\'s"', "p", "m"]


def dumped_schema(database):
    dump = database.cluster.run("pg_dump", "--schema-only", database.name)
    return re.sub(r"^\\(un)?restrict .*$", "", dump, flags=re.MULTILINE)


def options_in_force(db):
    return rows(db, "SELECT relation::text, name, value "
                    "FROM columnar.tables, columnar.table_options(relation) ORDER BY 1, 2")


@pytest.fixture
def other(server):
    database = server.create_database(extension=False)
    yield database
    database.drop()


def test_dump_and_restore(db, database, other, tmp_path):
    db.execute(SCHEMA)
    database.cluster.run("pg_dump", "--format=custom", "--file", tmp_path / "dump", database.name)
    database.cluster.run("pg_restore", "--exit-on-error", "--jobs=2", "--dbname", other.name,
                         tmp_path / "dump")
    assert dumped_schema(other) == dumped_schema(database)
    assert re.search(r"Options: .*order_by=.?line DESC", other.cluster.run(
        "psql", "--no-psqlrc", "--command", f"\\d+ {ROOTS[0]}", other.name))
    with other.connect() as restored:
        assert options_in_force(restored) == options_in_force(db)
        assert [value(restored, f"SELECT count(*) FROM {root}") for root in ROOTS] == [2, 4, 4]
        restored.execute("CREATE TABLE p5 PARTITION OF p FOR VALUES IN (5)")
        assert ("p5", "compression", "lz4") in options_in_force(restored)


@pytest.mark.parametrize("defaults", [False, True])
def test_show_create_table_recreates(defaults, db, database, other):
    db.execute(SCHEMA)
    db.execute(f"ALTER TABLE {ROOTS[0]} RESET (compression)")
    script = "\n".join(value(db, "SELECT columnar.show_create_table(%s, %s)", root, defaults)
                       for root in ROOTS)
    assert ("partition_interval" in script) == defaults
    other.psql(f'CREATE EXTENSION columnar; CREATE SCHEMA "Odd; Schema";\n{script}')
    with other.connect() as copy:
        assert options_in_force(copy) == options_in_force(db)
    if not defaults:
        assert dumped_schema(other) == dumped_schema(database)


def test_show_create_table_has_indexes_and_views(db):
    db.execute("CREATE TABLE t (at timestamptz, body text) USING columnar "
               "WITH (retention = '14 days', compression = zstd);"
               "CREATE INDEX words ON t USING inverted (body) WITH (parser = 'english');"
               "CREATE VIEW total WITH (CONTINUOUS) AS SELECT count(*) FROM t")
    script = value(db, "SELECT columnar.show_create_table('t')")
    assert script.startswith(
        "CREATE TABLE public.t (\n    at timestamp with time zone,\n    body text\n)\n"
        "USING columnar\nWITH (retention = '14 days');\n"
        "CREATE INDEX words ON public.t USING inverted (body) WITH (parser=english);\n")
    db.execute(f"DROP TABLE t CASCADE; {script} INSERT INTO t VALUES (now(), 'x')")
    assert value(db, "SELECT count FROM total JOIN columnar.continuous_views ON true") == 1
    with pytest.raises(psycopg.errors.WrongObjectType):
        db.execute("SELECT columnar.show_create_table('total')")


def test_dropping_the_extension_leaves_no_option_behind(db):
    db.execute("CREATE TABLE p (at date) PARTITION BY RANGE (at) WITH (retention = '1 day')")
    db.execute("DROP EXTENSION columnar CASCADE")
    assert value(db, "SELECT reloptions FROM pg_class WHERE relname = 'p'") is None
