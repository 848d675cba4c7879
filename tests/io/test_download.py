import hashlib
import io
import json
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.annotate import spacy_models
from qgbench.io.download import download
from tests.helpers import free_port, qa

BODY = json.dumps([qa("Rain fell.", "Rain", "What fell?", id="a")]).encode()
SHA256 = hashlib.sha256(BODY).hexdigest()


def remote_recipe(folder, url):
    path = folder / "remote.toml"
    path.write_text(
        f'terms = "Research only."\n[sources.all]\nurl = "{url}/rain.json"\nsha256 = "{SHA256}"\n'
        '[splits.test]\nsource = "all"\n'
    )
    return path


def test_a_download_shows_its_terms_and_happens_once(server, tmp_path, cli):
    server.files["/rain.json"] = BODY
    recipe = remote_recipe(tmp_path, server.url)
    first = cli("prepare", recipe, "--out", tmp_path / "a", "--json")
    assert first.stderr.index("Research only.") < first.stderr.index("Downloading")
    assert json.loads(first.stdout)["sources"]["all"][0]["official"] is True
    assert "Research only." not in cli("prepare", recipe, "--out", tmp_path / "b").stderr
    assert server.requests == ["/rain.json"]


@pytest.mark.parametrize(
    ("served", "cause"),
    [
        (None, "404"),
        ((BODY[:30], len(BODY)), "IncompleteRead"),
        (BODY.replace(b"Rain", b"Snow"), "SHA256 hash"),
        ("nobody listens", "can't be reached"),
    ],
)
def test_a_bad_download_caches_nothing(server, tmp_path, empty_home, served, cause):
    server.files["/rain.json"] = served
    url = f"http://127.0.0.1:{free_port()}" if isinstance(served, str) else server.url
    with pytest.raises(QGBenchError, match=rf"(?s){cause}.*Fetch rain\.json.*--source"):
        qgbench.prepare(remote_recipe(tmp_path, url), out=tmp_path / "out")
    assert [p for p in empty_home.rglob("*") if p.is_file() and p.suffix != ".lock"] == []
    assert not (tmp_path / "out").exists()


def test_a_web_page_does_not_pass_for_a_file_without_a_checksum(server, tmp_path):
    server.files["/x"] = b"<!DOCTYPE html><p>Sign in"
    with pytest.raises(QGBenchError, match="a web page"):
        download(f"{server.url}/x", tmp_path / "x")
    assert not (tmp_path / "x").exists()


def test_a_download_is_tried_again(server, tmp_path, monkeypatch):
    server.files["/x"] = BODY[:30], len(BODY)
    mend = SimpleNamespace(sleep=lambda _: server.files.update({"/x": BODY}))
    monkeypatch.setattr("pooch.core.time", mend)
    assert download(f"{server.url}/x", tmp_path / "x", SHA256).read_bytes() == BODY
    assert len(server.requests) == 2


def test_a_stalled_download_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("qgbench.io.download.TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/x"
        with pytest.raises(QGBenchError, match=r"/x: .*timed out"):
            download(url, tmp_path / "x")


def test_simultaneous_downloads_fetch_once(server, tmp_path):
    server.files["/x"] = BODY
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda _: download(f"{server.url}/x", tmp_path / "x"), range(4)))
    assert {path.read_bytes() for path in paths} == {BODY}
    assert len(server.requests) == 1


CONFIG = "xx_toy/xx_toy-3.8.0/config.cfg"


@pytest.fixture
def no_sources(server, empty_home, tmp_path, monkeypatch):
    monkeypatch.setattr(spacy_models, "RELEASES", server.url)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.usefixtures("no_sources")
class TestSpacyModel:
    def test_an_installed_one_comes_first(self, tmp_path, monkeypatch, server):
        (tmp_path / CONFIG).parent.mkdir(parents=True)
        (tmp_path / CONFIG).touch()
        (tmp_path / "xx_toy" / "__init__.py").touch()
        monkeypatch.syspath_prepend(tmp_path)
        assert spacy_models.find_model("xx_toy") == (tmp_path / CONFIG).parent
        assert server.requests == []

    def test_then_the_release_which_is_cached(self, server):
        wheel = io.BytesIO()
        with zipfile.ZipFile(wheel, "w") as archive:
            archive.writestr(CONFIG, "released")
        server.files["/xx_toy-3.8.0/xx_toy-3.8.0-py3-none-any.whl"] = wheel.getvalue()
        for _ in range(2):
            assert (spacy_models.find_model("xx_toy") / "config.cfg").read_text() == "released"
        assert len(server.requests) == 1

    def test_then_conda_forge(self, tmp_path):
        tool = tmp_path / "mamba"
        tool.write_text(
            f'#!/bin/sh\n/bin/mkdir -p "$6/xx_toy/xx_toy-3.8.0"\necho "$@" > "$6/{CONFIG}"\n'
        )
        tool.chmod(0o755)
        arguments = (spacy_models.find_model("xx_toy") / "config.cfg").read_text()
        assert "--channel conda-forge spacy-model-xx_toy=3.8.0" in arguments

    def test_else_the_commands(self, empty_home):
        with pytest.raises(QGBenchError, match=r"(?s)404.*spacy download xx_toy.*conda install"):
            spacy_models.find_model("xx_toy")
        assert not any(path.is_dir() for path in (empty_home / "models").iterdir())
