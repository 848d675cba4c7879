"""Seeds, several questions, a user's metric, error analysis and the bundled figures."""

import json
import re
import shutil
from statistics import mean, stdev

import pandas as pd
import pytest

import qgbench
from qgbench import QGBenchError
from qgbench.io.files import bundled
from tests.helpers import ROWS, write_lines


def as_file(path, questions):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_lines(path, [{"id": key, "prediction": text} for key, text in questions.items()])


@pytest.fixture
def seeds(gold, tmp_path):
    changes = [{}, {"a": "Who?"}, {"a": "Who?", "b": "When?"}]
    return [
        as_file(tmp_path / f"s/seed{n}/predictions.jsonl", gold | c) for n, c in enumerate(changes)
    ]


def test_seeds_count_as_one_system(cli, tiny, seeds, tmp_path):
    each = [qgbench.score(file, data=tiny).protocols["row"].rouge_l for file in seeds]
    for given in (seeds, tmp_path / "s", f"{tmp_path}/s/*/*.jsonl", ",".join(map(str, seeds))):
        scores = qgbench.score(given, data=tiny, metrics="rouge-l", intervals=True)
        row = scores.protocols["row"]
        assert (row.rouge_l, row.std["rouge_l"]) == pytest.approx((mean(each), stdev(each)))
        assert [seed["row"]["rouge_l"] for seed in scores.seeds.values()] == each
        assert row.rouge_l - row.intervals["rouge_l"][0] > stdev(each)
    printed = cli("score", *seeds, "--data", tiny, "--per-row", tmp_path / "rows.csv").stdout
    assert f"{mean(each):.2f} ± {stdev(each):.2f}" in printed
    assert pd.read_csv(tmp_path / "rows.csv").seed.value_counts().tolist() == [3, 3, 3]
    with pytest.raises(QGBenchError, match="one file twice"):
        qgbench.score([seeds[0], seeds[0]], data=tiny)


def test_runs_of_two_baselines_are_no_seeds(smoke_run, ass2s_run):
    with pytest.raises(QGBenchError, match="aren't seeds of one system"):
        qgbench.score([smoke_run.folder, ass2s_run.folder])


def test_a_gap_within_the_spread_of_seeds_is_not_significant(tmp_path):
    def system(name, *rights):
        files = [tmp_path / f"{name}{right}.txt" for right in rights]
        for file, right in zip(files, rights, strict=True):
            file.write_text("a b\n" * right + "c\n" * (1000 - right))
        return files

    def p(*systems):
        found = qgbench.compare(systems, ["a b"] * 1000, metrics="rouge-l")
        return found.systems[1].p_values["row"]["rouge_l"]

    assert p(system("a", 500), system("b", 600)) < 0.01
    assert p(system("a", 300, 500, 700), system("b", 400, 600, 800)) > 0.4
    assert p(system("a", 495, 500, 505), system("b", 595, 600, 605)) < 0.01


def test_a_leaderboard_takes_seeds_as_one_system(cli, tiny, seeds, tmp_path):
    stated = ["--name=ours", "--description=Ours", "--data", tiny, "--board", tmp_path / "board"]
    cli("leaderboard", "add", tmp_path / "s", *stated)
    row = qgbench.score(seeds, data=tiny).protocols["row"]
    text = (tmp_path / "board/README.md").read_text()
    assert f"{row.bleu4:.2f} ± {row.std['bleu4']:.2f}" in text
    assert "| ours.seed1" not in text
    assert (
        cli("leaderboard", "check", "--data", tiny, "--board", tmp_path / "board").stdout.count(
            "ok"
        )
        == 3
    )


def test_several_questions_for_an_answer(cli, tiny, gold, tmp_path):
    def ask(passage, answer):
        right = next(row["question"] for row in ROWS if row["answer"] == answer)
        return [right] if answer == "Aho" else ["is it so ?", right, "is it not so ?"]

    rows = list(qgbench.generate(ROWS, ask, questions=3))
    first = qgbench.score([row for row in rows if row["rank"] == 1], data=tiny)
    scores = qgbench.score(rows[::-1], data=tiny)
    assert (first.several, scores.protocols) == (None, first.protocols)
    assert scores.several.questions == pytest.approx(7 / 3)
    assert [scores.several.oracle[key] for key in ("bleu4", "rouge_l")] == pytest.approx([100, 100])
    assert (
        "self-BLEU" in cli("score", write_lines(tmp_path / "n.jsonl", rows), "--data", tiny).stdout
    )
    assert qgbench.score(rows, {row["id"]: "Why?" for row in rows}).rows == 7
    same = [{"id": "a", "rank": n, "question": "a b c d"} for n in (1, 2)]
    found = qgbench.score(same, ["a"]).several
    assert (found.distinct_1, found.distinct_2, found.self_bleu) == pytest.approx((50, 50, 100))


def test_a_function_is_a_metric(cli, tiny, gold, tmp_path):
    def from_passage(prediction, *, passage, scale=1):
        return scale * ("ship" in prediction and "ship" in passage)

    metrics = [from_passage, lambda text, golds: len(golds)]
    found = qgbench.compare(
        [gold, gold | {"c": "?"}], data=tiny, metrics=metrics, by="answer-length"
    )
    first, second = (system.scores for system in found.systems)
    assert first.protocols["row"].values()["from_passage"] == pytest.approx(1 / 3)
    assert first.protocols["sentence-last"].values()["lambda"] == 1.5
    assert first.protocols["row"].intervals["from_passage"][0] <= 0
    assert first.breakdowns["answer-length"]["2"]["from_passage"] == 1
    assert second.breakdowns["answer-length"]["2"]["from_passage"] == 0
    assert 0.25 < found.systems[1].p_values["row"]["from_passage"] < 1
    (tmp_path / "mine.py").write_text(
        "def size(question): return len(question)\nsize.higher_is_better = False"
    )
    files = (
        as_file(tmp_path / "a.jsonl", gold),
        as_file(tmp_path / "b.jsonl", dict.fromkeys(gold, "Who?")),
    )
    options = ["--data", tiny, "--metric", f"{tmp_path}/mine.py:size", "--brief", "--format=latex"]
    table = cli("compare", *files, *options).stdout
    assert re.search(r"a.jsonl +& +\\textbf\{100.00\}", table)
    assert r"\textbf{4.00}" in table


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda prediction: float("nan"), "returned nan for the question 'Who"),
        (lambda prediction: "1", "Return one finite number"),
        (lambda prediction, references, colour: 1, "takes 'colour'"),
        (lambda prediction, answer: 1, "needs passages or answers"),
        ("gone.py:size", "can't be imported"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    with pytest.raises(QGBenchError, match=message):
        qgbench.score(["Who?"], ["Who?"], metrics=[function])


def test_the_worst_rows_and_each_systems_rows(cli, tiny, seeds, tmp_path):
    options = [
        "--data",
        tiny,
        "--worst=2",
        "--by=answer-length",
        "--per-row",
        tmp_path / "rows.csv",
    ]
    printed = json.loads(cli("compare", seeds[0], seeds[2], *options, "--json").stdout)
    assert [row["id"] for row in printed["systems"][1]["scores"]["worst"]] == ["b", "a"]
    assert pd.read_csv(tmp_path / "rows.csv").groupby("system").rouge_l.min().round().tolist() == [
        100,
        16,
    ]
    assert re.search(r"(?s)answer-length.*worst rows", cli("compare", *seeds[:2], *options).stdout)


def test_bundled_figures_stand_beside_the_same_data_and_protocol(cli, real, tiny, seeds, tmp_path):
    file = shutil.copy(
        bundled("leaderboard") / "squad/pointer.cpu.seed1/predictions.jsonl.gz", tmp_path
    )
    options = [
        "--source",
        real / "squad",
        "--metric=rouge-l",
        "--protocol=sentence-first",
        "--brief",
    ]
    result = cli("compare", file, "--entry=t5.cpu", "--published", *options)
    assert re.search(r"t5.cpu † +\d\d.\d\d\*", result.stdout)
    assert "T5-large (quoted)" in result.stdout
    assert "Du et al. 2017" not in result.stdout
    assert "other protocols are left out" in result.stderr
    for option in ("--published", "--entry=all"):
        assert (
            "standard test split"
            in cli("compare", seeds[0], "--data", tiny, option, status=1).stderr
        )


def test_an_outside_system_needs_no_download_and_scores_as_its_file_does(real, empty_home):
    def compared(*source):
        options = {"metrics": "bleu", "protocols": "row", "source": [real / "squad", *source]}
        file = real / "outputs/nqg.du-test.txt"
        return qgbench.compare([file], entries="bart-hlqg", **options).systems[1]

    stored = compared()
    assert not (empty_home / "downloads").exists()
    assert (stored.differences, stored.name) == ([], "bart-hlqg")
    assert "chosen on this test split" in stored.overlap
    scored = compared(real / "outputs")
    assert len(scored.differences) == 5
    assert stored.scores.protocols["row"].values() == scored.scores.protocols["row"].values()
    assert stored.p_values["row"] == pytest.approx(scored.p_values["row"], abs=1e-4)
