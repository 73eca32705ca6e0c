"""The set-ups of docs/scaling.md."""

import re

from scripts.cluster import rows, value, wait_until
from scripts.installation import ROOT

PAGE = (ROOT / "docs/scaling.md").read_text()
SCRIPTS = dict(re.findall(r"<!-- (\w+) -->\n```pgsql\n(.*?)```", PAGE, re.DOTALL))
LOAD = """INSERT INTO {} SELECT timestamptz '2026-01-01Z' + n * interval '1 s', 'service ' || n % 8,
                                CASE WHEN n % 97 = 0 THEN 'Disk full on ' ELSE 'full disk ' END || n
          FROM generate_series(1, 6000) n"""
SEARCH = "SELECT * FROM {} WHERE body @@ MATCH_PHRASE 'disk full' ORDER BY timestamp"
MINUTES = "SELECT date_trunc('minute', timestamp), count(*) FROM {} GROUP BY 1 ORDER BY 1"


def plan(db, query):
    return "\n".join(line for line, in rows(db, f"EXPLAIN VERBOSE {query}"))


def add_twin(db):
    db.execute("CREATE TABLE twin (LIKE logs) USING heap")
    db.execute(LOAD.format("twin"))


def test_a_standby_answers_as_the_primary_and_takes_over(new_cluster, new_standby):
    primary = new_cluster({"columnar.compactor_naptime": "20ms"})
    standby = new_standby(primary)
    database = primary.create_database(extension=False)
    with database.connect() as db:
        db.execute(SCRIPTS["shard"])
        db.execute(LOAD.format("logs"))
        db.execute("SELECT columnar.compact('logs')")
        db.execute("ANALYZE logs")
        add_twin(db)
    standby.catch_up_with(primary)

    with database.on(standby).connect() as db:
        for query, uses in [(SEARCH, "logs_body_idx"), (MINUTES, "Continuous View")]:
            assert rows(db, query.format("logs")) == rows(db, query.format("twin"))
            assert uses in plan(db, query.format("logs"))

        primary.stop()
        standby.promote()
        db.execute("ALTER TABLE logs SET (group_commit_interval = '10ms')")
        db.execute("INSERT INTO logs VALUES ('2026-01-02Z', 'new', 'disk full')")
        assert value(db, "SELECT sum(lines) FROM log_minutes") == 6001
        wait_until(lambda: value(db, "SELECT count(*) FROM columnar.segments "
                                     "WHERE relation = 'logs'::regclass") == 2,
                   "the promoted server has flushed the tail")


def test_two_shards_search_and_aggregate_for_a_coordinator(new_cluster):
    shards = [new_cluster().create_database("logs", extension=False) for _ in range(2)]
    script = SCRIPTS["coordinator"]
    for number, shard in enumerate(shards):
        shard.psql(SCRIPTS["shard"])
        script = script.replace(f"'shard{number}.example'", f"'{shard.cluster.folder}'")
    assert ".example" not in script
    coordinator = shards[0].cluster.create_database(extension=False)
    coordinator.psql(script)

    with coordinator.connect() as db:
        db.execute(LOAD.format("logs"))
        add_twin(db)
        for shard in shards:
            assert int(shard.psql("ANALYZE logs; SELECT count(*) FROM logs")) > 0

        def sent(query):
            """What the shards are asked, having checked the answer."""
            answer = rows(db, query.format("logs"))
            assert answer and answer == rows(db, query.format("twin"))
            return re.findall(r"Remote SQL: (.*)", plan(db, query.format("logs")))

        for query, part in [
                (SEARCH, "@@"),
                ("SELECT body FROM {} WHERE match_all(body, 'on disk') ORDER BY 1", "@@"),
                ("SELECT body FROM {} WHERE body @@ with_parser(MATCH_ANY 'Disk', 'english', "
                 "lower_case => false) ORDER BY 1", "english"),
                ("SELECT count(*) FROM {} WHERE timestamp > (SELECT now() - interval '900 years')",
                 "$1"),
                ("""SELECT service, time_bucket('1 hour', timestamp), last(body, timestamp)
                    FROM {} WHERE body @@ MATCH_ANY 'on' GROUP BY 1, 2 ORDER BY 1, 2""",
                 "GROUP BY")]:
            assert [part in remote for remote in sent(query)] == [True, True], query
        assert len(sent("SELECT count(*) FROM {} WHERE service = 'service 1'")) == 1
        assert rows(db, "TABLE log_minutes ORDER BY 1") == rows(db, MINUTES.format("twin"))
