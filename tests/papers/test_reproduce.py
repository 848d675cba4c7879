import json
import shutil
import subprocess
from pathlib import Path

import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.leaderboard.add import add_system
from qgbench.leaderboard.board import Board
from qgbench.papers.jobs import Job, Plan
from qgbench.papers.paper import Claim, load_paper, paper_names
from qgbench.papers.results import Results
from qgbench.papers.verdicts import judge
from scripts import paste_tables
from tests.helpers import QGBENCH, read_lines, wait_for

BOARD = Path(__file__).parents[2] / "leaderboard"


@pytest.mark.parametrize("paper", paper_names())
def test_every_cell_has_our_figure_or_a_reason(paper):
    document = qgbench.reproduce(paper).to_dict()
    for table in document["tables"].values():
        for row in table["rows"].values():
            assert bool(row["ours"]) != bool(row["reason"])
            assert all(None not in each["mean"].values() for each in row["ours"].values())
    claims = [claim.text for table in load_paper(paper).tables for claim in table.claims]
    assert [claim["claim"] for claim in document["claims"] if claim["verdict"]] == claims


@pytest.mark.parametrize("page", paste_tables.PAGES, ids=lambda page: page.name)
def test_the_docs_hold_what_reproduce_prints(page):
    text = page.read_text("utf-8")
    assert "<!-- reproduce " in text
    assert paste_tables.with_tables(text) == text, "Run: python scripts/paste_tables.py"


def test_a_cell_is_the_mean_and_spread_of_its_entries(tmp_path):
    """Two systems' entries pose as two seeds of one."""
    first, second = (BOARD / "squad-zhou" / f"pointer{end}.cpu.seed1" for end in ("", "-wt"))
    records = [json.loads((folder / "entry.json").read_bytes()) for folder in (first, second)]
    for seed, (folder, record) in enumerate(zip((first, second), records, strict=True), 1):
        name = f"pointer.cpu.seed{seed}"
        posing = records[0] | {"name": name, "figures": record["figures"]}
        posing["run"] = posing["run"] | {"seed": seed}
        copy = shutil.copytree(folder, tmp_path / "squad-zhou" / name)
        (copy / "entry.json").write_text(json.dumps(posing))
    document = qgbench.reproduce("word-transformation", "2a", board=tmp_path).to_dict()
    rows = document["tables"]["squad"]["rows"]
    (ours,) = (each for each in rows["Pointer"]["ours"].values() if len(each["entries"]) == 2)
    one, other = (record["figures"]["protocols"]["row"]["bleu4"] for record in records)
    assert ours["mean"]["bleu4"] == pytest.approx((one + other) / 2)
    assert ours["std"]["bleu4"] == pytest.approx(abs(one - other) / 2**0.5)


def test_every_seeds_machine_is_named(cli, tmp_path):
    for seed in ("pointer.cpu.seed1", "pointer.cpu.seed2"):
        shutil.copytree(BOARD / "squad-zhou" / seed, tmp_path / "squad-zhou" / seed)
    path = tmp_path / "squad-zhou" / seed / "entry.json"
    record = json.loads(path.read_bytes())
    record["run"]["hardware"] |= {"device": "H100", "precision": "bfloat16"}
    path.write_text(json.dumps(record))
    printed = cli("reproduce", "word-transformation", "2a", "--board", tmp_path).stdout
    assert " / H100, bfloat16" in printed


@pytest.mark.parametrize(
    ("better", "worse", "options", "verdict"),
    [
        ("ASs2s", "seq2seq", {}, "holds for this seed"),
        ("seq2seq", "ASs2s", {}, "reversed for this seed"),
        ("ASs2s", "seq2seq", {"lower": True}, "reversed for this seed"),
        ("ASs2s", "ASs2s", {}, "no clear difference"),
        ("ASs2s-ASdec", "ASs2s", {"gap_above": "squad"}, "fails, with no test"),
        ("Du et al. 2017", "ASs2s", {}, "not one of our baselines"),
    ],
)
def test_verdicts(better, worse, options, verdict):
    (filled,) = qgbench.reproduce("answer-separation", "squad").tables
    claim = Claim("", better, worse, **options)
    assert judge(claim, filled, {"squad": filled}).verdict == verdict


def test_a_run_of_a_preset_that_has_changed_is_marked_and_trained_again(smoke_run, tmp_path):
    added = add_system(tmp_path, [smoke_run.folder]).folders[0]
    job = Job("sample", "pointer-wt", "smoke", 1, {})
    assert job.is_in(Results([Board(tmp_path)]))
    record = json.loads((added / "entry.json").read_bytes())
    record["run"]["settings"]["hidden"] += 1
    (added / "entry.json").write_text(json.dumps(record))
    assert not job.is_in(Results([Board(tmp_path)]))
    found = qgbench.reproduce("word-transformation", "2a", board=tmp_path, preset="smoke")
    assert [each.preset for each in found.tables[0].ours["Pointer+WT"]] == ["earlier smoke"]


@pytest.mark.parametrize(
    ("paper", "asked", "names"),
    [
        ("word-transformation", "2", ["squad", "marco"]),
        ("word-transformation", "2b", ["marco"]),
        ("word-transformation", "speed", ["speed"]),
        ("answer-separation", "1", ["squad", "squad-zhou"]),
    ],
)
def test_a_table_goes_by_its_number_or_name(paper, asked, names):
    assert [table.name for table in load_paper(paper).tables_called(asked)] == names


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["word-transformations"], {}, "Did you mean 'word-transformation'"),
        (["answer-separation", "5"], {}, "Unknown table '5'"),
        (["answer-separation", ""], {}, "Unknown table ''"),
        (["answer-separation"], {"preset": "gpu"}, "Unknown preset 'gpu'"),
        (["answer-separation"], {"device": "cpu"}, "need --train"),
        (["answer-separation"], {"board": "nowhere"}, "no leaderboard in nowhere"),
    ],
)
def test_mistakes_are_named(arguments, options, message):
    with pytest.raises(QGBenchError, match=message):
        qgbench.reproduce(*arguments, **options)


def test_users_text_and_the_papers_stay_text_in_latex(cli):
    printed = cli("reproduce", "answer-separation", "squad", "--format", "latex").stdout
    assert r"ASs2s-\textless{}a\textgreater{}" in printed
    assert r"16.20 $\pm$ 0.32" in printed


def test_the_unilms_come_first_and_start_from_bert(empty_home):
    paper = load_paper("word-transformation")
    plan = Plan(paper, "paper", {"beam": 2})
    jobs = plan.in_order([job for table in paper.tables for job in plan.jobs(table)])
    assert [(job.baseline, job.seed) for job in jobs[:5]] == [
        ("unilm-wt", 1),
        ("unilm", 1),
        ("pointer-wt", 1),
        ("pointer", 1),
        ("pointer-wt", 2),
    ]
    assert jobs[0].settings == {"weights": "google-bert/bert-base-cased", "beam": 2}
    assert {job.data for job in jobs} == {"squad-zhou"}  # MS MARCO isn't prepared


def test_the_whole_of_marco_is_used_by_a_user_who_has_it(monkeypatch):
    paper = load_paper("word-transformation")
    (table,) = paper.tables_called("marco")
    for prepared, expected in [
        ({"marco-spans"}, "marco-spans"),
        ({"marco-spans", "marco-v2"}, "marco-v2"),
    ]:
        monkeypatch.setattr("qgbench.papers.jobs.Prepared.find", prepared.__contains__)
        assert Plan(paper, "cpu", {}).data_for(table) == expected


@pytest.mark.slow
def test_training_survives_a_kill(sample, tmp_path):
    command = [*QGBENCH, "reproduce", "answer-separation", "inclusion", "--train", "--json"]
    command += ["--preset=smoke", "--device=cpu", "--workers=1", f"--out={tmp_path}"]
    command += ["--set=steps=30", "--set=evaluations=3", "--set=dev_rows=4", "--set=beam=1"]
    first = tmp_path / "sample" / "ass2s.smoke.seed1"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as killed:
        wait_for((first / "resume.safetensors").exists)
        killed.kill()
        assert "2 runs" in killed.stderr.read()  # which ends once its worker has gone too
    assert not (tmp_path / "sample" / "seq2seq-ap.smoke.seed1" / "predictions.jsonl").exists()
    began = read_lines(first / "log.jsonl")[0]

    document = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert read_lines(first / "log.jsonl")[0] == began  # with its clock, so it wasn't redone
    table = document["tables"]["inclusion"]
    ours = table["rows"]["ASs2s"]["ours"]["smoke"]["mean"]
    assert ours["partial"] == pytest.approx(qgbench.score(first).answer_inclusion.partial)
    assert (table["data"], document["failures"]) == ("sample", [])
    assert document["claims"][0]["preset"] == "smoke"


@pytest.mark.slow
def test_a_failed_run_is_named_and_stops_no_other(cli, sample, tmp_path):
    settings = ["--set=steps=1", "--set=evaluations=1", "--set=max_length=2", "--set=layers=1"]
    options = ["--train", "--preset=smoke", "--workers=1", f"--out={tmp_path}", *settings]
    result = cli("reproduce", "word-transformation", "marco", *options, status=1)
    failures = result.stderr.partition("2 runs failed:")[2]
    assert "sample/pointer-wt.smoke.seed1: " in failures
    assert "sample/pointer.smoke.seed1: " in failures
    entries = sorted(path.name for path in (tmp_path / "leaderboard" / "sample").iterdir())
    assert entries == ["unilm-wt.smoke.seed1", "unilm.smoke.seed1"]


@pytest.mark.slow
def test_the_time_per_word_is_measured_once_and_kept(sample, tmp_path):
    options = {"train": True, "preset": "smoke", "device": "cpu", "out": tmp_path}
    first = qgbench.reproduce("word-transformation", "speed", **options).to_dict()
    table = first["tables"]["speed"]
    assert "untrained weights" in table["methods"]["smoke"]
    assert all(row["ours"]["smoke"]["mean"]["milliseconds"] > 0 for row in table["rows"].values())
    assert qgbench.reproduce("word-transformation", "speed", **options).to_dict() == first
