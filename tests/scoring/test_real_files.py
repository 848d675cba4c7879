"""Predictions and references as people really have them."""

import json

import pandas as pd
import pytest

import qgbench
from qgbench import QGBenchError
from tests.helpers import qa, write_lines

GOLD = [
    "Who rang the old bell?",
    "When did ships leave Oslo?",
    "How many owls live here?",
    "Why did rain fall?",
]
OURS = [
    "Who rang the bell?",
    "When did the ships leave?",
    "How many owls are there?",
    "Why did rain come?",
]
ANSWERS = ["the bell", "1901", "two", "clouds"]
IDS = ["q0", "q1", "q2", "q3"]
TABLE = pd.DataFrame({"id": IDS, "question": GOLD})


def saved(folder, name, content):
    content = "\n".join(content) + "\n" if isinstance(content, list) else content
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.fixture
def scored(tmp_path):
    gold = saved(tmp_path, "gold.txt", GOLD)

    def score(lines, references=gold, **options):
        given = lines if isinstance(lines, dict) else saved(tmp_path, "ours.txt", lines)
        return qgbench.score(given, references, metrics="bleu", **options)

    return score


REFERENCES = {
    "x.jsonl": TABLE.to_json(orient="records", lines=True),
    "x.json": json.dumps(dict(zip(IDS, GOLD, strict=True))),
    "lists.json": json.dumps(
        [{"qid": k, "references": [v]} for k, v in zip(IDS, GOLD, strict=True)]
    ),
    "beside.csv": TABLE.assign(reference=GOLD, question="Ours?").to_csv(sep=";"),
    "printed.csv": TABLE.assign(question=[[text] for text in GOLD]).to_csv(),
    "x.tsv": TABLE.to_csv(sep="\t", index=False).encode("utf-16"),
    "x.parquet": TABLE.to_parquet(),
    "named-wrongly.txt": TABLE.to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_references_come_in_every_format_and_join_by_id(scored, tmp_path, name):
    path, backwards = (
        saved(tmp_path, name, REFERENCES[name]),
        dict(zip(IDS[::-1], OURS[::-1], strict=True)),
    )
    assert scored(OURS, path) == scored(backwards, path) == scored(OURS)
    with pytest.raises(QGBenchError, match="1 unknown id: q9"):
        scored(backwards | {"q9": ""}, path)


def test_sources_and_answers_join_by_id(scored, tmp_path):
    sentences = ["one", "one", "two", "three"]
    table = TABLE.assign(sentence=sentences, answer=ANSWERS)
    more, gold = (
        saved(tmp_path, "more.csv", table[::-1].to_csv()),
        saved(tmp_path, "x.csv", TABLE.to_csv()),
    )
    expected = scored(OURS, sources=sentences, answers=ANSWERS)
    assert scored(OURS, gold, sources=more, answers=more) == expected
    assert expected.answer_inclusion.complete == 25
    with pytest.raises(QGBenchError, match="lacks 1 id: q3"):
        scored(OURS, gold, answers=saved(tmp_path, "short.csv", table[:3].to_csv()))


def test_a_repeated_id_has_several_references(tmp_path):
    gold = write_lines(tmp_path / "x.jsonl", [{"id": "a", "question": q} for q in GOLD])
    assert qgbench.score({"a": GOLD[2]}, gold).protocols["row"].bleu4 == 100


def test_a_file_may_hold_its_own_references(scored, cli, tmp_path):
    rows = pd.DataFrame({"answer": ANSWERS, "reference": GOLD, "asked": GOLD, "prediction": OURS})
    both = saved(tmp_path, "both.jsonl", rows.to_json(orient="records", lines=True))
    expected = scored(OURS, answers=ANSWERS).to_dict()
    for options in (["--reference-field=asked"], ["--references", both], []):
        found = json.loads(cli("score", both, "--metric=bleu", "--json", *options).stdout)
        assert found == expected
    assert (
        "beside the predictions"
        in cli("score", both, "--reference-field=prediction", status=1).stderr
    )


def test_lists_of_words_are_not_taken_in_silence():
    words = [text.split() for text in GOLD]
    nested = [[each] for each in words]
    for predictions, references in ((OURS, words), (OURS, nested), (words, GOLD)):
        with pytest.raises(QGBenchError, match="Join its words"):
            qgbench.score(predictions, references)


RESIDUES = [
    lambda _, q: f"question: {q}",
    lambda _, q: f"**Generated question:** {q}",
    lambda _, q: f"Sure! Here it is: {q}",
    lambda _, q: f"{q}<|endoftext|>",
    lambda _, q: f"<pad> question: {q}</s><pad>",
    lambda _, q: "▁" + q.replace(" ", " ▁").replace("?", " ?"),
    lambda _, q: q.replace(" ", " Ġ"),
    lambda _, q: f"{q[:2]}@@ {q[2:]}",
    lambda _, q: f"{q[:2]} ##{q[2:]}",
    lambda n, q: f"q{n}\t{q}",
    lambda n, q: f"{n + 1}. {q}",
    lambda n, q: f"5733be28{n},{q}",
    lambda _, q: json.dumps(q),
    lambda _, q: repr(q.encode()),
    lambda n, q: str({"id": f"q{n}", "prediction": q}),
    lambda _, q: str([{"generated_text": q}]),
    lambda _, q: f"- {q}",
]


@pytest.mark.parametrize("dirty", RESIDUES)
def test_residue_is_removed(scored, dirty):
    lines, clean = [dirty(n, text) for n, text in enumerate(OURS)], scored(OURS).protocols["row"]
    stripped = scored(lines)
    assert stripped.cleaned == 4
    assert scored(lines, strip_residue=False).protocols["row"].values() != clean.values()
    assert (stripped.protocols["row"].values(), stripped.warnings) == (clean.values(), [])
    assert "|residue:stripped|" in stripped.protocols["row"].signature


def test_residue_in_the_references_is_removed_too(scored, tmp_path):
    gold = saved(tmp_path, "ids.txt", [f"{n}\t{text}" for n, text in enumerate(GOLD)])
    scores = scored(OURS, gold)
    assert scores.warnings == ["Residue was stripped from 4 references."]
    assert scores.protocols["row"].values() == scored(OURS).protocols["row"].values()
    assert scores.signature.residue == "stripped"


def test_real_questions_are_not_residue(scored):
    lines = [
        "1901 was what?",
        '"Dawn" is whose "song"',
        "Star Wars: who made it?",
        "Is C## a note?",
    ]
    assert scored(lines).cleaned == 0


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(OURS).replace("rang ", "rang\r"),
        "\r".join(OURS),
        "\r\r\n".join(OURS),
        "{}\r{}\n{}\r\n{}".format(*OURS),
    ],
)
def test_carriage_returns(scored, text):
    assert scored(text) == scored(OURS)


@pytest.mark.parametrize("with_ids", [True, False])
def test_predictions_that_cover_a_file_are_scored_against_all_of_it(tmp_path, cli, with_ids):
    rows = [
        {"id": f"r{n}", "text": f"Text {n}.", "question": f"Why {n}?", "answer": "Text"}
        for n in range(60)
    ]
    path, options = write_lines(tmp_path / "test.jsonl", rows), {"columns": {"context": "text"}}
    asked = {row["id"]: row["question"] for row in rows}
    whole = qgbench.score(
        asked if with_ids else list(asked.values()), data=path, allow="gold", **options
    )
    assert (whole.split, whole.rows, whole.protocols["row"].rouge_l) == ("all", 60, 100)
    test = qgbench.load(qgbench.prepare(path, out=tmp_path / "out", **options), "test")
    part = qgbench.score(
        test[["id", "question"]].rename(columns={"question": "output"}),
        data=path,
        allow="gold",
        **options,
    )
    assert (part.split, part.rows) == ("test", 6)


def test_a_data_files_bad_rows_are_counted_when_scoring(tmp_path):
    path = write_lines(tmp_path / "x.jsonl", [qa("Rain.", "Rain", id="a"), qa("Snow.", "", id="b")])
    assert "1 bad row" in qgbench.score({"a": "Why?"}, data=path).warnings[0]


def test_rows_have_a_smoothed_bleu(tmp_path):
    qgbench.score(OURS, GOLD, per_row=tmp_path / "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert rows["bleu4"].min() == 0 < rows["sentence_bleu"].min()


def test_compare_keeps_an_entrys_mark(cli, board):
    entries = sorted((board / "sample").glob("p*/"))
    for options in ([], ["--brief"]):
        printed = cli("compare", *entries, "--data=sample", "--split=test", *options).stdout
        assert "plain † " in printed
        assert "† plain: " in printed
        assert "seed1 †" not in printed


@pytest.mark.parametrize(
    "call",
    [
        lambda: qgbench.score(None),
        lambda: qgbench.score(5, GOLD),
        lambda: qgbench.score(b"Who?", GOLD),
        lambda: qgbench.score(OURS, 5),
        lambda: qgbench.score(OURS, GOLD, metrics=[5]),
        lambda: qgbench.score(OURS, GOLD, metric="bleu"),
        lambda: qgbench.score(OURS, GOLD, per_row=True),
        lambda: qgbench.score(OURS, GOLD, sources=[1, 2, 3, 4]),
        lambda: qgbench.score(OURS, data=["squad"]),
        lambda: qgbench.score(),
        lambda: qgbench.score("a\0b"),
        lambda: qgbench.compare([OURS, OURS], GOLD, examples="3"),
        lambda: qgbench.compare(None),
        lambda: qgbench.prepare([{"context": "a"}]),
        lambda: qgbench.prepare("sample", workers="2"),
        lambda: qgbench.prepare("sample", workers=-1),
        lambda: qgbench.prepare("sample", columns=["context"]),
        lambda: qgbench.prepare("sample", source=[5]),
        lambda: qgbench.load(5),
        lambda: qgbench.run_baseline(seed="1"),
        lambda: qgbench.run_baseline(settings="beam=1"),
        lambda: qgbench.generate(["Text."], 5),
        lambda: qgbench.generate(["Text."], "run", questions="2"),
    ],
)
def test_a_wrong_argument_is_a_qgbench_error(call):
    with pytest.raises(QGBenchError):
        call()


def test_stripping_never_takes_the_gold_question_beside_a_prediction(scored):
    lines = [f"{ours}\t{gold}" for ours, gold in zip(OURS, GOLD, strict=True)]
    with pytest.raises(QGBenchError, match="Row 1 has two questions"):
        scored(lines)


@pytest.mark.parametrize(
    "left", ["▁Who rang, then?", '"Who rang, then?"', "\x1b[1mWho rang, then?"]
)
def test_residue_on_one_line_is_named_and_removed(scored, left):
    clean, lines = scored(["Who rang, then?", *OURS[1:]]), [left, *OURS[1:]]
    assert scored(lines).cleaned == 1
    assert scored(lines).protocols["row"].bleu4 == clean.protocols["row"].bleu4


def test_the_field_that_is_taken_for_the_references_is_never_a_guess(scored, tmp_path):
    clean = qgbench.score(OURS, GOLD, metrics="bleu").protocols["row"].bleu4
    assert scored(OURS, TABLE.assign(reference=None)).protocols["row"].bleu4 == clean
    doubtful = TABLE.assign(ground_truth=ANSWERS)
    with pytest.raises(QGBenchError, match=r"'ground_truth' could each be .*--reference-field"):
        scored(OURS, doubtful)
    assert scored(OURS, doubtful, reference_field="question").protocols["row"].bleu4 == clean


def test_lines_under_a_tables_suffix_are_references(scored, tmp_path):
    assert scored(OURS, saved(tmp_path, "x.tsv", GOLD)).protocols == scored(OURS).protocols


def test_looser_arguments_are_taken(tmp_path):
    gold, ours = saved(tmp_path, "gold.txt", GOLD), dict(zip(IDS, OURS, strict=True))
    assert qgbench.score(ours, TABLE, subset=None, metrics="bleu").rows == 4
    assert qgbench.score(OURS, [gold, str(gold)], metrics="bleu").rows == 4
    assert len(qgbench.compare({1: OURS, 2: OURS}.values(), GOLD, metrics="bleu").systems) == 2
    with pytest.raises(QGBenchError, match=r"nowhere\.json"):
        qgbench.score(OURS, source=iter([tmp_path / "nowhere.json"]))
