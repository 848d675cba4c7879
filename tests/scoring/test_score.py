import gc
import gzip
import json
import os
import re
import subprocess
import tracemalloc
from itertools import product

import pandas as pd
import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.data.sources import dispatch
from qgbench.scoring.data_sets import DataSet
from tests.helpers import QGBENCH, ROWS, one_split_recipe, python, qa, write_lines

TEXTS = ["Who saw the storm?", "", "Where did the ship go down?"]
RECORDS = [{"id": key, "prediction": text} for key, text in zip("abc", TEXTS, strict=True)]
FRAME = pd.DataFrame(RECORDS)
PLAIN = "\n".join(TEXTS) + "\n"


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.slow
def test_gold_against_gold_is_perfect(tiny, gold):
    for scores in qgbench.score(gold, data=tiny, protocols="all").protocols.values():
        assert (scores.bleu4, scores.meteor, scores.rouge_l) == pytest.approx((100, 100, 100))


@pytest.mark.parametrize(
    ("prediction", "reference"),
    [
        ("Who forecasted the storm?", "who forecasted the storm ?"),
        (
            "did n't the `` well-known '' u.s. firm -lrb- acme -rrb- pay $ 1,000.50 ?",
            'Didn\'t the "well-known" U.S. firm (Acme) pay $1,000.50?',
        ),
    ],
)
def test_natural_and_tokenised_text_match(prediction, reference):
    for one, other in product([prediction, reference], repeat=2):
        scores = qgbench.score([one], [other]).protocols["row"]
        assert (scores.bleu4, scores.meteor, scores.rouge_l) == pytest.approx((100, 100, 100))


def test_protocols_differ_on_swapped_predictions(tiny, gold):
    protocols = qgbench.score(gold | {"a": gold["b"], "b": gold["a"]}, data=tiny).protocols
    assert list(protocols) == ["row", "sentence-last"]
    assert [scores.groups for scores in protocols.values()] == [3, 2]
    assert protocols["row"].bleu4 < 50
    assert protocols["sentence-last"].bleu4 == 100


def test_the_table_says_how_many_predictions_each_protocol_used(cli, tiny):
    assert re.search(
        r"predictions used +3 +2\n", cli("score", "-", "--data", tiny, input=PLAIN).stdout
    )


def test_first_and_last_follow_the_data_set_not_the_file(tiny, gold):
    backwards = {"c": gold["c"], "b": "", "a": gold["a"]}
    protocols = qgbench.score(backwards, data=tiny, protocols="all").protocols
    assert protocols["sentence-first"].rouge_l == 100
    assert protocols["sentence-last"].rouge_l == 50


def renamed(field, **more):
    return lines({"id": r["id"], field: r["prediction"], **more} for r in RECORDS)


FORMS = {
    "shuffled.jsonl": lines(RECORDS[::-1]),
    "source.jsonl": renamed("prediction", source="the same"),
    "gold-too.jsonl": renamed("prediction", question="Gold?"),
    "generated.jsonl": renamed("generated_question", question="Gold?"),
    **{f"{field}.jsonl": renamed(field) for field in ("question", "hypothesis", "output")},
    "breaks.jsonl": lines(
        r | {"prediction": r["prediction"].replace(" ", "\n\u2028")} for r in RECORDS
    ),
    "no-ids.jsonl": lines({"prediction": text} for text in TEXTS),
    "lines.jsonl.gz": gzip.compress(lines(RECORDS).encode()),
    "array.json": json.dumps(RECORDS),
    "strings.json": json.dumps(TEXTS),
    "object.json": json.dumps(dict(zip("abc", TEXTS, strict=True)), indent=1),
    "table.csv": FRAME.to_csv(),
    "table.tsv": FRAME.to_csv(sep="\t", index=False),
    "one-column.csv": FRAME[["prediction"]].to_csv(index=False),
    "table.parquet": FRAME.to_parquet(),
    "plain text.txt": PLAIN,
    "crlf.txt": PLAIN.replace("\n", "\r\n"),
    "bom.txt": PLAIN.encode("utf-8-sig"),
    "utf16.txt": PLAIN.encode("utf-16"),
    "spaces.txt": PLAIN.replace("\n", "  \n"),
    "unended.txt": PLAIN.rstrip(),
    "padded.txt": PLAIN + "\n\n",
    "separator.txt": PLAIN.replace(" the ", "\u2028the\x0c"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_scores_alike(tiny, tmp_path, name):
    expected = qgbench.score(TEXTS, data=tiny)
    assert qgbench.score(saved(tmp_path, name, FORMS[name]), data=tiny) == expected
    assert expected.warnings == ["1 prediction empty, scored as 0 (ids b)."]


@pytest.mark.parametrize("name", ["shuffled.jsonl", "table.csv", "plain text.txt"])
def test_standard_input(cli, tiny, name):
    printed = cli("score", "-", "--data", tiny, "--json", input=FORMS[name]).stdout
    assert json.loads(printed) == qgbench.score(TEXTS, data=tiny).to_dict()


FAULTS = {
    "short.jsonl": (lines(RECORDS[:1]), "2 missing ids: b, c\n.*--subset"),
    "unknown.jsonl": (lines([*RECORDS, {"id": "z", "prediction": ""}]), "1 unknown id: z"),
    "repeated.jsonl": (lines([*RECORDS, RECORDS[1]]), "1 repeated id: b"),
    "null.jsonl": (lines([RECORDS[0], {"id": "b", "prediction": None}]), "line 2: .* null"),
    "list.jsonl": (lines([RECORDS[0], {"id": "b", "prediction": ["x"]}]), r"line 2: .*\['x'\]"),
    "no-id.jsonl": (lines([{"prediction": ""}, *RECORDS[1:]]), "line 1: the field 'id' is missing"),
    "unnamed.jsonl": (renamed("text"), "only 'id', 'text'.*--field"),
    "two.jsonl": (renamed("output", hypothesis=""), "'output' and 'hypothesis'.*--field"),
    "gold.jsonl": (renamed("pred", question="Gold?"), "'pred' and 'question'.*--field"),
    "echo.jsonl": (
        lines({"id": r["id"], "question": r["question"], "Model Q": ""} for r in ROWS),
        "holds the gold questions.*Model Q or question",
    ),
    "short.txt": ("One?\nTwo?\n", "2 predictions for the 3 rows of the test split"),
    "empty.txt": ("", "is empty"),
    "runaway.txt": (
        "One?\n" + "the " * 5000 + "\nThree?",
        "line 2: .*limit of 1,000 words",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_faults(tiny, tmp_path, name):
    content, message = FAULTS[name]
    with pytest.raises(QGBenchError, match=f"(?s){name}.*{message}"):
        qgbench.score(saved(tmp_path, name, content), data=tiny)


def test_a_field_can_be_chosen(tiny, tmp_path):
    path = saved(tmp_path, "two.jsonl", FAULTS["two.jsonl"][0])
    assert qgbench.score(path, data=tiny, field="output") == qgbench.score(TEXTS, data=tiny)


def test_the_signature_covers_the_answers_offsets(tmp_path):
    def scored(second):
        text = "Rain fell. Rain stopped."
        rows = [qa(text, "Rain", q, answer_start=at) for q, at in (("Who?", 0), ("Why?", second))]
        recipe = one_split_recipe(write_lines(tmp_path / "x.jsonl", rows))
        return qgbench.score(["Why?", "Who?"], data=recipe).protocols["sentence-last"]

    same, apart = scored(0), scored(11)
    assert (same.bleu1, apart.bleu1) == (100, 50)
    assert same.signature != apart.signature
    assert scored(0).signature == same.signature


def test_the_signature_covers_given_answers():
    one, other = (qgbench.score(["Is a?"], ["Who?"], answers=[a]).protocols["row"] for a in "ab")
    assert (one.values()["inclusion"], other.values()["inclusion"]) == (100, 0)
    assert one.signature != other.signature


def test_a_source_is_parsed_once_for_all_its_splits(tmp_path, monkeypatch):
    rows = [qa(f"Rain {n} fell.", "fell", id=n) for n in range(1200)]
    opened, read = [], dispatch.read_records
    monkeypatch.setattr(dispatch, "read_records", lambda *a: opened.append(a) or read(*a))
    data = DataSet(write_lines(tmp_path / "x.jsonl", rows))
    opened.clear()  # its first rows have told its splits and its language
    assert sum(len(data.gold(split).ids) for split in ("train", "dev", "test")) == 1200
    assert len(data.gold("all").ids) == 1200
    assert len(opened) == 1


def test_a_subset_is_marked(tiny, gold):
    scores = qgbench.score({"c": gold["c"]}, data=tiny, subset=True)
    assert (scores.rows, scores.protocols["row"].bleu4) == (1, 100)
    assert "subset:1/3@" in scores.protocols["row"].signature


def test_the_ids_choose_the_split(sample):
    dev = qgbench.load(sample, "dev")
    predictions = dict(zip(dev["id"], dev["question"], strict=True))
    assert qgbench.score(predictions, data=sample, allow="gold").split == "dev"
    with pytest.raises(QGBenchError, match=r"48 unknown ids: sample-61-1.*\n.*48 missing ids"):
        qgbench.score(predictions, data=sample, split="test")
    assert qgbench.score(["Why?"] * 48, data=sample).split == "test"


@pytest.mark.slow
def test_prepared_and_source_data_score_alike(sample, smoke_run, empty_home):
    assert qgbench.score(
        smoke_run.folder / "predictions.jsonl", data="sample", metrics=["bleu", "rouge-l"]
    ) == qgbench.score(
        smoke_run.folder / "predictions.jsonl", data=sample, metrics=["bleu", "rouge-l"]
    )


def test_all_empty_is_zero(tiny):
    metrics = ["sentence-bleu", "sacrebleu", "chrf", "rouge-score", "q-bleu"]
    scores = qgbench.score(["", " ", "\t"], data=tiny, metrics=metrics, intervals=True)
    figures = scores.to_dict()["protocols"]["row"]
    assert {figures[key] for key in figures["intervals"]} == {0}
    assert scores.warnings[0].startswith("3 predictions empty")


@pytest.mark.parametrize("leftover", ["<unk>", "PERSON_1"])
def test_each_leftover_is_counted(leftover):
    (warning,) = qgbench.score([f"Who {leftover}?", "Why?"], ["Who?", "Why?"]).warnings
    assert warning.startswith("1 prediction with a leftover")


def test_bars_in_one_row_leave_the_others_alone(tiny, gold, tmp_path):
    qgbench.score(gold | {"a": "Who ||| what?"}, data=tiny, per_row=tmp_path / "rows.parquet")
    assert pd.read_parquet(tmp_path / "rows.parquet")["meteor"].tolist()[1:] == [100, 100]


def test_references_may_be_several_files(cli, tmp_path):
    first = saved(tmp_path, "first.txt", "who built it ?\nwhen was it built ?\n")
    second = saved(tmp_path, "second.txt", "who made the old  mill ? \n\n")
    sources = saved(tmp_path, "sources.txt", "one sentence\none sentence\n")

    def scored(text, *options):
        path = saved(tmp_path, "out.txt", text)
        return json.loads(
            cli("score", path, "--references", first, second, "--json", *options).stdout
        )

    tokenised = scored("who made the old mill ?\nwhen was it built ?", "--sources", sources)
    assert {k: (v["groups"], v["bleu4"]) for k, v in tokenised["protocols"].items()} == {
        "row": (2, 100),
        "sentence-last": (1, 100),
    }
    natural = "Who made the old mill?\nWhen was it built?"
    assert scored(natural, "--no-tokenize")["protocols"]["row"]["bleu1"] < 60
    assert scored(natural)["protocols"]["row"]["bleu4"] == 100
    assert scored(natural, "--tokenize") == scored(natural)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"references": ["a", ""]}, r"references\[1\]: the reference is empty"),
        ({"references": ["a"]}, "2 predictions for the 1 row"),
        ({"references": ["a", "b"], "sources": ["s"]}, "sources has 1 line"),
        ({"references": ["a", "b"], "protocols": "sentence-last"}, "--sources"),
        ({"references": ["a", "b"], "protocols": "rows"}, "Did you mean 'row'"),
        ({"references": ["a", "b"], "data": "squad"}, "one or the other"),
        ({"references": ["a", "b"], "by": "entity-type"}, "qgbench prepare"),
        ({"allow": "ordre"}, "Did you mean 'order'"),
        ({"bertscore_layer": "9"}, "Give int"),
        ({"metrics": "blue"}, "Did you mean 'bleu'"),
        ({"data": "sqad"}, "Did you mean 'squad'"),
    ],
)
def test_mistaken_options(options, message):
    with pytest.raises(QGBenchError, match=message):
        qgbench.score(["a", "b"], **options)


def test_breakdowns_add_up(sample, smoke_run):
    kinds = ["question-type", "passage-length", "entity-type"]
    scores = qgbench.score(smoke_run.folder / "predictions.jsonl", data=sample, by=kinds)
    assert "DATE" in scores.breakdowns["entity-type"]
    for parts in map(scores.breakdowns.get, kinds):
        total = sum(part["rows"] * part["rouge_l"] for part in parts.values())
        assert total / 48 == pytest.approx(scores.protocols["row"].rouge_l)


def test_per_row_csv_keeps_formulas_as_text(tiny, gold, tmp_path):
    qgbench.score(gold | {"a": "=1+1"}, data=tiny, per_row=tmp_path / "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert rows["prediction"][0] == "'=1+1"
    assert rows["rouge_l"].tolist() == pytest.approx([0, 100, 100])


def test_per_row_replaces_only_per_row_scores(tiny, tmp_path):
    path = saved(tmp_path, "table.csv", FORMS["table.csv"])
    with pytest.raises(QGBenchError, match="holds other data"):
        qgbench.score(path, data=tiny, per_row=path)
    for texts in (TEXTS, ["New?"] * 3):
        qgbench.score(texts, data=tiny, per_row=tmp_path / "rows.csv")
    assert set(pd.read_csv(tmp_path / "rows.csv")["prediction"]) == {"New?"}


def test_keyword_queries_are_other(tmp_path):
    path = write_lines(tmp_path / "x.jsonl", [qa("Cats eat fish.", "fish", "cat diet")])
    scores = qgbench.score(
        ["cat food"], data=one_split_recipe(path, extra="keyword_queries = true")
    )
    assert scores.interrogative_recall["other"].recall == 100


def test_another_process_and_locale_with_no_java(tiny, tmp_path):
    path = saved(tmp_path, "out.txt", "Où est café?\n" + "\n".join(TEXTS[1:]))
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONHASHSEED": "7", "PATH": ""}
    command = [*QGBENCH, "score", path, "--data", tiny, "--json", "--intervals"]
    printed = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert json.loads(printed) == qgbench.score(path, data=tiny, intervals=True).to_dict()


def test_the_function_is_silent_light_and_offline(tiny):
    done = python(
        "import sys; sys.addaudithook(lambda event, _: 'socket.' in event and sys.exit(1))\n"
        f"import qgbench; qgbench.score({TEXTS}, data={str(tiny)!r})\n"
        "assert not {'torch', 'spacy', 'pandas'} & sys.modules.keys()"
    )
    assert done.stdout == done.stderr == ""


def test_repeated_calls_keep_no_memory():
    def kept_after(calls):
        for call in range(calls):
            qgbench.score(
                [f"{'what ' * call}is row {n} ?" for n in range(50)], ["what is it ?"] * 50
            )
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        assert -kept_after(3) + kept_after(30) < 50_000
    finally:
        tracemalloc.stop()


def test_ids_beside_references_give_a_warning():
    (warning,) = qgbench.score({"b": "Two?", "a": "One?"}, ["Two?", "One?"]).warnings
    assert "theirs ignored" in warning


def test_train_is_not_read_to_score_test(tiny, gold):
    tiny.write_text(tiny.read_text() + '[sources.absent]\n[splits.train]\nsource = "absent"')
    assert qgbench.score(gold, data=tiny).split == "test"
