"""The language of a user's data, told from its first rows."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from qgbench.data.rows import Row
from qgbench.data.sources.dispatch import read_rows
from qgbench.store.prepared import Rules
from qgbench.text.identify import identify_language
from qgbench.text.language import Language

_ROWS = 1000


def language_of_files(paths: Sequence[Path], rules: Rules) -> Language:
    rows = islice(read_rows(paths, rules, quiet=True), _ROWS)
    texts = [f"{row.question} {row.paragraph}" for row in rows if isinstance(row, Row)]
    return identify_language(texts, f"rows of {paths[0]}")
