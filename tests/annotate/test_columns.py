import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import NAMES, Mention, replace_entities
from qgbench.annotate.taggers import load_tagger
from qgbench.data.rows import Row, checked_row
from qgbench.text.tokens import token_spans, tokenize
from tests.helpers import assert_reversible


def annotated(paragraph, answer, start, question="What?"):
    row = checked_row("here", "1", "", paragraph, question, answer, start)
    assert isinstance(row, Row), row
    (columns,) = annotate([row.columns()], load_tagger("spacy"), NAMES)
    assert_reversible(columns)
    return columns


@pytest.mark.parametrize(
    ("paragraph", "answer", "start", "masked", "widened"),
    [
        (" Oslo lies in Norway.", "Oslo", 1, "<a> lies in Norway .", False),
        ("She joined Acme Inc.", "Acme Inc", 11, "She joined <a>", True),
        ("It rose in the 1990s.", "1990", 15, "It rose in the <a> .", True),
        ("He left. She came. End.", "left. She", 3, "He <a> came .", False),
        ("The art of Stuart is art.", "art", 21, "The art of Stuart is <a> .", False),
        ("😀 Cafe\u0301\u00a0Noir shut.", "Noir", 8, "😀 Cafe\u0301 <a> shut .", False),
        ("Write <a> or ##ed here.", "here", 18, "Write < a > or # # ed <a> .", False),
    ],
)
def test_the_mask_goes_by_offset(paragraph, answer, start, masked, widened):
    row = annotated(paragraph, answer, start)
    assert (row["paragraph"], row["answer_start"]) == (paragraph, start)
    assert " ".join(row["masked_tokens"]) == masked
    assert row["answer_widened"] == widened


def test_forms_that_no_type_gives_back_stay_whole():
    row = annotated("They were people who travelled further, lied and learnt her name.", "name", 60)
    assert row["passage_roots"] == row["passage_tokens"]


def test_tags_and_entities_come_from_the_tagger():
    row = annotated("Ships left New York for Norway in 1901.", "1901", 34, "When did New York act?")
    assert row["passage_pos"][:2] == ["NNS", "VBD"]
    assert row["passage_ner"] == ["O", "O", "GPE", "GPE", "O", "GPE", "O", "DATE", "O"]
    assert " ".join(row["passage_placeholders"]) == "Ships left GPE_1 for GPE_2 in <a> ."
    assert " ".join(row["question_placeholders"]) == "When did GPE_1 act ?"


def placeholders(passage, mentions, answer, question):
    found = [Mention(*mention) for mention in mentions]
    result = replace_entities(passage, token_spans(passage), found, answer, tokenize(question))
    return [entity["text"] for entity in result.table], *map(" ".join, result[1:])


def test_an_entity_is_cut_at_the_answer():
    assert placeholders("Bank of Norway shut", [(0, 3, "ORG")], (2, 3), "Bank of what?") == (
        ["Bank of", "Norway"], "ORG_1 <a> shut", "ORG_2", "ORG_1 what ?"
    )  # fmt: skip


def test_the_same_text_shares_a_placeholder_and_case_matters():
    mentions = [(0, 1, "GPE"), (2, 3, "ORG")]
    assert placeholders("Oslo beat Oslo twice", mentions, (3, 4), "Oslo, oslo or Rome?") == (
        ["Oslo"], "GPE_1 beat GPE_1 <a>", "twice", "GPE_1 , oslo or Rome ?"
    )  # fmt: skip


def test_text_that_looks_like_a_placeholder_stays_text():
    assert placeholders("GPE_1 means Oslo here", [(2, 3, "GPE")], (3, 4), "GPE_2?")[1:] == (
        "GPE_1 means GPE_3 <a>", "here", "GPE_2 ?"
    )  # fmt: skip


WORDS = "New York Acme Inc. bought ships were GPE_1 ORG_1 <a> ##ed 1990s é😀 , . ' \" \n".split(" ")
texts = st.lists(st.sampled_from([*WORDS, *[" "] * 12]), min_size=2, max_size=25).map("".join)


@given(texts, texts, st.data())
def test_any_span_of_any_text_is_reversible(paragraph, question, data):
    start = data.draw(st.integers(0, len(paragraph) - 1))
    answer = paragraph[start : start + data.draw(st.integers(1, 15))]
    assume(answer.strip() and question.strip())
    annotated(paragraph, answer, start, question)
