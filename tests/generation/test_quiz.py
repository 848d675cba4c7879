"""Key phrases, documents, the choice of questions, and quiz formats."""

import html
import io
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import qgbench
from qgbench import QGBenchError
from qgbench.generation.passages import read_passages
from qgbench.generation.question import gives_away
from qgbench.generation.writers import WRITERS
from qgbench.metrics.qa_consistency import QAConsistency
from tests.helpers import MARKUP, ROWS

PAGE = [
    "Today we first look at leaves. They capture light with a pigment called chlorophyll. "
    "Jan Ingenhousz showed in 1779 that plants need it.",
    "Chlorophyll sits in chloroplasts. Joseph Priestley isolated oxygen in 1774. Last year it "
    "was taught second. The sugar that plants make is known as glucose.",
    "Melvin Calvin traced carbon in 1950. Julius Sachs found starch in 1862.",
]


def numbered():
    numbers = iter(range(100, 999))
    return lambda passage, answer: f"What is q{next(numbers)}?"


def paragraphs(path):
    return [passage.paragraph for passage in read_passages(path, {})]


def test_key_phrases_are_terms_too():
    answers = [q["answer"] for q in qgbench.generate(PAGE[:2], numbered())]
    assert {"chlorophyll", "glucose"} <= {*answers}
    assert not {"Today", "first", "They", "it", "Last year", "second"} & {*answers}
    entities = qgbench.generate(PAGE[:1], numbered(), answers="entities")
    assert "Today" in [q["answer"] for q in entities]


def test_only_a_key_phrase_loses_a_question_that_gives_it_away():
    def ask(passage, answer):
        return "What do plants need?" if answer == "1779" else f"What is {answer}?"

    assert [q["answer"] for q in qgbench.generate(PAGE[:1], ask)] == ["1779"]
    assert len(list(qgbench.generate(ROWS, ask))) == 3
    assert len(list(qgbench.generate(PAGE[2:], ask, answers="entities"))) == 4
    with pytest.raises(QGBenchError, match="Every question was left out"):
        list(qgbench.generate(PAGE[2:], ask))


def test_a_question_is_never_empty(caplog):
    made = qgbench.generate(ROWS, lambda _, answer: [" ", "When?"] if answer == "1901" else "")
    assert [(q["id"], q["question"], q["rank"]) for q in made] == [("b", "When?", 1)]
    assert "no question for 2 rows (a, c): the model wrote nothing" in caplog.text
    with pytest.raises(QGBenchError, match="no question for 3 rows"):
        list(qgbench.generate(ROWS, lambda *_: []))


def test_the_limit_keeps_the_best_and_spreads_them(monkeypatch):
    asked = {
        "chlorophyll": ("What captures light in leaves?", 99),
        "leaves": ("What captures the light in leaves?", 98),  # nearly the same
        "1779": ("What happened in 1779?", 100),  # gives it away
        "light": ("What do plants need?", 95),
        "oxygen": ("What did Priestley isolate?", 20),
        "starch": ("What did Sachs find?", 90),
    }
    monkeypatch.setattr(
        QAConsistency, "count", lambda _, s: np.array([(asked[x.answer][1], 0, 100) for x in s])
    )
    rows = [{"context": next(p for p in PAGE if a in p), "answer": a} for a in asked]

    def kept(limit):
        return [q["answer"] for q in qgbench.generate(rows, lambda _, a: asked[a][0], limit=limit)]

    assert kept(2) == ["chlorophyll", "starch"]
    assert {*kept(9)} == {"chlorophyll", "light", "oxygen", "starch"}


def test_a_paragraph_across_the_middle_does_not_get_both_questions(monkeypatch):
    merits = {"chlorophyll": 80, "chloroplasts": 99, "glucose": 98, "starch": 96}
    monkeypatch.setattr(
        QAConsistency, "count", lambda _, s: np.array([(merits[x.answer], 0, 100) for x in s])
    )
    rows = [{"context": next(p for p in PAGE if a in p), "answer": a} for a in merits]
    kept = qgbench.generate(rows, numbered(), limit=2)
    assert [q["answer"] for q in kept] == ["chloroplasts", "starch"]


def test_giving_away():
    assert gives_away("What do chloroplasts hold?", "the chloroplast")
    assert not gives_away("Which cycle fixes carbon?", "Calvin cycle")


@pytest.mark.slow
def test_a_page_becomes_a_quiz_with_no_model_named(cli, tmp_path):
    # The page's own first half gives only questions with flaws, such as an "it".
    parts = ["Stephen Hales measured the pressure of sap in 1727.", *PAGE]
    (page := tmp_path / "notes.md").write_text("# Leaves\n\n" + "\n\n".join(parts))
    result = cli("generate", page, "--limit=2", "--distractors=2", "--json")
    assert re.search("flan-t5-base.*1 GB.*seen SQuAD", result.stderr)
    first, second = json.loads(result.stdout)["questions"]
    assert first["context"] != second["context"]
    text = "".join(parts)
    assert text.index(first["answer"]) < len(text) / 2 < text.index(second["answer"])
    for each in (first, second):
        assert (each["question"][-1], len(each["distractors"])) == ("?", 2)
        assert each["qa_consistency"] > 70


def test_a_web_page(tmp_path):
    (page := tmp_path / "page.HTML").write_bytes(
        """<meta charset=windows-1252><title>A title.</title><nav>Go to the menu now.</nav>
        <h1>What are leaves?</h1><p>The caf\xe9's <b>leaf</b>y plants &amp; trees<br>grow.
        <sup><a>[1]</a></sup><p>A second one follows.<script>alert("No text here.")</script>
        <ul><li>Roots take up water.</ul>
        <div>Bare text counts too.</div><footer>All rights are reserved.</footer>""".encode(
            "cp1252"
        )
    )
    expected = ["The café's leafy plants & trees grow.", "A second one follows."]
    expected += ["Roots take up water.", "Bare text counts too."]
    assert paragraphs(page) == [f"What are leaves? {text}" for text in expected]


def save_pdf(path, *pages):
    with PdfPages(path) as pdf:
        for blocks in pages:
            figure = Figure()
            for at, text in enumerate(blocks):
                figure.text(0.1, 0.9 - at / 5, text, va="top")
            figure.add_subplot(9, 9, 81).set_axis_off()
            pdf.savefig(figure)
    return path


def test_a_pdf(tmp_path, caplog):
    head = "Notes on the life of green plants, page {}."
    one = [
        head.format(1),
        "Leaves",
        "Leaves capture light with a pig-\nment that is green.",
        "Its name, as every pupil knows, is",
    ]
    two = [head.format(2), "chlorophyll.", "Roots take up water."]
    assert paragraphs(save_pdf(tmp_path / "a.pdf", one, two, [])) == [
        "Leaves capture light with a pigment that is green.",
        "Its name, as every pupil knows, is chlorophyll.",
        "Roots take up water.",
    ]
    assert "No text on 1 page" in caplog.text
    with pytest.raises(QGBenchError, match="probably scanned"):
        paragraphs(save_pdf(tmp_path / "scan.pdf", []))
    (tmp_path / "cut.pdf").write_bytes((tmp_path / "a.pdf").read_bytes()[:300])
    with pytest.raises(QGBenchError, match="can't be read as a PDF"):
        paragraphs(tmp_path / "cut.pdf")


def written(style, question, answer, *wrong):
    row = {"id": "a:1", "question": question, "answer": answer, "distractors": list(wrong)}
    WRITERS[style]([row], out := io.StringIO())
    return out.getvalue()


def test_gift():
    assert written("gift", "Is {x} = 1?", "a~b", "%50% #1", "<b>") == (
        "::a\\:1::Is \\{x\\} \\= 1? {\n\t=a\\~b\n\t~[plain]%50% \\#1\n\t~[plain]<b>\n}\n\n"
    )
    assert written("gift", "Why\n\nso?", "2*3") == "::a\\:1::Why so? {\n\t=2\\*3\n}\n\n"


@given(st.sampled_from([MARKUP, "#x", "=1"]) | st.text('a#\t\n"<&[', min_size=1).map("a{}".format))
def test_anki_keeps_text_as_text(text):
    *header, line = written("anki", text, text, "zz").splitlines()
    front, back = line.split("\t")
    assert header == ["#separator:tab", "#html:true"]
    assert not re.search(r'^[#=]|["\[]|<(?!br>)', line)
    assert html.unescape(back) == html.unescape(front.split("<br>")[0]) == " ".join(text.split())


def test_the_annotations_restore_a_question():
    question = "Who forecast the storms that hit Oslo?"
    row = qgbench.annotate_passage(f"It rained. {ROWS[2]['context']}", "ship", question=question)
    assert row["masked_tokens"] == ["The", "<a>", "sank", "near", "Oslo", "."]
    assert "storm" in row["question_roots"]
    assert qgbench.restore_question(row["question_roots"], types=row["question_types"]) == question
    assert "GPE_1" in row["question_placeholders"]
    assert (
        qgbench.restore_question(row["question_placeholders"], entities=row["entities"]) == question
    )
    with pytest.raises(QGBenchError, match="no PERSON_9"):
        qgbench.restore_question(["PERSON_9"], entities=row["entities"])
    with pytest.raises(QGBenchError, match="1 types for 2 roots"):
        qgbench.restore_question(["a", "b"], types=[""])
