import gc
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from hypothesis import settings

import qgbench
from qgbench.cli.main import main
from qgbench.data.store import Prepared
from tests.helpers import MARKUP, ROWS, Server, missing, one_split_recipe, write_lines

# Downloads are kept between test runs, but never in the user's own caches.
CACHE = Path(os.environ.get("QGBENCH_TEST_CACHE") or Path(__file__).parents[1] / ".test-cache")
for variable in ("HF_HOME", "HF_HUB_CACHE", "MPLCONFIGDIR"):
    os.environ[variable] = str(CACHE / variable.lower())

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("long", max_examples=20_000, derandomize=False, deadline=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "real" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """Spare the garbage collector the millions of objects that torch and its like have made."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Each test process gets a cache of its own. They share spaCy's models and METEOR's index."""
    folder = tmp_path_factory.mktemp("qgbench home")
    for name in ("models", "meteor"):
        (CACHE / name).mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(CACHE / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QGBENCH_HOME", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def no_pause_between_downloads(monkeypatch):
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("QGBENCH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def real():
    """The folder of real data that docs/development.md describes."""
    folder = os.environ.get("QGBENCH_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        missing("QGBENCH_TEST_DATA doesn't name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def sample():
    return qgbench.prepare("sample")


@pytest.fixture(scope="session")
def smoke_run(sample, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return qgbench.run_baseline("pointer-wt", data=sample, preset="smoke", out=out, device="cpu")


@pytest.fixture(scope="session")
def ass2s_run(sample, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return qgbench.run_baseline("ass2s", data=sample, preset="smoke", out=out, device="cpu")


@pytest.fixture
def cli():
    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def tiny(tmp_path):
    """A recipe with a three-row test split, of which two rows share a sentence."""
    return one_split_recipe(write_lines(tmp_path / "rows.jsonl", ROWS))


@pytest.fixture
def gold():
    return {row["id"]: row["question"] for row in ROWS}


@pytest.fixture
def plain(sample, tmp_path):
    """A poor system's predictions for the sample, one of them with markup."""
    ids = [row["id"] for row in Prepared(sample).rows("test", ["id"])]
    texts = [MARKUP, *["What is it?"] * (len(ids) - 1)]
    rows = [{"id": key, "prediction": text} for key, text in zip(ids, texts, strict=True)]
    return write_lines(tmp_path / "plain.jsonl", rows)


@pytest.fixture
def board(cli, smoke_run, plain, tmp_path):
    folder = tmp_path / "board"
    cli("leaderboard", "add", smoke_run.folder, "--board", folder)
    stated = ["--name=plain", "--description", MARKUP, "--overlap", MARKUP]
    cli("leaderboard", "add", plain, "--data=sample", *stated, "--board", folder)
    return folder
