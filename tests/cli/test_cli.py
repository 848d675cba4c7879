import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from qgbench.base import progress
from qgbench.io.files import bundled
from tests.helpers import QGBENCH, python


@pytest.mark.slow
def test_the_demo(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = cli("demo").stdout
    for part in ("model-written", "aren't results", "masked", "generated", "BLEU-4"):
        assert part in printed
    assert list(tmp_path.iterdir()) == []


def test_help_imports_nothing_heavy():
    python(
        "import sys, qgbench.cli.main\n"
        "slow = {'numpy', 'pyarrow', 'pandas', 'torch', 'spacy', 'qgbench.scoring.result'}\n"
        "assert not slow & sys.modules.keys()"
    )


def test_baselines_are_listed_with_their_cost(cli):
    listed = json.loads(cli("run-baseline", "--list", "--json").stdout)
    assert listed.keys() == {path.stem for path in bundled("baselines").iterdir()}
    assert listed["ass2s-no-mask"]["cost"]["cpu"] in cli("run-baseline", "--list").stdout


def test_a_log_file_gets_whole_lines(cli, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", 1e-9)
    options = ["--data", sample, "--preset=smoke", "--set=steps=9", "--set=evaluations=1"]
    result = cli("run-baseline", *options, "--out", tmp_path, "--json")
    assert json.loads(result.stdout)["rows"] == 48
    assert re.search(r"(?m)^Training: +\d+% \d/9 \[.*\]$", result.stderr)
    assert not re.search(r"[\r\x1b]", result.stderr)


def test_only_a_terminal_gets_colour(sample):
    command, (ours, theirs) = [*QGBENCH, "show", sample], pty.openpty()
    assert b"\x1b" not in subprocess.run(command, capture_output=True, check=True).stdout
    with subprocess.Popen(command, stdout=theirs), os.fdopen(ours, "rb", 0) as terminal:
        assert b"\x1b[" in terminal.read(4096)
        os.close(theirs)


def test_a_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*QGBENCH, "run-baseline", "--list"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert done.stderr == b""


def test_a_full_standard_output_is_reported():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*QGBENCH, "run-baseline", "--list"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (
        1,
        b"Error: No space left on device. Free some space and run again.\n",
    )
