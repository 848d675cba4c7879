"""Whether a model may have seen the rows that it is tested on, in training or beforehand."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from qgbench.data.lots import passage_key
from qgbench.data.recipes import canonical_name, is_bundled, load_recipe
from qgbench.data.source_files import sources_for
from qgbench.data.store import Prepared
from qgbench.io.files import StrPath, home
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.gold import Gold

SQUAD = "SQuAD's train set"
MARCO = "MS MARCO"
# For each corpus, the names of the models and the data that draw on it.
_DRAWS_ON = {
    # T5's pre-training included SQuAD's train set, as did Flan-T5's tuning.
    SQUAD: r"squad(?!shifts)|(?<![a-z])t5-(small|base|large|3b|11b|x?xl)|flan-|all-(minilm|mpnet)",
    MARCO: r"marco|doc2query|doct5query|all-(minilm|mpnet)|iarfmoose/",
}


def corpus_holding(data: str | None, split: str | None) -> str | None:
    """Name the training corpus that holds the rows of a bundled split, if models learn from one."""
    if not data or not is_bundled(data):
        return None
    if data.startswith("marco"):  # its versions and tasks divide the same queries in other ways
        return MARCO
    rule = load_recipe(data).splits.get(split or "")
    if rule and rule.source == "train" and re.match("squad(?!shifts)", data):
        return SQUAD
    return None


def overlap_of_weights(data: str | None, split: str | None, weights: str | None) -> str | None:
    """Say how initial weights have seen a split, judging by their name."""
    corpus = corpus_holding(data, split)
    if corpus and re.search(_DRAWS_ON[corpus], weights or "", re.IGNORECASE):
        holds = "may hold" if corpus == MARCO else "holds"
        return f"its initial weights have seen {corpus}, which {holds} this {split} split"
    return None


def overlap_by_name(data: str | None, split: str | None, training: str | None) -> str | None:
    """Say how training data that isn't at hand may hold a split, judging by its name."""
    corpus = corpus_holding(data, split)
    if not corpus or not training or (split != "train" and _plain(training) == data):
        return None
    if re.search(_DRAWS_ON[corpus], training, re.IGNORECASE):
        return f"its training data draws on {corpus}, which may hold this {split} split"
    return None


class TrainingData:
    """Looks training data up by its folder, or by its name in any case, and reads each once.

    Bundled data that isn't prepared is read from `source` or downloaded, unless that is None.
    """

    def __init__(self, source: Sequence[StrPath] | None) -> None:
        self._source = source
        self._paragraphs: dict[str, set[int]] = {}

    def overlap(self, gold: Gold, training: StrPath | None, weights: str | None) -> str | None:
        """Say how a model may have seen the gold rows, if it may have."""
        of_training = self._overlap_of_training(gold, str(training)) if training else None
        return of_training or overlap_of_weights(gold.data, gold.split, weights)

    def find(self, name: str) -> DataSet | None:
        """Open the data of that name. What is only a description gives None."""
        if len(name) > 255:
            return None
        if Prepared.find(name) or Path(name).is_file():
            return DataSet(name)
        for folder in home().glob("prepared/*"):
            if _plain(folder.name) == _plain(name) and Prepared.find(folder):
                return DataSet(folder)
        if self._source is not None and is_bundled(_plain(name)):
            return DataSet(_plain(name), sources_for(_plain(name), self._source))
        return None

    def _overlap_of_training(self, gold: Gold, name: str) -> str | None:
        if gold.standard and gold.split != "train" and _plain(name) == gold.data:
            return None  # a standard split has nothing in common with its own train split
        if name not in self._paragraphs:
            data_set = self.find(name)
            if not data_set:
                return overlap_by_name(gold.data, gold.split, name)
            self._paragraphs[name] = set(map(passage_key, data_set.training_paragraphs()))
        seen = self._paragraphs[name]
        rows_by_paragraph = Counter(gold.column("paragraph") or ())
        shared = sum(rows for text, rows in rows_by_paragraph.items() if passage_key(text) in seen)
        if not shared:
            return None
        return (
            f"its training data has the paragraphs of {shared:,} of the {len(gold.ids):,} test rows"
        )


def _plain(name: str) -> str:
    """Spell "SQuAD Zhou" as squad-zhou."""
    return canonical_name(re.sub(r"[\s_]+", "-", name.strip().lower()))
