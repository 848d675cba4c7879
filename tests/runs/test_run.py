import json
import re
import shutil
import subprocess
import sys

import pytest
import torch

import qgbench
from qgbench import QGBenchError
from qgbench.data.store import Prepared
from qgbench.models.hardware import Hardware
from qgbench.models.pointer.network import Pointer
from qgbench.runs.folder import RunFolder
from qgbench.runs.loading import load_generator
from qgbench.training.baselines import PRESETS, load_baseline
from qgbench.training.settings import resolve
from tests.helpers import (
    QGBENCH,
    contents,
    free_port,
    python,
    qa,
    read_lines,
    wait_for,
    write_lines,
)
from tests.models.helpers import CPU, TRAINED, best_questions

SHORT = {"steps": 20, "evaluations": 2}
NO_QUESTION = {"question": ""} | {
    f"question_{kind}": [] for kind in ("tokens", "pos", "roots", "types")
}

pytestmark = pytest.mark.slow


@pytest.fixture
def train(sample, tmp_path):
    def run(name="pointer-wt", out=tmp_path / "run", **settings):
        options = {"data": sample, "preset": "smoke", "device": "cpu", "out": out}
        return qgbench.run_baseline(name, settings=SHORT | settings, **options)

    return run


def arguments(sample, out, **settings):
    overrides = [f"--set={key}={value}" for key, value in (SHORT | settings).items()]
    return [
        "run-baseline",
        f"--data={sample}",
        "--preset=smoke",
        "--device=cpu",
        f"--out={out}",
        *overrides,
    ]


def losses(folder):
    return [(entry["step"], entry["loss"]) for entry in read_lines(folder / "log.jsonl")]


def test_a_run_learns_and_leaves_its_files(smoke_run, sample, cli):
    folder = smoke_run.folder
    assert smoke_run.scores.protocols["row"].bleu4 > 25
    printed = cli("score", folder / "predictions.jsonl", "--data", sample, "--json").stdout
    assert json.loads(printed) == json.loads((folder / "scores.json").read_text())
    questions = [row["prediction"] for row in read_lines(folder / "predictions.jsonl")]
    assert all(re.fullmatch(r"[A-Z][\w ]+\w\?", question) for question in questions)
    assert (folder / "learning-curve.png").read_bytes().startswith(b"\x89PNG")
    record = json.loads((folder / "run.json").read_text())
    assert (record["finished"], record["preset"], record["trained"]["examples"]) == (
        True,
        "smoke",
        9600,
    )
    assert not (folder / "resume.safetensors").exists()


def test_gold_words_that_cannot_be_produced_are_counted(tmp_path):
    rows = [qa(f"Rain {n} fell.", "fell", "What?", title=f"T{n}") for n in range(3)]
    rows += [qa(f"Rain {n} fell.", "fell", "What? Zebra?", title=f"T{n}") for n in range(3)]
    data = qgbench.prepare(write_lines(tmp_path / "x.jsonl", rows), out=tmp_path / "data")
    settings = {"steps": 1, "evaluations": 1, "output_words": 2}  # "what" and "?"
    run = qgbench.run_baseline(data=data, preset="smoke", settings=settings, out=tmp_path / "run")
    shares = RunFolder(run.folder).read_finished().unproducible["test"]
    assert shares == pytest.approx({"tokens": 100 / 6, "questions": 50})


def test_the_logged_dev_score_is_the_scorers(train, sample):
    folder = train(steps=60).folder
    scores = qgbench.score(folder / "dev-predictions.jsonl", data=sample, subset=True)
    logged = [e["dev"]["bleu4"] for e in read_lines(folder / "log.jsonl") if "dev" in e]
    assert 0 < scores.protocols["row"].bleu4 == max(logged) < 100


def test_a_moved_run_gives_its_predictions_without_the_gold_questions(smoke_run, sample, tmp_path):
    folder = RunFolder(shutil.copytree(smoke_run.folder, tmp_path / "moved"))
    rows = [row | NO_QUESTION for row in Prepared(sample).rows("test")]
    questions = best_questions(load_generator(folder.path, {}, Hardware(CPU)), rows)
    assert questions == [row["prediction"] for row in read_lines(folder.predictions)]


def test_ass2s_writes_varied_natural_questions(ass2s_run):
    assert ass2s_run.scores.protocols["row"].bleu4 > 15
    assert ass2s_run.scores.warnings == []


@pytest.mark.parametrize("name", TRAINED)
def test_every_preset_is_valid(name):
    baseline = load_baseline(name)
    resolved = {
        preset: resolve(baseline.model, baseline.preset(preset), name) for preset in baseline.cost
    }
    assert {"paper", "cpu", "smoke"} <= resolved.keys() <= set(PRESETS)
    first = {"pointer": "pointer-wt", "seq2seq": "ass2s", "unilm": "unilm"}.get(
        baseline.model, name
    )
    family = load_baseline(first).preset("cpu")
    budget = resolved["cpu"].training
    assert (budget.steps, budget.batch_size) == (family["steps"], family["batch_size"])


@pytest.mark.parametrize("name", ["unilm", "unilm-wt", "t5"])
def test_a_transformer_run_is_whole_in_its_folder(train, sample, name):
    run = train(name, steps=300, evaluations=1, input="paragraph")
    folder = RunFolder(run.folder)
    record = folder.read_finished()
    assert (record.initial_weights, record.settings["input"]) == ("random", "paragraph")
    rows = [row | NO_QUESTION for row in Prepared(sample).rows("test")]
    questions = best_questions(load_generator(folder.path, {}, Hardware(CPU)), rows)
    assert questions == [row["prediction"] for row in read_lines(folder.predictions)]
    assert len(set(questions)) > 3
    assert run.scores.warnings == []


def test_a_killed_run_resumes_with_the_same_losses(train, sample, tmp_path):
    settings, out = {"steps": 120, "evaluations": 4}, tmp_path / "killed"
    with subprocess.Popen([*QGBENCH, *arguments(sample, out, **settings)]) as process:
        wait_for((out / "resume.safetensors").exists)
        process.kill()
    assert not (out / "predictions.jsonl").exists()
    resumed, whole = train(out=out, **settings).folder, train(**settings).folder
    assert losses(resumed) == losses(whole)
    assert read_lines(resumed / "predictions.jsonl") == read_lines(whole / "predictions.jsonl")


def in_two_processes(*command):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "-m", "qgbench"]
    done = subprocess.run(
        [*launch, *command, "--json"], capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_two_processes_train_several_seeds_and_stop_together(sample, tmp_path):
    # At this rate nothing is learnt, so the second evaluation uses up the patience.
    settings = {"steps": 8, "evaluations": 4, "patience": 1, "learning_rate": 1e-12, "dev_rows": 4}
    seeds = ["--seed=1", "--seed=2", "--seed=3"]
    result = in_two_processes(*arguments(sample, tmp_path, **settings), *seeds)
    assert list(result["seeds"]) == ["1", "2", "3"]
    assert [losses(tmp_path / f"seed{seed}")[-1][0] for seed in "123"] == [4, 4, 4]


def test_training_stops_when_dev_stops_improving(train, monkeypatch):
    scores, select = iter([1, 3, 2, 4, 4, 3, 9, 9]), qgbench.runs.trained.select_penalty
    monkeypatch.setattr(
        "qgbench.runs.trained.select_penalty", lambda *a: select(*a)._replace(bleu4=next(scores))
    )
    folder = train(steps=8, evaluations=8, patience=2, dev_rows=4).folder
    record = json.loads((folder / "run.json").read_text())
    assert (record["trained"]["step"], record["selected"]["bleu4"]) == (6, 4)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [({"max_length": 3}, "higher"), ({"length_penalties": [9], "beam": 8}, "lower")],
)
def test_questions_of_an_odd_length_get_a_warning(train, caplog, settings, remedy):
    train(**settings)
    assert re.search(f"times as long as the references.* {remedy} penalties", caplog.text)


@pytest.mark.parametrize("name", ["pointer-wt", "ass2s", "unilm-wt"])
def test_two_processes_train_as_one(train, sample, tmp_path, name):
    # 480 rows leave a last batch of one, in which the second process has nothing to do.
    settings = {"dropout": 0, "batch_size": 479, "steps": 4}
    assert in_two_processes(*arguments(sample, tmp_path / "two", **settings), name)["rows"] == 48
    alone = dict(losses(train(name, **settings).folder))
    assert dict(losses(tmp_path / "two")) == pytest.approx(alone, rel=1e-3)


def test_training_needs_no_spacy(sample, tmp_path):
    python(
        "import sys; sys.modules.update(spacy=None, thinc=None, pycocoevalcap=None)\n"
        f"from qgbench.cli.main import main; main({arguments(sample, tmp_path)})"
    )
    assert "meteor" not in json.loads((tmp_path / "scores.json").read_text())["protocols"]["row"]


def test_several_seeds_give_a_mean_and_deviation(cli, sample, tmp_path):
    result = json.loads(cli(*arguments(sample, tmp_path), "--seed=1", "--seed=2", "--json").stdout)
    first, second = (result["seeds"][seed]["protocols"]["row"]["rouge_l"] for seed in "12")
    assert first != second
    expected = {"mean": (first + second) / 2, "std": abs(first - second) / 2**0.5}
    assert result["summary"]["row"]["rouge_l"] == pytest.approx(expected)
    assert "±" in cli(*arguments(sample, tmp_path), "--seed=1", "--seed=2").stdout


def test_clipping_can_be_turned_off(train, tmp_path):
    unclipped, loose = (
        train(clip=float("inf")).folder,
        train(clip=1e9, out=tmp_path / "loose").folder,
    )
    assert (
        losses(unclipped)
        == losses(loose)
        != losses(train(clip=0.01, out=tmp_path / "tight").folder)
    )


def test_a_run_outlives_preparing_the_same_rows_again(sample, tmp_path, monkeypatch):
    options = {"preset": "smoke", "settings": SHORT, "out": tmp_path / "run"}
    first = qgbench.run_baseline(data=sample, **options)
    monkeypatch.setattr("qgbench.annotate.taggers.__version__", "9.9")
    again = qgbench.prepare("sample", out=tmp_path / "again")
    assert Prepared(again).manifest.key != Prepared(sample).manifest.key
    assert qgbench.run_baseline(data=again, **options) == first


def test_other_settings_into_the_same_folder_are_refused(train):
    folder = train().folder
    before = contents(folder)
    with pytest.raises(QGBenchError, match="its beam is 3, not 2"):
        train(beam=2)
    (folder / "scores.json").write_text("{")
    train()
    assert contents(folder) == before
    (folder / "predictions.jsonl").unlink()
    with pytest.raises(QGBenchError, match="Put it back"):
        train()


def test_a_folder_with_other_files_is_refused(train, tmp_path):
    (tmp_path / "predictions.jsonl").write_text("mine")
    with pytest.raises(QGBenchError, match="holds other files"):
        train(out=tmp_path)


def test_two_runs_cannot_share_a_folder(train, tmp_path):
    with (
        RunFolder(tmp_path / "run").claimed(),
        pytest.raises(QGBenchError, match="Another process"),
    ):
        train()


@pytest.fixture
def break_after_a_checkpoint(monkeypatch, tmp_path):
    def install(fault):
        forward, resume = Pointer.forward, tmp_path / "run" / "resume.safetensors"

        def faulty(*arguments):
            log_p, counted = forward(*arguments)
            return fault(log_p) if resume.exists() else log_p, counted

        monkeypatch.setattr(Pointer, "forward", faulty)

    return install


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda log_p: log_p * torch.nan, "stopped being finite by step 20"),
        (lambda _: torch.empty(1 << 60, dtype=torch.uint8), "ran out of memory"),
    ],
)
def test_a_fault_keeps_the_last_good_checkpoint(
    train, break_after_a_checkpoint, monkeypatch, tmp_path, fault, message
):
    break_after_a_checkpoint(fault)
    with pytest.raises(QGBenchError, match=message):
        train()
    monkeypatch.undo()
    assert losses(train().folder) == losses(train(out=tmp_path / "clean").folder)


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:-1] + bytes([b[-1] ^ 1])])
def test_a_damaged_checkpoint_is_reported(train, break_after_a_checkpoint, tmp_path, damage):
    break_after_a_checkpoint(lambda log_p: log_p * torch.nan)
    with pytest.raises(QGBenchError):
        train()
    resume = tmp_path / "run" / "resume.safetensors"
    resume.write_bytes(damage(resume.read_bytes()))
    best = (tmp_path / "run" / "model.safetensors").read_bytes()
    with pytest.raises(QGBenchError, match=r"resume\.safetensors is damaged"):
        train()
    assert (tmp_path / "run" / "model.safetensors").read_bytes() == best


@pytest.mark.parametrize(
    ("extra", "messages"),
    [
        (["pointr"], ["Did you mean 'pointer'"]),
        (
            ["--set=hiden=8", "--set=beam=0", "--set=dropout=high"],
            ["'hidden'?", "beam must", "dropout must"],
        ),
        (["t5", "--preset=best"], ["t5 has no best preset"]),
        (["--device=cuda:99"], ["--device cpu"]),
        (["--data=marco"], ["qgbench prepare marco"]),
        (["--set=vectors=nothing.txt"], ["no word vectors 'nothing.txt'"]),
        (["--set=steps=0"], ["nothing to evaluate: the weights are random"]),
        (["t5", "--set=vectors=glove"], ["only for the recurrent models"]),
        (["unilm", "--set=layers=3"], ["only 2 layers"]),
        (["unilm", "--set=max_source=500"], ["only 512 positions"]),
    ],
)
def test_mistakes_leave_no_folder(cli, sample, tmp_path, extra, messages):
    usual = arguments(sample, tmp_path / "run")
    if "--set=steps=0" in extra:  # a second value for a key would make a sweep
        usual.remove("--set=steps=20")
    said = cli(*usual, *extra, status=1).stderr
    assert all(message in said for message in messages), said
    assert not (tmp_path / "run").exists()
