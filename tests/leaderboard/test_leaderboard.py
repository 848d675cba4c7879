import gzip
import json
import shlex
import shutil
from pathlib import Path

import pytest

import qgbench
from qgbench.cli.run_baseline import run_baseline
from qgbench.data.source_files import sources_for
from qgbench.leaderboard.board import Board, ranks
from qgbench.leaderboard.entries import entry_folders
from qgbench.runs.job import _resolve
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.overlap import TrainingData
from qgbench.store.entry import read_entry
from qgbench.training.baselines import load_baseline
from tests.helpers import contents, qa, write_lines

RUN = "sample/pointer-wt.smoke.seed1"


def edit(path, old, new):
    packed = path.suffix == ".gz"
    text = (gzip.decompress(path.read_bytes()) if packed else path.read_bytes()).decode()
    assert old in text
    changed = text.replace(old, new, 1).encode()
    path.write_bytes(gzip.compress(changed) if packed else changed)


def test_the_projects_own_leaderboard(cli, real):
    board = Path(__file__).parents[2] / "leaderboard"
    sources = [
        f"--source={real / folder}" for folder in ("squad", "zhou", "domains", "marco", "outputs")
    ]
    printed = cli("leaderboard", "check", "--quick", "--board", board, *sources).stdout
    assert printed.count(": ok") == len(entry_folders(board)) > 0


def test_outside_systems_come_close_to_their_authors_figures():
    """UniLM's is furthest: we rejoin its split tokens by our own rules."""
    board = Board.bundled()
    gaps = {
        figure.entry: board.find(figure.data, figure.entry).mean(figure.protocol) - figure.bleu4
        for figure in board.published
        if figure.entry
    }
    expected = {"bart-hlqg": 0.11, "du-nqg": 0.10, "unilm-large": 0.17}
    assert gaps == pytest.approx(expected, abs=0.015)


def test_each_data_set_takes_its_own_sources(tmp_path):
    squad, zhou, stray = (tmp_path / name for name in ("dev-v1.1.json", "zhou", "notes.txt"))
    zhou.mkdir()
    for file in (squad, zhou / "dev.txt.shuffle.test.bio", stray):
        file.touch()
    given = [str(squad), str(zhou), f"zhou-dev={zhou}"]
    assert sources_for("squad-zhou", given) == given
    assert sources_for("squad", given) == given[:1]
    assert sources_for("marco", given) == []
    with pytest.raises(qgbench.QGBenchError, match="has no file that 'squad' looks for"):
        DataSet("squad", sources_for("squad", [*given, str(stray)]))


def test_a_run_becomes_an_entry(cli, board, smoke_run):
    entry = read_entry(board / RUN)
    assert entry.command == "qgbench run-baseline pointer-wt --data sample --preset smoke --seed 1"
    assert (entry.budget, entry.initial_weights) == ("smoke preset, 9,600 examples", "random")
    assert entry.overlap is None
    assert entry.figures.protocols["row"]["bleu4"] == smoke_run.scores.protocols["row"].bleu4
    stored = gzip.decompress((board / RUN / "predictions.jsonl.gz").read_bytes())
    assert stored == (smoke_run.folder / "predictions.jsonl").read_bytes()
    assert cli("leaderboard", "check", "--board", board).stdout.count(": ok") == 2


def test_the_tables_rank_mark_and_escape(board):
    text = (board / "README.md").read_text()
    assert text.count("### sample, protocol") == 4
    assert text.index("| pointer-wt.smoke.seed1") < text.index("| plain †")
    assert r"\<b\>\*bold\*" in text
    assert "<b>" not in text
    assert (board / "sample" / "ranking.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (f"{RUN}/entry.json", '"meteor": ', '"meteor": 1', "row meteor is stored as 1"),
        (
            f"{RUN}/entry.json",
            '"complete": ',
            '"complete": -1e1, "partial": ',
            "inclusion complete",
        ),
        (
            f"{RUN}/entry.json",
            '\n  "fingerprint": "',
            '\n  "fingerprint": "0',
            "has the fingerprint 0",
        ),
        (f"{RUN}/entry.json", '"format_version": 2', '"format_version": 3', "Upgrade qgbench"),
        (f"{RUN}/entry.json", '"row": ', '"column": ', "every protocol"),
        (f"{RUN}/entry.json", '"figures"', '"gone"', "figures is missing"),
        (f"{RUN}/entry.json", '"name": "', '"name": "x', "Move it back"),
        (f"{RUN}/entry.json", "{", "", "missing or damaged"),
        (f"{RUN}/predictions.jsonl.gz", '"prediction": "', '"prediction": "So ', "but comes to"),
        (f"{RUN}/predictions.jsonl.gz", '"id": "', '"id": "x', "1 missing id"),
        ("README.md", "| plain", "| better", "leaderboard build"),
        ("index.html", "<td>plain", "<td>better", "leaderboard build"),
    ],
)
def test_check_notices_a_change(cli, board, file, old, new, message):
    edit(board / file, old, new)
    assert message in cli("leaderboard", "check", "--board", board, status=1).output


@pytest.mark.parametrize("name", ["entry.json", "predictions.jsonl.gz"])
@pytest.mark.parametrize("keep", [0, 0.5])
def test_check_notices_a_lost_or_partial_file(cli, board, name, keep):
    path = board / RUN / name
    whole = path.read_bytes()
    path.write_bytes(whole[: int(len(whole) * keep)]) if keep else path.unlink()
    faults = json.loads(cli("leaderboard", "check", "--board", board, "--json", status=1).stdout)
    assert [bool(fault) for fault in faults["faults"].values()] == [False, True]


def test_nothing_is_overwritten(cli, board, smoke_run, plain, tmp_path):
    before = contents(board / RUN)
    (board / RUN / "predictions.jsonl.gz").unlink()
    cli("leaderboard", "add", smoke_run.folder, "--board", board)
    other = [plain, "--data=sample", "--name=pointer-wt.smoke.seed1", "--description=d"]
    assert "another entry" in cli("leaderboard", "add", *other, "--board", board, status=1).stderr
    assert contents(board / RUN) == before
    (board / "README.md").write_text("Mine")
    assert "would be lost" in cli("leaderboard", "build", "--board", board, status=1).stderr
    assert (board / "README.md").read_text() == "Mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "needs --name and --description"), (["--name=../up", "--description=d"], "--name takes")],
)
def test_a_file_needs_a_name_and_a_description(cli, plain, tmp_path, options, message):
    options = [*options, "--data=sample", "--board", tmp_path / "board"]
    assert message in cli("leaderboard", "add", plain, *options, status=1).stderr
    assert not (tmp_path / "board").exists()


def test_an_unfinished_run_is_refused(cli, smoke_run, tmp_path):
    run = shutil.copytree(smoke_run.folder, tmp_path / "run")
    edit(run / "run.json", '"finished": true', '"finished": false')
    assert "isn't finished" in cli("leaderboard", "add", run, "--board", tmp_path, status=1).stderr


def test_overlap_with_your_own_training_data_is_found(cli, sample, plain, tmp_path):
    rows = qgbench.load(sample, "test")
    seen, count = rows.iloc[0], rows.paragraph.eq(rows.paragraph[0]).sum()
    write_lines(tmp_path / "rows.jsonl", [qa(seen.paragraph, seen.answer)])
    recipe = tmp_path / "leaky.toml"
    recipe.write_text('[sources.all]\npath = "rows.jsonl"\n[splits.train]\nsource = "all"\n')
    leaky = qgbench.prepare(recipe, out=tmp_path / "leaky")
    options = ["--name=a", "--description=d", "--data=sample", "--training-data", leaky]
    cli("leaderboard", "add", plain, *options, "--board", tmp_path / "board")
    assert f"{count} of the 48 test rows" in read_entry(tmp_path / "board/sample/a").overlap
    edit(tmp_path / "board/sample/a/entry.json", '"overlap": "', '"overlap": null, "name": "')
    edit(tmp_path / "board/sample/a/entry.json", '"qgbench"', '"name": "a", "qgbench"')
    said = cli(
        "leaderboard", "check", "--board", tmp_path / "board", "--data", leaky, status=1
    ).stdout
    assert "isn't marked" in said
    options = ["--name=b", "--description=d", "--data=sample", "--training-data=SQuAD 1.1"]
    assert (
        "wasn't checked" in cli("leaderboard", "add", plain, *options, "--board", tmp_path).stderr
    )


def test_a_data_sets_name_is_found_in_any_case(cli, plain, tmp_path):
    options = ["--name=a", "--description=d", "--data=sample", "--training-data=SAMPLE"]
    assert (
        "wasn't checked"
        not in cli("leaderboard", "add", plain, *options, "--board", tmp_path).stderr
    )
    assert TrainingData([]).find("SQuAD Zhou").splits == ["test", "dev", "train"]


def test_pages_of_an_earlier_layout_are_not_a_fault(cli, board):
    edit(board / "README.md", " (layout 4)", "")
    assert "another version's" in cli("leaderboard", "check", "--board", board).stderr


def test_overlap_with_squads_test_split_is_found(real):
    source = [real / "squad"]
    test, dev = map(DataSet("squad", source).gold, ("test", "dev"))
    overlap = TrainingData(source).overlap
    assert "11,877 of the 11,877" in overlap(test, "SQuAD Zhou seeded", None)
    assert "draws on SQuAD's train set" in overlap(test, "SQuAD 1.1 and NewsQA", None)
    assert overlap(test, "SQUAD", "random") is None
    assert overlap(dev, "SQuAD Zhou seeded", "google-t5/t5-small") is None


def test_data_that_has_changed_is_not_mixed_with_its_earlier_self(cli, tmp_path):
    data, run, board = (tmp_path / name for name in ("data", "run", "board"))

    def prepare(word):
        rows = [qa(f"{word} {n} fell.", "fell") for n in range(3)]
        return cli("prepare", write_lines(tmp_path / "own.jsonl", rows), "--out", data).stderr

    prepare("Rain")
    qgbench.run_baseline(data=data, preset="smoke", settings={"steps": 1}, out=run)
    cli("leaderboard", "add", run, "--data", data, "--board", board)
    assert "The splits have changed" in prepare("Snow")
    assert "before it was changed" in cli("score", run, "--data", data, status=1).stderr
    (tmp_path / "new.txt").write_text("Why?")
    new = [tmp_path / "new.txt", "--name=new", "--description=new", "--data", data]
    assert (
        "another test split" in cli("leaderboard", "add", *new, "--board", board, status=1).stderr
    )


def test_systems_that_cannot_be_told_apart_share_a_rank(cli, sample, tmp_path):
    gold, board = qgbench.load(sample, "test").question.tolist(), tmp_path / "board"
    for name, wrong in {"a": 0, "b": 1, "c": 44}.items():
        (file := tmp_path / f"{name}.txt").write_text("\n".join(["Why?"] * wrong + gold[wrong:]))
        cli(
            "leaderboard",
            "add",
            file,
            "--data",
            sample,
            "--name",
            name,
            "--description=It",
            "--allow=gold",
            "--board",
            board,
        )
    assert ranks(Board(board).systems["sample"], "row") == [1, 1, 3]
    edit(board / "sample/c/resamples.json", '"bleu4":[', '"bleu4":[1.0,')
    assert "resamples.json" in cli("leaderboard", "check", "--board", board, status=1).stdout
    for file in board.glob("*/*/resamples.json"):
        file.unlink()
    with pytest.raises(qgbench.QGBenchError, match="leaderboard build"):
        ranks(Board(board).systems["sample"], "row")
    cli("leaderboard", "build", "--board", board)
    assert ranks(Board(board).systems["sample"], "row") == [1, 1, 3]


@pytest.mark.slow
def test_each_entrys_command_gives_the_settings_that_it_ran_with():
    """A preset that changes must be spelt out, with --set, in the commands of its old entries."""
    runs = 0
    for folder in entry_folders(Board.bundled().folder):
        entry = read_entry(folder)
        if run := entry.run_record():
            words = shlex.split(entry.command)[2:]
            options = run_baseline.make_context("run-baseline", words).params
            overrides = {key: value for key, (value,) in options["settings"].items()}
            settings = _resolve(load_baseline(options["name"]), options["preset"], overrides)
            resolved = json.loads(json.dumps(settings.flat()))
            for key in resolved.keys() & run.deciding_settings.keys():
                assert resolved[key] == run.settings[key], f"{folder}: {key}"
            runs += 1
    assert runs > 20
