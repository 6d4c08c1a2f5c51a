"""docs/statements.md is current. Run this file as a module to write it anew."""

import re
from pathlib import Path

from hexgraph.claims.catalogue import CATALOGUE as HEX
from robustlp.claims.rcp.catalogue import CATALOGUE as RCP
from robustlp.claims.table import page

CATALOGUES = [RCP, HEX]
PAGE = Path(__file__).parents[1] / "docs" / "statements.md"


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(CATALOGUES), "Run: python -m tests.test_statements"


def test_every_link_leads_to_its_code():
    links = re.findall(r"\[`([\w.]+)[^`]*`\]\((\.\./[^)]+)\)", page(CATALOGUES))
    assert len(links) > sum(len(catalogue.claims) for catalogue in CATALOGUES)
    for name, target in links:
        path, last = PAGE.parent / target, name.rpartition(".")[2]
        assert last == path.stem or re.search(rf"(def|class) {last}\b", path.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(CATALOGUES), encoding="utf-8")
