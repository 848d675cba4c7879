import shutil
from pathlib import Path

import pytest

import qgbench
from qgbench.cli.main import main
from tests.helpers import Server
from tests.manual import miniature
from tests.manual.examples import Reader


@pytest.fixture(scope="session")
def downloads():
    with Server() as server:
        yield server


@pytest.fixture(scope="session")
def template(tmp_path_factory, private_home, downloads):
    """A reader's folder, with the files that the examples name, and its own cache."""
    folder = tmp_path_factory.mktemp("reader")
    (folder / "home").mkdir()
    for name in ("models", "meteor"):
        (folder / "home" / name).symlink_to(private_home / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("QGBENCH_HOME", str(folder / "home"))
        miniature.serve_miniature_squad(downloads, folder / "recipes")
        miniature.serve_miniature_glove(downloads)
        miniature.use_miniatures(patch, downloads, folder / "recipes")
        qgbench.prepare("sample")
        qgbench.prepare("squad")
        miniature.write_the_readers_files()
        miniature.save_tiny_models()
        for run in miniature.RUNS:
            qgbench.run_baseline(Path(run).name.split(".")[0], preset="cpu", out=run)
        main(["leaderboard", "add", miniature.RUNS[0]], standalone_mode=False)
    return folder


@pytest.fixture
def reader(template, downloads, tmp_path, monkeypatch, cli):
    """Follows examples, in a copy of the reader's folder."""
    here = shutil.copytree(template, tmp_path / "here", symlinks=True)
    monkeypatch.chdir(here)
    monkeypatch.setenv("QGBENCH_HOME", str(here / "home"))
    monkeypatch.syspath_prepend(here)
    miniature.use_miniatures(monkeypatch, downloads, template / "recipes")
    return Reader(cli)
