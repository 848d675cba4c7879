"""The choice of a length penalty on dev."""

from collections.abc import Mapping
from typing import NamedTuple

from qgbench.metrics.bleu import Bleu
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.gold import Gold


class Selection(NamedTuple):
    bleu4: float
    length_ratio: float
    length_penalty: float
    questions: dict[str, str]  # by id


def select_penalty(candidates: Mapping[float, list[str]], gold: Gold) -> Selection:
    """The penalty whose questions have the best BLEU-4 under `row`."""
    scores = {
        k: Evaluation(gold, v, [Bleu()], ["row"]).scores("row") for k, v in candidates.items()
    }
    best = max(scores, key=lambda penalty: scores[penalty]["bleu4"])
    questions = dict(zip(gold.ids, candidates[best], strict=True))
    return Selection(scores[best]["bleu4"], scores[best]["length_ratio"], best, questions)
