import json
import os
import shutil
import subprocess
import sys

import psutil
import pyarrow.parquet as pq
import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.data import shards
from qgbench.data.recipes import SPLITS
from qgbench.data.store import Prepared
from qgbench.io.files import bundled
from qgbench.store.prepared import PREPARED
from tests.helpers import (
    check_every_row,
    contents,
    free_port,
    one_split_recipe,
    qa,
    wait_for,
    write_lines,
)


def tables(folder):
    return [Prepared(folder).read(split) for split in SPLITS]


def test_the_sample(sample):
    assert check_every_row(sample) == {"train": 480, "dev": 48, "test": 48}
    frame = qgbench.load("sample", "dev", columns=["id", "passage_tokens"])
    assert frame.shape == (48, 2)
    manifest = json.loads((sample / "manifest.json").read_text())
    assert manifest["format_version"] == PREPARED.version
    assert {"spacy", "en_core_web_sm", "lemminflect"} <= manifest["versions"].keys()


def test_the_folder_opens_in_hugging_face_datasets(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    loaded = datasets.load_dataset(str(sample), cache_dir=tmp_path)
    assert loaded.num_rows == {"train": 480, "validation": 48, "test": 48}
    assert loaded["test"][0] == next(Prepared(sample).rows("test"))


def test_bad_rows_stop_it_or_are_listed(tmp_path, cli):
    rows = [
        qa("Rain fell.", "Rain", id="good"),
        qa("Rain fell, fell.", "fell", id="off", answer_start=0),
    ]
    recipe, out = one_split_recipe(write_lines(tmp_path / "x.jsonl", rows)), tmp_path / "out"
    message = cli("prepare", recipe, "--out", out, status=1).stderr
    assert "id off: wrong offset" in message
    assert "--skip-bad-rows" in message
    assert not out.exists()

    result = cli("prepare", recipe, "--out", out, "--skip-bad-rows", "--json")
    split = json.loads(result.stdout)["splits"]["test"]
    assert (split["rows"], split["dropped"]) == (1, {"wrong offset": 1})
    assert split["bad_rows"] == [{"id": "off", "reason": "wrong offset"}]
    cli("prepare", recipe, "--out", out, status=1)


def test_numbers_become_placeholders_on_request(tmp_path):
    path = write_lines(tmp_path / "x.jsonl", [qa("Rain fell on Norway in 1901.", "Rain")])
    for entities, labels in ((None, ["GPE"]), ("all", ["GPE", "DATE"])):
        folder = qgbench.prepare(one_split_recipe(path), out=tmp_path / "out", entities=entities)
        assert [e["label"] for e in next(Prepared(folder).rows("test"))["entities"]] == labels


def test_an_unchanged_run_does_nothing(sample, monkeypatch):
    before = (sample / "train.parquet").stat().st_mtime_ns
    monkeypatch.setattr(shards, "_annotate", None)
    assert qgbench.prepare("sample") == sample
    assert (sample / "train.parquet").stat().st_mtime_ns == before


@pytest.mark.parametrize("name", ["train.parquet", "manifest.json"])
def test_other_peoples_files_are_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(QGBenchError, match="another --out"):
        qgbench.prepare("sample", out=tmp_path)
    assert contents(tmp_path) == {name: b"{}"}


@pytest.mark.parametrize("name", ["dev.parquet", "manifest.json"])
def test_damage_is_reported_and_mended(sample, tmp_path, name):
    copy = shutil.copytree(sample, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(QGBenchError, match=f"{name}.*Run `qgbench prepare` again"):
        qgbench.load(copy, "dev")
    assert tables(qgbench.prepare("sample", out=copy)) == tables(sample)


def test_one_changed_byte_is_reported_and_mended(sample, tmp_path):
    path = shutil.copytree(sample, tmp_path / "copy") / "dev.parquet"
    data, question = bytearray(path.read_bytes()), pq.read_metadata(path).row_group(0).column(3)
    data[question.data_page_offset - 9] ^= 1
    path.write_bytes(data)
    with pytest.raises(QGBenchError, match=r"dev\.parquet can't be read.*checksum"):
        qgbench.load(path.parent, "dev")
    assert contents(qgbench.prepare("sample", out=path.parent)) == contents(sample)


def test_odd_titles_and_file_names_survive(tmp_path):
    row = qa("😀 Cafe\u0301\u00a0Noir shut.", "Noir", title="Saint_Barth%C3%A9lemy", answer_start=8)
    recipe = one_split_recipe(write_lines(tmp_path / "x.jsonl", [row]))
    source = (tmp_path / "x.jsonl").rename(tmp_path / os.fsdecode(b"caf\xe9.jsonl"))
    folder = qgbench.prepare(recipe, source=f"all={source}", out=tmp_path / "out")
    (kept,) = Prepared(folder).rows("test")
    assert (kept["title"], kept["answer_start"], kept["answer_tokens"]) == (
        row["title"],
        8,
        ["Noir"],
    )


@pytest.mark.slow
def test_a_file_that_lacks_an_article_does_not_pass_as_standard(sample, tmp_path, cli):
    data = json.loads((bundled("recipes") / "sample.json").read_text())
    del data["data"][0]  # which moves every split
    (tmp_path / "short.json").write_text(json.dumps(data))
    out, difference = tmp_path / "out", "standard test split of sample: it has 40 rows, not 48"
    source = f"sample={tmp_path / 'short.json'}"
    assert difference in cli("prepare", "sample", "--source", source, "--out", out).stderr
    (tmp_path / "ours.txt").write_text("Why?\n" * 40)
    scored = cli("score", tmp_path / "ours.txt", "--data", out)
    assert difference in scored.stderr
    assert "data:sample(nonstandard)|" in scored.stdout
    entry = [tmp_path / "ours.txt", "--name=a", "--description=b", "--board", tmp_path / "board"]
    assert difference in cli("leaderboard", "add", *entry, "--data", out, status=1).stderr


@pytest.mark.slow
def test_two_workers_give_the_same_tables(sample, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_ROWS", 100)
    assert tables(qgbench.prepare("sample", out=tmp_path, workers=2)) == tables(sample)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_tables(sample, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(shards, "SHARD_ROWS", 100)
    monkeypatch.setattr(shards, "load_tagger", None)  # so nothing can be annotated here
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        folder = qgbench.prepare("sample", out=tmp_path, scheduler=cluster.scheduler_address)
    assert tables(folder) == tables(sample)


@pytest.mark.slow
def test_a_missing_scheduler_is_explained(tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(QGBenchError, match="No Dask scheduler"):
        qgbench.prepare("sample", out=tmp_path, scheduler=f"127.0.0.1:{free_port()}")


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["worker", "parent"])
def test_a_killed_run_resumes(sample, tmp_path, private_home, monkeypatch, victim):
    out = shutil.copytree(sample, tmp_path / "out")
    shutil.rmtree(private_home / "work", ignore_errors=True)
    code = "import qgbench.data.shards as s, qgbench.cli.main as m; s.SHARD_ROWS = 2; m.main()"
    command = [sys.executable, "-c", code, "prepare", "sample", "--out", out, "--workers", "2"]

    def finished():
        return list(private_home.glob("work/*/*/*.parquet"))

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_for(finished)
        children = psutil.Process(process.pid).children()
        workers = [child for child in children if "LokyProcess" in " ".join(child.cmdline())]
        (workers[0] if victim == "worker" else process).kill()
        message = process.stderr.read()  # ends only once every worker has
    assert victim == "parent" or "A worker died" in message
    assert contents(out) == contents(sample)

    kept, calls, annotate = len(finished()), [], shards._annotate
    monkeypatch.setattr(shards, "SHARD_ROWS", 2)
    monkeypatch.setattr(shards, "_annotate", lambda *a: calls.append(1) or annotate(*a))
    assert tables(qgbench.prepare("sample", out=out, workers=1)) == tables(sample)
    assert 0 < len(calls) == 576 // 2 - kept


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sqad"], "Did you mean 'squad'"),
        (["nothing.csv"], "nothing.csv: No such file"),
        (["squad", "--source", "nowhere"], "nowhere: No such file"),
        (["squad", "--source", "."], "has no file that 'squad' looks for"),
        (["squad", "--source", "tran=x"], "Did you mean 'train'"),
        (["sample", "--column", "contxt=x"], "columns can name only"),
    ],
)
def test_mistakes(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("prepare", *arguments, status=1).stderr


def test_a_recipes_mistakes_come_together(tmp_path):
    (tmp_path / "r.toml").write_text('entites = "all"\nseed = "x"\n[splits.test]\nhalf = 2\n')
    with pytest.raises(QGBenchError) as caught:
        qgbench.prepare(tmp_path / "r.toml")
    for part in ("'entities'?", "seed must be", "sources is missing", "test.half must be 0 or 1"):
        assert part in str(caught.value)


def test_a_source_or_a_users_table_in_the_output_folder_is_safe(sample, tmp_path):
    copy = shutil.copytree(sample, tmp_path / "copy")
    with pytest.raises(QGBenchError, match="is a source"):
        qgbench.prepare(copy / "train.parquet", out=copy)
    qgbench.load(copy, "dev", columns=["id"]).to_parquet(copy / "dev.parquet")
    with pytest.raises(QGBenchError, match=r"dev\.parquet wasn't written by qgbench"):
        qgbench.prepare("sample", out=copy)


@pytest.mark.parametrize(
    "line", ['sources.all.url = "example.org/a"', "splits.test.articles = [-1]"]
)
def test_values_that_cannot_work_are_refused(tmp_path, line):
    (tmp_path / "r.toml").write_text(f'sources.all.path = "x"\nsplits.test.source = "all"\n{line}')
    with pytest.raises(QGBenchError, match=line.split(" ")[0]):
        qgbench.prepare(tmp_path / "r.toml")
