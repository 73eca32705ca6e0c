"""Runs the GoogleTest programs named as arguments, then every server test, and adds them up."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from scripts.installation import ROOT


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


def run_suite(command: Sequence[str], report_option: str) -> Counter[str]:
    """Counts the outcomes in the JUnit report that the command writes."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.xml"
        status = subprocess.run([*command, f"{report_option}{report}"], cwd=ROOT).returncode
        cases = ElementTree.parse(report).findall(".//testcase") if report.exists() else []
    counts = Counter(map(outcome, cases))
    if status != 0 and not counts["failed"]:  # It crashed before it could report.
        counts["failed"] = 1
    return counts


def main() -> int:
    counts: Counter[str] = Counter()
    for program in sys.argv[1:]:
        counts += run_suite([program, "--gtest_brief=1"], "--gtest_output=xml:")
    # A file stays with one process, because its tests may share data that is slow to make.
    counts += run_suite([sys.executable, "-m", "pytest", "--quiet", "--durations=10",
                         f"--numprocesses={len(os.sched_getaffinity(0))}", "--dist=loadfile"],
                        "--junitxml=")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
