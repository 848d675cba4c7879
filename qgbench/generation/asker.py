"""A trained model, with the annotation that its training data had."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import LABELS
from qgbench.annotate.tagger import Tagger
from qgbench.data.rows import Row as SourceRow
from qgbench.data.shards import load_tagger, tool_versions
from qgbench.errors import QGBenchError
from qgbench.files import StrPath
from qgbench.generation.passages import Passage
from qgbench.models.base import Row
from qgbench.training.baselines import load_baseline
from qgbench.training.decoding import ranked, search_rows
from qgbench.training.folder import RunFolder
from qgbench.training.hardware import Hardware, choose_device
from qgbench.training.search import Hypothesis
from qgbench.training.settings import resolve
from qgbench.training.system import System, load_system, new_system

log = logging.getLogger(__name__)


class Asker:
    def __init__(self, model: StrPath, settings: Mapping[str, Any], device: str | None) -> None:
        self.hardware, folder = Hardware(choose_device(device)), RunFolder(Path(model))
        self.data: dict[str, Any] = {"tagger": "spacy", "entities": "names"}
        if folder.record.exists() or folder.tables.exists():
            self.data |= folder.read_finished()["data"]
            self.system = load_system(folder, settings)
        else:
            self.system = _from_hub(str(model), settings)
        self.system.model.to(self.hardware.device)
        self.columns = self.system.codec.columns_for(self.system.settings.model)

    @cached_property
    def tagger(self) -> Tagger:
        here, there = tool_versions(self.data["tagger"]), self.data.get("versions", {})
        if changed := [k for k in here if k != "qgbench" and there.get(k, here[k]) != here[k]]:
            pairs = ", ".join(f"{name} {there[name]}, not {here[name]}" for name in changed)
            log.warning("The run's data was annotated with %s. Some tags may differ.", pairs)
        return load_tagger(self.data["tagger"])

    def annotated(self, rows: Sequence[Row]) -> Sequence[Row]:
        if rows[0].keys() >= set(self.columns):
            return rows
        return annotate(rows, self.tagger, LABELS[self.data["entities"]])

    def search(
        self, rows: Sequence[Row], wanted: int = 1
    ) -> Iterator[tuple[int, list[Hypothesis]]]:
        """Each annotated row's index and hypotheses, the best first."""
        settings, _, codec, model = self.system
        training, penalty = settings.training, settings.training.length_penalties[0]
        if wanted > 1:  # some hypotheses come to the same text
            training = replace(training, beam=max(training.beam, wanted + 2))
            wanted += 2
        for index, found in search_rows(
            model, codec, rows, training, self.hardware, penalty, wanted
        ):
            yield index, ranked(found, penalty)


def as_row(passage: Passage) -> Row:
    assert passage.answer
    key, title, paragraph, (start, end) = (
        passage.id,
        passage.title,
        passage.paragraph,
        passage.answer,
    )
    return SourceRow(key, title, paragraph, "?", paragraph[start:end], start).columns()


def _from_hub(name: str, settings: Mapping[str, Any]) -> System:
    baseline = load_baseline("t5")
    values = baseline.preset("paper") | {"length_penalties": [1], **settings, "weights": name}
    if name == "random" or (not Path(name).exists() and Path(name).parts[:1] == ("runs",)):
        raise QGBenchError(f"There is no run in {name}. Check the path.")
    system = new_system(resolve(baseline.model, values, f"The settings of {name}"), [], 0)
    if system.model.initialize().missing:
        raise QGBenchError(
            f"{name} doesn't know the token {values['highlight']}, so it wasn't trained to ask "
            "about a highlighted answer. Name its own token with --set highlight=TOKEN, or train "
            f"it: qgbench run-baseline t5 --set weights={name}"
        )
    return system
