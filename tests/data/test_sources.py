import json
import zipfile
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from qgbench import QGBenchError
from qgbench.data.recipes import SPLITS, load_recipe
from qgbench.data.rows import Row
from qgbench.data.source_files import SourceFiles
from qgbench.data.sources.marco import query_row
from qgbench.data.splits import Splits
from qgbench.data.tally import Tally
from qgbench.io.fields import Record
from tests.helpers import one_split_recipe, qa, split_rows, write_lines


def rows_of(recipe, split="test", source=()):
    return list(split_rows(recipe, split, source))


def squad_json(path, context, qas):
    path.write_text(
        json.dumps({"data": [{"title": "T", "paragraphs": [{"context": context, "qas": qas}]}]})
    )
    return path


def test_every_layout_gives_the_same_row(tmp_path):
    context, answers = " Oslo lies in Norway.", [{"text": "Oslo", "answer_start": 1.0}]
    flat = qa(context, "Oslo", "Which?", id=7, title="T")
    hub = {**flat, "answers": {"text": ["Oslo", "lies"], "answer_start": [1, 6]}}
    del hub["answer"]
    pd.DataFrame([hub]).to_parquet(tmp_path / "hub.parquet")
    pd.DataFrame([flat | {"Answer Start": 1.0}]).to_csv(tmp_path / "table.csv")
    files = [tmp_path / "hub.parquet", tmp_path / "table.csv"]
    files += [write_lines(tmp_path / "no-offset.jsonl", [flat])]
    files += [
        squad_json(
            tmp_path / "s.json", context, [{"id": "7", "question": "Which?", "answers": answers}]
        )
    ]
    for path in files:
        assert rows_of(one_split_recipe(path)) == [Row("7", "T", context, "Which?", "Oslo", 1)]


@pytest.mark.parametrize(
    ("change", "reason", "detail"),
    [
        ({"context": "Oslo is Oslo.", "answer_start": 5}, "wrong offset", "it is at 0, 8"),
        ({"answer_start": -20}, "wrong offset", "whole number"),
        ({"answer_start": "one"}, "wrong offset", "'one'"),
        ({"answer": "Rome", "answer_start": 1}, "answer not found", "'Rome'"),
        ({"question": " \u200b"}, "empty question", "empty"),
        ({"question": None}, "missing field", "no question"),
        ({"context": [7]}, "not text", "paragraph"),
        ({"question": "Who \ud83d?"}, "broken character", "surrogate"),
        ({"context": "Oslo " * 30_000}, "too long", "100,000"),
    ],
)
def test_bad_rows(tmp_path, change, reason, detail):
    path = write_lines(tmp_path / "x.jsonl", [qa(" Oslo lies in Norway.", "Oslo", id="q") | change])
    (row,) = rows_of(one_split_recipe(path))
    assert (row.id, row.reason) == ("q", reason)
    assert "x.jsonl, line 1" in row.fault
    assert detail in row.fault


@pytest.mark.parametrize("start", [14, 14.0, "14", " 14.0", "14,00", "1.4E+01", "１４", "", "NA"])
def test_an_offset_as_tables_spell_it(tmp_path, start):
    path = write_lines(
        tmp_path / "x.jsonl", [qa("Rain fell, in 1901.", "1901", answer_start=start)]
    )
    assert rows_of(one_split_recipe(path))[0].answer_start == 14


@pytest.mark.parametrize("start", ["1,118", "1.118", "1\u202f118"])
def test_an_offset_with_its_thousands_marked(tmp_path, start):
    path = write_lines(tmp_path / "x.jsonl", [qa("a " * 600, "a", answer_start=start)])
    assert rows_of(one_split_recipe(path))[0].answer_start == 1118


def test_without_an_offset_a_whole_word_beats_part_of_one(tmp_path):
    path = write_lines(tmp_path / "x.jsonl", [qa("Stuart likes art.", "art")])
    assert rows_of(one_split_recipe(path))[0].answer_start == 13


def test_a_repeated_id_is_bad(tmp_path):
    path = write_lines(tmp_path / "x.jsonl", [qa("Rain fell.", "Rain", id="q")] * 2)
    repeat = rows_of(one_split_recipe(path))[1]
    assert repeat.reason == "repeated id"
    assert repeat.fault.startswith(f"{path}, line 2: ")


def test_columns_can_be_named(tmp_path):
    path = write_lines(tmp_path / "x.jsonl", [{"body": "In 1901.", "q": "When?", "answer": 1901}])
    with pytest.raises(QGBenchError, match=r"no 'context' field, only 'body'.*--column context="):
        rows_of(one_split_recipe(path))
    recipe = one_split_recipe(path, extra='columns = {context = "body", question = "q"}')
    assert rows_of(recipe) == [Row("row-1", "", "In 1901.", "When?", "1901", 3)]


def test_a_missing_squad_field_is_placed(tmp_path):
    with pytest.raises(QGBenchError, match=r"s\.json, line 1, item 1, paragraph 1: .*'qas'"):
        rows_of(one_split_recipe(squad_json(tmp_path / "s.json", "Text.", None)))


@given(st.lists(st.tuples(st.sampled_from(["", *"ABCDEFGH"]), st.integers(0, 30)), min_size=1))
def test_one_file_is_split_by_document(tmp_path_factory, pairs):
    path = tmp_path_factory.mktemp("split") / "own.jsonl"
    write_lines(path, [qa(f"Text number {n}.", "Text", title=title) for title, n in pairs])
    splits = [rows_of(path, split) for split in SPLITS]
    paragraphs = [{row.paragraph for row in rows} for rows in splits]
    assert sum(map(len, splits)) == len(pairs)
    assert sum(map(len, paragraphs)) == len({n for _, n in pairs})
    assert all(splits) or len({n for _, n in pairs}) < 3


def test_a_title_stays_on_one_side(tmp_path):
    rows = [qa(f"Text {n}.", "Text", title=f"T{n // 4}") for n in range(400)]
    path = write_lines(tmp_path / "own.jsonl", rows)
    assert [len({row.title for row in rows_of(path, split)}) for split in SPLITS] == [80, 10, 10]


@given(st.lists(st.lists(st.integers(0, 25), min_size=1, max_size=3, unique=True), min_size=1))
def test_no_passage_lands_in_two_splits(tmp_path_factory, paragraphs):
    """Each paragraph is a few numbered sentences, of which the last is asked about."""
    rows = [qa(" ".join(f"Mill {n} shut." for n in each), each[-1]) for each in paragraphs]
    path = write_lines(tmp_path_factory.mktemp("split") / "own.jsonl", rows)
    passages = [{row.columns()["passage"] for row in rows_of(path, split)} for split in SPLITS]
    assert sum(map(len, passages)) == len({each[-1] for each in paragraphs})


def marco_shards(folder, names, query_type):
    passages = {"is_selected": [1], "passage_text": ["Cats nap."]}
    for name in names:
        query = {"query_id": name, "query": "who naps", "answers": ["Cats"], "passages": passages}
        pd.DataFrame([query | {"query_type": query_type}]).to_parquet(folder / f"{name}.parquet")


def test_marco_needs_every_shard_of_its_own_version(tmp_path):
    marco_shards(tmp_path, ["train-00000-of-00002"], "ENTITY")
    with pytest.raises(QGBenchError, match="lacks shard 1"):
        rows_of("marco-v2", "train", [tmp_path])
    marco_shards(tmp_path, ["train-00001-of-00002"], "ENTITY")
    assert [row.answer for row in rows_of("marco-v2", "train", [tmp_path])] == ["Cats", "Cats"]
    with pytest.raises(QGBenchError, match=r"v2\.1, not v1\.1\. Use the recipe marco-v2"):
        rows_of("marco", "train", [tmp_path])


def test_marco_v1_does_not_pass_as_v2(real):
    (path,) = (real / "marco" / "v1.1").glob("dev*")
    with pytest.raises(QGBenchError, match=r"v1\.1, not v2\.1"):
        rows_of("marco-v2", "dev", [f"dev={path}"])


PASSAGE = "Cats nap.  The New  York cat , a stray, eats fish daily."


@pytest.mark.parametrize(
    ("answers", "fuzzy", "expected"),
    [
        (["new york cat, a stray."], False, "New  York cat , a stray"),
        (["dogs", "CAT"], False, "cat"),
        (["ish"], False, "answer not in a selected passage"),
        (["unselected"], False, "answer not in a selected passage"),
        (["Yes."], False, "yes/no answer"),
        ([], False, "unanswerable"),
        (["No Answer Present."], False, "unanswerable"),
        (["It eats some fish daily"], False, "answer not in a selected passage"),
        (["It eats some fish daily"], True, "eats fish daily"),
        (["Birds often like to have fish"], True, "answer not in a selected passage"),
        ("cat", False, "malformed record"),
    ],
)
def test_marco_answer_rule(answers, fuzzy, expected):
    passages = {"is_selected": [-1, 1], "passage_text": ["An unselected cat.", PASSAGE]}
    record = {"query_id": 1, "query": "cat diet", "answers": answers, "passages": passages}
    row = query_row(Record("here", record), 1, fuzzy)
    assert (row.answer if isinstance(row, Row) else row.reason) == expected


def fuzzy_row(answer, passage):
    passages = [{"is_selected": 1, "passage_text": passage}]
    record = {"query": "q", "answers": [answer], "passages": passages}
    return query_row(Record("here", record), 1, fuzzy=True)


@given(*[st.lists(st.sampled_from(["cat", "dog", "eel"]), min_size=1, max_size=9)] * 2)
def test_fuzzy_matching_finds_the_first_best_span(answer, passage):
    rouge = RougeScorer(["rougeL"])
    edges = combinations(range(len(passage) + 1), 2)
    scores = {
        (4 * start, text): round(rouge.score(" ".join(answer), text)["rougeL"].fmeasure, 9)
        for start, end in edges
        for text in [" ".join(passage[start:end])]
    }
    best, row = max(scores, key=scores.get), fuzzy_row(" ".join(answer), " ".join(passage))
    if scores[best] >= 0.5:
        assert (row.answer_start, row.answer) == best
    else:
        assert row.reason == "answer not in a selected passage"


def test_fuzzy_matching_has_a_limit():
    assert fuzzy_row("cat dog " * 500, "cat eel " * 500).answer_start == 0
    fault = fuzzy_row("cat dog " * 500, "cat eel " * 501).fault
    assert fault == "here: fuzzy matching is over the limit of 1,000,000 pairs of tokens"


@pytest.mark.parametrize(("answers", "passages"), [(100, 100), (101, 1), (1, 101)])
def test_a_query_has_a_limit_on_answers_and_passages(answers, passages):
    selected = [{"is_selected": 1, "passage_text": PASSAGE}] * passages
    record = {"query": "q", "answers": ["fish"] * answers, "passages": selected}
    row = query_row(Record("here", record), 1, fuzzy=False)
    assert isinstance(row, Row) if answers == passages else "limit of 100 answers" in row.fault


def test_marcos_shapes_give_the_same_rows(real):
    def rows(name):
        return rows_of("marco-v2", "train", [f"train={real / 'marco' / 'other-shapes' / name}"])

    columns = rows("v2.1-columns.json")
    assert columns == rows("v2.1-hub.parquet")
    assert len(columns) == 80
    assert any(isinstance(row, Row) for row in columns)


def zhou_zip(path, sentence, tags):
    files = {"source.txt": sentence, "target.txt": "what is -lrb- it -rrb- ?", "bio": tags}
    with zipfile.ZipFile(path, "w") as archive:
        for ending, line in files.items():
            archive.writestr(f"../redistribute/QG/dev.txt.shuffle.test.{ending}", line + "\n")
            archive.writestr(f"redistribute/QG/train/train.txt.{ending}", line + "\n")
    return path


def test_zhous_lines_are_traced_from_the_archive(tmp_path):
    context = 'Tea is hot. "Add 2½ cups of tea."'
    answers = [{"text": "Tea", "answer_start": 0}, {"text": "tea", "answer_start": 28}]
    for name in ("dev-v1.1.json", "train-v1.1.json"):
        squad_json(
            tmp_path / name, context, [{"id": "q", "question": "What is (it)?", "answers": answers}]
        )
    line = "`` add 2\u00a01/2 cups of tea . ''"
    source = [zhou_zip(tmp_path / "redistribute.zip", line, "O O O O O B O O").parent]
    (row,) = rows_of("squad-zhou", "test", source)
    assert (row.id, row.answer_start) == ("q-test-1", 28)
    assert row.columns()["passage"] == '"Add 2½ cups of tea."'
    assert row.reference == "what is -lrb- it -rrb- ?"
    assert [row.id for row in rows_of("squad-zhou", "train", source)] == ["q-train-1"]

    zhou_zip(tmp_path / "redistribute.zip", "add milk .", "O B O")
    assert rows_of("squad-zhou", "test", source)[0].reason == "not found in SQuAD"
    (tmp_path / "redistribute.zip").write_bytes((tmp_path / "redistribute.zip").read_bytes()[:-30])
    with pytest.raises(QGBenchError, match=r"redistribute\.zip is cut short"):
        rows_of("squad-zhou", "test", source)


def summary(recipe, split, source):
    tally = Tally(Splits(SourceFiles(load_recipe(recipe), source)), split)
    list(tally.kept())
    return vars(tally.summary())


@pytest.mark.parametrize("recipe", ["squad-du", "squad-zhao", "squad-zhou-seeded"])
@pytest.mark.parametrize("split", ["dev", "test"])
def test_recipes_have_their_fingerprints(real, recipe, split):
    assert summary(recipe, split, [real / "squad"])["standard"] is True


def test_the_hugging_face_form_has_the_same_fingerprint(real, tmp_path):
    rows = [
        {
            "id": row.id,
            "title": row.title,
            "context": row.paragraph,
            "question": row.question,
            "answers": {"text": [row.answer], "answer_start": [row.answer_start]},
        }
        for row in rows_of("squad", "dev", [real / "squad"])
    ]
    (tmp_path / "plain_text").mkdir()
    pd.DataFrame(rows).to_parquet(tmp_path / "plain_text" / "validation-00000-of-00001.parquet")
    assert summary("squad", "dev", [tmp_path])["standard"] is True


def test_other_data_does_not_pass_as_squad(real, tmp_path):
    second = summary("squad", "dev", [real / "squad-v2"])
    assert second["standard"] is False
    assert "5,928 rows, not 10,570, and 5,945 unanswerable" in second["difference"]

    data = json.loads((real / "squad" / "dev-v1.1.json").read_text())
    data["data"][0]["paragraphs"][0]["qas"][0]["question"] += "?"
    (tmp_path / "dev-v1.1.json").write_text(json.dumps(data))
    assert "text or row order differs" in summary("squad", "dev", [tmp_path])["difference"]
    del data["data"][3]
    (tmp_path / "dev-v1.1.json").write_text(json.dumps(data))
    assert "rows, not 10,570" in summary("squad", "dev", [tmp_path])["difference"]


def test_a_recipes_own_shares_hold_for_few_documents(tmp_path):
    write_lines(tmp_path / "x.jsonl", [qa(f"Text {n}.", "Text") for n in range(4)])
    shares = zip(SPLITS, ([0, 0.5], [0.5, 0.75], [0.75, 1]), strict=True)
    splits = [f'splits.{name} = {{source = "x", documents = {part}}}' for name, part in shares]
    (tmp_path / "r.toml").write_text("\n".join(['sources.x.path = "x.jsonl"', *splits]))
    assert [len(rows_of(tmp_path / "r.toml", split)) for split in SPLITS] == [2, 1, 1]
