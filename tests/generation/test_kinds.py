"""Clauses and cells as answers, their mix, and how little a quiz asks."""

from collections import Counter
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qgbench
from qgbench import QGBenchError
from qgbench.generation.clauses import find_clauses
from qgbench.generation.flaws import flaws
from qgbench.generation.kinds import KINDS, Mix
from qgbench.metrics.qa_consistency import QAConsistency

CLAUSES = [
    ("cause", "The pump stops {because the tank is empty}, and a lamp lights."),
    ("cause", "{Because the seal is worn}, water and oil leak out."),
    ("cause", "The miller wept, {for he had lost his horse}."),
    ("purpose", "Open the valve {so that the air can escape}."),
    ("purpose", "The lid has a gasket {to keep dust, sand and water out}."),
    ("method", "You can reset the alarm {by holding the red button}; it then beeps."),
    ("definition", "A gasket is {a ring that seals a joint}."),
]
NO_CLAUSES = [
    "The bridge has stood since 1932 in the old town.",
    "The lever allows the user to keep the lid open.",
    "The book was written by a young sailor.",
    "The tools that are used to cut steel are very sharp.",
    "The valve is opened with a small key.",
]
RIVERS = "Nile Rhine Volga Seine Congo Indus Tiber Danube Thames Ganges Mekong Loire".split()


def numbered():
    numbers = count()
    return lambda passage, answer: f"What is q{next(numbers)}?"


def plain(marked):
    return marked.replace("{", "").replace("}", "")


@pytest.fixture
def checked(monkeypatch):
    """Passes every question, and lists them."""
    seen = []

    def count(_, segments):
        seen.extend(segment.prediction for segment in segments)
        return np.array([(95, 0, 100)] * len(segments))

    monkeypatch.setattr(QAConsistency, "count", count)
    return seen


def test_clauses_are_found_whole():
    texts = [plain(text) for _, text in CLAUSES] + NO_CLAUSES
    made = qgbench.generate(texts, numbered(), kind=KINDS[1:])
    assert [(each["answer_kind"], each["answer"]) for each in made] == [
        (kind, text[text.index("{") + 1 : text.index("}")]) for kind, text in CLAUSES
    ]


WORDS = "because/IN to/TO by/IN is/VBZ a/DT pump/NN keep/VB using/VBG ,/, and/CC (/-LRB- a/b/NN"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=30))
def test_a_clause_lies_within_its_sentence(words):
    pairs = [word.rsplit("/", 1) for word in words]
    for clause in find_clauses([word for word, _ in pairs], [tag for _, tag in pairs]):
        assert 0 <= clause.first < clause.last <= len(words)


def test_the_default_has_clauses_and_key_phrases_have_none():
    texts = [plain(text) for _, text in CLAUSES]
    assert {each["answer_kind"] for each in qgbench.generate(texts, numbered())} == {*KINDS}
    phrases = qgbench.generate(texts, numbered(), answers="key-phrases")
    assert {each["answer_kind"] for each in phrases} == {"fact"}


def test_a_kind_that_cannot_take_effect_is_reported(caplog, cli):
    list(qgbench.generate(NO_CLAUSES, numbered(), kind=["fact", "method"]))
    assert "no answer of the kind method" in caplog.text
    list(qgbench.generate([{"context": "It is red.", "answer": "red"}], numbered(), kind="cause"))
    assert "--kind has no say" in caplog.text
    with pytest.raises(QGBenchError, match="--kind goes with --answers mixed"):
        qgbench.generate(NO_CLAUSES, numbered(), kind="cause", answers="entities")
    assert "'definition'" in cli("generate", "-", "--kind=why", status=2).stderr


@given(st.lists(st.sampled_from(KINDS), min_size=1, max_size=8), st.integers(1, 4))
def test_a_mix_keeps_its_proportions(kinds, rounds):
    plenty = [kind for kind in set(kinds) for _ in range(40)]
    first = Mix(kinds).interleaved(plenty, str)[: rounds * len(kinds)]
    assert Counter(first) == Counter(kinds * rounds)


def test_a_row_is_put_to_the_model_as_a_sentence(tmp_path):
    (page := tmp_path / "codes.md").write_text(
        "| Code | Meaning |\n|-|-|\n| E4 | The left tank is dry |"
    )
    shown = []
    ask = numbered()
    made = list(
        qgbench.generate(page, lambda text, answer: shown.append(text) or ask(text, answer))
    )
    assert shown == [
        'The Code whose Meaning is "The left tank is dry" is E4.',
        'The Meaning of the Code "E4" is The left tank is dry.',
    ]
    for each in made:
        assert each["context"] == "Code: E4; Meaning: The left tank is dry."
        assert each["context"].startswith(each["answer"], each["answer_start"])


def ferries():
    return [
        f"The ferry on the {river} was closed in {1900 + at} because the {river} bank had moved."
        for at, river in enumerate(RIVERS)
    ]


def about_ferries(asked):
    def ask(passage, answer):
        asked.append(answer)
        word = "Why" if answer.startswith("because") else "When"
        return f"{word} was the ferry on the {passage.split()[4]} closed?"

    return ask


def test_a_quiz_asks_little_more_than_it_needs_and_keeps_the_mix(checked):
    asked = []
    quiz = qgbench.generate(ferries(), about_ferries(asked), limit=4, kind=["fact", "cause"])
    assert Counter(each["answer_kind"] for each in quiz) == {"fact": 2, "cause": 2}
    assert len(checked) <= len(asked) <= 6


def test_a_quiz_asks_again_for_flawed_questions_and_checks_none_of_them(checked):
    asked = []
    good = about_ferries(asked)

    def ask(passage, answer):
        question = good(passage, answer)
        return question if len(asked) > 3 else "When was it closed?"

    quiz = list(qgbench.generate(ferries(), ask, limit=2))
    assert len(quiz) == 2
    assert "When was it closed?" not in checked


def test_an_irregular_form_is_no_made_up_word():
    context = "In 1911 Ana Ruiz found two mice under the old harbour crane."
    for text, is_flawed in [("find a mouse", False), ("lose a mouse", True)]:
        question = {"question": f"When did Ana Ruiz {text}?", "answer": "1911", "context": context}
        assert bool(flaws(question, "fact")) == is_flawed


@pytest.mark.parametrize(
    ("text", "kind", "is_flawed"),
    [
        ("Why does the main pump stop at night?", "cause", False),
        ("What does the main pump do at night?", "cause", True),
        ("When does it stop at night?", "fact", True),
        ("Does the main pump stop at night?", "fact", True),
        ("When does the main turbine stop at night?", "fact", True),
        ("Who are the main pump stops at night?", "fact", True),
        ("What is a pump?", "definition", False),
        ("What is a pump?", "fact", True),
    ],
)
def test_flaws(text, kind, is_flawed):
    question = {"question": text, "answer": "cold", "context": "The main pump stops at night."}
    assert bool(flaws(question, kind)) == is_flawed
