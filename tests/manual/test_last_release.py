"""A program that follows the last release's manual still works.

`last_release.txt` holds that manual's examples. The later tests here follow its prose.
"""

import json
import re
from pathlib import Path

import datasets
import pandas as pd
import pytest

import qgbench
from tests.helpers import RELEASES
from tests.manual.examples import blocks, commands, options_of
from tests.manual.freeze import LAST_RELEASE
from tests.manual.outcomes import gold_questions, predictions, rouge_l

pytestmark = pytest.mark.slow

SECTIONS = dict(re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", LAST_RELEASE.read_text()))
COMMANDS = [name for name in SECTIONS if name.startswith("qgbench")]
OURS = ["Who built the old mill?", "When did the mill burn down?"]
GOLD = ["Who built the mill?", "When did the mill burn?"]
ROUGE_L = (rouge_l(OURS[0], GOLD[0]) + rouge_l(OURS[1], GOLD[1])) / 2


@pytest.mark.parametrize("section", SECTIONS)
def test_its_examples_run(section, reader):
    for language, code in blocks(SECTIONS[section]):
        reader.follow(language, code)


@pytest.mark.parametrize("command", COMMANDS)
def test_its_options_are_taken(command):
    options = re.search(r"Options:(.*)", SECTIONS[command])[1].split()
    assert set(options) <= set(options_of(commands()[command]))


def test_score_takes_questions_in_every_form(tmp_path):
    table = pd.DataFrame({"id": ["a", "b"], "prediction": OURS})
    by_id = dict(zip("ab", GOLD, strict=True))
    file = tmp_path / "gold.txt"
    file.write_text("\n".join(GOLD))
    for scores in (
        qgbench.score(OURS, GOLD),
        qgbench.score(OURS, references=[[question] for question in GOLD]),
        qgbench.score({"b": OURS[1], "a": OURS[0]}, by_id),
        qgbench.score(table, by_id),
        qgbench.score(datasets.Dataset.from_pandas(table), by_id),
        qgbench.score(OURS, file, tokenize=True),
        qgbench.score(OURS, [file], tokenize=True),
    ):
        assert scores.protocols["row"].rouge_l == pytest.approx(ROUGE_L)


def test_scores_have_the_fields_of_their_json():
    scores = qgbench.score(OURS, GOLD, protocols=["row"], metrics=["bleu", "meteor", "rouge-l"])
    row, printed = scores.protocols["row"], scores.to_dict()
    for key in ("bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rouge_l"):
        assert getattr(row, key) == row.values()[key] == printed["protocols"]["row"][key] > 0
    assert str(row.signature) == printed["protocols"]["row"]["signature"]
    assert list(scores.warnings) == printed["warnings"] == []
    assert scores.rows == printed["rows"] == 2


def test_text_is_taken_as_it_is_without_tokenize():
    scores = qgbench.score(["who fell ?"], ["Who fell?"], tokenize=False, metrics="rouge-l")
    assert scores.protocols["row"].rouge_l == 0


def test_bad_input_raises_our_error():
    with pytest.raises(qgbench.QGBenchError):
        qgbench.score(OURS, GOLD[:1])


def test_a_metric_of_ones_own_gets_what_it_names(reader):
    test = qgbench.load("squad", "test")
    seen = []

    def noted(prediction, references, reference, passage, paragraph, answer):
        seen.append((prediction, list(references), reference, passage, paragraph, answer))
        return 0.25

    scores = qgbench.score("ours.jsonl", metrics=[noted], protocols="row", split="test")
    assert scores.protocols["row"].values()["noted"] == 0.25
    first = test.iloc[0]
    ours = predictions("ours.jsonl")[first.id]
    gold = ([first.question], first.question)
    assert (ours, *gold, first.passage, first.paragraph, first.answer) in seen


def mean_rouge_l(file):
    gold = gold_questions("squad")
    return pd.Series([rouge_l(text, gold[key]) for key, text in predictions(file).items()]).mean()


def test_seeds_are_a_list_of_paths(reader):
    seeds = [Path("ours-seed1.jsonl"), Path("ours-seed2.jsonl")]
    each = pd.Series(map(mean_rouge_l, seeds))
    printed = qgbench.score(seeds).to_dict()
    assert printed["protocols"]["row"]["rouge_l"] == pytest.approx(each.mean())
    assert printed["protocols"]["row"]["std"]["rouge_l"] == pytest.approx(each.std())
    assert len(printed["seeds"]) == 2


def test_compare_takes_a_list_or_a_mapping(reader):
    files = ["baseline.jsonl", "ours.jsonl"]
    listed = qgbench.compare(files).to_dict()["systems"]
    named = qgbench.compare(dict(zip("AB", files, strict=True))).to_dict()["systems"]
    assert [system["name"] for system in named] == ["A", "B"]
    assert 0 < listed[1]["p_values"]["row"]["bleu4"] == named[1]["p_values"]["row"]["bleu4"]


def test_the_commands_options_are_arguments(reader):
    more = {"intervals": True, "by": "question-type", "worst": 2, "per_row": "each.csv"}
    reading = {"data": "squad", "subset": True, "field": "prediction", "strip_residue": True}
    models = {"reader": "deepset/roberta-base-squad2", "bertscore_layer": 1}
    metrics = ["rouge-l", "answerability", "bertscore"]
    scores = qgbench.score("ours.jsonl", metrics=metrics, **more, **reading, **models)
    assert {"answerability_f1", "bertscore_f1"} < scores.protocols["row"].values().keys()
    assert pd.read_csv("each.csv").rouge_l.mean() == pytest.approx(mean_rouge_l("ours.jsonl"))


def test_json_keeps_its_keys(reader, cli):
    stored = json.loads((RELEASES[-1] / "runs/ass2s/scores.json").read_text())
    printed = json.loads(cli("score", "ours.jsonl", "--json").stdout)
    assert stored.keys() <= printed.keys()
    assert stored["protocols"]["row"].keys() <= printed["protocols"]["row"].keys()


def test_correlate_gives_each_pairs_coefficients(reader):
    found = qgbench.correlate("ratings.csv", metrics="rouge-l", rating="answer_consistency")
    assert "answer_consistency" in found.correlations["rouge_l"]
    assert {"correlations", "system_correlations"} <= found.to_dict().keys()


def test_a_run_gives_its_folder_scores_and_evaluations(reader):
    frame = pd.read_csv("mine.csv")
    folder = qgbench.prepare(frame, columns={"context": "text"}, out="own")
    settings = {"beam": 1}
    run = qgbench.run_baseline("pointer", data=folder, settings=settings, eval_data=["squad"])
    assert list(predictions(run.folder)) == list(qgbench.load(folder, "test").id)
    assert run.scores.rows == len(predictions(run.folder))
    assert run.evaluations["squad"].rows == len(predictions(run.folder / "eval/squad"))


def test_generate_gives_a_dict_for_each_question():
    rows = pd.DataFrame({"text": ["Ships left Oslo."], "answer": ["Oslo"]})

    def ask(passage, answer):
        return ["What did ships leave?", "From where did they go?"]

    first, second = qgbench.generate(rows, ask, columns={"context": "text"}, questions=2)
    expected = {"context": "Ships left Oslo.", "answer": "Oslo", "answer_start": 11, "rank": 1}
    assert expected.items() < first.items()
    assert {"id", "title"} < first.keys()
    assert (second["question"], second["rank"]) == ("From where did they go?", 2)
