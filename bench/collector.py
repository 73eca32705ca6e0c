"""Writing to otel_logs as a log collector does, and waiting for the workers."""

from psycopg import sql

from scripts.cluster import Connection, Database, value, wait_until

# A pgbench script that inserts one log line, about as wide as the workload's.
INSERT_ONE_LINE = r"""
\set service random_zipfian(1, 12, 1.2)
\set user random(1, 50000)
\set trace random(1, 1000000000000)
\set micros random_exponential(100, 900000, 6)
INSERT INTO otel_logs VALUES (
    clock_timestamp(), 'service-' || :service, 'instance-' || :service || '-' || :user::int % 4,
    md5(:trace), left(md5(:user || :trace), 16), 9, 'INFO',
    'GET /api/users/' || :user || '/cart HTTP/1.1 answered 200 in ' || :micros || ' us',
    '{"host.name": "node-7", "k8s.namespace.name": "shop", "telemetry.sdk.language": "go"}',
    jsonb_build_object('http.status_code', 200, 'user.id', :user::int), 'shop.http');
"""


def skip_commit_flushes(database: Database) -> None:
    """For new connections. Otherwise a rate of small transactions only measures the disk."""
    with database.connect() as connection:
        connection.execute(sql.SQL("ALTER DATABASE {} SET synchronous_commit = off").format(
            sql.Identifier(database.name)))


def figure(connection: Connection, expression: str) -> float:
    """An expression over the row of otel_logs in columnar.tables."""
    return float(value(connection, f"SELECT {expression} FROM columnar.tables "
                                   "WHERE relation = 'otel_logs'::regclass") or 0)


def wait_for_workers(connection: Connection) -> None:
    """Until the tail is empty, and no job has run for three rounds."""
    wait_until(lambda: figure(connection, "tail_rows") == 0 and value(
        connection, "SELECT coalesce(max(coalesce(finished_at, 'infinity')), '-infinity') "
                    "< now() - 3 * current_setting('columnar.compactor_naptime')::interval "
                    "FROM columnar.compactions"), "the workers have finished", timeout=3600)
