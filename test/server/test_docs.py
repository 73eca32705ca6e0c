"""Runs the ```sql blocks of each page in order. Blocks that cannot run are marked ```pgsql."""

import re
import textwrap

import pytest

from scripts.installation import ROOT

BLOCK = re.compile(r"^ *```sql\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
PAGES = [page for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]
         if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_sql_runs(page, cluster):
    # A cluster of its own, because pages create roles and change the server's settings.
    script = "".join(map(textwrap.dedent, BLOCK.findall(page.read_text())))
    creates_extension = re.search(r"CREATE EXTENSION columnar\b", script)
    cluster.create_database(extension=not creates_extension).psql(script, "--echo-errors")


def test_links_lead_somewhere():
    def anchors(page):
        return {re.sub(r"[^\w -]", "", title).replace(" ", "-").lower()
                for title in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}

    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("src/*/README.md")]
    for page in pages:
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"
