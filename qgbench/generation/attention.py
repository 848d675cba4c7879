"""Where a recurrent model looks while it writes each word of its question."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import torch

from qgbench.base.errors import QGBenchError
from qgbench.decoding.beam_generator import BeamGenerator
from qgbench.decoding.generator import Generator
from qgbench.generation.annotating import Annotator
from qgbench.generation.passages import Passage, answer_span
from qgbench.models.base import Row, collate
from qgbench.models.changes.codec import WordCodec

_REMEDY = "Give --answer a part of the passage, and --answer-start if it occurs twice."


class AttentionMap(NamedTuple):
    answer: str
    question: str
    source: list[str]
    generated: list[str]
    weights: list[list[float]]  # a row per generated token, summing to 1 over the source


def attention_maps(
    generator: Generator, passage: str, answers: Sequence[str], starts: Sequence[int] = ()
) -> list[AttentionMap]:
    """Ask about each answer, and record the attention behind its question."""
    if not isinstance(generator, BeamGenerator) or not isinstance(generator.codec, WordCodec):
        raise QGBenchError("Attention maps are for the recurrent models. Choose a run of one.")
    if starts and len(starts) != len(answers):
        raise QGBenchError("Give an --answer-start for every --answer, or for none.")
    spans = [
        answer_span("--answer", passage, text, start, _REMEDY)
        for text, start in zip_longest(answers, starts)
    ]
    plain_rows = [Passage("", "", passage, span).columns() for span in spans]
    rows = Annotator(generator).annotate(plain_rows)
    hypotheses = {}
    for batch in generator.search(rows, generator.settings.length_penalties[0]):
        hypotheses.update(batch)
    maps = []
    for index, row in enumerate(rows):
        ids = hypotheses[index][0].ids
        source, generated = generator.codec.tokens(generator.codec.changed(row), ids)
        question = generator.codec.decode(row, ids)
        weights = _weights(generator, row, ids)
        maps.append(AttentionMap(row["answer"], question, source, generated, weights))
    return maps


@torch.no_grad()
def _weights(generator: BeamGenerator, row: Row, ids: list[int]) -> list[list[float]]:
    """Run the model over its own question, and note its attention at each step."""
    steps: list[list[float]] = []

    def note(module: Any, inputs: Any, output: Any) -> None:
        steps.append(output[0].softmax(-1).flatten().tolist())

    example = generator.codec.encode(row) | {"target": ids}
    with generator.model.get_submodule("attention").register_forward_hook(note):
        generator.model(collate([example], generator.hardware.device))
    return steps
