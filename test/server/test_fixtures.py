"""What each earlier format version stored still opens whole."""

import gzip

import pytest
from table_checks import assert_sound, compact, fingerprint, stop_for_editing

from scripts.cluster import rows, value
from scripts.make_fixture import FIXTURES, RELATIONS, file_of, run_file

versions = pytest.mark.parametrize("folder", sorted(FIXTURES.glob("version_*")),
                                   ids=lambda folder: folder.name)
FILTERS = ["body @@ MATCH_PHRASE 'connection refused'", "body @@ MATCH_ALL 'größe 7'",
           "trace = md5('7')::uuid", "tags #>> '{peer,name}' = 'n2'", "tags ? 'rare'",
           "at >= '2026-03-02Z' AND host = 3"]


def assert_as_expected(db):
    assert_sound(db, "stored")
    for condition in ["true", *FILTERS]:
        stored, expected = (fingerprint(db, f"(SELECT * FROM {table} WHERE {condition})")
                            for table in ("stored", "expected"))
        assert stored == expected and stored[0] > 0, condition


@versions
def test_files_open(folder, new_cluster):
    cluster = new_cluster({"columnar.enable_compactor": "off"})
    database = cluster.create_database()
    run_file(database, "rows.sql")
    run_file(database, "table.sql")
    run_file(database, "changes.sql", "--set=name=expected")
    # The files remember transaction ids of the cluster that wrote them.
    database.psql("SELECT pg_current_xact_id();" * 100)
    paths = {relation: file_of(database, relation) for relation in RELATIONS}
    stop_for_editing(database)
    for relation, path in paths.items():
        path.write_bytes(gzip.decompress((folder / f"{relation}.gz").read_bytes()))
    cluster.start()

    with database.connect() as db:
        assert_as_expected(db)
        for table in ("stored", "expected"):
            db.execute(f"UPDATE {table} SET body = 'new' WHERE k % 300 = 0")
        compact(db, "stored")
        db.execute("VACUUM stored")
        assert_as_expected(db)
        plan = value(db, "EXPLAIN (ANALYZE, FORMAT JSON) SELECT k FROM stored "
                         f"WHERE {FILTERS[0]}")[0]["Plan"]
        assert plan["Rows Skipped by Inverted Index"] > 3000


@versions
def test_dump_restores(folder, new_cluster):
    cluster = new_cluster()
    restored, fresh = cluster.create_database(extension=False), cluster.create_database()
    restored.psql((folder / "dump.sql").read_text())
    run_file(fresh, "catalog.sql")
    with restored.connect() as old, fresh.connect() as new:
        for db in (old, new):
            db.execute("INSERT INTO requests VALUES ('2999-01-01 23:30Z', 's1', 5, 99, 'more')")
        for query in ["SELECT * FROM request_days ORDER BY 1, 2",
                      "SELECT columnar.show_create_table('requests')",
                      "SELECT name, conditions, actions, workload_group "
                      "FROM columnar.workload_policies",
                      "SELECT name, max_concurrency FROM columnar.workload_groups ORDER BY 1"]:
            assert rows(old, query) == rows(new, query), query
        assert rows(old, "SELECT sum(requests), (SELECT count(*) FROM requests) "
                         "FROM request_days") == [(49, 25)]
