"""The guarantees that the other tests need from their servers."""

from scripts.cluster import value


def test_server_is_private(db, server):
    assert value(db, "SHOW listen_addresses") == ""
    assert server.folder.stat().st_mode & 0o777 == 0o700


def test_kill_is_a_crash_and_a_standby_follows(cluster, new_standby):
    database = cluster.create_database()
    standby = new_standby(cluster)
    database.psql("CREATE TABLE t USING heap AS SELECT 7")
    cluster.kill()
    cluster.start()
    standby.catch_up_with(cluster)
    assert "automatic recovery in progress" in cluster.log()
    assert database.on(standby).psql("TABLE t") == "7\n"
