"""Whether a system may have seen the split that it is tested on."""

import re
from collections.abc import Sequence

from qgbench.data.recipes import is_bundled
from qgbench.data.source_files import sources_for
from qgbench.data.store import Prepared
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.gold import Gold

# T5's pre-training included SQuAD's train set, and so did Flan-T5's tuning.
_SAW_SQUAD_TRAIN = re.compile(r"(?<![a-z])t5-(small|base|large|3b|11b|x?xl)", re.IGNORECASE)


def find_training(name: str | None, source: Sequence[str]) -> DataSet | None:
    """None for what is only a description."""
    if name and len(name) < 256 and Prepared.find(name):
        return DataSet(name)
    if name and is_bundled(name):
        return DataSet(name, sources_for(name, source))
    return None


def training_paragraphs(data: DataSet | None) -> set[str] | None:
    return set(data.gold("train").paragraphs or ()) if data and "train" in data.splits else None


def find_overlap(test: Gold, seen: set[str] | None, initial_weights: str | None) -> str | None:
    if shared := sum(paragraph in (seen or ()) for paragraph in test.paragraphs or ()):
        rows = f"{shared:,} of the {len(test.ids):,} test rows"
        return f"its training data has the paragraphs of {rows}"
    if test.in_squad_train and _SAW_SQUAD_TRAIN.search(initial_weights or ""):
        return "its initial weights have seen SQuAD's train set, which holds this test split"
    return None
