"""The figures come from the authors' script, with weights 0.6, 0.2 and 0.1, and delta 0.7."""

import pytest

from qgbench.metrics.metric import Segment
from qgbench.metrics.q_bleu import QBleu
from tests.text.gold_questions import gold_questions


def q_bleu(segments):
    return QBleu().formula(QBleu().count(segments).sum(0))["q_bleu"]


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [
        ("Who built the mill at Aldmoor?", "Who built the mill at Aldmoor?", 100),
        ("Who built Oslo?", "Who built Rome?", 28.0001),
        ("who built rome ?", "Who built Rome?", 24.9159),
        (
            "In what year did Ebba's weir fail?",
            "What year did the weir of Ebba Lund fail?",
            36.5632,
        ),
        ("How many sacks are there?", "How many sacks are in the loft?", 75.4623),
        ("Did it hold?", "Why?", 14),
    ],
)
def test_it_equals_the_script(prediction, reference, expected):
    assert q_bleu([Segment(prediction, (reference,))]) == pytest.approx(expected, abs=1e-4)


def test_a_real_system_gets_the_scripts_figure(real):
    predictions = (real / "outputs" / "t5-cased.du-test.txt").read_text().splitlines()
    gold = gold_questions(real)["train-v1.1.json.gz"]  # which starts with Du's test articles
    segments = [Segment(ours, (theirs,)) for ours, theirs in zip(predictions, gold, strict=False)]
    assert q_bleu(segments) == pytest.approx(41.069, abs=0.005)


def test_the_best_reference_counts_and_an_empty_question_gets_nothing():
    references = ("Why?", "Who built Rome?")
    assert q_bleu([Segment("Who built Oslo?", references)]) == pytest.approx(28, abs=1e-3)
    assert q_bleu([Segment(" ", references)]) == 0
