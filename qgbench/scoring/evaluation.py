"""One system's predictions on one split, with each metric's counts computed once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from qgbench.errors import unknown_name
from qgbench.scoring import interrogatives
from qgbench.scoring.answerability import answerability
from qgbench.scoring.bleu import BLEU
from qgbench.scoring.checks import find_warnings
from qgbench.scoring.gold import Gold
from qgbench.scoring.inclusion import answer_inclusion
from qgbench.scoring.meteor.metric import METEOR
from qgbench.scoring.metric import Array, Segment
from qgbench.scoring.protocols import group_rows
from qgbench.scoring.result import Answerability, ProtocolScores, Scores
from qgbench.scoring.rouge import ROUGE_L
from qgbench.scoring.significance import interval, resampled_scores
from qgbench.scoring.variants import VARIANTS, package_versions
from qgbench.text.normalize import normalize

# Raise it whenever the same input would get another score.
SCORER_VERSION = 1
METRICS = {"bleu": BLEU, "meteor": METEOR, "rouge-l": ROUGE_L, **VARIANTS}
DEFAULT_METRICS = ("bleu", "meteor", "rouge-l")
# It is slow and reported apart, so it comes on top of the others, and "all" leaves it out.
ANSWERABILITY = "answerability"


def choose_metrics(names: Sequence[str] | None) -> list[str]:
    for name in names or ():
        if name not in (known := (*METRICS, ANSWERABILITY, "all")):
            raise unknown_name("metric", name, known)
    chosen = {*(names or ())} - {ANSWERABILITY} or DEFAULT_METRICS
    return [name for name in METRICS if name in chosen or "all" in chosen]


class Evaluation:
    def __init__(
        self,
        gold: Gold,
        predictions: Sequence[str],
        metrics: Sequence[str],
        protocols: Sequence[str],
        had_ids: bool,
        reader: str | None = None,
    ) -> None:
        self.gold, self.natural, self.metrics, self.protocols = (
            gold,
            predictions,
            metrics,
            protocols,
        )
        self.cleaned = list(map(gold.clean, predictions))
        self._had_ids, self._reader = had_ids, reader
        self._counts: dict[tuple[str, str], Array] = {}
        self._samples: dict[str, dict[str, Array]] = {}

    def counts(self, protocol: str, name: str) -> Array:
        if (protocol, name) not in self._counts:
            # One call for all protocols lets a metric share its work between them.
            protocols = self.protocols if protocol in self.protocols else [protocol]
            parts = [self._segments(each, METRICS[name].natural) for each in protocols]
            counts = METRICS[name].count([segment for part in parts for segment in part])
            for each, part in zip(protocols, parts, strict=True):
                self._counts[each, name], counts = counts[: len(part)], counts[len(part) :]
        return self._counts[protocol, name]

    def _segments(self, protocol: str, natural: bool) -> list[Segment]:
        texts = self.natural if natural else self.cleaned
        references = self.gold.questions if natural else self.gold.references
        if protocol == "row":
            return list(map(Segment, texts, references))
        return [
            Segment(texts[kept], tuple(text for row in rows for text in references[row]))
            for kept, rows in group_rows(protocol, self.gold)
        ]

    def scores(self, protocol: str, groups: Sequence[int] | None = None) -> dict[str, float]:
        """Every metric over all groups, or over those given."""
        values: dict[str, Array] = {}
        for name in self.metrics:
            counts = self.counts(protocol, name)
            values |= METRICS[name].formula((counts if groups is None else counts[groups]).sum(0))
        return {name: float(value) for name, value in values.items()}

    def samples(self, protocol: str) -> dict[str, Array]:
        if protocol not in self._samples:
            parts = [resampled_scores(METRICS[m], self.counts(protocol, m)) for m in self.metrics]
            self._samples[protocol] = {key: value for part in parts for key, value in part.items()}
        return self._samples[protocol]

    @cached_property
    def normalized(self) -> tuple[list[str], list[str]]:
        """The predictions and each row's first reference, as the diagnostics need them."""
        first = [texts[0] for texts in self.gold.references]
        if self.gold.tokenize:
            return self.cleaned, first
        return list(map(normalize, self.cleaned)), list(map(normalize, first))

    @cached_property
    def types(self) -> list[list[str]]:
        """The predictions' question types, then the references'."""
        keywords = self.gold.keyword_queries
        return [[interrogatives.question_type(t, keywords) for t in s] for s in self.normalized]

    @cached_property
    def answers(self) -> list[str] | None:
        return self.gold.answers and list(map(normalize, self.gold.answers))

    @cached_property
    def _answerability(self) -> Answerability | None:
        return answerability(self._reader, self.natural, self.gold) if self._reader else None

    def result(self, intervals: bool, breakdowns: dict[str, Any]) -> Scores:
        names = interrogatives.type_names(self.gold.keyword_queries)
        confusion = interrogatives.confusion(self.types[1], self.types[0], names)
        warnings = list(find_warnings(self.gold, self.natural, self.cleaned, self._had_ids))
        if self._reader and self.gold.in_squad_train:
            warnings.append(
                "These rows come from SQuAD's train set. A reader that was trained on SQuAD, as "
                "the default one was, has seen their paragraphs, gold questions and answers."
            )
        return Scores(
            data=self.gold.data,
            split=self.gold.split,
            rows=len(self.cleaned),
            protocols={name: self._protocol_scores(name, intervals) for name in self.protocols},
            answer_inclusion=answer_inclusion(*self.normalized, self.answers)
            if self.answers
            else None,
            interrogative_recall=interrogatives.recalls(confusion),
            interrogative_confusion=confusion,
            breakdowns=breakdowns,
            warnings=warnings,
            answerability=self._answerability,
        )

    def _protocol_scores(self, protocol: str, intervals: bool) -> ProtocolScores:
        bounds = {k: interval(v) for k, v in self.samples(protocol).items()} if intervals else None
        groups = len(self.counts(protocol, self.metrics[0]))
        signature = self._signature(protocol)
        return ProtocolScores(groups, signature, intervals=bounds, **self.scores(protocol))

    def _signature(self, protocol: str) -> str:
        gold = self.gold
        name = f"{gold.data}(nonstandard)" if gold.difference else gold.data or "references"
        fields = {
            "data": name,
            "fingerprint": gold.fingerprint,
            "split": gold.split,
            "subset": gold.subset,
            "protocol": protocol,
            "tok": "ptb-lower" if gold.tokenize else "none",
            "reader": self._answerability and self._answerability.reader,
            "qgbench-scorer": SCORER_VERSION,
        }
        own = [f"{key}:{value}" for key, value in fields.items() if value]
        return "|".join([*own, *package_versions(self.metrics)])
