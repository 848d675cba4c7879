import pytest

from qgbench.text.language import ENGLISH
from qgbench.text.sentences import sentence_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Aho met J. K. Lund.", "They talked."],
        ['She said "Go."', '"Why?"', "Nobody knew (or cared.)", "It rained"],
        ["It is in the U.S.", "The U.S. Navy owns it."],
        ["It cost 3.5 million in Jan. 1990."],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_an_answer_across_sentences_gets_both():
    text = "One ends. Two begins. Three is out."
    assert text[slice(*ENGLISH.passage_span(text, 4, 13))] == "One ends. Two begins."
