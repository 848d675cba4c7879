import csv
import io
import json
import os
import shutil
import subprocess
from itertools import count, islice

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qgbench
from qgbench import QGBenchError
from qgbench.data.store import Prepared
from qgbench.generation.passages import read_passages
from qgbench.generation.writers import WRITERS
from tests.helpers import QGBENCH, qa, read_lines, write_lines
from tests.models.helpers import save_tiny

FIRST = "Ingrid Olsen founded Acme in 1904. It stands in Norway."
SECOND = "The mill in Paris employs 40 people."

pytestmark = pytest.mark.slow


@pytest.fixture
def ask(smoke_run):
    return lambda given, **options: list(qgbench.generate(given, smoke_run.folder, **options))


def numbered():
    numbers = count()
    return lambda passage, answer: f"What is q{next(numbers)}?"


def answers(questions):
    assert all(q["context"].startswith(q["answer"], q["answer_start"]) for q in questions)
    return [question["answer"] for question in questions]


@pytest.mark.parametrize("run", ["smoke_run", "ass2s_run"])
def test_a_moved_run_gives_its_own_predictions(request, run, sample, tmp_path):
    folder = shutil.copytree(request.getfixturevalue(run).folder, tmp_path / "moved run")
    expected = [(row["id"], row["prediction"]) for row in read_lines(folder / "predictions.jsonl")]
    columns = ["id", "paragraph", "answer", "answer_start"]
    # The second has no annotations, so they must come out as the training data's did.
    for given_rows in (sample, Prepared(sample).rows("test", columns)):
        assert [(q["id"], q["question"]) for q in qgbench.generate(given_rows, folder)] == expected


def test_entities_as_answers(ask):
    found = ask([FIRST, SECOND], answers="entities")
    assert answers(found) == ["Ingrid Olsen", "Acme", "1904", "Norway", "Paris", "40"]
    assert len({question["id"] for question in found}) == 6
    assert found[2]["question"].startswith(("When", "In what year"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"{FIRST}\n\n{SECOND}", "utf-8"),
        (f"\r\n{FIRST}  \r\n \r\n\r\n{SECOND}\r\n", "utf-8-sig"),
        (f"{FIRST}\n\n{SECOND}\n", "utf-16"),
        (FIRST.replace(" in ", " in\n") + f"\n\n{SECOND}\n", "utf-8"),
    ],
)
def test_text_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "page.txt").write_bytes(text.encode(encoding))
    assert [p.paragraph for p in read_passages(tmp_path / "page.txt", {})] == [FIRST, SECOND]


def test_a_highlighted_span_is_the_answer(tmp_path):
    lines = [
        "generate question: It rose in <hl> 1904 <hl>.",
        "<hl>Ships</hl> left ([HL] Oslo [HL]).",
    ]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    found = [
        (p.paragraph, p.paragraph[slice(*p.answer)]) for p in read_passages(tmp_path / "a.txt", {})
    ]
    left = "Ships left (Oslo)."
    assert found == [("It rose in 1904.", "1904"), (left, "Ships"), (left, "Oslo")]


def test_wrapped_text_keeps_its_lines_around_a_highlight(tmp_path):
    (tmp_path / "a.txt").write_text("Lena built\nit in <hl> 1842 <hl> at\nOster.")
    (found,) = read_passages(tmp_path / "a.txt", {})
    assert found.paragraph == "Lena built it in 1842 at Oster."


def test_only_the_prose_of_markdown_is_read(tmp_path):
    (tmp_path / "a.md").write_text(
        "---\ntitle: Notes 7\n---\n# 1. Mills 🏭\n\n2. **Ingrid** built it 🎉\n   in *1904*.\n"
        "3. See [Oslo](https://example.org/9) ![Map 4](x.png)\n\n"
        "```\nx = 5\n```\n\n| A | B |\n|-|-|\n| 6 | 8 |\n"
    )
    found = [passage.paragraph for passage in read_passages(tmp_path / "a.md", {})]
    assert found == ["Mills: Ingrid built it in 1904.", "Mills: See Oslo", "Mills: A: 6; B: 8."]


def test_answers_that_are_not_spans_are_counted(ask, caplog):
    assert answers(ask([qa(FIRST, "Acme"), qa(FIRST, "yes"), qa(FIRST, "a firm")])) == ["Acme"]
    assert "2 rows without an answer that is a span" in caplog.text


def test_a_model_that_needs_no_span_is_asked_about_every_answer(tmp_path):
    def ask(passage, answer):
        return f"Why {answer}?"

    rows = [qa(FIRST, answer, split="test") for answer in ("Acme", "yes", "a firm")]
    prepared = qgbench.prepare(write_lines(tmp_path / "rows.jsonl", rows), out=tmp_path / "out")
    for source in (rows, prepared):
        found = [(q["question"], q["answer_start"]) for q in qgbench.generate(source, ask)]
        assert found == [("Why Acme?", 21), ("Why yes?", None), ("Why a firm?", None)]
    assert answers(list(qgbench.generate([qa(SECOND, "yes")], ask, answers="entities"))) == [
        "Paris",
        "40",
    ]


def test_csv_survives_a_windows_code_page(smoke_run, tmp_path):
    rows = write_lines(tmp_path / "rows.jsonl", [qa("Łódź is in 中国.", "Łódź")])
    command = [*QGBENCH, "generate", rows, "--model", smoke_run.folder, "--format=csv"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Łódź is in 中国.,Łódź,0" in printed.decode()


def test_a_long_line_is_a_paragraph(tmp_path):
    lines = ["A heading", (FIRST + " ") * 4 + "End.", (SECOND + " ") * 9 + "End."]
    (tmp_path / "page.txt").write_text("\n".join(lines))
    assert [p.paragraph for p in read_passages(tmp_path / "page.txt", {})] == lines


def test_prose_and_lists_are_not_mistaken(tmp_path):
    paragraphs = [FIRST, "Each row has an id, title, context, answer, and more."]
    (tmp_path / "a.txt").write_text("\n\n".join(paragraphs))
    (tmp_path / "a.json").write_text(json.dumps(paragraphs))
    for source in (tmp_path / "a.txt", tmp_path / "a.json", pd.DataFrame({"context": paragraphs})):
        assert [passage.paragraph for passage in read_passages(source, {})] == paragraphs
    with pytest.raises(QGBenchError, match="--column needs a table"):
        list(read_passages(tmp_path / "a.txt", {"context": "Text"}))


def test_several_answers_are_alternatives_only_beside_a_question(ask):
    both = {"context": SECOND, "answers": ["Paris", "40"]}
    assert answers(ask([both])) == ["Paris", "40"]
    layout = {"context": f"{SECOND} It is in France.", "qas": [{"answers": both["answers"]}]}
    assert answers(ask([layout])) == ["Paris"]
    assert answers(ask([layout], answers="new-entities")) == ["France"]


def test_a_table_may_leave_answers_blank(ask, tmp_path):
    table = tmp_path / "rows.csv"
    table.write_text(f"Text;Answer;ID\n{FIRST};stands;a\n{SECOND};;b\n")
    found = list(qgbench.generate(table, numbered(), columns={"context": "Text"}))
    assert answers(found) == ["stands", "40"]
    assert [question["id"] for question in found] == ["a", "b@26"]
    assert len(ask(table, columns={"context": "Text"}, answers="entities")) == 6


def test_known_answers_can_be_left_out(ask):
    twice = f"{FIRST} Norway is cold."
    rows = [qa(twice, "Olsen"), qa(SECOND, "people"), qa(twice, "Norway", answer_start=48)]
    assert answers(ask(rows, answers="new-entities")) == ["Acme", "1904", "Paris", "40"]


def test_several_questions_differ(ask):
    (one,), several = (ask([qa(FIRST, "1904")], questions=n) for n in (1, 3))
    assert [question["rank"] for question in several] == [1, 2, 3]
    assert len({q["question"] for q in several}) == len({q["id"] for q in several}) == 3
    assert one["question"] in [question["question"] for question in several]


def test_it_streams(smoke_run):
    endless = (qa(f"The mill employs {number} people.", "mill") for number in count())
    assert len(list(islice(qgbench.generate(endless, smoke_run.folder), 300))) == 300


def test_a_long_paragraph_keeps_its_offsets(ask):
    (question,) = ask(["and so on " * 3000 + "until it reached Norway."], answers="entities")
    assert (question["answer"], question["answer_start"]) == ("Norway", 30_017)


def test_squad_output_can_be_prepared_and_asked_about_again(cli, ask, smoke_run, sample, tmp_path):
    out = tmp_path / "synthetic.json"
    cli("generate", sample, "--answers=new-entities", "--model", smoke_run.folder, "--out", out)
    expected = ask(sample, answers="new-entities")
    assert ask(out, columns={"question": ""}) == list(qgbench.generate(out)) == expected != []
    prepared = Prepared(qgbench.prepare(out, out=tmp_path / "prepared"))
    assert sum(split.rows for split in prepared.splits.values()) == len(expected)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.text(max_size=3), st.text(max_size=3))))
def test_squad_output_keeps_every_question(triples):
    fixed, out = {"id": "1", "answer": "", "answer_start": 0}, io.StringIO()
    WRITERS["squad"](
        (fixed | {"title": t, "context": c, "question": q} for t, c, q in triples), out
    )
    articles = json.loads(out.getvalue())["data"]
    paragraphs = [(article["title"], p) for article in articles for p in article["paragraphs"]]
    assert [(t, p["context"], q["question"]) for t, p in paragraphs for q in p["qas"]] == triples


def test_csv_cells_stay_text(cli, smoke_run, tmp_path):
    rows = write_lines(tmp_path / "rows.jsonl", [qa("=1+1 is @two.", "@two", id="-a")])
    printed = cli("generate", rows, "--model", smoke_run.folder, "--format=csv").stdout
    (row,) = csv.DictReader(io.StringIO(printed))
    assert (row["id"], row["context"], row["answer"]) == ("'-a", "'=1+1 is @two.", "'@two")
    assert row["context"].startswith("@two", int(row["answer_start"]))


def test_standard_input(cli, smoke_run):
    printed = cli(
        "generate", "-", "--model", smoke_run.folder, "--answers=entities", input=SECOND
    ).stdout
    assert answers(list(map(json.loads, printed.splitlines()))) == ["Paris", "40"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"", "has no text"),
        ("a.txt", b" \n\n", "has no text"),
        ("a.txt", b"it rained and it rained.", "nothing to ask about"),
        ("a.txt", "In\nMálaga".encode("cp1252"), "line 2: this isn't UTF-8"),
        ("a.txt", b"word " * 30_000, "line 1: the paragraph is over the limit of 100,000"),
        ("a.csv", b"context,answer,answer_start\nOslo.,Oslo,0\nOslo.,Rome,0", "line 3: the answer"),
        ("a.txt", b"It is in <hl> Oslo.", "needs a <hl> on both sides"),
        ("a.jsonl", b'{"text": "Oslo"}', "--column context=NAME"),
        ("a.jsonl", b'{"context": null}', "not text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_leaves_no_file(cli, smoke_run, tmp_path, name, content, message):
    (given_file := tmp_path / name).write_bytes(content)
    options = ["--model", smoke_run.folder, "--out", tmp_path / "out.json"]
    assert message in cli("generate", given_file, *options, status=1).stderr
    assert list(tmp_path.iterdir()) == [given_file]


def test_an_existing_file_is_kept(cli, smoke_run, tmp_path):
    (page := tmp_path / "page.txt").write_text(FIRST)
    cli("generate", page, "--model", smoke_run.folder, "--out", page, status=1)
    assert page.read_text() == FIRST


@pytest.mark.parametrize("lost", ["run.json", "vocabulary.json", "model.safetensors"])
def test_a_partial_run_is_refused(smoke_run, tmp_path, lost):
    folder = shutil.copytree(smoke_run.folder, tmp_path / "run")
    (folder / lost).unlink()
    with pytest.raises(QGBenchError, match=lost):
        qgbench.generate([FIRST], folder)


def test_a_hugging_face_model_needs_the_highlight(tmp_path):
    rows, settings = [qa(FIRST, "Acme")], {"max_length": 4}
    (found,) = qgbench.generate(rows, save_tiny(tmp_path / "asker"), settings=settings)
    assert found["answer_start"] == 21
    assert found["question"]
    with pytest.raises(QGBenchError, match="doesn't know the token <hl>"):
        qgbench.generate(rows, save_tiny(tmp_path / "plain", highlight=False))


def test_a_reader_filters_questions(ask):
    rows = [qa("Ingrid Olsen founded Harwick in 1904.", "1904"), qa(SECOND, "in")]
    everything, kept = ask(rows, min_f1=0), ask(rows, min_f1=50)
    assert everything[0]["f1"] == 100 > 50 > everything[1]["f1"]
    assert kept == everything[:1]


@pytest.mark.parametrize(("run", "suffix"), [("smoke_run", "svg"), ("ass2s_run", "png")])
def test_attention_maps(request, cli, tmp_path, run, suffix):
    folder, out = request.getfixturevalue(run).folder, tmp_path / f"map.{suffix}"
    passage = r"Ingrid Olsen founded Harwick in 1904 for $\x{$ <b>."
    options = ["--answer=Ingrid Olsen", "--answer=1904", "--model", folder, "--out", out, "--json"]
    maps = json.loads(cli("attention", passage, *options).stdout)["maps"]
    asked = qgbench.generate([qa(passage, "Ingrid Olsen"), qa(passage, "1904")], folder)
    assert [each["question"] for each in maps] == [question["question"] for question in asked]
    for each in maps:
        assert ("<a>" in each["source"]) == (run == "ass2s_run")
        assert [len(row) for row in each["weights"]] == [len(each["source"])] * len(
            each["generated"]
        )
        assert list(map(sum, each["weights"])) == pytest.approx([1] * len(each["generated"]), 1e-4)
    assert maps[0]["weights"] != maps[1]["weights"]
    assert out.read_bytes().startswith(b"\x89PNG" if suffix == "png" else b"<?xml")
