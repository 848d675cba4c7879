"""What a judge is asked about each question, and how its reply is read."""

import re
from pathlib import Path

from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.io.toml import read_toml
from qgbench.metrics.metric import Segment
from qgbench.text.residue.marks import without_reasoning

# The seven dimensions of QGEval (Fu et al. 2024), each put so that "yes" is good.
QGEVAL = {
    "fluency": "Is the question grammatical and well formed?",
    "clarity": "Is the question clear, with only one reading?",
    "conciseness": "Is the question free of needless or repeated words?",
    "relevance": "Is the question about what the passage says?",
    "consistency": "Does all that the question states agree with the passage?",
    "answerability": "Can the question be answered from the passage alone?",
    "answer_consistency": "Is the given answer a correct answer to the question?",
}
TEMPLATE = (
    "Passage: {passage}\n\nQuestion: {question}\n\nGiven answer: {answer}\n\n"
    "{criterion} Reply with one word: yes, partly or no."
)
SCORES = {"yes": 100.0, "partly": 50.0, "no": 0.0}

_VERDICT = re.compile(
    r"\W*(?:(?:final )?(?:answer|verdict|rating)\W+)?"
    r"(yes|partly|partially|no)(?:\W*$|[*_]*[.,:;!]| [-–—])",
    re.IGNORECASE,
)


def read_rubric(given: str | None) -> dict[str, str]:
    """Give each criterion by its name: from a TOML file, or those of QGEval's that are listed."""
    if given is None:
        return QGEVAL
    if not given.endswith(".toml"):
        names = [name.strip().replace("-", "_") for name in given.split(",")]
        for name in names:
            if name not in QGEVAL:
                raise unknown_name("dimension", name, QGEVAL)
        return {name: QGEVAL[name] for name in names}
    rubric = read_toml(Path(given))
    is_sound = all(
        re.fullmatch(r"\w+", name) and isinstance(criterion, str) and criterion.strip()
        for name, criterion in rubric.items()
    )
    if not (rubric and is_sound):
        raise QGBenchError(
            f"{given} is no rubric. Give each criterion a line, with a question to which yes is "
            'the good answer: hard = "Does the question take thought?"'
        )
    return rubric


def prompt_for(segment: Segment, criterion: str) -> str:
    """Ask about one question and one criterion."""
    return TEMPLATE.format(
        passage=segment.paragraph,
        question=segment.prediction,
        answer=segment.answer,
        criterion=criterion,
    )


def score_of(reply: str) -> float | None:
    """Read the verdict that opens a reply's first or last line. With none, or two, give None."""
    lines = without_reasoning(reply).strip().splitlines()
    found = filter(None, map(_VERDICT.match, lines[:1] + lines[-1:]))
    verdicts = {verdict[1].lower().replace("partially", "partly") for verdict in found}
    return SCORES[verdicts.pop()] if len(verdicts) == 1 else None
