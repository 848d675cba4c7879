"""One system's predictions beside their gold rows, with each metric's numbers computed once."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from qgbench.metrics.metric import Array, Metric, Segment
from qgbench.scoring.gold import Gold
from qgbench.scoring.protocols import group_rows
from qgbench.scoring.result import ProtocolScores, Scores, Several
from qgbench.scoring.several import oracle, several
from qgbench.scoring.significance import interval, resampled_sums
from qgbench.scoring.warning_signs import find_warnings

# Raise it whenever the same input would get another score.
SCORER_VERSION = 1


class Evaluation:
    def __init__(
        self,
        gold: Gold,
        predictions: Sequence[str],
        metrics: Sequence[Metric],
        protocols: Sequence[str],
        had_ids: bool = True,
        further: Sequence[Sequence[str]] = (),
    ) -> None:
        """`further` holds each row's questions after its first, if any row has more."""
        self.gold, self.natural, self.metrics = gold, predictions, metrics
        self.cleaned = list(map(gold.clean, predictions))
        self.protocols, self._had_ids, self._further = protocols, had_ids, further
        self.outputs = {key: each for metric in metrics for key, each in metric.outputs.items()}
        self._groups = {name: group_rows(name, gold) for name in protocols if name != "row"}
        self.segments = list(map(self._rows, metrics))
        # Metric by metric, for each protocol.
        counted = list(map(self._count, metrics, self.segments))
        self.counts = {name: [each[name] for each in counted] for name in ("row", *self._groups)}
        self._samples: dict[str, dict[str, Array]] = {}

    def _rows(self, metric: Metric) -> list[Segment]:
        gold = self.gold
        texts, references = self.cleaned, gold.references
        if metric.text in ("natural", "written"):
            texts, references = list(self.natural), gold.questions
        elif metric.text == "tokenised" and not gold.tokenize:
            texts, references = list(map(gold.language.normalize, texts)), gold.normalized
        more = (gold.column(name, metric) for name in Segment._fields[2:])
        return list(map(Segment, texts, references, *more))

    def _count(self, metric: Metric, rows: list[Segment]) -> dict[str, Array]:
        if "references" not in metric.needs:
            counts = metric.count(rows)
            kept = {name: counts[[g.kept for g in each]] for name, each in self._groups.items()}
            return {"row": counts, **kept}
        parts = {"row": rows} | {
            name: [
                rows[kept]._replace(
                    references=tuple(t for at in members for t in rows[at].references)
                )
                for kept, members in groups
            ]
            for name, groups in self._groups.items()
        }
        # One call for all protocols lets a metric share its work between them.
        counts = metric.count(list(chain(*parts.values())))
        ends = np.cumsum([len(part) for part in parts.values()])
        return dict(zip(parts, np.split(counts, ends), strict=False))

    def _formulas(self, sums: Sequence[Array]) -> dict[str, Array]:
        parts = (metric.formula(each) for metric, each in zip(self.metrics, sums, strict=True))
        return {key: value for part in parts for key, value in part.items()}

    def scores(
        self, protocol: str, groups: Sequence[int] | slice = slice(None)
    ) -> dict[str, float]:
        """Every metric over all groups, or over those given."""
        sums = [counts[groups].sum(0) for counts in self.counts[protocol]]
        return {key: float(value) for key, value in self._formulas(sums).items()}

    def per_row(self, merits: bool = False) -> dict[str, Array]:
        each = zip(self.metrics, self.counts["row"], strict=True)
        parts = ((metric.merits if merits else metric.formula)(counts) for metric, counts in each)
        return {key: values for part in parts for key, values in part.items()}

    def samples(self, protocol: str) -> dict[str, Array]:
        if protocol not in self._samples:
            self._samples[protocol] = self._formulas(resampled_sums(self.counts[protocol]))
        return self._samples[protocol]

    def gathered(self, method: str) -> dict[str, Any]:
        """The metrics' `labels` or `details`."""
        each = zip(self.metrics, self.segments, self.counts["row"], strict=True)
        return {k: v for metric, *seen in each for k, v in getattr(metric, method)(*seen).items()}

    def result(self, intervals: bool) -> Scores:
        details = self.gathered("details")
        warnings = list(find_warnings(self.gold, self.natural, self.cleaned, self._had_ids))
        if self.gold.in_squad_train and {"answerability_f1", "qa_consistency"} & {*self.outputs}:
            warnings.append(
                "These rows come from SQuAD's train set. A reader that was trained on SQuAD, as "
                "the default one was, has seen their paragraphs, gold questions and answers."
            )
        return Scores(
            data=self.gold.data,
            split=self.gold.split,
            rows=len(self.cleaned),
            protocols={name: self._protocol_scores(name, intervals) for name in self.protocols},
            several=self._several() if any(self._further) else None,
            warnings=warnings,
            **details,
        )

    def _several(self) -> Several:
        rows = [row for row, texts in enumerate(self._further) for _ in texts]
        more = Evaluation(self.gold.take(rows), [*chain(*self._further)], self.metrics, ["row"])
        owners, oracles = [*range(len(self.natural)), *rows], dict[str, float]()
        for metric, *counts in zip(
            self.metrics, self.counts["row"], more.counts["row"], strict=True
        ):
            oracles |= oracle(metric, np.concatenate(counts), owners)
        normalize = self.gold.language.normalize
        asked = zip(self.natural, self._further, strict=True)
        return several([list(map(normalize, [first, *rest])) for first, rest in asked], oracles)

    def signature(self, protocol: str) -> str:
        gold = self.gold
        tokens = "ptb-lower" if gold.language.is_english else "intl-fold"
        fields = {
            "data": f"{gold.data}(nonstandard)"
            if gold.difference
            else gold.data or ("references" if gold.questions[0] else "passages"),
            "fingerprint": gold.fingerprint,
            "answers": gold.answers_digest,
            "split": gold.split,
            "subset": gold.subset,
            "protocol": protocol,
            "lang": not gold.language.is_english and gold.language.code,
            "tok": tokens if gold.tokenize else "none",
            "residue": gold.stripped and "stripped",
            "qgbench-scorer": SCORER_VERSION,
        }
        parts = [f"{key}:{value}" for key, value in fields.items() if value]
        return "|".join([*parts, *filter(None, (m.signature() for m in self.metrics))])

    def _protocol_scores(self, protocol: str, intervals: bool) -> ProtocolScores:
        bounds = {k: interval(v) for k, v in self.samples(protocol).items()} if intervals else None
        groups = len(self.counts[protocol][0])
        return ProtocolScores._of(groups, self.signature(protocol), self.scores(protocol), bounds)
