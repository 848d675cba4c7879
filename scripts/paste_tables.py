"""Paste what `qgbench reproduce` prints into README.md and docs/results.md.

    python scripts/paste_tables.py

A page marks the place with `<!-- reproduce PAPER -->` for the whole report, or with
`<!-- reproduce PAPER TABLE -->` for one table's figures, and ends it with `<!-- end -->`.
"""

import re
from pathlib import Path

import qgbench
from qgbench.io.files import write_text
from qgbench.reports.paper_tables import figures_table, paper_blocks
from qgbench.reports.tables import render

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "docs" / "results.md"]
_PLACE = re.compile(r"<!-- reproduce (.+?) -->\n.*?<!-- end -->", re.DOTALL)


def with_tables(page: str) -> str:
    return _PLACE.sub(_filled, page)


def _filled(place: re.Match[str]) -> str:
    paper, *table = place[1].split()
    reproduction = qgbench.reproduce(paper, *table)
    blocks = map(figures_table, reproduction.tables) if table else paper_blocks(reproduction, 2)
    return f"<!-- reproduce {place[1]} -->\n{render(blocks, 'markdown')}\n<!-- end -->"


if __name__ == "__main__":
    for path in PAGES:
        write_text(path, with_tables(path.read_text("utf-8")))
