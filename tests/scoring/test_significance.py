"""Intervals and tests, against simulations, formulas and SciPy."""

import random
from statistics import mean

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import qgbench
from qgbench.metrics.bleu import Bleu
from qgbench.metrics.rouge import RougeL
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.evaluation import Evaluation
from qgbench.scoring.gold import Gold
from qgbench.scoring.significance import MAX_BLOCKS, Blocks, Estimate

UNLIMITED = (-np.inf, np.inf)


def gold_of(size, **columns):
    return Gold(None, None, "", list(map(str, range(size))), [("?",)] * size, **columns)


def estimate_of_mean(values, titles):
    """A mean over rows, by the product's own blocks."""
    blocks = Blocks.of(gold_of(len(values), titles=titles), range(len(values)))
    sums = blocks.sums_without_each(np.column_stack([values, np.ones(len(values))]))
    return Estimate([values.mean()], [sums[:, 0] / sums[:, 1] - values.mean()])


def articles(draw, count):
    """Rows of uneven articles whose own level matters, around a true mean of zero."""
    owners = np.repeat(np.arange(count), draw.lognormal(2.5, 0.7, count).astype(int) + 1)
    values = draw.normal(size=count)[owners] + 2 * draw.normal(size=len(owners))
    return values, list(map(str, owners))


@pytest.mark.parametrize("count", [10, 44, 300])
def test_a_95_percent_interval_covers_95_percent(count):
    draw = np.random.default_rng(count)
    trials = 300 if count > MAX_BLOCKS else 1000
    intervals = (
        estimate_of_mean(*articles(draw, count)).interval(UNLIMITED) for _ in range(trials)
    )
    covered = mean(low <= 0 <= high for low, high in intervals)
    assert covered == pytest.approx(0.95, abs=3 * (0.05 * 0.95 / trials) ** 0.5)


def test_two_equal_systems_differ_5_percent_of_the_time():
    draw = np.random.default_rng(0)
    p_values = []
    for _ in range(1000):
        gaps, titles = articles(draw, 44)
        shared = draw.normal(size=len(gaps))
        one, other = estimate_of_mean(shared, titles), estimate_of_mean(shared + gaps, titles)
        p_values.append(one.p_value(other))
    assert mean(p < 0.05 for p in p_values) == pytest.approx(0.05, abs=0.02)


def test_intervals_cover_on_real_articles(real):
    """SQuAD's 44 test articles stand for the population, and each trial draws 44 of them."""
    gold = DataSet("squad", [real / "squad"]).gold("test")
    lines = (real / "outputs/bart.du-test.txt").read_text().splitlines()
    metrics = [Bleu(), RougeL()]
    counted = Evaluation(gold, lines, metrics, ["row"]).counts["row"]
    draw = np.random.default_rng(0)
    for metric, counts, key in zip(metrics, counted, ["bleu4", "rouge_l"], strict=True):
        by_article = pd.DataFrame(counts).groupby(gold.titles).sum().to_numpy()
        truth = metric.formula(by_article.sum(0))[key]
        covered = []
        for _ in range(2000):
            sums = by_article[draw.integers(44, size=44)]
            value = float(metric.formula(sums.sum(0))[key])
            shifts = metric.formula(sums.sum(0) - sums)[key] - value
            low, high = Estimate([value], [shifts]).interval((0, 100))
            covered.append(low <= truth <= high)
        assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


def test_on_single_rows_it_is_the_paired_t_test():
    one, other = np.array([1.0, 2, 3, 4, 5, 6, 7, 8]), np.array([2.0, 1, 5, 3, 7, 6, 9, 9])
    ours = estimate_of_mean(one, None).p_value(estimate_of_mean(other, None))
    assert ours == pytest.approx(stats.ttest_rel(one, other).pvalue)
    expected = stats.ttest_1samp(one, 0).confidence_interval()
    assert estimate_of_mean(one, None).interval(UNLIMITED) == pytest.approx(list(expected))


def test_without_spread_between_articles_it_is_welchs_test():
    one, other = [1.0, 2.0, 4.0], [3.0, 5.0, 5.5, 6.0]
    ours = Estimate(one, np.zeros((3, 40))).p_value(Estimate(other, np.zeros((4, 40))))
    assert ours == pytest.approx(stats.ttest_ind(one, other, equal_var=False).pvalue)


def test_three_rows_never_settle_a_difference():
    found = qgbench.compare([["a"] * 3, ["b"] * 3], ["a"] * 3, metrics="rouge-l")
    assert found.systems[1].p_values["row"]["rouge_l"] == 0.25
    assert qgbench.score(["a"], ["a"], intervals=True).protocols["row"].intervals is None


@pytest.mark.parametrize(
    ("columns", "unit", "units"),
    [
        ({"titles": list("aabb"), "paragraphs": list("wxyz")}, "article", 2),
        ({"titles": ["a", "b", "", ""], "paragraphs": list("wxyz")}, "article", 4),
        ({"titles": [""] * 4, "paragraphs": list("xxyz")}, "paragraph", 3),
        ({"titles": ["all"] * 4, "paragraphs": list("xxyz")}, "paragraph", 3),
        ({"passages": list("xxyy")}, "passage", 2),
        ({}, "row", 4),
    ],
)
def test_the_largest_unit_is_resampled(columns, unit, units):
    assert Blocks.of(gold_of(4, **columns), range(4))[:2] == (unit, units)


@given(st.lists(st.integers(0, 400), min_size=2, max_size=600))
def test_each_row_is_left_out_once_and_with_its_article(owners):
    blocks = Blocks.of(gold_of(len(owners), titles=list(map(str, owners))), range(len(owners)))
    kept = blocks.sums_without_each(np.eye(len(owners)))
    assert (len(kept) - kept.sum(0) == 1).all()
    if len(set(owners)) > 1:
        assert len(set(zip(owners, blocks.numbers, strict=True))) == len(set(owners))


def test_articles_widen_an_interval_that_rows_would_make_narrow(cli, tmp_path):
    draw = random.Random(0)
    rows = []
    for article in range(20):
        skill = draw.random()
        for row in range(50):
            asked = f"what is w{article}x{row}"
            said = asked if draw.random() < skill else "no"
            rows.append({"title": f"t{article}", "reference": asked, "prediction": said})
    table = pd.DataFrame(rows)

    def width(given):
        scores = qgbench.score(given, metrics="rouge-l", intervals=True).protocols["row"]
        return np.ptp(scores.intervals["rouge_l"]), scores.resampled

    wide, resampled = width(table)
    by_article = 100 * (table.reference == table.prediction).groupby(table.title).mean()
    assert wide == pytest.approx(np.ptp(stats.ttest_1samp(by_article, 0).confidence_interval()))
    assert resampled == {"unit": "article", "count": 20}
    assert wide > 3 * width(table.drop(columns="title"))[0]


def test_one_seed_a_side_is_said_to_cover_only_the_files(cli, tiny, gold, tmp_path):
    for name, wrong in {"a.seed1": "a", "a.seed2": "b", "b.seed1": "c", "b.seed2": "a"}.items():
        pd.Series(gold | {wrong: "Why?"}).to_json(tmp_path / name)
    for brief in ([], ["--brief"]):
        options = ["--data", tiny, "--metric=bleu", *brief]
        lone = cli("compare", tmp_path / "a.seed1", tmp_path / "b", *options).stdout
        assert "these two files and not the two methods" in lone
        assert "two files" not in cli("compare", tmp_path / "a", tmp_path / "b", *options).stdout
