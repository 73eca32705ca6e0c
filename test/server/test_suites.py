"""The pg_regress and isolation suites, which `make installcheck` runs on an installed server."""

import subprocess
from pathlib import Path

import pytest

from scripts.installation import ROOT, pg_config

SPECS = ROOT / "test/isolation"


def names(folder, pattern):
    return sorted(path.stem for path in folder.glob(pattern))


def run_driver(driver, inputs, name, database):
    """Leaves the actual output in build/pgNN/results/, to be read and copied to expected/."""
    cluster = database.cluster
    outputs = ROOT / f"build/pg{cluster.installation.major_version}"
    differences = outputs / "regression.diffs"
    result = subprocess.run(
        [Path(pg_config("--pgxs")).parents[1] / "test" / driver,
         f"--bindir={pg_config('--bindir')}", f"--inputdir={inputs}", f"--outputdir={outputs}",
         f"--dbname={database.name}", "--load-extension=columnar", name],
        cwd=ROOT, env=cluster.environment(), text=True, capture_output=True)
    if result.returncode != 0:
        pytest.fail(differences.read_text() if differences.exists() else result.stderr,
                    pytrace=False)


@pytest.mark.parametrize("name", names(ROOT / "sql", "*.sql"))
def test_regress(name, database):
    run_driver("regress/pg_regress", ROOT, name, database)


@pytest.mark.parametrize("name", names(SPECS / "specs", "*.spec"))
def test_isolation(name, database):
    run_driver("isolation/pg_isolation_regress", SPECS, name, database)
