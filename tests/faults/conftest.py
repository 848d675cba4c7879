import json
import shutil

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

from tests.helpers import write_lines

TRAIN = "--preset smoke --device cpu --set steps=4 --set evaluations=2 --set max_length=6"
TRAIN += " --set decode_batch_size=32"


@pytest.fixture
def commands(tmp_path, monkeypatch, private_home, sample, smoke_run):
    """Each command that writes. All that it writes goes under the current folder."""
    (tmp_path / "here" / "home").mkdir(parents=True)
    for name in ("models", "meteor"):
        (tmp_path / "here" / "home" / name).symlink_to(private_home / name)
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("QGBENCH_HOME", str(tmp_path / "here" / "home"))
    run = shutil.copytree(smoke_run.folder, tmp_path / "run")
    page = write_lines(tmp_path / "page.jsonl", [{"context": "Ships left Oslo.", "answer": "Oslo"}])
    files, data = [run / "predictions.jsonl"] * 2, ["--data", sample]
    return {
        "prepare": ["prepare", "sample", "--out", "out", "--workers", "1"],
        "run-baseline": ["run-baseline", *data, *TRAIN.split(), "--out", "out"],
        "leaderboard": ["leaderboard", "add", run, *data, "--board", "out"],
        "generate": ["generate", page, "--model", run, "--out", "out/questions.json"],
        "score": ["score", files[0], *data, "--per-row", "out/rows.csv"],
        "compare": ["compare", *files, *data, "--html", "out/page.html"],
        "study": ["study", "export", *files, *data, "--size", "5", "--out", "out/sheet.csv"],
    }


@pytest.fixture
def outcome():
    """The files under a folder, but for hidden ones, and for times and their like."""

    def content(path):
        if path.name in ("run.json", "log.jsonl"):
            lines = [path.read_text()] if path.suffix == ".json" else path.read_text().splitlines()
            return [{k: v for k, v in json.loads(x).items() if "seconds" not in k} for x in lines]
        if path.suffix == ".safetensors":  # whose header's keys come in any order
            with safe_open(path, "numpy") as file:
                facts = file.metadata()
            tensors = {k: (v.shape, v.tobytes()) for k, v in load_file(path).items()}
            return tensors, facts if path.name == "model.safetensors" else None
        return path.read_bytes()

    def files(folder):
        paths = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
        return {str(k): content(v) for k, v in paths.items() if "/." not in f"/{k}"}

    return files
