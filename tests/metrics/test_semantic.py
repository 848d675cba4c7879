"""BERTScore and qa-consistency."""

import bert_score
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

import qgbench
from qgbench import QGBenchError
from qgbench.base.cpu import PRECISION_VARIABLE, precision_on_cpu
from qgbench.metrics.bertscore import MODELS, MULTILINGUAL, BertScore
from qgbench.metrics.embeddings import LAYERS, Embedder, embedder_of
from qgbench.metrics.metric import Segment
from qgbench.metrics.neural import by_length
from qgbench.text.language import LANGUAGES
from tests.helpers import ROWS, write_lines
from tests.models.helpers import save_encoder, save_tiny


@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_bertscore_equals_the_package(real, monkeypatch, precision):
    monkeypatch.setenv(PRECISION_VARIABLE, precision)
    model = "FacebookAI/roberta-base"
    rows = pd.read_csv(real / "ratings/qg-bench.csv.gz")[::100]
    asked, gold = rows.prediction.tolist(), rows.reference_raw.tolist()
    references = [[text, *gold[at + 1 : at + 1 + at % 3]] for at, text in enumerate(gold)]
    metric = BertScore(bertscore_model=model)
    ours = metric.count([Segment(a, tuple(r)) for a, r in zip(asked, references, strict=True)])
    # The package asks for a leading space in a way that only `transformers` 4 obeys.
    spaced = AutoTokenizer.from_pretrained(model, add_prefix_space=True)
    monkeypatch.setattr(bert_score.scorer, "get_tokenizer", lambda *_: spaced)
    theirs = bert_score.BERTScorer(model_type=model, num_layers=10).score(asked, references)
    errors = ours[:, :3] - np.column_stack(theirs)
    is_rounded = precision_on_cpu("roberta") == "bfloat16"
    assert np.abs(errors).max() < (3e-3 if is_rounded else 1e-4)
    assert np.abs(errors.mean(0)).max() < 5e-4
    assert ("/bfloat16," in metric.signature()) == is_rounded
    assert metric.signature().startswith(f"bertscore:{model}@")
    assert metric.signature().endswith(",layer=10")


def test_bertscore_has_the_packages_models_and_layers():
    def plain(model):
        return model.rpartition("/")[2]

    for code in LANGUAGES:
        assert plain(MODELS.get(code, MULTILINGUAL)) == plain(bert_score.utils.lang2model[code])
    layers = {plain(model): layer for model, layer in bert_score.utils.model2layers.items()}
    assert LAYERS.items() <= layers.items()
    assert {*map(plain, [*MODELS.values(), MULTILINGUAL])} <= LAYERS.keys()


def test_bertscore_encodes_each_text_once_and_scores_nothing_as_zero(
    tiny, gold, tmp_path, monkeypatch
):
    encoded, encode = [], Embedder._encode
    monkeypatch.setattr(Embedder, "_encode", lambda self, t: encoded.extend(t) or encode(self, t))
    options = {"bertscore_model": save_encoder(tmp_path / "own"), "bertscore_layer": 1}
    found = qgbench.compare([gold, gold | {"a": " "}], data=tiny, protocols="all", **options)
    assert sorted(encoded) == sorted(gold.values())
    scores = [system.scores.protocols["row"].values()["bertscore_f1"] for system in found.systems]
    assert scores == pytest.approx([100, 200 / 3], abs=1e-3)


@pytest.mark.parametrize(("room", "times"), [(1 << 28, 1), (0, 2)])
def test_bertscore_keeps_the_references_that_fit(tmp_path, monkeypatch, room, times):
    encoded, encode = [], Embedder._encode
    monkeypatch.setattr(Embedder, "_encode", lambda self, t: encoded.extend(t) or encode(self, t))
    monkeypatch.setattr("qgbench.metrics.embeddings._KEPT_NUMBERS", room)
    embedder = embedder_of(str(save_encoder(tmp_path / "own")), 1)
    embedder.matched([("who sank it?", "where did it sink?")])
    later = embedder.matched([("where did it sink?", "where did it sink?")])
    assert encoded.count("where did it sink?") == times
    assert "who sank it?" not in embedder._kept
    assert later == pytest.approx(1, abs=1e-5)


def test_bertscore_says_what_is_wrong_with_a_model(tmp_path):
    for options, message in [
        ({"bertscore_model": save_encoder(tmp_path / "own")}, "--bertscore-layer .* 1 to 2"),
        ({"bertscore_model": save_tiny(tmp_path / "bart"), "bertscore_layer": 1}, "an encoder"),
        ({"bertscore_model": "./gone"}, "doesn't exist"),
    ]:
        with pytest.raises(QGBenchError, match=message):
            qgbench.score(["Who?"], ["Who?"], **options)


@pytest.mark.slow
def test_qa_consistency_needs_no_reference(tmp_path):
    text, far = ROWS[0]["context"], "It rained all day. " * 130
    cases = {
        "right": (text, "near Oslo", "Where did the ship sink?"),
        "reworded": (text, "It went down close to Oslo.", "Where did the ship sink?"),
        "far": (far + text, "near Oslo", "Where did the ship sink?"),
        "other answer": (text, "near Oslo", "Who forecast the storm?"),
        "unanswerable": (text, "near Oslo", "How many sailors did the Spanish queen employ?"),
        "empty": (text, "near Oslo", " ?"),
    }
    rows = [
        dict(zip(["context", "answer", "question"], v, strict=True), id=k) for k, v in cases.items()
    ]
    file, out = write_lines(tmp_path / "quiz.jsonl", rows), tmp_path / "rows.csv"
    scores = qgbench.score(file, metrics="qa-consistency", per_row=out)
    assert "qa-consistency:deepset/roberta-base-squad2@" in scores.protocols["row"].signature
    table = pd.read_csv(out, index_col="id")
    consistent, answerable = table.qa_consistency, table.qa_answerable
    wrong = consistent[["other answer", "unanswerable"]].max()
    assert consistent[["right", "far"]].min() > 70 > 40 > wrong
    assert consistent["reworded"] > wrong
    assert answerable["other answer"] > 70 > 40 > answerable["unanswerable"]
    assert consistent["empty"] == answerable["empty"] == 0


@given(st.lists(st.integers(1, 2000) | st.integers(5, 30), max_size=200))
def test_a_cpus_batches_hold_each_text_once_with_little_padding(lengths):
    batches = list(by_length(lengths, torch.device("cpu")))
    assert sorted(at for batch in batches for at in batch) == list(range(len(lengths)))
    for batch in batches:
        own = [lengths[at] for at in batch]
        assert len(own) * max(own) - sum(own) <= 32


def test_a_process_loads_a_model_once_unless_it_is_saved_again(tmp_path):
    folder = str(save_encoder(tmp_path / "own"))
    first = embedder_of(folder, 1)
    assert embedder_of(folder, 1) is first
    network = AutoModel.from_pretrained(folder)
    network.embeddings.word_embeddings.weight.data += 1
    network.save_pretrained(folder)
    assert embedder_of(folder, 1).name != first.name
