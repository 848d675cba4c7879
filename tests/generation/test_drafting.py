"""Questions that are reworded from a document, and their place in a quiz."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qgbench
from qgbench.decoding.function import FunctionGenerator
from qgbench.generation.drafting import draft
from qgbench.generation.passages import Passage, read_passages
from qgbench.generation.quiz import SURE
from qgbench.metrics.qa_consistency import QAConsistency

TABLE = """# Fault codes

| Code | Meaning | Delay |
|-|-|-|
| E1 | The tank is dry | 5 s |
| F2 | A hose is blocked | 10 s |
| G3 | The motor is too hot | 60 s |
| H4 | The motor is too hot | 90 s |
"""
HISTORY = [
    "Ana Ruiz founded the Aster shipyard in Bergen in 1911.",
    "Tom Weller patented a rotary bilge pump in 1924.",
    "The Lisbon tram depot was demolished in 1968.",
]


def sure(document):
    """Give the answers by the questions that a quiz would try first."""
    if isinstance(document, str):
        document = [Passage("a", "", document, None)]
    found = [each for each in draft(list(document)) if each.question and each.doubt < SURE]
    return {each.question: each.answer.text for each in found}


def of_markdown(folder, text):
    (page := folder / "page.md").write_text(text, encoding="utf-8")
    return sure(read_passages(page, {}))


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        (HISTORY[1], "In what year did Tom Weller patent a rotary bilge pump?", "1924"),
        (HISTORY[1], "Who patented a rotary bilge pump in 1924?", "Tom Weller"),
        (
            "The Aster shipyard employs 340 welders.",
            "How many welders does the Aster shipyard employ?",
            "340",
        ),
        (
            "The --purge option deletes stale thumbnails from the cache.",
            "Which option deletes stale thumbnails from the cache?",
            "--purge",
        ),
        (
            "The VACUUM INTO command copies a database to a compact file.",
            "Which command copies a database to a compact file?",
            "VACUUM INTO",
        ),
        (
            "Copper pipes don't corrode in seawater because an oxide film protects the metal.",
            "Why do copper pipes not corrode in seawater?",
            "because an oxide film protects the metal",
        ),
        (
            "If the coolant pressure drops suddenly, a relay stops the compressor.",
            "What happens if the coolant pressure drops suddenly?",
            "a relay stops the compressor",
        ),
        (
            "A gasket is a rubber ring that seals a joint between pipes.",
            "What is a gasket?",
            "a rubber ring that seals a joint between pipes",
        ),
        (
            "Carla Mendes, the director of the Bergen Maritime Museum, said the wreck was safe.",
            "Who is the director of the Bergen Maritime Museum?",
            "Carla Mendes",
        ),
        (
            "Tom Weller was a Scottish engineer. He patented a rotary bilge pump in 1924.",
            "In what year did Tom Weller patent a rotary bilge pump?",
            "1924",
        ),
    ],
)
def test_a_sentence_becomes_a_question(text, question, answer):
    assert sure(text).get(question) == answer


@pytest.mark.parametrize(
    "text",
    [
        "It was demolished in 1968.",
        "This option deletes stale thumbnails from the cache.",
        "The function returns the value.",
        "The company opened the office in 1968.",
        "Torque limits are listed in Table 4.",
        "“We patented a rotary bilge pump in 1924.",
        "Patented by Tom Weller in 1924",
        "Ana Ruiz never met her uncle. He died in 1946.",
    ],
)
def test_a_sentence_that_cannot_stand_alone_gives_none(text):
    assert sure(text) == {}


def test_one_of_a_list_is_not_asked_for():
    found = sure("Aster exports bilge pumps to Chile, Norway and Kenya.")
    assert not {"Chile", "Norway", "Kenya"} & {*found.values()}


def test_a_shared_surname_is_not_given_to_the_wrong_person():
    text = "Tom Weller was the son of Jacob Weller. Weller patented a rotary bilge pump in 1924."
    assert "In what year did Weller patent a rotary bilge pump?" in sure(text)


def test_a_row_is_asked_by_a_cell_that_only_it_has(tmp_path):
    found = of_markdown(tmp_path, TABLE)
    assert found["Fault codes: Which code is described as “The tank is dry”?"] == "E1"
    assert found["Fault codes: For the code “G3”, what is the delay?"] == "60 s"
    assert not [question for question in found if "too hot" in question]


@pytest.mark.parametrize("opening", ["Returns", "Return", "This method returns"])
def test_an_entry_has_its_heading_for_a_subject(tmp_path, opening):
    found = of_markdown(tmp_path, f"## pump.flush()\n\n{opening} the litres of stale coolant.")
    assert found["Which function returns the litres of stale coolant?"] == "pump.flush()"


WORDS = """The the pump pumps Ana Ruiz he is was stops because if , . ( ) " in 1911 40 % of and not
    n't --force option open() which who by to use said there are called 's : ; — MUST""".split()


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=16))
def test_any_text_gives_answers_that_are_spans(words):
    text = f"The {' '.join(words)}."
    for each in draft([Passage("a", "", text, None)]):
        assert each.answer.text == text[slice(*each.answer.span)] != ""
        assert not each.question or each.question.endswith("?")


@pytest.fixture
def asked(monkeypatch):
    """Stands in for the default model and the readers, and lists what the model is asked about."""
    answers = []

    def ask(passage, answer):
        answers.append(answer)
        return f"When did Aster's board close dock q{len(answers)}?"

    monkeypatch.setattr(
        "qgbench.generation.generate.load_generator", lambda *_: FunctionGenerator(ask)
    )
    monkeypatch.setattr(QAConsistency, "count", lambda _, s: np.array([(95, 0, 100)] * len(s)))
    return answers


def test_a_quiz_needs_no_model_while_it_has_drafts(asked):
    quiz = list(qgbench.generate(HISTORY, limit=3))
    assert [each["context"] for each in quiz] == HISTORY  # and no sentence twice
    assert all(each["context"].startswith(each["answer"], each["answer_start"]) for each in quiz)
    assert asked == []


def test_the_model_fills_a_quiz_up(asked):
    quiz = list(qgbench.generate([*HISTORY, "Closed for good by Aster's board in 1975"], limit=4))
    assert (len(quiz), quiz[-1]["answer"] in asked) == (4, True)


@pytest.mark.parametrize("choice", [{"model": "flan-t5"}, {"settings": {"beam": 1}}])
def test_a_model_that_is_named_or_set_writes_every_question(asked, choice):
    quiz = list(qgbench.generate(HISTORY, limit=2, **choice))
    assert quiz and all("dock q" in each["question"] for each in quiz)
