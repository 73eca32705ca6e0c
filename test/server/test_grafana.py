"""Runs the dashboards' SQL on the demo's data, as the role that Grafana connects as."""

import json
import os
from datetime import datetime, timedelta, timezone
from pathlib import Path
from string import Template

import psycopg
import pytest
import yaml
from grafana_sql import expand

from scripts.cluster import rows, value
from scripts.demo.dashboards import GRAFANA, SHOP_TABLES, grafana_environment, load_shop

DASHBOARDS = {path.stem: json.loads(path.read_text())
              for path in sorted((GRAFANA / "dashboards").glob("*.json"))}
# test_grafana_telemetry.py runs those of the other two.
PANELS = {panel["title"]: (name, panel)
          for name in ("health", "incident") for panel in DASHBOARDS[name]["panels"]}
CHARTS = [title for title, (name, panel) in PANELS.items()
          if name == "incident" and panel["type"] != "logs"]

NUMBERS = {"int2", "int4", "int8", "float4", "float8", "numeric"}
TIMES = {"timestamptz", "timestamp"}
INCIDENT = ("2026-03-01T15:07:31.412Z", "2026-03-02T09:07:31.412Z")


@pytest.fixture(scope="module")
def shop(server):
    database = server.create_database()
    load_shop(database, 3000)
    with database.connect() as connection:
        # A view pays only when a minute has several rows. This also gives compaction work to show.
        for table in SHOP_TABLES:
            connection.execute(f"INSERT INTO {table} "
                               f"SELECT t.* FROM {table} t, generate_series(1, 7);"
                               f"SELECT columnar.compact('{table}')")
        for view, in rows(connection, "SELECT view FROM columnar.continuous_views"):
            connection.execute("SELECT columnar.vacuum_continuous_view(%s, true)", [view])
        connection.execute("ANALYZE")
    yield database
    database.drop()
    with server.connect() as connection:
        connection.execute("DROP ROLE grafana")


def provisioned(kind, shop):
    text = (GRAFANA / "provisioning" / kind / "columnar.yaml").read_text()
    return yaml.safe_load(Template(text).substitute(grafana_environment(shop),
                                                    COLUMNAR_PASSWORD=""))


@pytest.fixture
def grafana(shop):
    """Connected as the data source says. Queries without parameters use the simple protocol."""
    source, = provisioned("datasources", shop)["datasources"]
    with psycopg.connect(host=source["url"], port=5432, user=source["user"], autocommit=True,
                         dbname=source["jsonData"]["database"], prepare_threshold=None,
                         sslmode=source["jsonData"]["sslmode"]) as connection:
        yield connection


def panel_sql(connection, title, search="", services=None, timescaledb=False):
    name, panel = PANELS[title]
    variables = {"search": search}
    for variable in DASHBOARDS[name]["templating"]["list"]:
        if variable["type"] == "query":
            choices = dict(rows(connection, variable["query"]))
            variables[variable["name"]] = \
                [choices[service] for service in services] if services else variable["allValue"]
    now = datetime.now(timezone.utc)
    start, end = INCIDENT if name == "incident" else (now - timedelta(days=1), now)
    target, = panel["targets"]
    return expand(target["rawSql"], variables, start, end, 300, timescaledb)


def test_provisioning_fits_the_dashboards(shop):
    source, = provisioned("datasources", shop)["datasources"]
    provider, = provisioned("dashboards", shop)["providers"]
    assert sorted(os.listdir(Path(provider["options"]["path"]))) == [
        f"{name}.json" for name in DASHBOARDS]
    for dashboard in DASHBOARDS.values():
        assert dashboard["schemaVersion"] == 42
        for panel in dashboard["panels"]:
            assert panel["datasource"] == {"type": source["type"], "uid": source["uid"]}


@pytest.mark.parametrize("title", PANELS)
def test_panel_gets_what_it_can_show(title, grafana):
    _, panel = PANELS[title]
    cursor = grafana.execute(panel_sql(grafana, title))
    types = {column.name: psycopg.postgres.types[column.type_code].name
             for column in cursor.description}
    result = cursor.fetchall()
    assert result and set(types.values()) <= NUMBERS | TIMES | {"text"}
    if panel["type"] == "timeseries":
        assert list(types)[:2] == ["time", "metric"] and list(types.values())[2] in NUMBERS
        assert [row[0] for row in result] == sorted(row[0] for row in result)
    elif panel["type"] == "logs":
        assert list(types)[:3] == ["time", "body", "level"] and types["time"] in TIMES
    elif panel["type"] == "stat":
        assert len(result) == 1 and set(types.values()) <= NUMBERS


@pytest.mark.parametrize("timescaledb", [False, True])
def test_charts_are_answered_from_views(timescaledb, grafana, shop):
    with shop.connect() as owner:
        owner.execute("SET columnar.enable_view_rewrite = off")
        for title in CHARTS:
            sql = panel_sql(grafana, title, services=["cart", "payment"], timescaledb=timescaledb)
            assert "Continuous View" in str(rows(grafana, f"EXPLAIN {sql}")), title
            assert rows(grafana, sql) == rows(owner, sql), title


def test_search_narrows_the_lines_and_their_volume(grafana):
    lines = rows(grafana, panel_sql(grafana, "Matching lines", "Refused, connection"))
    assert lines and all("connection refused" in line[1].lower() for line in lines)
    volume = rows(grafana, panel_sql(grafana, "Log volume by level", "Refused, connection"))
    assert min(sum(count for _, _, count in volume), 500) == len(lines)


@pytest.mark.parametrize("typed", [
    "it's", "') OR true --", 'say "hi"', "back\\slash\\", "100% %41", "$__timeFilter(timestamp)",
    "$__interval ${service}", "/* ZÜRICH 日志", "$1; SELECT 1"])
def test_typed_text_stays_text(typed, grafana):
    echo = expand("SELECT percent_decode('${search:percentencode}')", {"search": typed}, "", "", 1)
    assert value(grafana, echo) == typed
    volume = rows(grafana, panel_sql(grafana, "Log volume by level", typed))
    assert sum(count for _, _, count in volume) == value(
        grafana, "SELECT count(*) FROM otel_logs WHERE timestamp BETWEEN %s AND %s "
                 "AND body @@ match_search(%s)", *INCIDENT, typed)


def test_names_from_logs_stay_text(shop):
    names = ['say "hi"', "it's", "$__timeFilter(x)", "a,b", "a", "back\\", "", "all", "none", "日志",
             "${search}", None]
    with shop.connect() as owner, owner.transaction(force_rollback=True):
        for name in names:
            owner.execute("INSERT INTO otel_logs (timestamp, service_name, body) "
                          "VALUES (%s, %s, 'oddity')", [INCIDENT[1], name])

        def services_shown(chosen):
            sql = panel_sql(owner, "Matching lines", "oddity", chosen)
            return {line[3] for line in rows(owner, sql)}

        assert services_shown(None) == set(names)
        labels = ["(none)" if name is None else name for name in names]
        assert services_shown(labels) == set(names)
        for name, label in zip(names, labels):
            assert services_shown([label]) == {name}


def test_the_role_only_reads(grafana):
    grafana.execute("SET default_transaction_read_only = off")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        grafana.execute("DELETE FROM otel_logs")
    assert rows(grafana, "SELECT table_name FROM information_schema.tables WHERE table_schema "
                         "NOT IN ('pg_catalog', 'information_schema', 'columnar') ORDER BY 1"
                ) == [(f"otel_{name}",) for name in [
                    "logs", "metrics", "samples", "series", "traces"]]
