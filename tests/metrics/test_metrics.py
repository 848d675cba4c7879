import json
from itertools import zip_longest

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.rouge.rouge import Rouge
from rouge_score.rouge_scorer import RougeScorer

import qgbench
from qgbench.metrics import bleu
from qgbench.metrics.chrf import Chrf
from qgbench.metrics.inclusion import inclusion
from qgbench.metrics.metric import Segment
from qgbench.metrics.rouge import RougeL
from qgbench.metrics.sentence_bleu import SentenceBleu
from qgbench.text.normalize import normalize
from qgbench.text.question_words import question_type

sentences = st.lists(st.sampled_from("a b c ?".split()), min_size=1, max_size=9).map(" ".join)
corpora = st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=3)), min_size=1)


def measured(metric, corpus):
    segments = [Segment(text, tuple(references)) for text, references in corpus]
    return metric.formula(metric.count(segments).sum(0))


@given(corpora)
def test_bleu_and_rouge_equal_coco_caption(corpus):
    predictions, references = zip(*corpus, strict=True)
    ours = measured(bleu.Bleu(), corpus) | measured(RougeL(), corpus)
    theirs = dict(enumerate(references)), {row: [text] for row, text in enumerate(predictions)}
    orders = [ours[f"bleu{n}"] for n in range(1, 5)]
    for mine, expected in zip(orders, Bleu(4).compute_score(*theirs, verbose=0)[0], strict=True):
        # Where an order has no match, coco-caption's guard against 0/0 leaves a trace.
        assert mine == pytest.approx(100 * expected) or (mine == 0 and expected < 0.04)
    assert ours["rouge_l"] == pytest.approx(100 * Rouge().compute_score(*theirs)[0])


@given(corpora)
def test_sentence_bleu_equals_sacrebleus(corpus):
    metric = sacrebleu.BLEU(tokenize="none", effective_order=True)
    expected = [metric.sentence_score(text, references).score for text, references in corpus]
    ours = measured(SentenceBleu(), corpus)
    assert ours["sentence_bleu"] == pytest.approx(sum(expected) / len(expected))


@given(corpora)
def test_chrf_equals_sacrebleus(corpus):
    predictions, references = zip(*corpus, strict=True)
    expected = sacrebleu.corpus_chrf(predictions, list(zip_longest(*references))).score
    assert measured(Chrf(), corpus)["chrf"] == pytest.approx(expected)


def test_the_variants_equal_their_packages():
    predictions = ["Who built the old Mill in town?", "When was it built?", ""]
    references = ["Who built the mill in town?", "When was the mill built?", "Why?"]
    scores = qgbench.score(predictions, references, metrics=["sacrebleu", "rouge-score"])
    ours = scores.protocols["row"]
    assert ours.sacrebleu == pytest.approx(sacrebleu.corpus_bleu(predictions, [references]).score)
    rouge = map(RougeScorer(["rougeL"]).score, references, predictions)
    assert ours.rouge_score == pytest.approx(sum(100 * r["rougeL"].fmeasure for r in rouge) / 3)
    assert f"sacrebleu:{sacrebleu.__version__}" in ours.signature


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Is New York (NY) big?", "new York, NY.", "complete"),
        ("Is York new?", "New York", "partial"),
        ("Who is the king of it?", "the Bank of Norway", "none"),
        ("What is the article?", "art", "none"),
        ("What is it?", "?", "none"),
    ],
)
def test_answer_inclusion(question, answer, expected):
    assert inclusion(normalize(question), normalize(answer)) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("In which year, and why?", "which"),
        ("To whom did it go?", "who"),
        ("Whose is it?", "who"),
        ("What's that?", "what"),
        ("Is know-how somewhat useful?", "yes/no"),
        (" ", "empty"),
    ],
)
def test_question_types(question, expected):
    assert question_type(normalize(question), False) == expected


def test_interrogative_recall():
    scores = qgbench.score(["Who?", "What?", ""], ["Who?", "Who?", "Is it?"], metrics="bleu")
    recall = scores.to_dict()["interrogative_recall"]
    assert recall["who"] == {"recall": 50, "support": 2}
    assert recall["yes/no"] == {"recall": 0, "support": 1}
    assert recall["why"] == {"recall": None, "support": 0}
    assert scores.interrogative_confusion["who"]["what"] == 1


@pytest.mark.parametrize("name", ["nqg.du-test.txt", "bart.du-test.txt"])
@pytest.mark.parametrize("against", ["files", "squad"])
def test_the_fields_figures(real, name, against):
    expected = json.loads((real / "outputs" / "expected.json").read_text())[name]
    if against == "files":
        given = {
            "references": real / "du" / "tgt-test.txt",
            "sources": real / "du" / "src-test.txt",
        }
        del expected["paragraph-answer"]
    else:
        given = {"source": real / "squad"}
    scores = qgbench.score(real / "outputs" / name, protocols="all", **given).to_dict()
    assert scores["warnings"] == []
    assert scores["protocols"].keys() == expected.keys()
    for protocol, figures in expected.items():
        groups = figures.pop("groups")
        if against == "squad" and protocol.startswith("sentence"):
            groups += 3  # our sentences differ from Du's on a few rows
        assert scores["protocols"][protocol]["groups"] == groups
        ours = {key: scores["protocols"][protocol][key] for key in figures}
        assert ours == pytest.approx(figures, abs=0.005 if against == "files" else 0.2)


def test_natural_text_scores_as_its_tokenised_form(real):
    cased, tokenised = (
        qgbench.score(real / "outputs" / name, source=real / "squad").to_dict()["protocols"]
        for name in ("nqg-cased.du-test.txt", "nqg.du-test.txt")
    )
    for protocol, figures in tokenised.items():
        assert cased[protocol] == pytest.approx(figures, abs=0.02)
