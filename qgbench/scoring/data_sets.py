"""A data set's gold rows: from a prepared folder if there is one, else from its source files."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, counted, unknown_name
from qgbench.data.recipes import WHOLE, in_language, is_bundled, load_recipe, require_language
from qgbench.data.source_files import SourceFiles
from qgbench.data.splits import Splits
from qgbench.data.store import Prepared, not_prepared
from qgbench.data.tally import Tally, by_kind, refuse_bad_rows
from qgbench.io.files import StrPath
from qgbench.scoring.gold import Gold, digest
from qgbench.store.prepared import MANIFEST, Rules, SplitSummary
from qgbench.text.language import language_of

_COLUMNS = """id title question reference passage paragraph answer answer_start
    passage_start""".split()
_LABEL_COLUMNS = ("passage_ner", "answer_token_start", "answer_token_end")


class DataSet:
    """A bundled data set, a recipe, a data file or a prepared folder, as gold rows by split."""

    def __init__(
        self,
        data: StrPath,
        source: Sequence[StrPath] = (),
        columns: Mapping[str, str] | None = None,
        language: str | None = None,
    ) -> None:
        path = Path(data)
        has_source = is_bundled(data) or (path.exists() and not (path / MANIFEST).exists())
        wants_source = has_source and bool(source or columns)
        self._prepared = None if wants_source else Prepared.find(data)
        self._rules: Rules
        if self._prepared:
            if columns:
                raise QGBenchError(f"{data} is prepared already. Leave out --column.")
            self._rules = self._prepared.manifest.recipe
            require_language(self._rules, language or self._rules.language)
        elif has_source:
            self._rules = recipe = in_language(load_recipe(data, columns), language)
            self._source = Splits(SourceFiles(recipe, source))
        else:
            raise not_prepared(data)
        self.name = self._rules.name
        self.splits: list[str] = [
            name for name in ("test", "dev", "train") if name in self._rules.splits
        ]
        if self._rules.one_file:
            self.splits.append(WHOLE)

    @property
    def usual_split(self) -> str:
        """The split that is meant when none is named: test, or all of a file without splits."""
        if self._rules.split_by_lot and not self._prepared:
            return WHOLE
        return self.splits[0]

    def gold(self, split: str, labels: bool = False) -> Gold:
        """Read a split. With `labels`, prepared data also gives each answer's entity type."""
        if split not in self.splits:
            raise unknown_name("split", split, self.splits)
        if self._prepared:
            return prepared_gold(self._prepared, split, labels)
        return self._source_gold(split)

    def split_holding(self, ids: Collection[str], labels: bool = False) -> Gold:
        """Read the split that has the most of these ids. Train is read only if need be."""
        wanted = set(ids)
        candidates: list[Gold] = []

        def fit(gold: Gold) -> tuple[int, bool]:
            shared = len(wanted.intersection(gold.ids))
            return shared, shared == len(gold.ids) > 0

        for split in self.splits:
            most = max((fit(gold)[0] for gold in candidates), default=0)
            settled = most == len(wanted) if self._rules.one_file else most > 0
            if settled and split in ("train", WHOLE):
                break
            gold = self.gold(split, labels)
            if gold.standard and fit(gold)[0]:
                return gold  # a standard split shares no id with another
            candidates.append(gold)

        best, *others = sorted(candidates, key=fit, reverse=True)
        tied = [gold for gold in others if fit(gold) == fit(best) and gold.split != WHOLE]
        if tied and fit(best)[0] == len(wanted):
            raise QGBenchError(
                f"The predictions' ids fit both the {best.split} and the {tied[0].split} split of "
                f"{best.data}. Choose with --split."
            )
        return best

    def training_paragraphs(self) -> set[str]:
        """Give the paragraphs of the train split, or all those of a file without splits."""
        split = WHOLE if self.usual_split == WHOLE else "train"
        if split not in self.splits:
            return set()
        if self._prepared:
            return set(self._prepared.read(split, ["paragraph"])["paragraph"].to_pylist())
        return {row.paragraph for row in Tally(self._source, split).kept()}

    def _source_gold(self, split: str) -> Gold:
        tally = Tally(self._source, split)
        language = language_of(self._rules.language)
        rows = [row.columns(language) for row in tally.kept()]
        if not self._rules.one_file or not rows:
            refuse_bad_rows([tally], "Mend them, or score on data prepared with --skip-bad-rows.")
        notes = [f"Mended in the data: {by_kind(tally.repaired)}."] if tally.repaired else []
        if tally.bad:
            bad_rows = counted(len(tally.bad), "bad row")
            notes.append(f"Left out of the data: {bad_rows}, as at {tally.bad[0].fault}.")
        columns = {name: [row[name] for row in rows] for name in _COLUMNS}
        return replace(_gold(self._rules, split, tally.summary(), columns), notes=tuple(notes))


def prepared_gold(prepared: Prepared, split: str, labels: bool = False) -> Gold:
    """Read a prepared split. With `labels`, English data also gives each answer's entity type."""
    columns = prepared.read(split, _COLUMNS).to_pydict()
    gold = _gold(prepared.manifest.recipe, split, prepared.summary(split), columns)
    if not (labels and prepared.language.is_english):
        return gold
    tags = prepared.read(split, _LABEL_COLUMNS).to_pydict()
    return replace(gold, answer_labels=list(map(_answer_label, *tags.values())))


def _answer_label(entities: list[str], start: int | None, end: int | None) -> str:
    """Give the entity type that covers at least half of the answer's tokens."""
    labels = ["O"] if start is None else entities[start:end]
    commonest = max(labels, key=lambda label: (labels.count(label), label != "O"))
    covers_half = 2 * labels.count(commonest) >= len(labels)
    return commonest if commonest != "O" and covers_half else "none"


def _gold(rules: Rules, split: str, summary: SplitSummary, columns: dict[str, list[Any]]) -> Gold:
    tokenized = columns["reference"]
    # What a score depends on besides the paragraphs, questions and answers of the fingerprint.
    beyond = zip(columns["answer_start"], columns["passage"], tokenized, strict=True)
    answers_digest = digest(f"{start} {passage}\t{text or ''}" for start, passage, text in beyond)
    starts = zip(columns["answer_start"], columns["passage_start"], strict=True)
    return Gold(
        data=rules.name,
        split=split,
        fingerprint=summary.fingerprint,
        answers_digest=answers_digest[:8],
        ids=columns["id"],
        questions=[(question,) for question in columns["question"]],
        titles=[title or "" for title in columns["title"]],
        paragraphs=columns["paragraph"],
        passages=columns["passage"],
        answers=columns["answer"],
        answer_starts=[None if start is None else start - first for start, first in starts],
        tokenized=[(text,) for text in tokenized] if tokenized and all(tokenized) else None,
        language=language_of(rules.language),
        keyword_queries=rules.keyword_queries,
        standard=bool(summary.standard),
        difference=summary.difference,
    )
