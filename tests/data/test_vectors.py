import gzip
import hashlib
import json
import zipfile

import numpy as np
import pytest
import spacy
from safetensors.numpy import load_file

import qgbench
from qgbench import QGBenchError
from qgbench.data import vectors
from qgbench.data.vectors import read_vectors

GLOVE = "the 1 2\n. . . 9 9\ncafé 3 -4.5\nother 0 0\n"
WORDS = ["café", "the", ".", "absent"]


def as_lists(vectors):
    return {word: row.tolist() for word, row in vectors.rows.items()}


def test_glove_in_every_form(tmp_path):
    (tmp_path / "plain.txt").write_text(GLOVE)
    (tmp_path / "header.vec").write_bytes(
        f"4 2\n{GLOVE}".replace("\n", " \r\n").encode("utf-8-sig")
    )
    (tmp_path / "packed.txt.gz").write_bytes(gzip.compress(GLOVE.encode()))
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.6B.3d.txt", "the 1 2 3\n")
        archive.writestr("glove.6B.2d.txt", GLOVE)
    for path in tmp_path.iterdir():
        assert as_lists(read_vectors(str(path), WORDS, 2)) == {"the": [1, 2], "café": [3, -4.5]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("the 1 2\ncafé 3\n", "line 2: expected a word and 2 numbers"),
        ("the 1 nan\n", "line 1"),
        ("the 1 2 3\n", "size 3, not 2"),
        ("other 1 2\n", "no vector for any word"),
    ],
)
def test_bad_vectors(tmp_path, text, message):
    (tmp_path / "v.txt").write_text(text)
    with pytest.raises(QGBenchError, match=rf"v\.txt.*{message}"):
        read_vectors(str(tmp_path / "v.txt"), WORDS, 2)


def test_a_spacy_models_vectors(tmp_path):
    words = ["a", "café", "eightcha", "Oslo", "internationalisation"]
    nlp = spacy.blank("en")
    for number, word in enumerate(words):
        nlp.vocab.set_vector(word, np.array([number, 1], np.float32))
    nlp.to_disk(tmp_path)
    found = read_vectors(str(tmp_path), [*map(str.lower, words), "absent"], 2)
    assert as_lists(found) == {word.lower(): [number, 1] for number, word in enumerate(words)}


def test_a_trimmed_table_trains_frozen(cli, sample, tmp_path):
    (tmp_path / "v.txt").write_text(f"the{' 0.5' * 300}\nwool{' -1' * 300}\nzebra{' 1' * 300}\n")
    trimmed = tmp_path / "trimmed.safetensors"
    assert "2 vectors" in cli("trim-vectors", tmp_path / "v.txt", trimmed, "--data", sample).stdout
    settings = {"vectors": str(trimmed), "embedding": 300, "freeze_vectors": True, "steps": 2}
    run = qgbench.run_baseline(
        "ass2s", data=sample, preset="smoke", settings=settings, out=tmp_path / "run"
    )
    words = json.loads((run.folder / "vocabulary.json").read_text())["words"]
    table = load_file(run.folder / "model.safetensors")["embedding.weight"]
    assert set(table[words.index("wool")]) == {-1}
    assert len(np.unique(table, axis=0)) == len(words)
    assert json.loads((run.folder / "run.json").read_text())["vectors"]["origin"].startswith(
        "v.txt"
    )


def test_glove_has_a_second_address(server, empty_home, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.6B.2d.txt", "the 1 2\n")
    server.files["/second"] = body = (tmp_path / "glove.zip").read_bytes()
    addresses = {
        f"{server.url}/first": "0" * 64,
        f"{server.url}/second": hashlib.sha256(body).hexdigest(),
    }
    monkeypatch.setattr(vectors, "GLOVE", addresses)
    assert as_lists(read_vectors("glove", ["the"], 2)) == {"the": [1, 2]}
