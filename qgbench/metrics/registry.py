"""Every metric by its name."""

from collections.abc import Sequence

from qgbench.base.errors import unknown_name
from qgbench.metrics import (
    answerability,
    bleu,
    inclusion,
    interrogatives,
    packaged,
    rouge,
    sentence_bleu,
)
from qgbench.metrics.meteor import counts as meteor
from qgbench.metrics.metric import Metric, Output

METRICS: dict[str, type[Metric]] = {
    "bleu": bleu.Bleu,
    "meteor": meteor.Meteor,
    "rouge-l": rouge.RougeL,
    "sentence-bleu": sentence_bleu.SentenceBleu,
    "sacrebleu": packaged.SacreBleu,
    "rouge-score": packaged.RougeScore,
    "answer-inclusion": inclusion.Inclusion,
    "interrogative-recall": interrogatives.InterrogativeRecall,
    "answerability": answerability.ReaderAgreement,
}


def choose_metrics(names: Sequence[str]) -> list[str]:
    """Those that run always are left to the caller, which knows whether their needs are met."""
    if unknown := [name for name in names if name not in (*METRICS, "all")]:
        raise unknown_name("metric", unknown[0], (*METRICS, "all"))
    main = [name for name, metric in METRICS.items() if metric.runs in ("default", "on request")]
    implied = () if {*main} & {*names} else [n for n in main if METRICS[n].runs == "default"]
    return [name for name in METRICS if name in (*names, *(main if "all" in names else implied))]


def outputs() -> dict[str, Output]:
    """In the order of a table's columns, where those that are neither good nor bad come last."""
    every = [item for metric in METRICS.values() for item in metric.outputs.items()]
    return dict(sorted(every, key=lambda item: not item[1].better))
