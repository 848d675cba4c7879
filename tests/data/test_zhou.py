"""Zhou's archives, built here in the layout of the published ones."""

import hashlib
import json
import shutil
import zipfile

import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.data import source_files
from qgbench.data.store import Prepared
from qgbench.io.files import bundled

STEMS = {"train": "train.txt", "dev": "dev.txt.shuffle.dev", "test": "dev.txt.shuffle.test"}
TEA = "tea is hot .", "what is hot ?", "B O O O"
MILK = "milk is cold .", "what is cold ?", "B O O O"
LOST = "rum is old .", "what is old ?", "B O O O"


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, lines in members.items():
            archive.writestr(name, "".join(f"{line}\n" for line in lines))
    return path


def lines_zip(folder, train=(TEA, MILK), test=(TEA, MILK)):
    members = {f"redistribute/raw/{stem}": ["raw"] for stem in STEMS.values()}
    parts = {"test_sample": [MILK], "train": train, "dev": [TEA], "test": test}
    for part, lines in parts.items():
        stem = f"redistribute/QG/{part}/{STEMS[part.removesuffix('_sample')]}"
        for at, ending in enumerate(["source.txt", "target.txt", "bio"]):
            members[f"{stem}.{ending}"] = [line[at] for line in lines]
        members |= {f"{stem}.{ending}": ["x"] * len(lines) for ending in ("pos", "ner", "case")}
    return zipped(folder / "redistribute.zip", members)


def ids_zip(folder, train=("tea-2", "milk"), test=("tea-2", "milk")):
    parts = {"train": train, "dev": ["tea-1"], "test": test}
    members = {f"qas_id_in_squad/{STEMS[part]}.id": ids for part, ids in parts.items()}
    return zipped(folder / "qas_id_in_squad.zip", members)


@pytest.fixture
def folder(tmp_path):
    def qa(key, question, text, start):
        return {"id": key, "question": question, "answers": [{"text": text, "answer_start": start}]}

    qas = [qa(f"tea-{n}", "What is hot?", "Tea", 0) for n in (1, 2)]
    qas.append(qa("milk", "What is cold?", "Milk", 12))
    article = {"title": "T", "paragraphs": [{"context": "Tea is hot. Milk is cold.", "qas": qas}]}
    (folder := tmp_path / "given").mkdir()
    for name in ("train-v1.1.json", "dev-v1.1.json"):
        (folder / name).write_text(json.dumps({"data": [article]}))
    return folder


def prepared(folder, recipe="squad-zhou", **options):
    options = {"source": folder, "out": folder.parent / "out"} | options
    return Prepared(qgbench.prepare(recipe, **options))


def ids(data, split):
    return [row["id"] for row in data.rows(split, ["id"])]


@pytest.mark.parametrize("unpacked", [False, True])
def test_the_test_split_is_not_taken_from_its_sample(folder, unpacked):
    archive = lines_zip(folder)
    if unpacked:
        shutil.unpack_archive(archive, folder)
        archive.unlink()
    data = prepared(folder)
    assert ids(data, "test") == ["tea-1-test-1", "milk-test-2"]
    assert ids(data, "train") == ["tea-1-train-1", "milk-train-2"]


@pytest.mark.parametrize("unpacked", [False, True])
def test_ids_choose_between_equal_questions_and_rescue_garbled_lines(folder, unpacked):
    lines_zip(folder, train=[TEA, ("m1lk is cold .", *MILK[1:]), ("milk is cold .", "?", MILK[2])])
    archive = ids_zip(folder, train=["tea-2", "milk", "milk"])
    if unpacked:
        shutil.unpack_archive(archive, folder)
        archive.unlink()
    data = prepared(folder)
    assert ids(data, "train") == ["tea-2-train-1", "milk-train-2", "milk-train-3"]
    assert data.splits["train"].from_ == ["zhou-train", "zhou-train-ids", "train"]


def own_recipe(folder, *changes):
    text = (bundled("recipes") / "squad-zhou.toml").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (path := folder.parent / "own.toml").write_text(text)
    return path


def test_a_standard_split_has_the_same_rows_with_the_ids(folder):
    lines_zip(folder), ids_zip(folder)
    data = prepared(folder, own_recipe(folder, ("rows = 8964", "rows = 2")))
    assert ids(data, "test") == ["tea-1-test-1", "milk-test-2"]


def test_a_wrong_id_does_not_mislead_and_a_missing_one_is_refused(folder):
    lines_zip(folder), ids_zip(folder, train=["milk", "unknown"])
    assert ids(prepared(folder), "train") == ["tea-1-train-1", "milk-train-2"]
    ids_zip(folder, train=["tea-1"])
    with pytest.raises(QGBenchError, match=r"train\.txt\.id differ in length \(1, 2 lines\)"):
        prepared(folder)


def test_an_untraced_line_is_counted_in_train_and_refused_in_test(folder, caplog):
    lines_zip(folder, train=[TEA, LOST, MILK])
    train = prepared(folder).splits["train"]
    assert (train.rows, train.dropped) == (2, {"not found in SQuAD": 1})
    assert "Left out of train: 1 line" in caplog.text
    lines_zip(folder, test=[TEA, LOST])
    with pytest.raises(QGBenchError, match="line 2: no SQuAD question"):
        prepared(folder)


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_archives_are_downloaded(folder, tmp_path, server, caplog, monkeypatch, has_ids):
    monkeypatch.setattr(source_files, "home", lambda: tmp_path)  # with no download in it
    bodies = [make(tmp_path).read_bytes() for make in (lines_zip, ids_zip)]
    server.files["/redistribute.zip"] = bodies[0]
    server.files["/qas_id_in_squad.zip"] = bodies[1] if has_ids else None
    pinned = (
        "5f9d879c3b1db73d29c78d0eb7c597844b8a316ce6bcc92e75da63aeeeb9ad78",
        "6c374764b7548a9eb5f35c06e6dcc221381fcf39842addfb50534b228e8344e5",
    )
    sums = [hashlib.sha256(body).hexdigest() for body in bodies]
    changes = [("https://res.qyzhou.me", server.url), *zip(pinned, sums, strict=True)]
    data = prepared(folder, own_recipe(folder, *changes))
    assert ids(data, "train")[0] == ("tea-2-train-1" if has_ids else "tea-1-train-1")
    assert {file.official for file in data.manifest.sources["zhou-train"]} == {True}
    assert ("Going on without it" in caplog.text) != has_ids
