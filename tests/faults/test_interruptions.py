"""Nothing finished is lost, nothing partial passes as whole, and running again recovers."""

import errno
import os
import re
import shutil
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.data.store import Prepared
from qgbench.leaderboard.check import check_entries
from qgbench.runs import trained as running
from qgbench.runs.folder import RunFolder
from tests.helpers import QGBENCH, missing

pytestmark = pytest.mark.slow

OUT = Path("out")
WRITERS = ["prepare", "run-baseline", "leaderboard", "generate", "score", "compare", "study"]


def assert_whole_or_refused(name, found, expected, sample):
    with suppress(QGBenchError):
        if name == "prepare":
            assert all(Prepared.open(OUT).read(split) for split in ("train", "dev", "test"))
            assert found == expected
        elif name == "run-baseline":
            RunFolder(OUT).read_finished()
            assert found["predictions.jsonl"] == expected["predictions.jsonl"]
        elif name == "leaderboard":
            assert not any(fault for _, fault in check_entries(OUT, [sample]))
        else:
            assert found.items() <= expected.items()


@pytest.mark.parametrize("name", WRITERS)
def test_a_kill_around_any_rename(name, commands, outcome, cli, sample, tmp_path, monkeypatch):
    """Files change only by renames, so the disk at each is every state that a kill can leave."""
    states, replace = [], Path.replace

    def keep_state():
        states.append(shutil.copytree(".", tmp_path / f"state {len(states)}", symlinks=True))

    def watched(temporary, target):
        keep_state()
        replace(temporary, target)
        if target.name in ("run.json", "manifest.json"):  # a removal follows these
            keep_state()

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", watched)
        cli(*commands[name])
    expected = outcome(OUT)
    assert states and expected
    for state in states:
        for folder in (OUT, Path("home")):
            shutil.rmtree(folder)
        shutil.copytree(state, ".", symlinks=True, dirs_exist_ok=True)
        for leftover in filter(Path.is_file, Path().rglob("*.tmp")):
            os.truncate(leftover, leftover.stat().st_size // 2)
        assert_whole_or_refused(name, outcome(OUT), expected, sample)
        cli(*commands[name])
        assert outcome(OUT) == expected, state
        assert name not in WRITERS[:3] or not list(Path().rglob("*.tmp")), state


@pytest.mark.parametrize("name", WRITERS)
def test_a_disk_that_fills_at_any_write(name, commands, outcome, cli, sample, monkeypatch):
    writes, sync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: writes.append(sync(file)))
    cli(*commands[name])
    expected = outcome(OUT)
    assert writes
    for room in range(len(writes)):
        shutil.rmtree(OUT)
        done = count()

        def filling(_, done=done, room=room):
            if next(done) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(os, "fsync", filling)
        assert "No space left on device. Free some" in cli(*commands[name], status=1).stderr
        monkeypatch.setattr(os, "fsync", sync)
        assert not list(Path().rglob("*.tmp"))
        assert_whole_or_refused(name, outcome(OUT), expected, sample)
        cli(*commands[name])
        assert outcome(OUT) == expected, room


def test_a_full_disk_never_harms_earlier_data(commands, outcome, cli, sample, monkeypatch):
    shutil.copytree(sample, OUT)
    for name in ("train.parquet", "dev.parquet", "test.parquet", "manifest.json"):

        def filling(file, name=name):
            if any(os.path.samestat(os.fstat(file), path.stat()) for path in OUT.glob(f".{name}*")):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(os, "fsync", filling)
        cli(*commands["prepare"], "--entities=all", status=1)
        assert outcome(OUT) == outcome(sample), name


def test_only_our_own_leftovers_are_cleared(commands, cli):
    (OUT / ".thesis.v2.tmp").mkdir(parents=True)
    cli(*commands["leaderboard"])
    assert (OUT / ".thesis.v2.tmp").exists()


def unprivileged(*arguments):
    """Permissions don't bind root, unless it gives up the right to override them."""
    if not os.geteuid() and not shutil.which("setpriv"):
        missing("root needs setpriv to meet a read-only folder")
    prefix = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
    return subprocess.run([*prefix, *QGBENCH, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("name", WRITERS)
def test_a_read_only_folder(name, commands):
    OUT.mkdir(0o555)
    done = unprivileged(*commands[name])
    assert done.returncode == 1
    assert re.match(r"Error: (.*/)?out\b", done.stderr.splitlines()[-1])
    assert "Permission denied. Check the path and its permissions" in done.stderr
    assert list(OUT.iterdir()) == []


def test_a_read_only_cache_serves_what_it_has(server, tmp_path, empty_home):
    server.files["/x.csv"] = b"context,question,answer\nRain fell.,What fell?,Rain\n"
    recipe, guess = tmp_path / "r.toml", tmp_path / "guess.txt"
    recipe.write_text(f'sources.x.url = "{server.url}/x.csv"\nsplits.test.source = "x"')
    guess.write_text("What fell?")
    qgbench.score(guess, data=recipe, metrics="bleu")
    for path in empty_home.rglob("*"):
        path.chmod(0o555)
    done = unprivileged("score", guess, "--data", recipe, "--metric", "bleu")
    assert done.returncode == 0, done.stderr


def at_once(*commands):
    started = [
        subprocess.Popen([*QGBENCH, *c], stderr=subprocess.PIPE, text=True) for c in commands
    ]
    return [(process.communicate()[1], process.returncode) for process in started]


def test_two_prepares_share_a_cache(commands, outcome, sample):
    (first, status), (second, other) = at_once(*[commands["prepare"]] * 2)
    assert (status, other, (first + second).count("is up to date")) == (0, 0, 1)
    assert outcome(OUT) == outcome(sample)


def test_two_entries_are_added_at_once(commands, cli, sample):
    results = at_once(*([*commands["leaderboard"], "--name", name] for name in ("one", "two")))
    assert [status for _, status in results] == [0, 0]
    assert cli("leaderboard", "check", "--board", OUT, "--data", sample).stdout.count("ok") == 2


def test_a_run_that_ends_while_its_twin_loads_is_kept(commands, outcome, cli, monkeypatch):
    read_rows, finished = running.read_rows, {}

    def overtaken(*arguments):
        monkeypatch.setattr(running, "read_rows", read_rows)
        cli(*commands["run-baseline"])
        finished.update(outcome(OUT))
        return read_rows(*arguments)

    monkeypatch.setattr(running, "read_rows", overtaken)
    assert "Another process" in cli(*commands["run-baseline"], status=1).stderr
    assert outcome(OUT) == finished
