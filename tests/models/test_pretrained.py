"""What holds for all three models with pretrained weights."""

import os

import pytest
import sentencepiece
from huggingface_hub import constants

import qgbench
from qgbench import QGBenchError
from qgbench.annotate.columns import annotate
from qgbench.annotate.entities import NAMES
from qgbench.annotate.taggers import load_tagger
from qgbench.training.baselines import load_baseline
from qgbench.training.settings import resolve
from tests.helpers import own_row, split_rows
from tests.models.helpers import save_tiny


@pytest.fixture(params=["unilm", "unilm-wt", "t5"])
def name(request):
    return request.param


def real_codec(name, rows, **overrides):
    baseline = load_baseline(name)
    settings = resolve(baseline.model, baseline.preset("cpu") | overrides, name)
    kind = settings.model_class.Codec
    return kind(settings.model, kind.fit(settings.model, rows))


def cased_codec(name, rows, **overrides):
    """UniLM's `cpu` preset starts from an uncased encoder, so this takes that of `best`."""
    weights = {} if name == "t5" else {"weights": load_baseline(name).preset("best")["weights"]}
    return real_codec(name, rows, **weights, **overrides)


def restored(codec, row):
    example = codec.encode(row)
    if "question" in example:
        return codec.restore(row, example["question"][:-1])
    return codec.decode(row, example["target"][:-1])


@pytest.fixture(scope="module")
def gold_rows(real):
    rows = list(split_rows("squad", "test", [real / "squad"]))
    return annotate([row.columns() for row in rows[::6]], load_tagger("spacy"), NAMES)


def bleu_after_encoding(codec, rows):
    questions = [restored(codec, row) for row in rows]
    gold = [row["question"] for row in rows]
    return qgbench.score(questions, gold, metrics="bleu", allow="gold").protocols["row"].bleu4


def test_gold_questions_survive_encoding(name, gold_rows):
    assert bleu_after_encoding(cased_codec(name, gold_rows), gold_rows) >= 99.5


@pytest.mark.parametrize("name", ["unilm", "unilm-wt"])
def test_an_uncased_encoder_loses_what_the_manual_says(name, gold_rows):
    bleu = bleu_after_encoding(real_codec(name, gold_rows), gold_rows)
    assert bleu == pytest.approx(99.0, abs=0.1)


def test_marks_keep_their_places(name, rows):
    codec = cased_codec(name, rows)
    for question in [
        'Didn\'t the "well-known" U.S. firm (Acme) pay $1,000.50 on May 3, 1990?',
        "Who's running O'Neill's 24/7 R&D labs at 10:30, and why?",
        "Which of Dr. Xi'an's re-elected allies were in the 1990s?",
    ]:
        assert restored(codec, own_row("Xi'an is old.", "old", question)) == question


@pytest.mark.parametrize("given", ["sentence", "paragraph"])
def test_the_input_is_a_window_around_the_answer(name, rows, given):
    codec = cased_codec(name, rows, input=given, max_source=40)
    filler = "Traders sell wool. " * 200
    row = own_row(f"{filler}Kings ruled. Then Paris fell. Rivers rose. {filler}", "Paris")
    words = [codec.words[index].lstrip("▁") for index in codec.encode(row)["source"]]
    assert "Paris" in words
    assert (len(words) == 40) == (given == "paragraph") == any("King" in word for word in words)
    if name == "unilm-wt":
        assert ("rule" in words) == (given == "paragraph")
        assert "ruled" not in words


def test_a_very_long_answer_fits(name, rows):
    answer = "wool and " * 200 + "salt"
    example = real_codec(name, rows).encode(own_row(f"They sell {answer}.", answer, answer))
    assert (len(example["source"]), len(example["target"])) == (128, 48)


@pytest.mark.parametrize(
    ("weights", "message"),
    [("nobody/nothing", "can't be downloaded"), ("./no/folder", "doesn't exist")],
)
def test_a_model_that_cannot_be_had(make, name, weights, message, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(QGBenchError, match=f"{weights} {message}"):
        make(name, weights=weights)


def test_a_checkpoint_with_only_a_sentencepiece_model(make, rows, tmp_path, monkeypatch):
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    save_tiny(tmp_path, "t5")
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "vocab_size": 100, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(row["question"] for row in rows), model_prefix=tmp_path / "spiece", **ids
    )
    codec = make("t5", weights=str(tmp_path)).codec
    assert codec.decode(rows[0], codec.encode(rows[0])["target"][:-1]) == rows[0]["question"]
    assert os.environ["DISABLE_SAFETENSORS_CONVERSION"] == "1"
