import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import qgbench
from qgbench.cli.main import main
from qgbench.files import home
from tests.helpers import Server, missing

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("long", max_examples=20_000, derandomize=False, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Tests get their own cache, but share the user's spaCy models and METEOR index."""
    folder = tmp_path_factory.mktemp("qgbench home")
    for name in ("models", "meteor"):
        (home() / name).mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(home() / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QGBENCH_HOME", str(folder))
        yield folder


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
def squad(real, tmp_path_factory):
    return qgbench.prepare("squad", source=real / "squad", out=tmp_path_factory.mktemp("squad"))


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
