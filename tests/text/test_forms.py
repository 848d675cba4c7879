import unicodedata

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from tokenizers.decoders import WordPiece
from tokenizers.pre_tokenizers import BertPreTokenizer

from qgbench.text.forms import has_lost_case, is_tokenised, mended, natural
from qgbench.text.language import ENGLISH, LANGUAGES
from tests.text.gold_questions import gold_questions

NATURAL = [
    "Why didn't the half-built weir hold?",
    "Which U.K. mill ground 12,500 sacks (or 3.5 a day)?",
    'Who sang "Far Shore" at Ebba\'s fête?',
    "Can't Dr. Aho come at 10:30?",
]
TOKENISED = [ENGLISH.normalize(text) for text in NATURAL]


def split_by_bert(text):
    return " ".join(word for word, _ in BertPreTokenizer().pre_tokenize_str(text))


def decoded_by_bert(text):
    return WordPiece().decode(split_by_bert(text).split())


def scored_form(texts, language=ENGLISH):
    return [language.normalize(text) for text in mended(texts, language)]


@pytest.mark.parametrize("split", [split_by_bert, decoded_by_bert])
@pytest.mark.parametrize("texts", [NATURAL, TOKENISED])
def test_text_that_bert_split_scores_as_the_same_words(split, texts):
    assert scored_form(list(map(split, texts))) == TOKENISED


def test_berts_splits_are_mended_in_other_languages():
    texts, french = ["Qu'a-t-il payé 3,5 francs?"], LANGUAGES["fr"]
    assert scored_form([split_by_bert(texts[0])], french) == scored_form(texts, french)


@pytest.mark.parametrize(
    "texts", [NATURAL, TOKENISED, ["What is 5 - 3?", "Is it Ebba - or Nils?"], ["5 - 3 is ?"]]
)
def test_other_text_is_not_mended(texts):
    assert mended(texts, ENGLISH) == texts


@given(
    st.sampled_from(["en", "de", "zh"]),
    st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]),
    st.text("aé ﬁ²½？…Ａ한\u00a0'"),
)
def test_every_unicode_form_scores_alike(code, form, text):
    language = LANGUAGES[code]
    assert language.normalize(unicodedata.normalize(form, text)) == language.normalize(text)


@pytest.mark.parametrize(
    ("texts", "tokenised", "lost_case"),
    [
        (NATURAL, False, False),
        (TOKENISED, True, True),
        ([text.lower() for text in NATURAL], False, True),
        (["Who did n't come ?"], False, False),
        (["谁来了？"], False, False),
    ],
)
def test_a_sides_form(texts, tokenised, lost_case):
    assert is_tokenised(texts, ENGLISH) == tokenised
    assert has_lost_case(texts) == lost_case


def test_tokens_become_natural_text():
    assert natural(TOKENISED, ENGLISH) == [text.lower() for text in NATURAL]
    assert natural(mended(list(map(split_by_bert, NATURAL)), ENGLISH), ENGLISH) == NATURAL
    assert natural(["¿ Quién vino ?"], LANGUAGES["es"]) == ["¿Quién vino?"]
    assert natural(["谁 来 了 ？"], LANGUAGES["zh"]) == ["谁来了？"]


def test_natural_text_stays_as_it_is():
    assert natural([*NATURAL, "And  who ?"], ENGLISH) == [*NATURAL, "And  who ?"]
    assert natural(["Qui est venu ?"], LANGUAGES["fr"]) == ["Qui est venu ?"]


def test_no_real_gold_file_passes_for_berts(real):
    for name, questions in gold_questions(real).items():
        composed = [unicodedata.normalize("NFC", question) for question in questions]
        assert mended(questions, ENGLISH) == composed, name


@pytest.mark.parametrize("split", [split_by_bert, decoded_by_bert])
def test_real_questions_survive_berts_splitting(real, split):
    questions = gold_questions(real)["dev-v1.1.json"]
    pairs = zip(scored_form(list(map(split, questions))), scored_form(questions), strict=True)
    assert sum(ours == whole for ours, whole in pairs) > 0.99 * len(questions)


def test_a_real_system_split_by_bert_keeps_its_score(real):
    references = [(real / "du" / "tgt-test.txt").read_text().splitlines()]
    written = (real / "outputs" / "t5-cased.du-test.txt").read_text().splitlines()
    whole, split = (
        sacrebleu.corpus_bleu(scored_form(texts), references, tokenize="none", force=True).score
        for texts in (written, list(map(split_by_bert, written)))
    )
    assert whole - 0.03 < split <= whole
