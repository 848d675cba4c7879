"""Wrong options: where they come from, and the check that they are wrong."""

import re
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import qgbench
from qgbench import QGBenchError
from qgbench.generation import option_check
from qgbench.generation.evidence import Evidence
from qgbench.generation.instructing import listed_items
from qgbench.generation.numbers import altered
from qgbench.generation.sameness import is_same
from qgbench.metrics.extractive_qa import Belief
from tests.decoding.conftest import start_chat  # noqa: F401
from tests.models.helpers import save_decoder, save_tiny

PAGE = [
    "Jan Ingenhousz showed in 1779 that plants need light.",
    "Joseph Priestley isolated oxygen in 1774.",
    "Melvin Calvin traced carbon in 1950. Robert Brown found starch in 1862.",
]


@pytest.fixture
def believed(monkeypatch):
    """Stands in for the check's models. The reader believes in whatever is added to this list."""
    spans = []

    def beliefs(_, sentences):
        return [Belief(5, [(span, 1) for span in spans if span in text]) for text in sentences]

    meanings = SimpleNamespace(cosines=lambda _, others: [0.5] * len(others))
    monkeypatch.setattr(option_check.OptionCheck, "meanings", meanings)
    monkeypatch.setattr(option_check.OptionCheck, "_reader", SimpleNamespace(beliefs=beliefs))
    return spans


def options(answer, page, question="What is asked?"):
    rows = [{"context": page[0], "answer": answer}, *page[1:]]
    return next(qgbench.generate(rows, lambda *_: question, distractors=3))["distractors"]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("three", "3", True),
        ("1,000 km", "1000", True),
        ("the U.N.", "United Nations", True),
        ("Beyoncé's songs", "beyonce song", True),
        ("Curie", "Marie Curie", True),
        ("data base", "database", True),
        ("kinetic energy", "potential energy", False),
        ("1.5 m", "5.1 m", False),
        ("1774", "1779", False),
    ],
)
def test_the_answer_by_another_spelling(one, other, same):
    assert is_same(one, other) == is_same(other, one) == same


def test_options_are_of_the_answers_kind(believed):
    first, second, made = options("1779", PAGE)
    assert {first, second} == {"1774", "1862"}  # 1950 would stand out
    assert 1769 <= int(made) <= 1785
    people = {"Joseph Priestley", "Melvin Calvin", "Robert Brown"}
    assert {*options("Jan Ingenhousz", PAGE, "Who did?")} == people


def test_one_that_the_document_supports_is_dropped(believed, caplog):
    believed.append("Robert Brown")
    found = options("Jan Ingenhousz", PAGE, "Who studied starch?")
    assert {*found} == {"Joseph Priestley", "Melvin Calvin"}
    rows = [{"context": PAGE[0], "answer": "Jan Ingenhousz"}]
    list(qgbench.generate(rows, lambda *_: "Who?", distractors=3))
    assert "For 1 question, there are fewer than 3" in caplog.text


def test_a_term_may_share_only_its_noun_with_the_answer(believed):
    page = ["The boat has a water pump.", "It has a fuel pump, a water tank and a brass bell."]
    assert {*options("water pump", page)} == {"fuel pump", "brass bell"}


def test_a_clause_gets_clauses_of_its_form(believed):
    page = [
        "The pump stops because the tank is empty.",
        "The lamp blinks because the battery is weak. The filter holds back sand.",
    ]
    found = options("because the tank is empty", page)
    assert found == ["because the battery is weak"]


def test_no_option_is_better_than_one_about_something_else(believed, monkeypatch):
    page = ["The pump stops because the tank is empty.", "Ana left because the film was dull."]
    unrelated = SimpleNamespace(cosines=lambda _, others: [0.2] * len(others))
    monkeypatch.setattr(option_check.OptionCheck, "meanings", unrelated)
    assert options("because the tank is empty", page) == []


def test_a_cell_gets_its_column_but_for_a_row_that_fits_too(believed, tmp_path):
    rows = ["Code|Meaning", "-|-", "E1|Dry tank", "F2|Blocked hose", "G3|Dry tank", "H4|Hot motor"]
    (page := tmp_path / "codes.md").write_text("\n".join(rows))
    believed.extend(["F2", "G3"])
    first = next(qgbench.generate(page, lambda *_: "Which code is a dry tank?", distractors=3))
    assert (first["answer"], {*first["distractors"]}) == ("E1", {"F2", "H4"})


@pytest.mark.parametrize(
    ("answer", "form"),
    [
        ("1,200 km", r"(\d,)?\d\d0 km"),
        ("3 May 1903", r"3 May 1[89]\d\d"),
        ("the 2nd floor", r"the (1st|3rd|[4-6]th) floor"),
        ("90%", r"\d\d%"),
        ("Seven days", r"[A-Z][a-z]+ days"),
        ("2.50 m", r"\d+\.\d\d m"),
    ],
)
def test_numbers_are_made_in_the_answers_form(answer, form):
    made = altered(answer)
    assert len(made) >= 3
    assert all(re.fullmatch(form, each) for each in made)


def test_a_made_number_is_never_absurd():
    assert altered("between 10 and 16") == altered("fewer than 100") == []
    assert {*altered("the 19th century")} == {f"the {n}th century" for n in (15, 16, 17, 18, 20)}
    assert all(int(each) % 50 == 0 for each in altered("1000", is_count=True))


@given(st.text("0123456789.,% sthx", max_size=40) | st.text(max_size=20))
def test_a_made_number_is_never_the_answer(answer):
    made = altered(answer)
    assert len({answer, *made}) == len(made) + 1


def test_a_long_document_costs_an_option_no_more():
    def sentences_weighed(size):
        paragraphs = [f"The pump {number} runs." for number in range(size)]
        evidence = Evidence(paragraphs)
        read = set()

        class Watched(list):
            def __getitem__(self, at):
                read.add(at)
                return super().__getitem__(at)

        evidence._sentences = Watched(evidence._sentences)
        question = {"question": "What runs?", "context": paragraphs[size // 2]}
        assert evidence.about(frozenset({"pump"}), question, False)
        return len(read)

    assert sentences_weighed(300) == sentences_weighed(3000)


@pytest.mark.slow
def test_the_real_check():
    page = [
        "The Aster pump is driven by a car engine. It was designed by Ana Ruiz.",
        "Tom Weller also designed the Aster pump. Carla Mendes sells hats in Lisbon.",
    ]
    check = option_check.OptionCheck(torch.device("cpu"))

    def wrong(text, answer, *offered):
        question = {"question": text, "answer": answer, "context": page[0]}
        question["answer_start"] = page[0].index(answer) if answer in page[0] else None
        return check.wrong(question, offered, Evidence(page))

    who = "Who designed the Aster pump?"
    assert wrong(who, "Ana Ruiz", "Ruiz", "Tom Weller", "Carla Mendes") == ["Carla Mendes"]
    what = "What drives the Aster pump?"
    assert wrong(what, "car engine", "automobile engine", "water wheel") == ["water wheel"]
    reworded = ["It gets its power from a vehicle's motor", "A horse walks around it in circles"]
    assert wrong(what, "steam", *reworded) == reworded[1:]


@pytest.mark.parametrize(
    "reply",
    [
        'Sure! Here they are:\n\n1. **Paris**\n2) "3.5 km"\n3. paris.\n\nI hope that helps',
        "Answers:\n```\nParis\n3.5 km\nWhere is it?\n```",
    ],
)
def test_a_models_list(reply):
    assert listed_items(reply) == ["Paris", "3.5 km"]


def test_a_served_model_chooses_answers_and_writes_options(start_chat, believed, tmp_path):  # noqa: F811
    chat = start_chat()
    questions = {"Jan Ingenhousz": "Who studied plants?", "they would starve": "Why not keep dark?"}

    def respond(request):
        prompt = request["messages"][-1]["content"]
        if "short answers" in prompt:
            return "<think>\n- no\n</think>\n- jan ingenhousz\n- they would starve\n- light"
        if "wrong answers" in prompt:
            return "- Ingenhousz\n- Robert Brown\n- ada Byron\n- Tom Weller"
        return questions.get(chat.answer_in(request), "What is light?")

    def run():
        page = [f"{PAGE[0]} Robert Brown studied plants too."]
        options = {"answers": "model", "distractors": 2, "resume": tmp_path / "journal"}
        return list(qgbench.generate(page, "server", settings=chat.settings, **options))

    chat.respond = respond
    believed.append("Robert Brown")
    span, free = made = run()
    assert (span["answer"], span["answer_start"]) == ("Jan Ingenhousz", 0)
    assert span["distractors"] == ["Ada Byron", "Tom Weller"]
    assert (free["answer"], free["answer_start"]) == ("they would starve", None)
    chat.requests.clear()
    assert (run(), chat.requests) == (made, [])


@pytest.mark.parametrize("save", [save_decoder, save_tiny])
def test_a_local_model_is_instructed_and_then_asks_as_usual(save, tmp_path, monkeypatch):
    monkeypatch.setattr("qgbench.generation.instructing.listed_items", lambda _: ["1779"])
    torch.manual_seed(0)  # some random weights write no word, which is left out
    model = save(tmp_path)
    settings = {"template": "{passage} {answer}", "max_length": 6}
    (chosen,) = qgbench.generate(PAGE[:1], model, settings=settings, answers="model")
    (usual,) = qgbench.generate([{"context": PAGE[0], "answer": "1779"}], model, settings=settings)
    assert chosen["question"] == usual["question"]


def test_only_a_prompted_model_chooses_answers():
    with pytest.raises(QGBenchError, match="Only a prompted or served model"):
        qgbench.generate(PAGE, lambda *_: "Why?", answers="model")
