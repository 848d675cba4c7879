"""A data set's gold rows: from a prepared folder if there is one, else from its source files."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgbench.base.errors import QGBenchError, counted, unknown_name
from qgbench.data.recipes import in_language, is_bundled, load_recipe, require_language
from qgbench.data.source_files import SourceFiles
from qgbench.data.sources.fairytale import question_files
from qgbench.data.splits import WHOLE, Splits
from qgbench.data.store import Prepared, not_prepared
from qgbench.data.tally import Tally, refuse_bad_rows
from qgbench.io.files import StrPath
from qgbench.scoring.gold import Gold, digest
from qgbench.store.prepared import Rules, SplitSummary
from qgbench.text.language import language_of

_COLUMNS = "id question reference passage paragraph answer answer_start passage_start".split()
_LABELS = "passage_ner", "answer_token_start", "answer_token_end"


class DataSet:
    def __init__(
        self,
        data: StrPath,
        source: Sequence[StrPath] = (),
        columns: Mapping[str, str] | None = None,
        language: str | None = None,
    ) -> None:
        is_recipe = is_bundled(data) or Path(data).is_file() or bool(question_files(Path(data)))
        self._prepared = None if (source or columns) and is_recipe else Prepared.find(data)
        if self._prepared and columns:
            raise QGBenchError(f"{data} is prepared already. Leave out --column.")
        if self._prepared:
            rules = self._prepared.manifest.recipe
            require_language(rules, language or rules.language)
        elif is_recipe:
            self._given = source
            rules = in_language(load_recipe(data, columns), language)
            self._source = Splits(SourceFiles(rules, source))
        else:
            raise not_prepared(data)
        self.splits: list[str] = [name for name in ("test", "dev", "train") if name in rules.splits]
        self.splits += [WHOLE] * (rules.one_file and not self._prepared)

    def spans_only(self) -> "DataSet | None":
        """A data file without its answers that aren't spans, which may be split otherwise."""
        if self._prepared or not (recipe := self._source.recipe).one_file:
            return None
        other = copy(self)
        other._source = Splits(SourceFiles(replace(recipe, non_spans="drop"), self._given))
        return other

    def gold(self, split: str, labels: bool = False) -> Gold:
        if split not in self.splits:
            raise unknown_name("split", split, self.splits)
        if self._prepared:
            return prepared_gold(self._prepared, split, labels)
        tally = Tally(self._source, split)
        language = language_of(self._source.recipe.language)
        rows = [row.columns(language) for row in tally.kept()]
        if not self._source.recipe.one_file or (tally.bad and not rows):
            refuse_bad_rows([tally], "Mend them, or score on data prepared with --skip-bad-rows.")
        columns = {name: [row[name] for row in rows] for name in _COLUMNS}
        gold = _gold(self._source.recipe, split, tally.summary(), columns)
        notes = [f"Mended in the data: {n:,} × {kind}." for kind, n in tally.repaired.items()]
        if bad := tally.bad:
            notes.append(
                f"Left out of the data: {counted(len(bad), 'bad row')}, as at {bad[0].fault}."
            )
        return replace(gold, notes=tuple(notes))


def prepared_gold(prepared: Prepared, split: str, labels: bool = False) -> Gold:
    labels = labels and prepared.language.is_english
    columns = prepared.read(split, [*_COLUMNS, *_LABELS * labels]).to_pydict()
    if labels:
        columns["label"] = list(map(_answer_label, *map(columns.get, _LABELS)))
    return _gold(prepared.manifest.recipe, split, prepared.splits[split], columns)


def _answer_label(ner: list[str], start: int | None, end: int | None) -> str:
    """The entity type that covers at least half of the answer's tokens."""
    labels = ["O"] if start is None else ner[start:end]
    commonest = max(labels, key=lambda label: (labels.count(label), label != "O"))
    return commonest if commonest != "O" and 2 * labels.count(commonest) >= len(labels) else "none"


def _gold(rules: Rules, split: str, summary: SplitSummary, columns: dict[str, list[Any]]) -> Gold:
    own = columns["reference"]
    # What a score depends on besides the paragraphs, questions and answers of the fingerprint.
    rest = zip(columns["answer_start"], columns["passage"], own, strict=True)
    return Gold(
        data=rules.name,
        split=split,
        fingerprint=summary.fingerprint,
        answers_digest=digest(f"{start} {passage}\t{text or ''}" for start, passage, text in rest)[
            :8
        ],
        ids=columns["id"],
        questions=[(question,) for question in columns["question"]],
        passages=columns["passage"],
        paragraphs=columns["paragraph"],
        answers=columns["answer"],
        answer_starts=[
            None if at is None else at - first
            for at, first in zip(columns["answer_start"], columns["passage_start"], strict=True)
        ],
        answer_labels=columns.get("label"),
        tokenized=[(text,) for text in own] if own and all(own) else None,
        language=language_of(rules.language),
        keyword_queries=rules.keyword_queries,
        in_squad_train=rules.name.startswith("squad")
        and split != WHOLE
        and rules.splits[split].source == "train",
        standard=bool(summary.standard),
        difference=summary.difference,
    )
