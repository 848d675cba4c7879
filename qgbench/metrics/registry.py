"""Every metric by its name."""

import math
from collections.abc import Collection, Iterable

from qgbench.base.errors import unknown_name
from qgbench.metrics import (
    answerability,
    bertscore,
    bleu,
    chrf,
    failures,
    inclusion,
    interrogatives,
    packaged,
    q_bleu,
    qa_consistency,
    rouge,
    sentence_bleu,
    sets,
)
from qgbench.metrics.judge import judge
from qgbench.metrics.meteor import counts as meteor
from qgbench.metrics.metric import Metric, Option, Output
from qgbench.text.language import ENGLISH, Language

METRICS: dict[str, type[Metric]] = {
    "bleu": bleu.Bleu,
    "meteor": meteor.Meteor,
    "rouge-l": rouge.RougeL,
    "sentence-bleu": sentence_bleu.SentenceBleu,
    "sacrebleu": packaged.SacreBleu,
    "chrf": chrf.Chrf,
    "rouge-score": packaged.RougeScore,
    "q-bleu": q_bleu.QBleu,
    "bertscore": bertscore.BertScore,
    "qa-consistency": qa_consistency.QAConsistency,
    "judge": judge.Judge,
    "failures": failures.Failures,
    "answer-inclusion": inclusion.Inclusion,
    "interrogative-recall": interrogatives.InterrogativeRecall,
    "answerability": answerability.ReaderAgreement,
}

DEFAULTS = ("bleu", "meteor", "rouge-l")
# These cost next to nothing, so they are shown beside any others.
DIAGNOSTICS = ("answer-inclusion", "interrogative-recall")


def choose_metrics(names: Collection[str], language: Language = ENGLISH) -> list[str]:
    """List the metrics that `names` ask for, in the order of `METRICS`.

    A name adds its metric to the defaults, and naming any of the defaults narrows them to those.
    """
    for name in names:
        if name not in (*METRICS, "all"):
            raise unknown_name("metric", name, (*METRICS, "all"))
    if "all" in names:
        return [name for name, each in METRICS.items() if name in names or not each.needs_options]
    chosen = {*names, *DIAGNOSTICS}
    if chosen.isdisjoint(DEFAULTS):
        chosen.update(DEFAULTS)
    if "meteor" in chosen and not language.is_english:
        chosen.add("chrf")  # which stands in for it
    return [name for name in METRICS if name in chosen]


def options() -> dict[str, Option]:
    """Every metric's options, by their keywords."""
    return {name: each for metric in METRICS.values() for name, each in metric.options().items()}


def outputs() -> dict[str, Output]:
    """Every metric's outputs, by their keys."""
    of_rows = {key: each for metric in METRICS.values() for key, each in metric.outputs.items()}
    return of_rows | sets.OUTPUTS


def output(key: str) -> Output:
    """Describe the score with this key. A user's own metric is labelled by its key."""
    return outputs().get(key) or Output(key, limits=(-math.inf, math.inf))


def in_order(keys: Iterable[str]) -> list[str]:
    """Sort scores as a table's columns are, with those that are neither good nor bad last."""
    places = {key: at for at, key in enumerate(outputs())}
    return sorted(keys, key=lambda key: (not output(key).better, places.get(key, len(places))))
