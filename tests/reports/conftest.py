import pytest

from qgbench.data.store import Prepared
from tests.helpers import write_lines

MARKUP = '</script><img src=x onerror="document.title=`ran`"> | <b>*bold*</b>'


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
