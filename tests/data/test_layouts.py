"""Question-answering data as it really arrives."""

import io
import json
import tarfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qgbench
from qgbench import QGBenchError
from qgbench.data.recipes import SPLITS, load_recipe
from qgbench.data.rows import Row, checked_row
from qgbench.data.source_files import SourceFiles
from qgbench.data.spans import OTHER_CASE, OTHER_FORM, PLACED
from qgbench.data.splits import Splits
from qgbench.data.store import Prepared
from qgbench.data.tally import Tally
from qgbench.generation.passages import read_passages
from qgbench.io.cells import answer_pairs
from qgbench.store.prepared import PREPARED
from tests.helpers import one_split_recipe, qa, split_rows, write_lines

TEXT = "Aho sold the mill. It is named after Aho."


def rows_of(path):
    return list(split_rows(path, "all"))


def spans(rows):
    return [(row.answer, row.answer_start) if isinstance(row, Row) else row.reason for row in rows]


@pytest.mark.parametrize(
    ("text", "answer", "start", "expected"),
    [
        (TEXT, "Aho", 36, ("Aho", 37, "offset off by white space")),
        (TEXT, "Aho ", 37, ("Aho", 37, "white space around the answer")),
        ("Aho, and Aho.", " Aho\n", 8, ("Aho", 9, "white space around the answer")),
        (f"\n   {TEXT}", "Aho", 37, ("Aho", 41, "offset off by white space")),
        (f"A\r\nB\r\n{TEXT}", "Aho", 41, ("Aho", 43, "offset off by white space")),
        (TEXT, "mill", 2, ("mill", 13, "wrong offset of an answer that occurs once")),
        (TEXT, "mill\n", None, ("mill", 13, "white space around the answer")),
        (TEXT, "Aho", 33, "wrong offset"),
        (TEXT, "the owner", None, ("the owner", None, "answer not in the paragraph")),
        (TEXT, "the owner", -1, ("the owner", None, "answer not in the paragraph")),
        (TEXT, "the owner", 4, "answer not found"),
        ("Cells release NO.", "NO", None, ("NO", 14, None)),
        ("I know no more.", "no", None, ("no", None, "yes/no answer")),
        ("I know no more.", "no", 7, ("no", 7, None)),
        (TEXT, "The Mill", None, ("the mill", 9, OTHER_CASE)),
        (TEXT, "aho", 37, ("Aho", 37, OTHER_CASE)),
        ("Nine canines ran.", "nine", None, ("Nine", 0, OTHER_CASE)),
        ("Die Straße endet.", "STRASSE", None, ("Straße", 4, OTHER_CASE)),
        ("It is 40\u00a0km off.", "40 km", None, ("40\u00a0km", 6, OTHER_FORM)),
        ("It is 40 km off.", "40\u202fkm", 6, ("40 km", 6, OTHER_FORM)),
        ("See Aho’s\n  mill.", "Aho's mill", None, ("Aho’s\n  mill", 4, OTHER_FORM)),
        ("A cafe\u0301 shut.", "café", None, ("cafe\u0301", 2, OTHER_FORM)),
        ("A café shut.", "Cafe", None, ("Cafe", None, "answer not in the paragraph")),
        (TEXT, "Aho", None, ("Aho", None, "answer occurs several times")),
    ],
)
def test_only_what_is_certain_is_mended(text, answer, start, expected):
    row = checked_row("here", "a", "", text, "Who?", answer, start)
    assert (
        (row.answer, row.answer_start, row.note) if isinstance(row, Row) else row.reason
    ) == expected


@given(st.lists(st.text(min_size=1), min_size=1, max_size=3))
def test_printed_answers_are_read_back(texts):
    starts = list(range(len(texts)))
    cells = [
        str({"text": np.array(texts, object), "answer_start": np.array(starts, np.int32)}),
        str({"answer_start": starts, "text": texts}),
        json.dumps({"text": texts, "answer_start": starts}),
        str([{"text": text, "start": np.int64(at)} for at, text in enumerate(texts)]),
    ]
    for cell in cells:
        assert answer_pairs(cell, None) == list(zip(texts, starts, strict=True))


@pytest.mark.parametrize(("question", "start"), [("Who sold it?", 0), ("Named after whom?", 37)])
def test_a_repeated_answer_is_placed_by_its_question(question, start):
    row = checked_row("here", "a", "", TEXT, question, "Aho", None)
    assert (row.answer_start, row.note) == (start, PLACED)


@given(
    st.text("aA é\u0301ß\u00a0\n.", min_size=1), st.text("aAsS e\u0301", min_size=1), st.booleans()
)
def test_a_mended_answer_is_always_at_its_offset(text, answer, has_offset):
    row = checked_row("here", "a", "", text, "a?", answer, 1 if has_offset else None)
    if isinstance(row, Row) and row.answer_start is not None:
        assert row.answer.strip()
        assert text.startswith(row.answer, row.answer_start)


@pytest.mark.parametrize(
    "marks",
    [
        {"paragraph_answer": "Aho sold the mill. It is named after <hl> Aho <hl> ."},
        {"sentence_answer": "It is named after <hl> Aho <hl>."},
        {"context": "generate question: Aho sold the mill. It is named after <hl>Aho<hl>."},
    ],
)
def test_marks_give_the_answers_place(tmp_path, marks):
    path = write_lines(tmp_path / "x.jsonl", [qa(TEXT, "Aho", "Who sold it?") | marks])
    (row,) = rows_of(path)
    assert (row.paragraph, row.answer, row.answer_start) == (TEXT, "Aho", 37)
    assert [passage.answer for passage in read_passages(path, {})] == [(37, 40)]


@pytest.mark.parametrize("form", ["published", "hub", "flat"])
def test_quac(tmp_path, form):
    context = f"{TEXT} CANNOTANSWER"
    answers = [{"text": "mill", "answer_start": 13}, {"text": "CANNOTANSWER", "answer_start": 42}]
    qas = [{"question": "What?", "answers": answers[::-1], "orig_answer": a} for a in answers]
    hub = {
        "context": context,
        "turn_ids": ["a", "b"],
        "questions": ["What?", "What?"],
        "orig_answers": {"texts": ["mill", "CANNOTANSWER"], "answer_starts": [13, 42]},
    }
    records = {
        "published": [{"paragraphs": [{"context": context, "qas": qas}]}],
        "hub": [hub],
        "flat": [qa(context, answer) for answer in answers],
    }
    path = write_lines(tmp_path / "x.jsonl", records[form])
    rows = rows_of(path)
    assert (spans(rows), rows[0].paragraph) == ([("mill", 13), "unanswerable"], TEXT)
    first = next(read_passages(path, {}))
    assert (first.paragraph, first.answer) == (TEXT, (13, 17))


def test_a_list_of_contexts_is_one_paragraph(tmp_path):
    row = {"user_input": "What?", "reference_contexts": ["It's old.", TEXT], "reference": "mill"}
    pd.DataFrame([row]).to_csv(tmp_path / "x.csv")
    recipe = one_split_recipe(tmp_path / "x.csv", extra='columns = {answer = "reference"}')
    (found,) = split_rows(recipe, "test")
    assert (found.paragraph, found.answer_start) == (f"It's old.\n{TEXT}", 23)


def test_a_cell_is_never_evaluated(tmp_path):
    cell = f"{{'text': open({str(tmp_path / 'ran')!r}, 'w')}}"
    assert answer_pairs(cell, None) == [(cell, None)]
    assert not (tmp_path / "ran").exists()
    assert answer_pairs("['a' 'b']", "[1 2]") == [("a", 1), ("b", 2)]
    assert answer_pairs("['a']", "", "the list ['a'] is short") == [("['a']", "")]


def test_exports_give_the_marked_occurrence(tmp_path):
    datasets = pytest.importorskip("datasets")
    hub = {"context": TEXT, "question": "Who?", "answers": {"text": ["Aho"], "answer_start": [37]}}
    marked = {"start": 37, "end": 40, "text": "Aho", "labels": ["Answer"]}
    short = {"context": TEXT, "question": "Who?", "answer": [marked]}
    skipped = {"was_cancelled": True, "result": [{"value": marked | {"start": 0}}]}
    full = {
        "data": {"context": TEXT, "question": "Who?"},
        "annotations": [skipped, {"result": [{"value": marked}]}],
    }
    table = datasets.Dataset.from_list([hub])
    table.to_csv(tmp_path / "datasets.csv"), table.flatten().to_csv(tmp_path / "flat.csv")
    pd.DataFrame([hub]).to_csv(tmp_path / "pandas.csv")
    pd.DataFrame([short | {"answer": json.dumps([marked])}]).to_csv(tmp_path / "studio.csv")
    for name, task in {"short.json": short, "full.json": full}.items():
        (tmp_path / name).write_text(json.dumps([task]))
    for path in tmp_path.iterdir():
        assert spans(rows_of(path)) == [("Aho", 37)], path


def test_mrqa(tmp_path):
    answers = [{"text": "The Mill", "char_spans": [[9, 16]]}]
    record = {
        "context": TEXT,
        "qas": [{"qid": "q", "question": "What?", "detected_answers": answers}],
    }
    (row,) = rows_of(write_lines(tmp_path / "x.jsonl", [{"header": {"split": "dev"}}, record]))
    assert (row.id, row.answer, row.note) == ("q", "the mill", "answer reworded to its span")


@pytest.mark.parametrize("hub", [False, True])
def test_hotpotqa(tmp_path, hub):
    context = [["A", ["Aho ran.", " He won."]], ["B", ["No matter."]], ["C", ["Oslo is old."]]]
    facts = [["C", 0], ["A", 1]]
    if hub:
        context = dict(zip(["title", "sentences"], zip(*context, strict=True), strict=True))
        facts = {"title": ["C", "A"], "sent_id": [0, 1]}
    records = [qa(context, a, _id=a, supporting_facts=facts) for a in ("Aho", "no", "Os")]
    rows = rows_of(write_lines(tmp_path / "x.jsonl", records))
    assert spans(rows) == [("Aho", 13), ("no", None), ("Os", None)]
    assert rows[0].columns()["passage"] == "Oslo is old.\nAho ran. He won."


def test_subjqa(tmp_path):
    review, unanswered = "It's good. ANSWERNOTFOUND", ("ANSWERNOTFOUND", "(11, 25)")
    answers = [("a", *unanswered), ("a", "It 's good", "(0, 9)"), ("a", "good", "(5, 9)")]
    answers += [("b", "good . ANSWERNOTFOUND", "(5, 25)"), ("c", *unanswered)]
    table = pd.DataFrame(answers, columns=["q_review_id", "human_ans_spans", "human_ans_indices"])
    table.assign(question="How?", review=review).to_csv(tmp_path / "x.csv")
    rows = rows_of(tmp_path / "x.csv")
    further = "further answer to the same question"
    assert spans(rows) == ["unanswerable", ("It's good", 0), further, ("good.", 5), "unanswerable"]
    assert rows[1].paragraph == "It's good."


@pytest.fixture
def tales(tmp_path):
    questions = 'answer1,question,cor_section\nthe mill,What?,1\nHe was poor.,Why?,"1, 2"\n'
    with tarfile.open(path := tmp_path / "tales.tar.gz", "w:gz") as archive:
        for split in ("val", "test"):
            story = f"section,text\n1,Aho sold the mill.\n2,The {split} ended.\n"
            files = {f"questions/{split}/{split}-questions.csv": questions}
            files[f"section-stories/{split}/{split}-story.csv"] = story
            for name, text in files.items():
                (member := tarfile.TarInfo(f"../data-by-train-split/{name}")).size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
    return path


def test_fairytaleqa_keeps_its_splits_and_its_free_answers(tales, tmp_path, cli):
    data = Prepared(qgbench.prepare(tales, out=tmp_path / "out"))
    assert {k: (v.rows, v.without_span) for k, v in data.splits.items()} == dict.fromkeys(
        ["dev", "test"], (2, {"answer not in the paragraph": 1})
    )
    span, free = data.rows("test")
    assert (span["answer_start"], free["answer_start"], free["masked_tokens"]) == (9, None, None)
    assert free["passage"] == "Aho sold the mill.\nThe test ended."
    assert (
        json.loads((data.folder / "manifest.json").read_text())["format_version"]
        == PREPARED.version
    )
    assert "isn't a span" in cli("show", data.folder, "test-2").stdout
    asked = {"test-1": "What?", "test-2": "Was he poor?"}
    for given_data in (data.folder, tales):
        assert qgbench.score(asked, data=given_data).answer_inclusion.partial == 50
    assert qgbench.score(asked, data=data.folder, by="entity-type").breakdowns["entity-type"][
        "none"
    ]


def test_a_job_that_needs_spans_says_what_it_left_out(sample, tmp_path, cli):
    rows = pd.concat([qgbench.load(sample, split).assign(part=split) for split in SPLITS])
    rows = rows[["id", "paragraph", "question", "answer", "answer_start", "part"]].astype(object)
    rows.iloc[::8, 3:5] = "yes", None
    data, run = (
        qgbench.prepare(rows, columns={"split": "part"}, out=tmp_path / "data"),
        tmp_path / "run",
    )
    said = cli(
        "run-baseline", "--data", data, "--preset=smoke", "--set=steps=5", "--out", run
    ).output
    assert "Left out of train: 60 of 480 rows" in said
    assert "Only a subset is scored: 42 of 48 rows" in said
    generated = cli("generate", data, "--model", run)
    assert (len(generated.stdout.splitlines()), "6 of 48 rows" in generated.stderr) == (42, True)
    assert "--non-spans drop" in cli("leaderboard", "add", run, "--data", data, status=1).stderr
    cli("stats", data, "--wordpieces", run / "log.jsonl")
    dropped = Prepared(qgbench.prepare(rows, columns={"split": "part"}, non_spans="drop"))
    assert dropped.splits["test"].dropped == {"yes/no answer": 6}


def test_marco_keeps_its_rule_as_a_recipe_and_every_answer_as_a_file(tmp_path):
    passages = [{"is_selected": 1, "passage_text": TEXT}]
    records = [
        {"query": "q", "answers": [a], "passages": passages} for a in ("mill", "Yes", "a seller")
    ]
    path = write_lines(tmp_path / "x.jsonl", records)
    assert spans(rows_of(path)) == [("mill", 13), ("Yes", None), ("a seller", None)]
    dropped = ["yes/no answer", "answer not in a selected passage"]
    recipe = one_split_recipe(path, extra='non_spans = "drop"')
    assert spans(split_rows(recipe, "test"))[1:] == dropped
    assert load_recipe("marco").non_spans == load_recipe("marco-v2").non_spans == "drop"


def test_a_dropped_row_is_booked_to_its_own_split(tmp_path):
    rows = [
        qa(f"Text {n}.", a, title=f"T{n}", id=f"{n}{a}") for n in range(20) for a in ("Text", [])
    ]
    path = write_lines(tmp_path / "x.jsonl", rows)
    for split in SPLITS:
        found = list(split_rows(path, split))
        assert [row.title for row in found[::2]] == [row.title for row in found[1::2]] != []


def sizes(printed):
    return {name: split["rows"] for name, split in json.loads(printed.stdout)["splits"].items()}


def test_a_files_own_splits_are_obeyed(tmp_path, cli):
    rows = [qa(f"Text {n}.", "Text", Split=s, score=1) for n, s in enumerate(["Test", "val"] * 2)]
    path = write_lines(tmp_path / "x.jsonl", rows)
    command = ["prepare", path, "--out", tmp_path / "out", "--json"]
    printed = cli(*command)
    assert sizes(printed) == {"dev": 2, "test": 2}
    assert "aren't used: score." in printed.stderr
    assert Prepared(tmp_path / "out").test_split == "test"
    write_lines(path, [*rows, qa("More.", "More", Split="held")])
    assert "line 5: the split is 'held'" in cli(*command, status=1).stderr
    assert sizes(cli(*command, "--column=split=")) == {"train": 3, "dev": 1, "test": 1}
    write_lines(path, [qa("More.", "More"), *rows])
    assert "line 2 names its split, but" in cli(*command, status=1).stderr
    assert sizes(cli(*command, "--column=split=")) == {"train": 3, "dev": 1, "test": 1}
    write_lines(path, [*rows, qa("Text 0!", "Text", Split="train")])
    assert "the passage of 1 test row in train too" in cli(*command).stderr


def test_a_file_split_by_lot_is_tested_whole(tmp_path):
    path = write_lines(tmp_path / "x.jsonl", [qa(f"Text {n}.", "Text", id=n) for n in range(10)])
    data = Prepared(qgbench.prepare(path, out=tmp_path / "out"))
    assert (data.test_split, data.summary("all").rows) == ("all", 10)
    assert sorted(row["id"] for row in data.rows("all", ["id"])) == list("0123456789")
    assert len(qgbench.load(data.folder, "all")) == 10


def test_a_files_language_needs_no_flag(tmp_path):
    rows = [qa(f"这座塔建于19{n}年。塔里有九口钟。", "九口", "塔里有几口钟？") for n in (10, 20)]
    path = write_lines(tmp_path / "x.jsonl", rows)
    data = Prepared(qgbench.prepare(path, out=tmp_path / "out"))
    assert (data.language.code, data.row(None)["answer_tokens"]) == ("zh", ["九", "口"])
    with pytest.raises(QGBenchError, match=r'in Chinese.*language = "zh"'):
        qgbench.prepare(one_split_recipe(path), out=tmp_path / "out")


def test_a_folder_of_shards_is_one_table(tmp_path, cli):
    folder = tmp_path / "rows"
    folder.mkdir()
    names = ["test-0-of-1.jsonl", "train-0-of-2.jsonl", "train-1-of-2.jsonl"]
    for number, name in enumerate(names):
        write_lines(folder / name, [qa(f"Text {number}.", "Text")])
    command = ["prepare", folder, "--out", tmp_path / "out", "--json"]
    assert sizes(cli(*command)) == {"train": 2, "test": 1}
    assert [file.file for file in Prepared(tmp_path / "out").manifest.sources["data"]] == names
    (folder / names[2]).unlink()
    assert "lacks shard 1" in cli(*command, status=1).stderr


def test_a_file_too_small_to_split_is_still_prepared(tmp_path, caplog):
    path = write_lines(tmp_path / "x.jsonl", [qa(TEXT, "mill", answer_start=12), qa(TEXT, [])])
    (summary,) = Prepared(qgbench.prepare(path, out=tmp_path / "out")).splits.values()
    assert (summary.rows, summary.dropped) == (1, {"unanswerable": 1})
    assert summary.repaired == {"offset off by white space": 1}
    assert "There is no test split" in caplog.text


def test_tables_in_memory(tmp_path):
    datasets = pytest.importorskip("datasets")
    rows = [
        qa(f"Text {n}.", {"text": ["Text"], "answer_start": [0]}, f"Why {n}?", id=n)
        for n in range(9)
    ]
    table, frame = datasets.Dataset.from_list(rows), pd.DataFrame(rows)
    sources = [
        write_lines(tmp_path / "x.jsonl", rows),
        table,
        table.to_pandas(),
        frame.set_index("id"),
    ]
    first, *others = (
        Prepared(qgbench.prepare(each, out=tmp_path / "out")).read("train") for each in sources
    )
    assert others == [first] * 3
    parts = datasets.DatasetDict(validation=table.select([0]), test=table.select([1, 2]))
    assert {k: v.rows for k, v in Prepared(qgbench.prepare(parts)).splits.items()} == {
        "dev": 1,
        "test": 2,
    }
    asked = frame[["id", "question"]].rename(columns={"question": "prediction"})[::-1]
    for options in ({"data": table}, {"data": frame}, {"references": table}, {"references": frame}):
        for predictions in (asked, datasets.Dataset.from_pandas(asked, preserve_index=False)):
            assert (
                qgbench.score(predictions, allow="gold", **options).protocols["row"].rouge_l == 100
            )
    with pytest.raises(QGBenchError, match="no 'context' field"):
        qgbench.prepare(asked)


@pytest.mark.parametrize(
    ("name", "total", "figures"),
    [
        ("new_wiki_v1.0.json.gz", 7938, {}),
        ("reddit_v1.0.json.gz", 9803, {}),
        ("fairytaleqa-val-test.tar.gz", 1025 + 1007, {}),
        ("mrqa-bioasq-sample.jsonl.gz", 200, {}),
        ("hotpotqa-sample.json.gz", 103, {"yes/no answer": 12}),
        ("subjqa-books-test.csv.gz", 692, {"unanswerable": 451}),
    ],
)
def test_every_row_of_a_real_file_is_accounted_for(real, name, total, figures):
    tally = Tally(Splits(SourceFiles(load_recipe(real / "domains" / name))), "all")
    for row in tally.kept():
        assert row.answer_start is None or row.paragraph.startswith(row.answer, row.answer_start)
    assert (tally.rows + tally.dropped.total(), tally.bad) == (total, [])
    assert figures.items() <= (tally.dropped + tally.without_span).items()
