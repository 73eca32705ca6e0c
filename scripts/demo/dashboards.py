"""Gives the demo's database what the dashboards in grafana/ show."""

import shlex

from bench.dataset import Dataset
from bench.postgres_workload import copy_csv
from scripts.cluster import Database, rows
from scripts.installation import ROOT

GRAFANA = ROOT / "grafana"
SHOP_TABLES = ["otel_logs", "otel_traces"]
COLUMNS = 11


def load_shop(database: Database, lines: int) -> None:
    """A day of the benchmark's web shop, with views and a role for Grafana."""
    dataset = Dataset(ROOT / "build/bench", lines)
    with database.connect() as connection:
        connection.execute("SELECT columnar.create_telemetry_tables()")
        for table in SHOP_TABLES:
            # The generator has each table's first columns.
            columns = rows(connection, "SELECT attname FROM pg_attribute WHERE attnum BETWEEN 1 "
                           "AND %s AND attrelid = %s::regclass ORDER BY attnum", COLUMNS, table)
            copy_csv(connection, table, dataset.csv(table), [name for name, in columns])
            connection.execute("SELECT columnar.compact(%s)", [table])
        connection.execute((GRAFANA / "setup.sql").read_text())
        connection.execute("ANALYZE")


def grafana_environment(database: Database) -> dict[str, str]:
    return {
        "GF_PATHS_PROVISIONING": str(GRAFANA / "provisioning"),
        "COLUMNAR_DASHBOARDS": str(GRAFANA / "dashboards"),
        "COLUMNAR_HOST": str(database.cluster.folder),
        "COLUMNAR_DATABASE": database.name,
        "COLUMNAR_SSLMODE": "disable",
    }


def grafana_command(database: Database) -> str:
    settings = [f"{name}={shlex.quote(text)}"
                for name, text in grafana_environment(database).items()]
    return " \\\n    ".join([*settings, "grafana server"])
