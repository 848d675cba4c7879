import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import BertConfig, BertModel

import qgbench
from qgbench import QGBenchError
from qgbench.metrics.answerability import READER, answer_scores
from qgbench.metrics.extractive_qa import WINDOW, Reader
from tests.helpers import write_lines

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def reader():
    return Reader.trained(READER)


@pytest.mark.parametrize(
    ("found", "golds", "expected"),
    [
        ("The  U.S. Army,", ["us army"], (100, 100)),
        ("an old red mill", ["the mill", "red mill by a lake"], (0, 400 / 7)),
        ("very very old", ["very old"], (0, 80)),
        ("well-known", ["well known", "theatre"], (0, 0)),
        ("", ["mill"], (0, 0)),
    ],
)
def test_em_and_f1(found, golds, expected):
    assert answer_scores(found, golds) == pytest.approx(expected)


def test_an_answer_is_found_anywhere_in_a_long_paragraph(reader):
    fact, filler = "Ingrid Olsen built the mill. ", "It rained all day. " * 90
    contexts = [fact, filler + fact, fact + filler, fact, fact, "\u200b"]
    questions = ["Who built the mill?"] * 3 + ["Who built the mill? " * 99, " ", "Who?"]
    assert reader.answer(questions, contexts) == ["Ingrid Olsen"] * 4 + ["", ""]


@given(st.integers(1, 1200))
def test_windows_cover_the_context(reader, words):
    windows = list(reader.windows(["Who?"], ["a " * words]))
    assert {o[0] for w in windows for o in w.offsets if o} == set(range(0, 2 * words, 2))
    assert all(len(window.inputs["input_ids"]) <= WINDOW for window in windows)


def test_it_stands_beside_the_gold_questions_figure(cli, tiny, gold, tmp_path):
    file = tmp_path / "predictions.json"
    file.write_text(json.dumps(gold | {"a": gold["c"], "b": ""}))
    scores = qgbench.score(file, data=tiny, metrics="answerability")
    found, row = scores.answerability, scores.protocols["row"]
    assert found.f1 <= 100 / 3 < 80 < found.gold_f1
    assert f"|reader:{READER}@" in row.signature
    assert row.bleu4 == qgbench.score(file, data=tiny).protocols["row"].bleu4
    assert qgbench.score(file, data=tiny).answerability is None
    printed = cli("compare", file, file, "--data", tiny, "--reader", READER).stdout
    assert f"F1 {found.gold_f1:.1f}" in printed
    assert f"{found.f1:.2f} [" in printed


def test_it_is_a_metric_like_the_others(tiny, gold, tmp_path):
    options = {"data": tiny, "metrics": ["bleu", "answerability"]}
    partly, rows = gold | {"a": ""}, tmp_path / "rows.parquet"
    scores = qgbench.score(partly, intervals=True, by="question-type", per_row=rows, **options)
    assert pd.read_parquet(rows)["answerability_em"].tolist()[:2] == [0, 100]
    assert scores.breakdowns["question-type"]["who"]["answerability_f1"] == 0
    assert scores.protocols["row"].intervals["answerability_f1"][0] < scores.answerability.f1
    assert scores.protocols["row"].values()["answerability_f1"] == pytest.approx(
        scores.answerability.f1
    )
    assert (
        "answerability_em" in qgbench.compare([gold, partly], **options).systems[1].p_values["row"]
    )


def test_a_reader_has_seen_squads_test_split(real):
    options = {"source": real / "squad", "subset": True, "metrics": ["bleu", "answerability"]}
    scores = qgbench.score({"5733be284776f41900661182": "Who appeared?"}, **options)
    assert "has seen their paragraphs" in scores.warnings[-1]


def test_it_needs_answers_and_a_trained_reader(reader, tiny, gold, tmp_path):
    with pytest.raises(QGBenchError, match="--sources and --answers"):
        qgbench.score(["Who?"], ["Who?"], metrics="answerability")
    sizes = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 4}
    BertModel(BertConfig(**sizes)).save_pretrained(tmp_path / "encoder")
    reader.tokenizer.save_pretrained(tmp_path / "encoder")
    with pytest.raises(QGBenchError, match="wasn't trained to answer"):
        qgbench.score(gold, data=tiny, reader=tmp_path / "encoder")


def test_it_needs_only_a_file_with_its_own_passages(tmp_path):
    row = {"context": "Ingrid Olsen built the mill in 1901.", "answer": "Ingrid Olsen"}
    asked = [row | {"question": "Who built the mill?"}, row | {"question": "When was it built?"}]
    scores = qgbench.score(write_lines(tmp_path / "quiz.jsonl", asked), metrics="answerability")
    assert scores.protocols["row"].values()["answerability_em"] == 50
