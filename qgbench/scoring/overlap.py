"""Whether a model's initial weights have seen the split that it is tested on."""

import re

from qgbench.scoring.gold import Gold

# T5's pre-training included SQuAD's train set, as did Flan-T5's tuning and that of its namesakes.
_SAW_SQUAD_TRAIN = re.compile(
    r"(?<![a-z])t5-(small|base|large|3b|11b|x?xl)|lmqg/.*squad", re.IGNORECASE
)


def saw_squad_train(initial_weights: str | None) -> bool:
    return bool(_SAW_SQUAD_TRAIN.search(initial_weights or ""))


def overlap_of_weights(test: Gold, initial_weights: str | None) -> str | None:
    if test.in_squad_train and saw_squad_train(initial_weights):
        return "its initial weights have seen SQuAD's train set, which holds this test split"
    return None
