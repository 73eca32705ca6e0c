"""An inverted index through the life of its table."""

import psycopg
import pytest
from scan_checks import scan_of
from table_checks import assert_sound, compact, file_size, run_beside

from scripts.cluster import rows, value, wait_until

NEEDLES = "SELECT count(*) FROM logs WHERE body @@ MATCH_PHRASE 'rare needle'"


def create_logs(db, count=0):
    db.execute("CREATE TABLE logs (at timestamptz, k int, body text) USING columnar "
               "WITH (group_commit_mode = off)")
    add_lines(db, 0, count)


def add_lines(db, first, count):
    """One in a hundred has the needle."""
    db.execute("INSERT INTO logs SELECT '2026-03-01Z'::timestamptz + g * interval '1 s', g, "
               "CASE WHEN g %% 100 = 0 THEN 'a rare needle ' ELSE 'needle not rare ' END "
               "|| md5(g::text) FROM generate_series(%s::int, %s) g", [first, first + count - 1])


def plan_of(db, query, options="COSTS"):
    return value(db, f"EXPLAIN ({options}, FORMAT JSON) {query}")[0]["Plan"]


def assert_fully_indexed(db, needles):
    assert value(db, NEEDLES) == needles
    scan = scan_of(db, NEEDLES)
    assert scan["Rows Filtered"] == 0
    assert scan["Rows Skipped by Inverted Index"] > 0


@pytest.mark.parametrize("predicate, kept", [
    ("body @@ MATCH_PHRASE 'rare needle'", 50), ("NOT body @@ MATCH_ANY 'not'", 50),
    ("body @@ MATCH_PHRASE_PREFIX 'rare nee'", 50), ("body @@ MATCH_REGEXP '^a$'", 50),
    ("body @@ MATCH_ALL 'a rare' OR k = 1", 51), ("k IN (1, 2, 4999)", 3),
    ("body @@ MATCH_SEARCH 'needle -not'", 50), ("body NOT LIKE '%not%'", 50),
    ("body !~* 'NOT|absent'", 50)])
def test_index_answers_without_reading_other_rows(db, predicate, kept):
    create_logs(db, 5000)
    db.execute("CREATE INDEX words ON logs USING inverted (body, k)")
    scan = scan_of(db, f"SELECT * FROM logs WHERE {predicate}")
    assert scan["Inverted Index"] == ["words"]
    assert (scan["Rows Kept"], scan["Rows Filtered"]) == (kept, 0)


@pytest.mark.parametrize("predicate", [
    "body @@ MATCH_ANY '{id}'", "body @@ MATCH_SEARCH 'rare {id:.9}*'", "body LIKE '%{id}%'",
    "body ILIKE '% {ID:.9}%'", "upper(body) LIKE upper('%rare {id}%')", "lower(body) LIKE '%{id}'",
    "body ~* '{ID}'", "body = 'needle not rare {id}'", "doc->>'id' = '{id}'",
    """doc @> '{{"id": "{id}"}}'""", """doc->'user' @> '{{"n": 777.0}}'""", "doc ? 'odd'",
    "doc['user']['said'] @@ MATCH_PHRASE 'rare {id}'", "doc->>'id' LIKE '{id:.9}%'",
    "doc->'odd' IS NOT NULL"])
def test_index_narrows_to_a_few_rows(db, predicate):
    create_logs(db, 5000)
    db.execute("""
        CREATE TABLE docs USING columnar AS
        SELECT *, jsonb_build_object('id', md5(k::text), CASE k WHEN 777 THEN 'odd' ELSE 'x' END, 1,
                                     'user', jsonb_build_object('n', k, 'said', body)) AS doc
        FROM logs;
        CREATE INDEX ON docs USING inverted (body, doc)""")
    wanted = value(db, "SELECT md5('777')")
    scan = scan_of(db, "SELECT k FROM docs WHERE " + predicate.format(id=wanted, ID=wanted.upper()))
    assert scan["Rows Kept"] == 1
    assert scan["Rows Skipped by Inverted Index"] >= 5000 - 512


def test_estimates_and_tokens(db):
    create_logs(db, 5000)
    db.execute("CREATE INDEX ON logs USING inverted (body)")
    query = "SELECT * FROM logs WHERE body @@ MATCH_ALL '{}'"
    for words, expected in [("A rare", 50), ("not", 4950), ("absent", 1)]:
        assert plan_of(db, query.format(words))["Plan Rows"] == expected
    assert plan_of(db, query.format("Rare, A"))["Search Tokens"] == ["all(a rare)"]


@pytest.mark.parametrize("statement", [
    "REINDEX INDEX words", "REINDEX TABLE CONCURRENTLY logs", "VACUUM logs",
    "VACUUM FULL logs; SELECT columnar.compact('logs')",
    "ALTER TABLE logs ALTER body TYPE varchar", "ALTER TABLE logs ALTER k TYPE bigint",
    "ALTER TABLE logs SET UNLOGGED", "BEGIN; TRUNCATE logs; ROLLBACK",
    "ALTER INDEX words SET (parser = 'english'); SELECT columnar.compact('logs')"])
def test_index_survives(db, statement):
    create_logs(db, 2000)
    db.execute("CREATE INDEX words ON logs USING inverted (body)")
    for part in statement.split("; "):
        db.execute(part)
    add_lines(db, 2000, 1000)
    assert_fully_indexed(db, 30)
    assert_sound(db, "logs")


def test_temporary_table_emptied_at_commit(db):
    db.execute("CREATE TEMP TABLE logs (at timestamptz, k int, body text) USING columnar "
               "WITH (group_commit_mode = off) ON COMMIT DELETE ROWS")
    db.execute("CREATE INDEX ON logs USING inverted (body)")
    for first in (0, 50):
        with db.transaction():
            add_lines(db, first, 1000)
            assert_fully_indexed(db, 10)


def test_whole_values_of_any_type(db):
    db.execute("CREATE TYPE level AS ENUM ('warn', 'error', 'debug')")
    samples = {
        "bool": ["f", "t"], "level": ["warn", "error", "debug"], "smallint": ["-1", "0", "7"],
        "oid": ["1", "4000000000"], "float8": ["-0", "0", "NaN", "-Infinity"],
        "numeric": ["1.0", "1.00", "2"], "date": ["1999-12-31", "2026-03-01", "infinity"],
        "timestamptz": ["1999-12-31", "2026-03-01"], "interval": ["1 day", "24 hours", "1 s"],
        "uuid": ["0" * 32, "f" * 32], "bytea": ["", "\\x00", "\\xff"], "char(3)": ["a", "a b"],
        "inet": ["10.0.0.1", "10.0.0.0/8", "::1"], "int[]": ["{}", "{1,NULL}", "{1,2}"],
        "name": ["a", "B"],
        'text COLLATE "C"': ["", "a", "A", "a b"], 'text COLLATE "und-x-icu"': ["a", "B", "c"]}
    for type_name, texts in samples.items():
        db.execute(f"CREATE TABLE t (v {type_name}) USING columnar WITH (group_commit_mode = off)")
        db.execute("CREATE INDEX ON t USING inverted (v) WITH (parser = 'none')")
        db.execute("INSERT INTO t VALUES (NULL), " + ", ".join(f"('{text}')" for text in texts))
        db.execute("CREATE TABLE oracle USING heap AS TABLE t")
        predicates = [f"v {operator} '{text}'" for text in texts for operator in ("=", "<", ">=")]
        for predicate in predicates + [f"v NOT IN ('{texts[0]}')"]:
            assert (value(db, f"SELECT count(*) FROM t WHERE {predicate}")
                    == value(db, f"SELECT count(*) FROM oracle WHERE {predicate}")), predicate
        scan = scan_of(db, f"SELECT * FROM t WHERE {predicates[-1]}")
        assert "Inverted Index" in scan and scan["Rows Filtered"] == 0, type_name
        db.execute("DROP TABLE t, oracle")


def test_ilike_with_a_turkish_collation(db):
    create_logs(db)
    db.execute("CREATE INDEX ON logs USING inverted (body)")
    db.execute("INSERT INTO logs (body) VALUES ('DI\u0307SK'), ('D\u0130SK'), ('DISK')")
    assert value(db, 'SELECT count(*) FROM logs WHERE body ILIKE %s COLLATE "tr-x-icu"',
                 "%disk%") == 2


def test_column_added_later(db):
    create_logs(db, 1000)
    db.execute("""ALTER TABLE logs ADD note text DEFAULT 'old', ADD doc jsonb DEFAULT '{"m": 7}'""")
    db.execute("CREATE INDEX ON logs USING inverted (note, (doc->>'m'))")
    assert value(db, "SELECT count(*) FROM logs "
                     "WHERE note @@ MATCH_ANY 'old' AND doc['m'] @@ MATCH_ANY '7'") == 1000


def test_built_while_writers_go_on(db, connect):
    create_logs(db, 5000)
    writer, compactor = connect(), connect()
    loads = []

    def write():
        add_lines(writer, 0, 100)
        loads.append(100)
        assert value(writer, NEEDLES) == 50 + len(loads)

    run_beside([lambda: db.execute("CREATE INDEX CONCURRENTLY ON logs USING inverted (body)")],
               [write, lambda: compact(compactor, "logs")])
    assert_fully_indexed(db, 50 + len(loads))
    assert_sound(db, "logs")


def test_parts_go_with_their_segments(db):
    create_logs(db)
    db.execute("CREATE INDEX words ON logs USING inverted (body)")
    add_lines(db, 0, 100000)
    full = file_size(db, "words")
    db.execute("BEGIN")
    add_lines(db, 0, 20000)
    db.execute("ROLLBACK")
    db.execute("DELETE FROM logs WHERE k >= 1000")

    def shrunk():
        compact(db, "logs")
        db.execute("VACUUM logs")
        return file_size(db, "words") < full / 4

    wait_until(shrunk, "the index to shrink")
    assert_fully_indexed(db, 10)


def test_crash_standby_and_damage(cluster, new_standby):
    database = cluster.create_database()
    with database.connect() as db:
        create_logs(db, 5000)
        db.execute("CREATE INDEX words ON logs USING inverted (body)")
        db.execute("SET columnar.fault_point = 'index_part_built:kill'")
        with pytest.raises(psycopg.OperationalError):
            add_lines(db, 5000, 1000)
    cluster.kill()
    cluster.start()
    standby = new_standby(cluster)
    with database.connect() as db:
        add_lines(db, 5000, 1000)
        assert_fully_indexed(db, 60)
        assert_sound(db, "logs")
        path = value(db, "SELECT current_setting('data_directory') || '/' "
                         "|| pg_relation_filepath('words')")
    standby.catch_up_with(cluster)
    with database.on(standby).connect() as db:
        assert_fully_indexed(db, 60)

    cluster.stop()
    with open(path, "r+b") as file:
        file.seek(file.read().index(b"needle"))
        file.write(b"N")
    cluster.start()
    with database.connect() as db:
        with pytest.raises((psycopg.errors.IndexCorrupted, psycopg.errors.DataCorrupted)):
            db.execute(NEEDLES)
        assert "inverted index" in str(rows(db, "SELECT * FROM columnar.verify('logs')"))
        db.execute("REINDEX INDEX words")
        assert_fully_indexed(db, 60)


def test_dump_keeps_options_and_bound_queries(db, database, server):
    create_logs(db, 1000)
    db.execute("CREATE INDEX ON logs USING inverted (body) WITH (stopwords = 'not, a')")
    db.execute("CREATE VIEW v AS SELECT k FROM logs WHERE body @@ MATCH_PHRASE 'needle rare' "
               "AND body @@ with_parser(MATCH_REGEXP '^not', 'english')")
    copy = server.create_database(extension=False)
    copy.psql(server.run("pg_dump", database.name))
    with copy.connect() as restored:
        assert value(restored, "SELECT count(*) FROM v") == 990
    copy.drop()


def test_postgres_fdw_ships_match(db, database):
    create_logs(db, 1000)
    db.execute("""ALTER TABLE logs ADD doc jsonb DEFAULT '{"m": "x y"}'""")
    db.execute("CREATE INDEX ON logs USING inverted (body) WITH (stopwords = 'not')")
    options = psycopg.conninfo.conninfo_to_dict(database.conninfo())
    db.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host '{options["host"]}', dbname '{database.name}', extensions 'columnar');
        CREATE USER MAPPING FOR CURRENT_USER SERVER shard;
        CREATE FOREIGN TABLE remote (body text, doc jsonb) SERVER shard OPTIONS (table_name 'logs');
        CREATE TABLE shards (LIKE remote) PARTITION BY HASH (body);
        ALTER TABLE shards ATTACH PARTITION remote FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        SET plan_cache_mode = force_generic_plan""")
    for predicate, expected in [
            ("body @@ MATCH_PHRASE 'rare needle'", 10), ("match_all(body, $1)", 990),
            ("body @@ match_any($1)", 990), ("doc['m'] @@ MATCH_ANY 'y'", 1000),
            ("doc->>'m' @@ MATCH_ANY 'z'", 0),
            ("body @@ with_parser(match_any($1), stopwords => 'not')", 0)]:
        db.execute(f"DEALLOCATE ALL; PREPARE p (text) AS SELECT body FROM shards WHERE {predicate}")
        scan = plan_of(db, "EXECUTE p ('not')", "ANALYZE, VERBOSE")
        assert "@@" in scan["Remote SQL"] and "Filter" not in scan, predicate
        assert scan["Actual Rows"] == expected, predicate
    db.execute("SELECT postgres_fdw_disconnect_all()")


def test_other_encodings(db, server):
    for encoding in ("LATIN1", "SQL_ASCII"):
        db.execute(f"CREATE DATABASE {encoding} TEMPLATE template0 ENCODING {encoding} LOCALE 'C'")
    with server.connect("latin1") as latin:
        latin.execute("CREATE EXTENSION columnar; CREATE TABLE t (body text) USING columnar")
        for statement in ("SELECT tokenize('a')", "SELECT 'a' @@ MATCH_ANY 'a'",
                          "CREATE INDEX ON t USING inverted (body)"):
            with pytest.raises(psycopg.errors.FeatureNotSupported, match="LATIN1"):
                latin.execute(statement)
    with server.connect("sql_ascii") as raw:
        raw.execute("CREATE EXTENSION columnar")
        assert value(raw, r"SELECT E'Z\xC3\x9CRICH\xFFa' @@ MATCH_PHRASE E'z\xC3\xBCrich a'")
    for name in ("latin1", "sql_ascii"):
        db.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_a_view_of_version_1_keeps_its_words(db, database, new_cluster):
    create_logs(db)
    query = ("SELECT count(*) FILTER (WHERE body @@ MATCH_ANY 'shoes') AS shoes, "
             "count(*) FILTER (WHERE body @@ match_query 'any parser=log: 10.1') AS nets, "
             "sum(cardinality(tokenize(body))) AS words FROM logs")
    db.execute(f"CREATE VIEW counts WITH (CONTINUOUS) AS {query}")
    dump = database.cluster.run("pg_dump", database.name)
    assert "format=2" in dump
    restored = new_cluster().create_database(extension=False)
    restored.psql(dump.replace("format=2", "format=1"))
    with restored.connect() as old:
        for connection, expected in [(db, (2, 2, 6)), (old, (1, 1, 5))]:
            connection.execute("INSERT INTO logs (body) "
                               "VALUES ('shoes 10.1'), ('red%20shoes 10.1.2 🚀')")
            assert rows(connection, "TABLE counts") == [expected]
            assert rows(connection, query) == [(2, 2, 6)]


def test_a_replaced_view_of_version_1_keeps_its_history(db, connect):
    view = ("VIEW v WITH (CONTINUOUS) AS SELECT time_bucket('1 day', at), "
            "count(*) FILTER (WHERE body @@ MATCH_ANY 'shoes') AS shoes, sum(k) {} FROM logs "
            "WHERE NOT match_any(body, 'hats') GROUP BY 1")
    create_logs(db)
    db.execute("CREATE " + view.format(""))
    db.execute("UPDATE pg_trigger SET tgargs = overlay(tgargs PLACING 'format=1' FROM 1) "
               "WHERE tgargs LIKE 'format=2%'")
    db = connect()
    insert = "INSERT INTO logs VALUES (%s, 1, 'shoes'), (%s, 1, 'red%%20shoes')"
    db.execute(insert, ["2020-01-01Z"] * 2)
    db.execute("ALTER TABLE logs SET (retention = '1 day'); SELECT columnar.expire('logs')")
    db.execute(insert, ["2999-01-01Z"] * 2)
    assert value(db, "SELECT count(*) FROM logs") == 2
    for change in ["ALTER TABLE logs ALTER k TYPE bigint",
                   "CREATE OR REPLACE " + view.format(", max(k)"),
                   "CREATE OR REPLACE " + view.format(", max(k), min(k)")]:
        db.execute(change)
        assert rows(db, "SELECT shoes FROM v") == [(1,), (1,)], change


@pytest.mark.parametrize("policy", ["owner = 'me'", "owner IN (SELECT 'me' WHERE k > 0)"])
def test_tenants_search_the_index_and_learn_nothing(db, policy):
    guesses = ["body @@ MATCH_ANY '{}'", "body @@ MATCH_SEARCH 'code {} OR 777'", "body ~* '{}'",
               "doc->>'said' = 'code {}'"]

    def observed(query, word):
        plan_of(db, query.format(word), "ANALYZE")  # Fills the caches.
        plan = plan_of(db, query.format(word), "ANALYZE, BUFFERS, TIMING off, COSTS off")
        return str(plan).replace(word, "")

    with db.transaction(force_rollback=True):
        db.execute(f"""
            CREATE TABLE t USING columnar AS
            SELECT k, owner, body, jsonb_build_object('said', body) AS doc
            FROM generate_series(1, 20000) k,
                 LATERAL (SELECT CASE k % 2 WHEN 1 THEN 'me' ELSE 'boss' END) o (owner),
                 LATERAL (SELECT 'code ' || CASE k WHEN 9000 THEN 'hunter 5ec2e7'
                                            ELSE k::text END) b (body);
            CREATE INDEX ON t USING inverted (body, doc);
            ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING ({policy});
            CREATE ROLE tenant; GRANT SELECT ON t TO tenant; SET ROLE tenant""")
        for select in ("count(*)", "body"):
            for guess in guesses:
                query = f"SELECT {select} FROM t WHERE {guess}"
                for right, wrong in [("hunter", "hunxer"), ("5ec2e7", "5ec2e8")]:
                    assert observed(query, right) == observed(query, wrong), (query, right)
        query = "SELECT k FROM t WHERE body @@ MATCH_ANY '777 778 hunter'"
        assert rows(db, query) == [(777,)]
        if "SELECT" not in policy:
            assert "body" not in scan_of(db, query)["Columns Read"]


def test_the_update_rebuilds_indexes_that_call_a_parser(cluster):
    files = "SELECT pg_relation_filenode(name) FROM unnest('{partial, words, plain}'::text[]) name"
    with cluster.create_database(extension=False).connect() as db:
        db.execute("""
            CREATE EXTENSION columnar VERSION '1.0';
            CREATE TABLE t (k int, body text);
            CREATE INDEX partial ON t (k) WHERE body @@ MATCH_ANY 'shoes';
            CREATE INDEX words ON t USING gin (tokenize(body));
            CREATE INDEX plain ON t (k)""")
        before = rows(db, files)
        db.execute("ALTER EXTENSION columnar UPDATE")
        assert [old != new for old, new in zip(before, rows(db, files))] == [True, True, False]
