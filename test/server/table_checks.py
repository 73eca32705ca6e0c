"""What the tests of columnar tables have in common."""

import threading

from scripts.cluster import rows, value, wait_until

WORKERS = "FROM pg_stat_activity WHERE backend_type = 'columnar worker'"


def fingerprint(connection, table):
    """The same for tables with the same rows, in any order."""
    return rows(connection, f"SELECT count(*), sum(hashtextextended(r::text, 0)) FROM {table} r")[0]


def stop_for_editing(database):
    """Also turns off PostgreSQL's own page checksums, which 18 has by default."""
    has_checksums = database.psql("SHOW data_checksums") == "on\n"
    cluster = database.cluster
    cluster.stop()
    if has_checksums:
        cluster.run_as_server("pg_checksums", "--disable", "--no-sync", cluster.data)


def assert_sound(connection, table):
    assert rows(connection, "SELECT * FROM columnar.verify(%s)", table) == []


def compact(connection, table):
    connection.execute("SELECT columnar.compact(%s)", [table])


def figure(db, name, table="t"):
    return value(db, f"SELECT {name} FROM columnar.tables WHERE relation = %s::regclass", table)


def wait_for(db, condition, table="t"):
    wait_until(lambda: figure(db, condition, table), f"{table} has {condition}")


def inject_into_workers(db, fault):
    """Sessions that are already connected are spared."""
    db.execute(f"ALTER DATABASE {db.info.dbname} SET columnar.fault_point = '{fault}';"
               f"ALTER DATABASE {db.info.dbname} SET lock_timeout = '1h'")
    # A process that has read its settings but shows no activity yet holds the database's lock.
    starting = "SELECT pid FROM pg_locks WHERE classid = 'pg_database'::regclass"
    for processes in [starting, f"SELECT pid {WORKERS}"]:
        earlier = value(db, f"SELECT ARRAY({processes})")
        wait_until(lambda: not rows(db, f"{processes} AND pid = ANY (%s)", earlier),
                   "earlier workers have left")


def file_size(connection, table):
    return value(connection, "SELECT pg_relation_size(%s)", table)


def events(first, last):
    """Rows for EVENT_COLUMNS that compress only moderately, a second apart."""
    return (f"SELECT '2026-03-01Z'::timestamptz + g * interval '1 s', g, g % 100, "
            f"'event ' || md5(g::text) FROM generate_series({first}, {last}) g")


EVENT_COLUMNS = "at timestamptz, k int, v int, body text"


def run_beside(workers, background):
    """Runs each worker once and each background job in a loop until the workers are done."""
    done = threading.Event()
    errors = []

    def repeat(job):
        job()
        while not done.is_set():
            job()

    def start(function, *arguments):
        def guarded():
            try:
                function(*arguments)
            except Exception as error:
                errors.append(error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    loops = [start(repeat, job) for job in background]
    for thread in [start(worker) for worker in workers]:
        thread.join()
    done.set()
    for thread in loops:
        thread.join()
    if errors:
        raise errors[0]
