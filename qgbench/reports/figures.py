"""The figures by which systems are ranked and charted."""

from dataclasses import dataclass

from qgbench.scoring.result import AnswerInclusion, ProtocolScores, Recall, Scores


@dataclass(frozen=True)
class Figures:
    """The part of `Scores` that an entry keeps."""

    protocols: dict[str, ProtocolScores]
    answer_inclusion: AnswerInclusion | None
    interrogative_recall: dict[str, Recall]

    @classmethod
    def of(cls, scores: Scores) -> "Figures":
        return cls(scores.protocols, scores.answer_inclusion, scores.interrogative_recall)
