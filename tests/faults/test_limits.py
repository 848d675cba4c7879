import gzip
import json
import resource
import subprocess
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.annotate.columns import annotate
from qgbench.annotate.taggers import load_tagger
from qgbench.base import limits
from qgbench.data.rows import Row
from qgbench.data.vectors import read_vectors
from qgbench.generation.passages import read_passages
from qgbench.io.archives import unpack
from qgbench.io.formats import read_records
from tests.helpers import QGBENCH, assert_reversible, one_split_recipe, qa, write_lines

MEMORY_CAP = 1 << 30


def bomb(path, head, unit):
    """Gzip members of 16 MiB each, which unpack to 4 GiB together."""
    path.write_bytes(gzip.compress(head) + gzip.compress(unit * ((1 << 24) // len(unit))) * 256)
    return path


def refusal(*arguments, **options):
    done = subprocess.run(
        [*QGBENCH, *arguments],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        **options,
    )
    assert (done.returncode, done.stderr[:6]) == (1, "Error:"), done.stderr
    return done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "name", "head", "unit", "message"),
    [
        ("score", "line.txt", b"Who?\n", b"a", "line 2: the line is over the limit"),
        ("score", "rows.txt", b"", b"\n", "limit of 1,000,000 rows"),
        ("score", "cell.csv", b'id,prediction\n1,"', b"a" * 99 + b"\n", "line 2: field larger"),
        ("score", "text.json", b'["', b"a", "limit of 200 times its size"),
        ("score", "deep.json", b"", b"[", "limit of 100 levels"),
        ("score", "table.parquet", b"PAR1", b"\0", "limit of 200 times its size"),
        ("prepare", "spaces.json", b"[", b" ", "limit of 200 times its size"),
    ],
)
def test_a_huge_file_is_refused_in_little_memory(tmp_path, command, name, head, unit, message):
    said = refusal(command, bomb(tmp_path / f"{name}.gz", head, unit))
    assert name in said
    assert message in said


@pytest.mark.slow
def test_an_endless_pipe_is_refused_in_little_memory():
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        assert "bytes for a pipe" in refusal("score", "-", stdin=endless.stdout)


@pytest.mark.slow
def test_a_huge_record_is_refused_in_little_memory(tmp_path):
    with (tmp_path / "long.json").open("w") as file:
        file.writelines(['["', *["a" * (1 << 20)] * 80])
    assert "one record is over the limit" in refusal("score", tmp_path / "long.json")


def test_nesting_has_an_exact_limit(tmp_path):
    def read(depth):
        (tmp_path / "x.jsonl").write_text('{"a": 1}\n' + "[" * depth + "]" * depth)
        return list(read_records(tmp_path / "x.jsonl", []))

    assert len(read(limits.MAX_NESTING)) == 2
    with pytest.raises(QGBenchError, match=r"line 2: .*limit of 100 levels"):
        read(limits.MAX_NESTING + 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [("a = " + "[" * 5000, "nest too deeply"), ("#" * 70_000, "limit of 65,536 characters")],
    ids=["deep", "long"],
)
def test_a_recipe_has_limits(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(QGBenchError, match=message):
        qgbench.prepare(tmp_path / "r.toml")


def test_a_gold_question_has_the_limit_of_a_prediction(tmp_path):
    path = write_lines(tmp_path / "x.jsonl", [qa("Rain fell.", "Rain", "why " * 1001)])
    with pytest.raises(QGBenchError, match="limit of 1,000 words"):
        qgbench.score(["Why?"], data=one_split_recipe(path))


def test_meteor_has_a_limit_on_repetition():
    with pytest.raises(QGBenchError, match=r"'the the .*limit of 50,000 matches.*--metric"):
        qgbench.score(["Why?", "the " * 1000], ["Why?", "the " * 1000])
    assert qgbench.score(["the " * 1000], ["the " * 40]).protocols["row"].meteor > 0


def test_a_huge_sentence_is_tagged_in_parts():
    row, sizes = Row("a", "", "a, " * 1500 + "in Norway", "Where?", "Norway", 4503), []

    class Watched:
        def tag(self, texts, entities):
            sizes.extend(len(text.tokens) for text in texts)
            return load_tagger("spacy").tag(texts, entities)

    (annotated,) = annotate([row.columns()], Watched(), {"GPE"})
    assert (max(sizes), annotated["passage_ner"][-1]) == (1000, "GPE")
    assert_reversible(annotated)


def test_a_source_line_has_the_limit_of_a_paragraph():
    with pytest.raises(QGBenchError, match=r"sources\[0\]: .*limit of 100,000"):
        qgbench.score(["Why?"], ["Why?"], sources=["a" * 100_001])


def test_wrapped_text_is_not_read_past_the_limit(tmp_path):
    with pytest.raises(QGBenchError, match="line 1: the paragraph is over the limit of 100,000"):
        list(read_passages(bomb(tmp_path / "x.txt.gz", b"", b"a\n"), {}))


def test_bad_rows_are_not_gathered_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 7)  # it bounds an object's keys too
    path = write_lines(tmp_path / "x.jsonl", [qa("Rain fell.", "")] * 9)
    with pytest.raises(QGBenchError, match=r"(?s)Found 8 bad rows.*over the limit"):
        qgbench.prepare(one_split_recipe(path), out=tmp_path / "out", skip_bad_rows=True)


def test_an_object_of_predictions_has_the_limit_on_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    (tmp_path / "x.json").write_text('{"a": "", "b": "", "c": "", and it is never read')
    with pytest.raises(QGBenchError, match="limit of 2 rows"):
        qgbench.score(tmp_path / "x.json")


def test_every_compressed_form_has_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    text = "0" * 2_000_000
    with zipfile.ZipFile(tmp_path / "x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("dev-v1.1.json", text)
    for name, texts in {"x.parquet": [text], "x.repeats": [text[:500]] * 5000}.items():
        table = pa.table({"prediction": texts})
        pq.write_table(table, tmp_path / name, compression="zstd", write_statistics=False)
    for read in (
        lambda: qgbench.prepare("squad", source=tmp_path / "x.zip"),
        lambda: read_vectors(str(tmp_path / "x.zip"), ["a"], 2),
        lambda: qgbench.score(tmp_path / "x.parquet"),
        lambda: qgbench.score(tmp_path / "x.repeats"),
    ):
        with pytest.raises(QGBenchError, match=r"x\.\w+ unpacks to over the limit"):
            read()


def zipped(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def test_an_archive_cannot_write_outside_its_folder(tmp_path, empty_home):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    names = ["../../../up", f"{tmp_path}/rooted", "..\\..\\back", "C:drive", "a/..", "b/", link]
    path = zipped(tmp_path / "x.zip", dict.fromkeys(names, str(tmp_path)))
    files = unpack(path, "*")
    assert [file.name for file in files] == ["up", "rooted", "back", "drive", "link"]
    assert {file.resolve().parents[2] for file in files} == {empty_home / "unpacked"}
    assert set(tmp_path.iterdir()) == {path, empty_home}


def test_a_recipe_cannot_download_outside_the_cache(tmp_path):
    recipe = one_split_recipe(tmp_path / "x.json")
    recipe.write_text(recipe.read_text().replace("path", 'sha256 = "../../.."\npath'))
    with pytest.raises(QGBenchError, match="sha256 must be 64 hexadecimal digits"):
        qgbench.prepare(recipe)


@pytest.mark.parametrize(
    ("members", "method", "message"),
    [
        ({"old/x.json": "1", "new/x.json": "2"}, zipfile.ZIP_STORED, "holds both 'old/x.json'"),
        ({"x.json": json.dumps([])}, zipfile.ZIP_BZIP2, "rare way"),
    ],
)
def test_an_unclear_archive_is_refused(tmp_path, members, method, message):
    with pytest.raises(QGBenchError, match=message):
        unpack(zipped(tmp_path / "x.zip", members, method), "*")
