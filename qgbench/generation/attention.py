"""Where a recurrent model looks while it writes each word of its question."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import torch

from qgbench.errors import QGBenchError
from qgbench.generation.asker import Asker, as_row
from qgbench.generation.passages import Passage, answer_span
from qgbench.models.base import Row, WordCodec
from qgbench.training.batches import collate


class AttentionMap(NamedTuple):
    answer: str
    question: str
    source: list[str]
    generated: list[str]
    weights: list[list[float]]  # a row per generated token, summing to 1 over the source


def attention_maps(
    asker: Asker, passage: str, answers: Sequence[str], starts: Sequence[int] = ()
) -> list[AttentionMap]:
    if not isinstance(codec := asker.system.codec, WordCodec):
        raise QGBenchError("Attention maps are for the recurrent models. Choose a run of one.")
    if starts and len(starts) != len(answers):
        raise QGBenchError("Give an --answer-start for every --answer, or for none.")
    remedy = "Give --answer a part of the passage, and --answer-start if it occurs twice."
    pairs = zip_longest(answers, starts)
    spans = [answer_span("--answer", passage, text, start, remedy) for text, start in pairs]
    rows = asker.annotated([as_row(Passage("", "", passage, span)) for span in spans])
    maps = {}
    for index, (best, *_) in asker.search(rows):
        row, tokens = rows[index], codec.tokens(rows[index], best.ids)
        weights = _weights(asker, row, best.ids)
        maps[index] = AttentionMap(row["answer"], codec.decode(row, best.ids), *tokens, weights)
    return [maps[index] for index in sorted(maps)]


@torch.no_grad()
def _weights(asker: Asker, row: Row, ids: list[int]) -> list[list[float]]:
    _, _, codec, model = asker.system
    steps: list[list[float]] = []
    with model.get_submodule("attention").register_forward_hook(
        lambda _, __, output: steps.append(output[0].softmax(-1).flatten().tolist())
    ):
        model(collate([codec.encode(row) | {"target": ids}], asker.hardware.device))
    return steps
