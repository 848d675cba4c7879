from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qgbench.scoring.data_sets import DataSet
from qgbench.text.detokenize import detokenize
from qgbench.text.normalize import normalize, normalize_as_written
from qgbench.text.tokens import CHUNK, token_spans, tokenize

PIECES = [*"abcnostxAI015 .,;:?!'’\"“”`-–()$%&/_#<>°éİ½…\u0301\u00a0\n😀"]
PIECES += ["U.S.", "n't", "'s", "No.", "Inc.", "can", "not", "-lrb-", "##ed", "<unk>", "www."]
tricky = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("They can't, and he's glad.", "They ca n't , and he 's glad ."),
        ("A 14-story, well-lit tower", "A 14-story , well-lit tower"),
        ("Dr. Aho paid $1,000.50 (5%).", "Dr. Aho paid $ 1,000.50 ( 5 % ) ."),
        ("The U.S. cannot join AT&T at 10:30", "The U.S. can not join AT&T at 10:30"),
        ("No. 5 said no.", "No. 5 said no ."),
        ("the kings' O'Neill in 1990–95", "the kings ' O'Neill in 1990 – 95"),
        ("cafe\u0301\u00a0open😀", "cafe\u0301 open 😀"),
        ("<a> ##ed", "< a > # # ed"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split(" ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'Didn\'t the "well-known" U.S. firm (Acme) pay $1,000.50?',
            "did n't the `` well-known '' u.s. firm -lrb- acme -rrb- pay $ 1,000.50 ?",
        ),
        ("Who’s “it”—‘me’?", "who 's `` it '' -- ` me ' ?"),
        ("Cafe\u0301?", "café ?"),
        ("what do ##ed <unk></s>", "what do ##ed <unk> </s>"),
        (" \n\u2028", ""),
    ],
)
def test_normal_form(text, expected):
    assert normalize(text) == normalize(expected) == expected


@settings(max_examples=500)
@given(tricky | st.text())
def test_spans_cover_the_text_in_order(text):
    spans = token_spans(text)
    assert all(left[1] <= right[0] for left, right in pairwise(spans))
    assert "".join(tokenize(text)) == "".join(CHUNK.findall(text))


@settings(max_examples=2000)
@given(tricky | st.text())
def test_normalising_is_idempotent(text):
    assert normalize(normalize(text)) == normalize(text)


@pytest.mark.parametrize(
    "text",
    [
        'Didn\'t the "well-known" U.S. firm (Acme) pay $1,000.50?',
        "Who wrote 'Dawn', and why?",
        "What share, 5% or £3, was the kings' pay?",
    ],
)
def test_detokenising_gives_natural_text(text):
    assert detokenize(tokenize(text)) == text


def test_detokenising_never_merges_tokens():
    assert tokenize(detokenize(["plan", "B", "."])) == ["plan", "B", "."]


@pytest.mark.parametrize("split", ["dev", "test"])
def test_agreement_with_dus_files(real, split):
    gold = DataSet("squad", [real / "squad"]).gold(split)

    def agreement(texts, name):
        lines = (real / "du" / f"{name}-{split}.txt").read_text().split("\n")[:-1]
        pairs = zip(texts, lines, strict=True)
        return sum(normalize(ours) == " ".join(theirs.split()) for ours, theirs in pairs) / len(
            lines
        )

    assert agreement([question for (question,) in gold.questions], "tgt") >= 0.997
    assert agreement(gold.passages, "src") >= 0.965


def test_as_written_undoes_nothing():
    text = 'Is " 5½ km² " ﬁne？'
    assert normalize_as_written(text) == "is '' 5 1/2 km ² '' ﬁne ？"
    assert normalize(text) == "is `` 51/2 km2 '' fine ?"
