"""rate and its kin, and histogram_quantile, against Prometheus on the same samples."""

import math
import random

import pytest
from workload_checks import PARALLEL

from scripts.cluster import rows
from scripts.prometheus import RECEIVING, prometheus
from scripts.telemetry_messages import STALE_MARKER, sample, series_labels

START, END = 1_772_323_200, 1_772_323_200 + 7200
BOUNDS = ["-1", "0.1", "0.5", "2", "+Inf"]


def scrapes(chance):
    """In milliseconds, with outages. None is on a whole second, and so on the edge of a window."""
    second, interval = START + chance.randrange(600), chance.choice([5, 15, 60])
    while second < END - 900:
        yield second * 1000 + chance.randrange(1, 1000)
        second += interval if chance.random() > 0.02 else chance.randrange(20, 700)


def counter(chance):
    # Where a counter is near zero after an outage, Prometheus 2 extrapolates otherwise than 3.
    # So these are either at zero or far from it, and sql/metrics.sql has the difference.
    total = chance.choice([0, 1e15])
    for time in scrapes(chance):
        yield time, total if chance.random() > 0.02 else math.nan
        if total == 0:
            total = 1e15
        total = total / 3 if chance.random() < 0.01 else total + chance.random() * 50


def gauge(chance):
    return ((time, chance.uniform(-50, 50) if chance.random() > 0.03 else math.nan)
            for time in scrapes(chance))


def all_series():
    chance = random.Random(1)
    for number in range(12):
        yield ("requests", str(number), ""), list(counter(chance))
        yield ("level", str(number), ""), list(gauge(chance))
    for number in range(3):
        times = list(scrapes(chance))
        for place, bound in enumerate(BOUNDS):
            # Counts sometimes fall from one bucket to the next.
            yield ("wait", str(number), bound), [(time, place * 10 + chance.randrange(14))
                                                 for time in times]


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    with prometheus(tmp_path_factory.mktemp("metrics") / "data", {}, *RECEIVING) as server:
        server.write(series_labels({"__name__": name, "id": number} | ({"le": le} if le else {}))
                     + b"".join(sample(time, STALE_MARKER if math.isnan(value) else value)
                                for time, value in samples)
                     for (name, number, le), samples in all_series())
        yield server


@pytest.fixture(scope="module", params=["heap", "columnar"])
def metrics(request, server):
    database = server.create_database()
    with database.connect() as db:
        db.execute("CREATE TABLE arrived (name text, id text, le text, millis int8, value float8)")
        with db.cursor().copy("COPY arrived FROM STDIN") as copy:
            for labels, samples in all_series():
                for time, value in samples:
                    copy.write_row((*labels, time, value))
        db.execute(f"""
            CREATE TABLE metrics USING {request.param} AS
            SELECT name, id, le, timestamptz 'epoch' + millis * interval '1 ms' AS time, value
            FROM arrived ORDER BY hashint8(millis);
            ANALYZE metrics; {PARALLEL}""")
        yield db
    database.drop()


def assert_same(ours, result):
    theirs = {(series["metric"].get("id"), time): float(value)
              for series in result for time, value in series["values"]}
    assert len(theirs) > 10
    assert {(number, time): value for number, time, value in ours} == \
        pytest.approx(theirs, rel=1e-9, nan_ok=True)


@pytest.mark.parametrize(("function", "name"), [
    ("rate", "requests"), ("increase", "requests"), ("irate", "requests"), ("delta", "level"),
    ("irate", "level"), ("latest", "level")])
def test_range_function(function, name, metrics, oracle):
    for step, window in [(60, 300), (15, 20), (600, 120), (20, 800)]:
        if function == "latest":
            window = 300
        promql = name if function == "latest" else f"{function}({name}[{window}s])"
        assert_same(rows(metrics, f"""
            SELECT id, extract(epoch FROM point.time)::int, point.value
            FROM (SELECT id, {function}(value, time, '{step} s', '{window} s') AS points
                  FROM metrics WHERE name = '{name}' GROUP BY id) series, unnest(points) AS point
            """), oracle.query_range(promql, START, END + 600, step))


@pytest.mark.parametrize("fraction", [0, 0.3, 0.9, 1])
def test_histogram_quantile(fraction, metrics, oracle):
    promql = f"histogram_quantile({fraction}, sum by (le) (wait))"
    assert_same(rows(metrics, f"""
        SELECT NULL, extract(epoch FROM point.time)::int,
               histogram_quantile({fraction}, le::float8, point.value)
        FROM (SELECT le, latest(value, time, '1 min', '5 min') AS points
              FROM metrics WHERE name = 'wait' GROUP BY id, le) series, unnest(points) AS point
        GROUP BY 2"""), oracle.query_range(promql, START, END, 60))
