"""Questions for prepared rows, and the choice of a length penalty on dev."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from qgbench.models.base import Codec, Model, Row
from qgbench.progress import progress_bar
from qgbench.scoring.bleu import BLEU
from qgbench.scoring.gold import Gold
from qgbench.scoring.metric import Segment
from qgbench.training.batches import collate, decoding_order
from qgbench.training.hardware import Hardware
from qgbench.training.search import Hypothesis, beam_search
from qgbench.training.settings import TrainingSettings

CPU_DECODE_ROWS = 64


class Selection(NamedTuple):
    bleu4: float
    length_ratio: float
    length_penalty: float
    questions: list[str]


def rows_at_once(model: Model, settings: TrainingSettings, hardware: Hardware) -> int:
    on_gpu = hardware.device.type == "cuda"
    return settings.decode_batch_size or (model.gpu_decode_rows if on_gpu else CPU_DECODE_ROWS)


def search_rows(
    model: Model,
    codec: Codec,
    rows: Sequence[Row],
    settings: TrainingSettings,
    hardware: Hardware,
    length_penalty: float,
    wanted: int = 1,
) -> Iterator[tuple[int, list[Hypothesis]]]:
    """Each row's index and finished hypotheses, the longest rows first."""
    examples = [codec.encode(row) for row in rows]
    model.eval()
    for indices in decoding_order(examples, rows_at_once(model, settings, hardware)):
        with hardware.autocast():
            found = beam_search(
                model,
                collate([examples[index] for index in indices], hardware.device),
                beam=settings.beam,
                max_length=settings.max_length,
                length_penalty=length_penalty,
                end=codec.end,
                banned=codec.banned,
                no_repeat=settings.no_repeat,
                wanted=wanted,
            )
        yield from zip(indices, found, strict=True)


def ranked(hypotheses: Sequence[Hypothesis], length_penalty: float) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score(length_penalty))


def decode(
    model: Model,
    codec: Codec,
    rows: Sequence[Row],
    settings: TrainingSettings,
    hardware: Hardware,
    penalties: Sequence[float],
) -> list[list[str]]:
    """For each length penalty, a question per row. One search serves them all."""
    questions = [[""] * len(rows) for _ in penalties]

    @cache
    def text(index: int, ids: tuple[int, ...]) -> str:
        return codec.decode(rows[index], ids)

    with progress_bar("Decoding", len(rows), "row") as bar:
        for index, found in search_rows(model, codec, rows, settings, hardware, max(penalties)):
            for penalty, column in zip(penalties, questions, strict=True):
                if found:
                    column[index] = text(index, tuple(ranked(found, penalty)[0].ids))
            bar.update()
    return questions


def select_penalty(
    candidates: Sequence[list[str]], penalties: Sequence[float], gold: Gold
) -> Selection:
    """The penalty whose questions have the best BLEU-4 under `row`."""
    options = []
    for questions, penalty in zip(candidates, penalties, strict=True):
        segments = list(map(Segment, map(gold.clean, questions), gold.references))
        scores = BLEU.formula(BLEU.count(segments).sum(0))
        bleu4, length_ratio = float(scores["bleu4"]), float(scores["length_ratio"])
        options.append(Selection(bleu4, length_ratio, penalty, questions))
    return max(options, key=lambda option: option.bleu4)
