"""Every metric by its name."""

from collections.abc import Iterable, Sequence

from qgbench.base.errors import unknown_name
from qgbench.metrics import (
    answerability,
    bertscore,
    bleu,
    inclusion,
    interrogatives,
    packaged,
    q_bleu,
    qa_consistency,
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
    "chrf": packaged.Chrf,
    "rouge-score": packaged.RougeScore,
    "q-bleu": q_bleu.QBleu,
    "bertscore": bertscore.BertScore,
    "qa-consistency": qa_consistency.QAConsistency,
    "answer-inclusion": inclusion.Inclusion,
    "interrogative-recall": interrogatives.InterrogativeRecall,
    "answerability": answerability.ReaderAgreement,
}


def choose_metrics(names: Sequence[str], english: bool = True) -> list[str]:
    """Those that run always are left to the caller, which knows whether their needs are met."""
    if unknown := [name for name in names if name not in (*METRICS, "all")]:
        raise unknown_name("metric", unknown[0], (*METRICS, "all"))
    main = [name for name, metric in METRICS.items() if metric.runs in ("default", "on request")]
    implied = () if {*main} & {*names} else [n for n in main if METRICS[n].runs == "default"]
    chosen = [*names, *(main if "all" in names else implied)]
    chosen += ["chrf"] * (not english and "meteor" in chosen)  # which stands in for it
    return [name for name in METRICS if name in chosen]


def outputs() -> dict[str, Output]:
    return {key: each for metric in METRICS.values() for key, each in metric.outputs.items()}


def output(key: str) -> Output:
    """A user's own metric goes by its key."""
    return outputs().get(key) or Output(key)


def in_order(keys: Iterable[str]) -> list[str]:
    """As a table's columns are, where those that are neither good nor bad come last."""
    places = {key: at for at, key in enumerate(outputs())}
    return sorted(keys, key=lambda key: (not output(key).better, places.get(key, len(places))))
