"""Kernels respect row-level security, barrier views and the privilege to execute a function."""

import psycopg
import pytest
from scan_checks import analyzed_nodes

# Each is true of hidden rows for the first word, and of no row for the second.
GUESSES = [
    "secret LIKE '{}%'", "secret LIKE '%{}%'", "secret NOT LIKE '{}%'", "secret ILIKE '%{}%'",
    "secret ~ '{}'", "secret || '' = '{} 7'", "doc->>'word' = '{}'", "doc ? '{}'",
    "doc->'{}' IS NOT NULL", "doc @> '{{\"word\": \"{}\", \"n\": 1}}'",
    "secret LIKE '{}%' AND n / 0 = 1", "secret LIKE '{}%' OR n = -1"]
USES = ["SELECT n FROM {table} WHERE {guess}", "SELECT count(*) FROM {table} WHERE {guess}",
        "SELECT n FROM {table} WHERE {guess} ORDER BY at LIMIT 1",
        "SELECT count(*) FILTER (WHERE {guess}) FROM {table}", "SELECT {guess} FROM {table}",
        "SELECT max(CASE WHEN {guess} THEN at END) FROM {table}"]


def is_counter(name):
    return name.startswith(("Rows ", "Bytes ", "Columns Read", "Read by", "Actual Rows"))


def counters(db, query):
    analyzed_nodes(db, query)  # Fills the caches.
    return [{name: shown for name, shown in node.items() if is_counter(name)}
            for node in analyzed_nodes(db, query)]


@pytest.mark.parametrize("policy", ["owner = 'me'", "owner IN (SELECT name FROM owners)"])
def test_counters_tell_nothing_of_hidden_rows(db, policy):
    with db.transaction(force_rollback=True):
        db.execute(f"""
            CREATE TABLE t USING columnar AS
            SELECT now() + g * interval '1 s' AS at, g AS n, owner, word || ' ' || g AS secret,
                   jsonb_build_object('word', word, word, g, 'n', 1) AS doc
            FROM generate_series(1, 10000) g,
                 LATERAL (SELECT CASE WHEN g % 2 = 0 AND g > 8500 THEN 'me' ELSE 'boss' END)
                 AS o(owner),
                 LATERAL (SELECT CASE owner WHEN 'me' THEN 'plain' ELSE 'hunter' END) w(word);
            CREATE TABLE owners AS SELECT 'me' AS name;
            CREATE VIEW barred WITH (security_barrier) AS SELECT * FROM t WHERE {policy};
            ALTER TABLE t ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own ON t USING ({policy});
            CREATE ROLE guesser; GRANT SELECT ON t, barred, owners TO guesser; SET ROLE guesser""")
        for table in ["t", "barred"]:
            for use in USES:
                for guess in GUESSES:
                    right, wrong = (use.format(table=table, guess=guess.format(word))
                                    for word in ["hunter", "hunxer"])
                    assert counters(db, right) == counters(db, wrong), right
            assert db.execute(f"SELECT count(*), max((doc->>'plain')::int) FROM {table} "
                              "WHERE doc->>'word' LIKE 'pl%'").fetchone() == (750, 10000)


@pytest.mark.parametrize("function, query", [
    ("time_bucket(interval, timestamptz)",
     "SELECT time_bucket('1 day', at), count(*) FROM t GROUP BY 1"),
    ("int4pl(int, int)", "SELECT sum(n + 1) FROM t"),
    ("int4pl(int, int)", "SELECT sum(n + 1) FROM t WHERE n < 0"),
    ("int4mod(int, int)", "SELECT n FROM t ORDER BY n % 7 LIMIT 1"),
    ("int4gt(int, int)", "SELECT count(*) FILTER (WHERE n > 1) FROM t"),
    ("int4gt(int, int)", "SELECT count(*) FROM t WHERE n > 1"),
    ("int4eq(int, int)", "SELECT count(*) FILTER (WHERE n IN (1, 2)) FROM t"),
    ("lower(text)", "SELECT count(DISTINCT lower(n::text)) FROM t"),
    ("sum(int)", "SELECT sum(n) FROM t")])
def test_a_kernel_needs_the_privilege_of_its_function(db, function, query):
    with db.transaction(force_rollback=True):
        db.execute(f"""
            CREATE TABLE t USING columnar AS SELECT now() AS at, n FROM generate_series(1, 5000) n;
            CREATE ROLE caller; GRANT SELECT ON t TO caller;
            REVOKE EXECUTE ON FUNCTION {function} FROM PUBLIC; SET ROLE caller""")
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match=function.split("(")[0]):
            db.execute(query)
