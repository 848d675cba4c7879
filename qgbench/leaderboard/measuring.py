"""Scoring predictions as every entry is scored: on a whole split, under all protocols."""

from collections.abc import Sequence
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.data.source_files import sources_for
from qgbench.leaderboard.entries import Rows, entry_folders
from qgbench.metrics.sets import Pair
from qgbench.scoring.by_reference import without_copies
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.gold import Gold
from qgbench.scoring.job import join_systems, measure
from qgbench.scoring.overlap import TrainingData
from qgbench.scoring.predictions import Predictions, read_predictions, read_several
from qgbench.scoring.request import Request
from qgbench.scoring.result import Seed
from qgbench.scoring.scorer import Scorer
from qgbench.scoring.sets.measure import join_sets, measure_sets
from qgbench.scoring.sets.paragraphs import Paragraphs
from qgbench.store.entry import Entry


def measure_entry(
    predictions: Predictions, gold: Gold, allow: Sequence[str] = (), as_written: bool = False
) -> tuple[Seed, Rows]:
    """Give an entry's figures, and its rows with the questions as they were written."""
    by = "question-type" if gold.language.has_question_words else None
    request = Request(protocols="all", by=by, allow=allow, strip_residue=not as_written)
    (joined,) = join_systems([{"": predictions}], gold, request)
    if joined.gold.subset:
        raise QGBenchError(
            f"{predictions.origin} has no questions for answers that aren't spans, and an entry "
            "needs all. Prepare the data with --non-spans drop, and train on that."
        )
    seed = measure(joined, request, Scorer(), resample=True).scores.first
    written = zip(gold.ids, joined.first.written, strict=True)
    return seed, [{"id": row_id, "prediction": text} for row_id, text in written]


def measure_set_entry(
    file: Predictions,
    gold: Gold,
    sample: int | None,
    allow: Sequence[str] = (),
    quick: bool = False,
) -> tuple[Seed, Rows]:
    """Do the same for sets. A row names its paragraph by an id, since the text is others' work.

    With `quick`, the scores that need a model are left out.
    """
    request = Request(sample=sample, allow=allow)
    part, joined = join_sets([{"": file}], request, Paragraphs.of_split(gold))
    scorer = Scorer("coverage" if quick else None)
    (seed,) = measure_sets(part, joined, request, scorer, resample=True)
    rows = [
        {"id": row_id, "question": question, "answer": answer, "answer_start": start}
        for row_id, pairs in zip(part.ids, joined[0].written, strict=True)
        for question, answer, start in pairs or [Pair("", "")]
    ]
    return seed, rows


class Rescorer:
    """Scores a board's stored entries again, reading each data set once.

    `data` lists the prepared folders and recipes that an entry's name for them wouldn't find.
    """

    def __init__(self, board: Path, data: Sequence[str | Path], source: Sequence[str]) -> None:
        self._source = without_copies(source, entry_folders(board))
        self._own_data = {DataSet(place).name: place for place in data}
        self._gold: dict[tuple[str, str], Gold] = {}
        self._training = TrainingData(self._source)

    def gold(self, entry: Entry) -> Gold:
        """Give the rows that an entry was scored on."""
        name = entry.data
        split = entry.figures.signature.split or "test"
        if (name, split) not in self._gold:
            own = self._own_data.get(name)
            data_set = DataSet(own) if own else DataSet(name, sources_for(name, self._source))
            self._gold[name, split] = data_set.gold(split)
        gold = self._gold[name, split]
        if entry.fingerprint != gold.fingerprint:
            raise QGBenchError(
                f"Its test split has the fingerprint {entry.fingerprint}, and {name} here has "
                f"{gold.fingerprint}. Give the data that it was scored on, with --source or --data."
            )
        return gold

    def seed(
        self, entry: Entry, folder: Path, as_written: bool = False, quick: bool = False
    ) -> Seed:
        gold = self.gold(entry)
        if entry.holds_sets:
            (file,) = read_several([folder], None, sets=True)
            return measure_set_entry(file, gold, entry.sample, quick=quick)[0]
        return measure_entry(read_predictions(folder), gold, as_written=as_written)[0]

    def overlap(self, entry: Entry) -> str | None:
        """Say how the entry's model may have seen its rows, whatever the entry itself says."""
        training = self._own_data.get(entry.training_data or "", entry.training_data)
        return self._training.overlap(self.gold(entry), training, entry.initial_weights)
