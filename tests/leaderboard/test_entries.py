"""What an entry may hold, entries by reference, and entries that earlier versions stored."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

import qgbench
from qgbench.io.files import home
from qgbench.leaderboard.board import Board, ranks
from qgbench.leaderboard.private import public_text, public_value
from qgbench.store.entry import read_entry
from tests.helpers import RELEASES, contents, qa, write_lines

RUN = "sample/pointer-wt.smoke.seed1"


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("python /home/ida/qg/train.py --out=~/runs/t5", "python train.py --out=t5"),
        ("train --data '/Users/ida/My Data/rows.csv' -n 3", "train --data 'rows.csv' -n 3"),
        (r"C:\Users\ida\model and ../../ida/x.bin", "model and x.bin"),
        ("cd /home/ida && make", "cd home && make"),
        ("--set url=http://ida:pw@gpu-7.lab.example:8000/v1", "--set url=SERVER"),
        ("m at 10.0.0.7:8000, or localhost", "m at SERVER, or SERVER"),
        ("ssh ida@gpu-7 train", "ssh SERVER train"),
        ("by ida@lab.example", "by SERVER"),
    ],
)
def test_private_parts_of_a_text_are_cut(text, public):
    assert public_text(text) == public
    assert public_text(public) == public


@pytest.mark.parametrize(
    "text",
    [
        "facebook/bart-base",
        "BLEU/METEOR/ROUGE-L and 3/4 of an epoch, with </s>",
        "See https://github.com/microsoft/unilm/tree/master.",
        "en_core_web_lg 3.8.0, google-t5/t5-small@df1b051",
        "/no_think Ask about {answer}",
    ],
)
def test_public_text_is_left_alone(text):
    assert public_value(text) == text


def test_an_entry_holds_no_path_and_no_address(cli, smoke_run, sample, tmp_path):
    run = shutil.copytree(smoke_run.folder, tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    private = {"weights": "/home/ida/My Models/tiny", "url": "gpu-7:8000/v1"}
    record["overrides"] |= private
    record["settings"] |= private
    record["initial_weights"] = "tiny at http://gpu-7:8000/v1"
    record["vectors"] = {"origin": "/srv/ida/glove.txt", "words_found": 1, "words": 2}
    (run / "run.json").write_text(json.dumps(record))
    board = tmp_path / "board"
    cli("leaderboard", "add", run, "--board", board, "--training-data", sample)
    entry = read_entry(board / RUN)
    assert entry.command.endswith("--set weights=tiny --set url=SERVER")
    assert entry.initial_weights == "tiny at SERVER, with the vectors of glove.txt"
    assert entry.training_data == "sample"
    for file in filter(Path.is_file, board.rglob("*")):
        for secret in (b"/ida", b"gpu-7", b"My Models", str(sample.parent).encode()):
            assert secret not in file.read_bytes(), file


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "release"))
    return tmp_path / "release"


@pytest.mark.parametrize("release", RELEASES[:2], ids=lambda folder: folder.name, indirect=True)
def test_an_earlier_scorers_entry_is_read_checked_and_scored_again(cli, release):
    folder = release / "leaderboard" / RUN
    stored = json.loads((folder / "entry.json").read_text())
    bleu4 = stored["figures"]["protocols"]["row"]["bleu4"]
    before = contents(folder)
    (system,) = json.loads(cli("table", "leaderboard", "--json").stdout)["systems"].values()
    assert system["sample"]["mean"] == bleu4
    assert cli("leaderboard", "check", "--data", "prepared").stdout.endswith(": ok\n")
    assert contents(folder) == before

    assert "again" in cli("leaderboard", "build", "--data", "prepared").stderr
    scores = Board(release / "leaderboard").find("sample", "pointer-wt.smoke").scores
    again = qgbench.score(folder, data="prepared", intervals=True).protocols["row"]
    assert scores.protocols["row"].signature == again.signature
    assert scores.protocols["row"].bleu4 == pytest.approx(bleu4)
    assert scores.protocols["row"].intervals["bleu4"] == pytest.approx(again.intervals["bleu4"])
    assert read_entry(folder).command == stored["command"]
    assert "again" not in cli("leaderboard", "build").stderr


def test_a_released_runs_entry_can_be_added_again(cli, release):
    folder = release / "leaderboard" / RUN
    before = gzip.decompress((folder / "predictions.jsonl.gz").read_bytes())
    cli("leaderboard", "add", "runs/pointer-wt", "--data", "prepared")
    assert gzip.decompress((folder / "predictions.jsonl.gz").read_bytes()) == before
    assert cli("leaderboard", "check", "--data", "prepared").stdout.endswith(": ok\n")


def test_a_changed_figure_in_a_released_entry_is_noticed(cli, release):
    path = release / "leaderboard" / RUN / "entry.json"
    path.write_text(path.read_text().replace('"meteor": ', '"meteor": 1', 1))
    assert (
        "meteor is stored as 1" in cli("leaderboard", "check", "--data=prepared", status=1).stdout
    )


def test_stored_figures_test_as_compare_does(board, sample):
    ours, plain = Board(board).systems["sample"]
    folders = [system.first.folder(board) for system in (ours, plain)]
    compared = qgbench.compare(folders, protocols="all").systems[1]
    for protocol, p_values in compared.p_values.items():
        stored = {key: plain.scores.p_value(ours.scores, protocol, key) for key in p_values}
        assert stored == pytest.approx(p_values, abs=1e-4)
    assert ranks([plain, ours], "row") == [2, 1]


def test_an_entry_by_reference_holds_no_copy(cli, server, plain, tmp_path, sample):
    server.files["/theirs.jsonl"] = plain.read_bytes()
    board = tmp_path / "board"
    stated = ["--name=theirs", "--description=d", "--data", sample, "--board", board]
    address = ["--url", f"{server.url}/theirs.jsonl", "--licence=MIT"]
    assert "--credit" in cli("leaderboard", "add", plain, *stated, *address, status=1).stderr
    cli("leaderboard", "add", plain, *stated, *address, "--credit=Them")
    folder = board / "sample/theirs"
    assert set(contents(folder)) == {"entry.json", "resamples.json", "index.html"}
    assert all(b"What is it?" not in text for text in contents(folder).values())

    def check(*options, status=0):
        shutil.rmtree(home() / "downloads", ignore_errors=True)
        return cli("leaderboard", "check", "--board", board, *options, status=status).stdout

    assert check().endswith(": ok\n")
    assert server.requests == ["/theirs.jsonl"]
    server.files["/theirs.jsonl"] += b"\n"
    assert "--source" in check(status=1)
    assert check("--source", plain).endswith(": ok\n")
    shutil.rmtree(home() / "downloads")
    assert qgbench.score(folder, source=plain, metrics="bleu").rows == 48


def test_a_site_shows_gold_questions_that_the_board_does_not_hold(cli, board, sample, tmp_path):
    gold = qgbench.load(sample, "test").question[2]
    cli("leaderboard", "build", "--board", board, "--site", tmp_path / "site")
    assert gold in (tmp_path / "site/sample/plain/index.html").read_text()
    assert gold not in (board / "sample/plain/index.html").read_text()


def test_published_figures_stand_in_their_own_protocols_table(cli, board):
    figure = '[[figures]]\ndata = "sample"\nsource = "A paper"\n'
    (board / "published.toml").write_text(
        f'{figure}system = "Theirs"\nprotocol = "sentence-first"\nbleu4 = 99.0\n'
        f'{figure}system = "Plain"\nprotocol = "row"\nbleu4 = 1.25\nentry = "plain"\n'
    )
    cli("leaderboard", "build", "--board", board)
    row, _, _, first = (board / "README.md").read_text().split("### sample, protocol")[1:]
    assert "Theirs" not in row
    assert "1.25" in next(line for line in row.splitlines() if line.startswith("| plain"))
    assert first.index("| Theirs (quoted)") < first.index("| pointer-wt")


def test_a_table_of_runs_marks_one_that_was_tested_on_its_training_rows(cli, sample, tmp_path):
    seen = qgbench.load(sample, "train").head(8)[
        ["paragraph", "question", "answer", "answer_start"]
    ]
    leaked = qgbench.prepare(seen.assign(split="test"), out=tmp_path / "leaked")
    options = ["--data", sample, "--preset=smoke", "--set=steps=1", "--eval-data", leaked]
    assert "†" in cli("run-baseline", "pointer", *options, "--out", tmp_path / "run").stdout
    (cells,) = json.loads(cli("table", tmp_path / "run", "--json").stdout)["systems"].values()
    assert not cells.pop("sample")["marked"]
    assert [cell["marked"] for cell in cells.values()] == [True]


def test_an_entry_whose_data_is_not_at_hand_keeps_its_figures_and_has_no_rank(cli, board):
    (board / RUN / "resamples.json").unlink()
    path = board / RUN / "entry.json"
    path.write_text(path.read_text().replace('\n  "fingerprint": "', '\n  "fingerprint": "0'))
    before = path.read_text()
    assert "no rank until" in cli("leaderboard", "build", "--board", board).stderr
    assert path.read_text() == before
    assert re.search(r"seed1 +\| +- \| +\d+\.\d\d \|", (board / "README.md").read_text())
    cli("leaderboard", "build", "--rescore", "--board", board, status=1)


def test_a_data_file_without_splits_is_ranked_whole(cli, tmp_path):
    rows = [qa(f"Rain {n} fell.", "fell", id=n) for n in range(20)]
    data = write_lines(tmp_path / "own.jsonl", rows)
    (file := tmp_path / "ours.txt").write_text("Why?\n" * 20)
    options = ["--data", data, "--board", tmp_path / "board"]
    cli("leaderboard", "add", file, "--name=ours", "--description=d", *options)
    assert read_entry(tmp_path / "board/own/ours").figures.groups["row"] == 20
    assert cli("leaderboard", "check", *options).stdout.endswith(": ok\n")
