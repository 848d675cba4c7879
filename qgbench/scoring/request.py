"""The gold rows that `score` and `compare` are asked to measure against."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError
from qgbench.io.files import StrPath
from qgbench.io.frames import Frame, as_file, with_splits
from qgbench.scoring.given import Given, GivenRows
from qgbench.scoring.gold import Gold
from qgbench.scoring.matching import align, find_gold
from qgbench.scoring.predictions import Predictions
from qgbench.scoring.references import GOLD_FIELDS, given_gold, without_references
from qgbench.text.language import language_of

_SQUAD_SIZES = 11_877, 10_570, 75_722
_SPANS_ONLY = ("The predictions fit the data only without its answers that aren't spans.",)


@dataclass
class GoldRequest:
    references: Given | GivenRows | None
    sources: Given | None
    answers: Given | None
    tokenize: bool | None
    reference_field: str | None
    data: StrPath | Frame | None
    split: str | None
    source: StrPath | Iterable[StrPath]
    columns: Mapping[str, str] | None
    language: str | None = None

    def __post_init__(self) -> None:
        self.source = listed(self.source)  # it may be an iterator
        self._language = language_of(self.language)

    def find(self, predictions: Predictions, labels: bool = False, bare: bool = False) -> Gold:
        """With `bare`, no metric that was named needs references."""
        names_data = self.data is not None or self.split or self.source or self.columns
        if self.references is not None or self.reference_field:
            if names_data:
                raise QGBenchError(
                    "--references and --reference-field replace --data, --split, --source and "
                    "--column, so give one or the other. The file of source sentences is --sources."
                )
            return self._given(predictions)
        own = None if names_data else predictions.rows.field(*GOLD_FIELDS)
        for_squad = len(predictions.texts) in _SQUAD_SIZES and self.sources is None
        bare = bare and not (names_data or own or predictions.data or for_squad)
        if bare and (gold := without_references(predictions.rows, self.sources, self.answers)):
            return replace(gold, language=self._language)
        if self.sources is not None or self.answers is not None or self.tokenize is False:
            raise QGBenchError(
                "--sources, --answers and untokenised scoring go with --references. "
                "A data set's own files are given with --source."
            )
        # A file's own references are meant only if it can't be for SQuAD.
        if own and not (predictions.ids or len(predictions.texts) in _SQUAD_SIZES):
            return self._own(predictions, own)
        gold = self._of_data(predictions, labels)
        if own and predictions.ids and set(predictions.ids).isdisjoint(gold.ids):
            return self._own(predictions, own)
        return gold

    def _own(self, predictions: Predictions, field: str) -> Gold:
        note = (
            f"The references are the file's own field {field!r}. --reference-field names another."
        )
        return replace(replace(self, reference_field=field)._given(predictions), notes=(note,))

    def _given(self, predictions: Predictions) -> Gold:
        own = self.references is None
        if own and predictions.rows.field(self.reference_field or "") == predictions.field:
            raise QGBenchError(
                f"{predictions.origin} has no field {self.reference_field!r} beside the "
                "predictions'. Check --reference-field and --field, or give --references."
            )
        references = predictions.rows if self.references is None else self.references
        more = self.sources, self.answers, self.tokenize, self.reference_field
        gold = given_gold(references, *more, predictions.ids)
        # No script of the field's is to be matched in other languages, and some have no spaces.
        tokenize = gold.tokenize or (self.tokenize is None and not self._language.is_english)
        return replace(gold, language=self._language, tokenize=tokenize)

    def _of_data(self, predictions: Predictions, labels: bool) -> Gold:
        from qgbench.scoring.data_sets import DataSet

        columns = with_splits(self.data, self.columns)
        with as_file(predictions.data or "squad" if self.data is None else self.data) as data:
            found = DataSet(data, listed(self.source), columns, self.language)
            split = self.split or (predictions.data and "test")
            # 0.1.0 left non-spans out of an MS MARCO file, and predictions for that still fit.
            other = found.spans_only()
            for each, notes in [(found, ()), (other, _SPANS_ONLY)] if other else ():
                with suppress(QGBenchError):
                    align(predictions, gold := find_gold(each, predictions, split, labels), False)
                    return replace(gold, notes=gold.notes + notes)
            return find_gold(found, predictions, split, labels)
