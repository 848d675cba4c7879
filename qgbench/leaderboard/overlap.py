"""Whether a system may have seen the split that it is tested on."""

import re
from collections.abc import Sequence

from qgbench.data.recipes import is_bundled
from qgbench.data.source_files import sources_for
from qgbench.data.store import Prepared
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.gold import Gold
from qgbench.scoring.overlap import overlap_of_weights


def find_training(name: str | None, source: Sequence[str]) -> DataSet | None:
    """None for what is only a description. "SQuAD" and "Squad Zhou" are the bundled data sets."""
    if not name or len(name) > 255:
        return None
    if Prepared.find(name):
        return DataSet(name)
    plain = re.sub(r"[\s_]+", "-", name.lower())
    if is_bundled(plain):
        return DataSet(plain, sources_for(plain, source))
    return DataSet(plain) if Prepared.find(plain) else None


def training_paragraphs(data: DataSet | None) -> set[str] | None:
    return set(data.gold("train").paragraphs or ()) if data and "train" in data.splits else None


def find_overlap(test: Gold, seen: set[str] | None, initial_weights: str | None) -> str | None:
    if shared := sum(paragraph in (seen or ()) for paragraph in test.paragraphs or ()):
        rows = f"{shared:,} of the {len(test.ids):,} test rows"
        return f"its training data has the paragraphs of {rows}"
    return overlap_of_weights(test, initial_weights)
