"""One set of predictions beside their gold rows, with each metric's numbers computed once."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from qgbench.metrics.metric import Array, Metric, Segment
from qgbench.scoring.gold import Gold
from qgbench.scoring.protocols import group_rows
from qgbench.scoring.significance import Blocks
from qgbench.store.resamples import Resamples
from qgbench.store.signature import Signature
from qgbench.text.forms import natural

# Raise it whenever the same input would get another score.
SCORER_VERSION = 2


class Evaluation:
    """Measures predictions that are already in the order of the gold rows."""

    def __init__(
        self,
        gold: Gold,
        predictions: Sequence[str],
        metrics: Sequence[Metric],
        protocols: Sequence[str],
        normal_form: Callable[[str], str] | None = None,
    ) -> None:
        self.gold = gold
        self.predictions = predictions
        self.metrics = metrics
        self.protocols = protocols
        self._groups = {name: group_rows(name, gold) for name in ("row", *protocols)}
        self._normal_form = normal_form or gold.normal_form
        scored_form = self._normal_form if gold.tokenize else gold.scored_form
        self._scored = list(map(scored_form, predictions))
        self._segments = [self._segments_for(metric) for metric in metrics]
        counted = list(map(self._count, metrics, self._segments))
        # By protocol, then in the order of the metrics: arrays of shape [groups, numbers].
        self.counts = {name: [each[name] for each in counted] for name in self._groups}
        # A user's metric may name its values only as it returns them.
        self.outputs = {key: each for metric in metrics for key, each in metric.outputs.items()}

    def scores(
        self, protocol: str, groups: Sequence[int] | slice = slice(None)
    ) -> dict[str, float]:
        """Compute every score over all groups, or over those given."""
        sums = [counts[groups].sum(0) for counts in self.counts[protocol]]
        return {key: float(value) for key, value in self._formulas(sums).items()}

    def per_row(self) -> dict[str, Array]:
        """Compute every score for each row alone."""
        return self._formulas(self.counts["row"])

    def merits(self) -> dict[str, Array]:
        """Compute the scores by which single rows are ranked."""
        merits: dict[str, Array] = {}
        for metric, counts in zip(self.metrics, self.counts["row"], strict=True):
            merits |= metric.merits(counts)
        return merits

    def resamples(self, protocol: str, groups: Sequence[int] | slice = slice(None)) -> Resamples:
        """Measure how every score moves when each block of articles is left out of the groups."""
        every = self._groups[protocol]
        chosen = every[groups] if isinstance(groups, slice) else [every[at] for at in groups]
        blocks = Blocks.of(self.gold, [group.kept for group in chosen])
        whole = self.scores(protocol, groups)
        sums = [blocks.sums_without_each(each[groups]) for each in self.counts[protocol]]
        without = self._formulas(sums)
        shifts = {key: (without[key] - whole[key]).tolist() for key in whole}
        return Resamples(blocks.unit, blocks.units, shifts)

    def labels(self) -> dict[str, Sequence[str]]:
        """Gather the metrics' columns of text for the per-row file."""
        labels: dict[str, Sequence[str]] = {}
        for metric, segments, counts in self._row_by_row():
            labels.update(metric.labels(segments, counts))
        return labels

    def details(self) -> dict[str, Any]:
        """Gather what the metrics report besides their scores."""
        details: dict[str, Any] = {}
        for metric, segments, counts in self._row_by_row():
            details.update(metric.details(segments, counts))
        return details

    def warnings(self) -> list[str]:
        """Gather what the metrics warn of, such as rows that they couldn't rate."""
        measured = self._row_by_row()
        return [text for metric, _, counts in measured for text in metric.warnings(counts)]

    def signature(self) -> Signature:
        """Record the conditions of these scores."""
        gold = self.gold
        return Signature(
            data=gold.data or ("references" if gold.has_references else "passages"),
            nonstandard=bool(gold.difference),
            fingerprint=gold.fingerprint,
            answers=gold.answers_digest,
            split=gold.split,
            subset=gold.subset,
            language=gold.language.code,
            tokens=gold.language.tokens_name if gold.tokenize else "none",
            lower_cased=gold.lost_case and any(metric.case_sensitive for metric in self.metrics),
            residue="kept" if gold.as_written else None,
            scorer=SCORER_VERSION,
            metrics=tuple(filter(None, (metric.signature() for metric in self.metrics))),
        )

    def _row_by_row(self) -> list[tuple[Metric, list[Segment], Array]]:
        return list(zip(self.metrics, self._segments, self.counts["row"], strict=True))

    def _segments_for(self, metric: Metric) -> list[Segment]:
        """Give each row with the fields that a metric needs, in the form that it takes."""
        predictions, references = self._questions_for(metric)
        gold = self.gold
        forms: dict[str, Callable[[str], str]] = {
            "scored": gold.own_scored_form,
            "tokenised": gold.own_tokens,
        }
        form = forms.get(metric.text, str)
        columns = [
            map(form, gold.column(name) or ()) if name in metric.needs else [""] * len(gold.ids)
            for name in Segment._fields[2:]
        ]
        return list(map(Segment, predictions, references, *columns))

    def _questions_for(self, metric: Metric) -> tuple[Sequence[str], list[tuple[str, ...]]]:
        gold = self.gold
        if metric.text == "scored" or (metric.text == "tokenised" and gold.tokenize):
            return self._scored, gold.references
        if metric.text == "tokenised":
            return list(map(self._normal_form, self._scored)), gold.normalized
        if metric.text == "written" or gold.as_written:
            return self.predictions, gold.questions

        def as_people_write(texts: Sequence[str]) -> Sequence[str]:
            texts = natural(texts, gold.language)
            if metric.case_sensitive and gold.lost_case:
                return [text.lower() for text in texts]
            return texts

        return as_people_write(self.predictions), all_at_once(as_people_write, gold.questions)

    def _count(self, metric: Metric, rows: list[Segment]) -> dict[str, Array]:
        """Measure a metric's segments under each protocol."""
        if "references" not in metric.needs:
            counts = metric.count(rows)
            return {
                name: counts[[group.kept for group in groups]]
                for name, groups in self._groups.items()
            }
        # A group that several protocols have, as most single rows are, is counted once.
        distinct = sorted(set(chain.from_iterable(self._groups.values())))
        places = {group: place for place, group in enumerate(distinct)}
        counts = metric.count(
            [
                _with_references_of(rows[each.kept], [rows[row] for row in each.rows])
                for each in distinct
            ]
        )
        return {
            name: counts[[places[group] for group in groups]]
            for name, groups in self._groups.items()
        }

    def _formulas(self, sums: Sequence[Array]) -> dict[str, Array]:
        scores: dict[str, Array] = {}
        for metric, own_sums in zip(self.metrics, sums, strict=True):
            scores |= metric.formula(own_sums)
        return scores


def all_at_once(
    change: Callable[[Sequence[str]], Sequence[str]], rows: Sequence[Sequence[str]]
) -> list[tuple[str, ...]]:
    """Change rows of several texts with a function that must see all of the texts together."""
    changed = iter(change(list(chain.from_iterable(rows))))
    return [tuple(next(changed) for _ in row) for row in rows]


def _with_references_of(kept: Segment, group: Sequence[Segment]) -> Segment:
    if len(group) == 1:
        return kept
    return kept._replace(references=tuple(text for row in group for text in row.references))
