import gzip
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgbench.annotate.tagger import Tokenized
from qgbench.annotate.taggers import load_tagger
from qgbench.annotate.transform import TYPE_OF_TAG, interleave, restore_words, split_word
from tests.helpers import python


@pytest.mark.parametrize(
    ("token", "tag", "expected"),
    [
        ("went", "VBD", ("go", "##ed")),
        ("Gone", "VBN", ("Go", "##edp")),
        ("running", "VBG", ("run", "##ing")),
        ("is", "VBZ", ("be", "##vs")),
        ("CITIES", "NNS", ("CITY", "##ns")),
        ("bigger", "JJR", ("big", "##jer")),
        ("biggest", "JJS", ("big", "##jest")),
        ("faster", "RBR", ("fast", "##ver")),
        ("fastest", "RBS", ("fast", "##vest")),
        ("acts", "NNS", ("act", "##ns")),
        ("later", "RBR", ("late", "##ver")),
        ("were", "VBD", ("were", "")),
        ("put", "VBD", ("put", "")),
        ("iPods", "NNS", ("iPods", "")),
        ("Paris", "NNP", ("Paris", "")),
    ],
)
def test_splitting(token, tag, expected):
    assert split_word(token, tag) == expected


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        ("##ed when do ##ed it end", "when did it end"),
        ("the ##ns city ##ed ? ##ing", "the city ?"),
        ("walk ##ed ##ing", "walked"),
    ],
)
def test_generated_types_that_fit_nothing_vanish(pieces, words):
    assert restore_words(pieces.split()) == words.split()


@given(
    st.from_regex(r"[A-Za-zé-]{1,9}(s|ed|ing|er|est)", fullmatch=True),
    st.sampled_from([*TYPE_OF_TAG]),
)
def test_any_word_restores(token, tag):
    root, kind = split_word(token, tag)
    assert restore_words(interleave([root], [kind])) == [token]


def test_inflecting_loads_no_spacy_and_leaves_lemminflect_whole():
    python(
        "import sys; from qgbench.annotate.transform import inflect\n"
        "assert inflect('blorp', '##ing') == 'blorping' and 'spacy' not in sys.modules\n"
        "import lemminflect; assert lemminflect.getLemma('went', 'VERB') == ('go',)"
    )


def treebank_rates(path, predicted_tags):
    """Of the inflected words: the share that is split, and of those the share with the gold lemma.

    A word is inflected if it is alphabetic, has one of the nine gold tags and isn't its own lemma.
    """
    with gzip.open(path, "rt") as lines:
        blocks = [list(block) for blank, block in groupby(lines, str.isspace) if not blank]
    sentences = [[f for line in block if (f := line.split("\t"))[0].isdigit()] for block in blocks]
    tags = [[word[4] for word in words] for words in sentences]
    if predicted_tags:
        texts = [_as_written(words) for words in sentences]
        tags = [found.pos for found in load_tagger("spacy").tag(texts, entities=False)]
    inflected = [
        (split_word(form, tag), lemma)
        for words, row in zip(sentences, tags, strict=True)
        for (_, form, lemma, _, gold_tag, *_), tag in zip(words, row, strict=True)
        if gold_tag in TYPE_OF_TAG and form.isalpha() and form.lower() != lemma.lower()
    ]
    right = [root.lower() == lemma.lower() for (root, kind), lemma in inflected if kind]
    return len(right) / len(inflected), sum(right) / len(right)


def _as_written(words):
    text, spans = "", []
    for word in words:
        spans.append((len(text), len(text) + len(word[1])))
        text += word[1] + " " * ("SpaceAfter=No" not in word[9])
    return Tokenized(text, spans, [word[1] for word in words])


@pytest.mark.parametrize(
    ("predicted_tags", "least_split", "least_right"), [(False, 0.97, 0.995), (True, 0.9, 0.99)]
)
def test_against_the_english_web_treebank(real, predicted_tags, least_split, least_right):
    split, right = treebank_rates(real / "morphology" / "en_ewt-ud-test.conllu.gz", predicted_tags)
    print(f"split {split:.2%}, to the gold lemma {right:.2%}")
    assert split >= least_split
    assert right >= least_right
