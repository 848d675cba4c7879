import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import qgbench
from qgbench import QGBenchError
from qgbench.studies.agreement import over_questions
from qgbench.studies.coefficients import NAMES, of_questions, of_systems

TABLE = pd.DataFrame(
    {
        "id": range(6),
        "passage": list("aabbcc"),
        "model": list("xyzxyz"),
        "question": ["Who won it?", "Who won?", "Why?", "Who lost it?", "", "Who won it all?"],
        "reference": "Who won it?",
        "fluency": [3, 2.5, 1, 2.5, 1, 2],
    }
)


def scipys(x, y):
    if len(set(x)) < 2 or len(set(y)) < 2:
        return [np.nan] * 3
    return [test(x, y).statistic for test in (stats.pearsonr, stats.spearmanr, stats.kendalltau)]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(-5, 5), st.integers(0, 3)), min_size=2))
def test_the_coefficients_are_scipys(rows):
    x, y, times = np.array([(1, 1, 1), *rows], float).T
    drawn = [np.repeat(each, times.astype(int)) for each in (x, y)]
    assert of_questions(x, y, times[None], np.arange(len(x)))[:, 0] == pytest.approx(
        scipys(*drawn), nan_ok=True
    )
    assert of_systems(x[None], y[None])[:, 0] == pytest.approx(scipys(x, y), nan_ok=True)


def test_qg_benchs_own_columns_give_its_figures(real):
    found = qgbench.correlate(real / "ratings/qg-bench.csv.gz", metrics="rouge-l")
    published = {
        "Bleu_4": 0.335,
        "ROUGE_L": 0.364,
        "METEOR": 0.405,
        "BERTScore": 0.344,
        "MoverScore": 0.394,
    }
    ours = {key: found.correlations[key]["correctness"]["spearman"] for key in published}
    assert ours == pytest.approx(published, abs=5e-4)
    assert list(found.correlations["rouge_l"]) == [
        "correctness",
        "grammaticality",
        "understandability",
    ]
    assert (found.questions, found.systems) == (3000, 6)


def test_the_other_published_sets(real):
    quiz = qgbench.correlate(real / "ratings/quiz-design-groups.jsonl.gz")
    assert (quiz.questions, quiz.systems, list(quiz.correlations["inclusion"])) == (
        2458,
        7,
        ["label"],
    )
    found = qgbench.correlate(real / "ratings/qgeval-sample.json.gz", metrics="rouge-l")
    assert (found.passages, found.systems, len(found.correlations["rouge_l"])) == (20, 15, 7)
    sizes = [found.correlations[key]["answerability"]["n"] for key in ("rouge_l", "inclusion")]
    assert sizes == [280, 300]  # the gold questions aren't compared with themselves


def test_a_table_as_people_save_it(cli, tmp_path):
    def words(prediction):
        return len(prediction.split())

    clean = qgbench.correlate(TABLE, metrics=["rouge-l", words])
    lengths = TABLE.assign(n=TABLE.question.map(words))
    names = ["pearson", "spearman", "kendall"]
    for table, rows in [
        (clean.correlations, lengths),
        (clean.system_correlations, lengths.groupby("model").mean(True)),
    ]:
        found = table["words"]["fluency"]
        assert [found[name] for name in names] == pytest.approx(scipys(rows.n, rows.fluency))
    messy = pd.concat([TABLE, TABLE[:1].assign(fluency=np.nan)]).assign(same=3)
    messy.to_csv(file := tmp_path / "r.csv", sep=";", decimal=",", na_rep="n/a", encoding="utf-16")
    printed = json.loads(cli("correlate", file, "--metric=rouge-l", "--json").stdout)
    assert printed["correlations"]["rouge_l"]["fluency"] == clean.correlations["rouge_l"]["fluency"]
    assert printed["correlations"]["rouge_l"]["same"]["pearson"] is None
    assert "same is constant" in str(printed["warnings"])
    assert "1 question of fluency" in str(printed["warnings"])
    assert "| ROUGE-L" in cli("correlate", file, "--metric=rouge-l", "--format=markdown").stdout


def test_intervals_resample_passages_and_not_questions():
    random = np.random.RandomState(0)
    rows = pd.DataFrame({"bleu": random.rand(30), "rating": random.rand(30), "question": "?"})
    rows["passage"] = rows.index.astype(str)
    once, tenfold = (
        qgbench.correlate(pd.concat([rows] * n)).correlations["bleu"]["rating"] for n in (1, 10)
    )
    assert tenfold["intervals"]["pearson"] == pytest.approx(once["intervals"]["pearson"])
    low, high = once["intervals"]["pearson"]
    assert low < once["pearson"] < high
    assert 0.5 < high - low < 0.9


@pytest.mark.parametrize("passages", [15, pytest.param(150, marks=pytest.mark.slow)])
def test_a_95_percent_interval_covers_95_percent(passages):
    random = np.random.RandomState(0)
    passage = np.repeat(np.arange(passages), 4)

    def draw():  # half of its variance is the passage's
        return random.randn(passages)[passage] + random.randn(len(passage))

    # For a normal pair with r = 0.6, the other two coefficients are known too.
    true = [0.6, 6 / np.pi * np.arcsin(0.3), 2 / np.pi * np.arcsin(0.6)]
    covered = []
    for _ in range(300):
        x = draw()
        intervals = over_questions(x, 0.6 * x + 0.8 * draw(), passage)["intervals"]
        covered.append(
            [intervals[n][0] < t < intervals[n][1] for n, t in zip(NAMES, true, strict=True)]
        )
    assert np.mean(covered, 0) == pytest.approx([0.95] * 3, abs=0.035)


def test_the_language_needs_no_flag():
    asked = ["谁建了这座塔？", "这座塔在哪里？", "渡船何时停运？", "塔里有几口钟？"]
    table = pd.DataFrame({"question": asked, "reference": "谁建了塔？", "target": [3, 2, 1, 2]})
    found = qgbench.correlate(table, metrics="rouge-l")
    assert found == qgbench.correlate(table, metrics="rouge-l", language="zh")
    assert found.correlations["rouge_l"]["target"]["pearson"] > 0.5


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE.assign(fluency=[1, 2, "3x", 1, 2, 3]), {}, r"ratings\[2\].*'3x' isn't a number"),
        (TABLE.assign(fluency=[1, 2.5, "1,250", 1, 2, 3]), {}, "has a comma"),
        (TABLE.drop(columns="fluency"), {}, "no column of ratings"),
        (TABLE.drop(columns="question"), {}, "--column question="),
        (TABLE.drop(columns="reference"), {"metrics": "bleu"}, "bleu needs references"),
        (TABLE, {"metrics": "qa-consistency"}, "needs passages or answers"),
        (TABLE, {"rating": "fluenci"}, "Did you mean 'fluency'"),
        (pd.concat([TABLE, TABLE[["fluency"]][:1]]), {}, r"ratings\[6\] has no text"),
        (pd.concat([TABLE, TABLE[["fluency"]][:1].assign(model="Mean:")]), {}, "row of totals"),
        (TABLE[:2], {}, "at least 3"),
    ],
)
def test_a_fault_is_named(table, options, message):
    with pytest.raises(QGBenchError, match=message):
        qgbench.correlate(table, **options)
