"""Each case in twin/cases.sql must print what it prints on heap tables and plain views."""

import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "twin"
_, *PARTS = re.split(r"(?m)^-- case: (\w+)\n", (FOLDER / "cases.sql").read_text())
CASES = dict(zip(PARTS[::2], PARTS[1::2]))
COMPACT = re.compile(r"(?m)^SELECT (columnar\.compact\(.*\));$")


def output(database, script):
    """Rows and the SQLSTATE of each error, in order."""
    psql = database.cluster.spawn("psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only",
                                  "--set=VERBOSITY=sqlstate", database.name)
    return psql.communicate("SET client_min_messages = error;\n" + script)[0].splitlines()


@pytest.fixture
def stock(server):
    database = server.create_database(extension=False)
    database.psql((FOLDER / "stock.sql").read_text())
    yield database
    database.drop()


@pytest.mark.parametrize("compacted", [False, True], ids=["as_loaded", "compacted"])
@pytest.mark.parametrize("name", CASES)
def test_same_as_stock(name, compacted, database, stock):
    script = COMPACT.sub(r"DO $$ BEGIN PERFORM \1; END $$;" if compacted else "", CASES[name])
    stock_script = re.sub(r" WITH \(CONTINUOUS\)|CREATE INDEX .* USING inverted .*", "", script)
    expected = output(stock, stock_script)
    assert expected
    # With profiles on, even the smallest tables get a columnar scan.
    profile = "SET columnar.enable_profile = on;\n" if compacted else ""
    assert output(database, profile + script) == expected
