"""Where a recurrent model looks while it writes each word of its question."""

from collections import ChainMap
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import torch

from qgbench.base.errors import QGBenchError
from qgbench.decoding.beam_generator import BeamGenerator
from qgbench.decoding.generator import Generator
from qgbench.generation.annotating import Annotator
from qgbench.generation.passages import Passage, answer_span
from qgbench.models.base import Row, WordCodec, collate


class AttentionMap(NamedTuple):
    answer: str
    question: str
    source: list[str]
    generated: list[str]
    weights: list[list[float]]  # a row per generated token, summing to 1 over the source


def attention_maps(
    generator: Generator, passage: str, answers: Sequence[str], starts: Sequence[int] = ()
) -> list[AttentionMap]:
    if not (
        isinstance(generator, BeamGenerator) and isinstance(codec := generator.codec, WordCodec)
    ):
        raise QGBenchError("Attention maps are for the recurrent models. Choose a run of one.")
    if starts and len(starts) != len(answers):
        raise QGBenchError("Give an --answer-start for every --answer, or for none.")
    remedy = "Give --answer a part of the passage, and --answer-start if it occurs twice."
    pairs = zip_longest(answers, starts)
    spans = [answer_span("--answer", passage, text, start, remedy) for text, start in pairs]
    rows = Annotator(generator)([Passage("", "", passage, span).columns() for span in spans])
    found = ChainMap(*generator.search(rows, generator.settings.length_penalties[0]))
    return [
        AttentionMap(
            row["answer"],
            codec.decode(row, ids),
            *codec.tokens(row, ids),
            _weights(generator, row, ids),
        )
        for row, ids in ((row, found[at][0].ids) for at, row in enumerate(rows))
    ]


@torch.no_grad()
def _weights(generator: BeamGenerator, row: Row, ids: list[int]) -> list[list[float]]:
    codec, model = generator.codec, generator.model
    steps: list[list[float]] = []
    with model.get_submodule("attention").register_forward_hook(
        lambda _, __, output: steps.append(output[0].softmax(-1).flatten().tolist())
    ):
        model(collate([codec.encode(row) | {"target": ids}], generator.hardware.device))
    return steps
