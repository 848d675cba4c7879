import csv
import json
from collections import Counter
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgbench.studies.blinding import in_one_form
from qgbench.studies.sheets import CRITERIA
from qgbench.studies.verdicts import _agreement, sign_test
from qgbench.text.language import ENGLISH, language_of
from tests.helpers import one_split_recipe, qa, write_lines


@pytest.fixture
def export(cli, tmp_path):
    rows = [qa(f"=Málaga has {n} mills.", "mills") for n in range(30)]
    data = one_split_recipe(write_lines(tmp_path / "rows.jsonl", rows))
    for name in ("good", "poor"):
        (tmp_path / f"{name}.txt").write_text("".join(f"-{name} {n}?\n" for n in range(30)))

    def run(name="sheet", *options, status=0):
        files, out = [tmp_path / "good.txt", tmp_path / "poor.txt"], tmp_path / f"{name}.csv"
        cli(
            "study",
            "export",
            *files,
            "--data",
            data,
            "--size=10",
            "--out",
            out,
            *options,
            status=status,
        )
        return list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))

    return run


@pytest.fixture
def report(cli, tmp_path):
    def run(*sheets, status=0, **dialect):
        paths = [tmp_path / f"rater {number}.csv" for number in range(len(sheets))]
        for path, rows in zip(paths, sheets, strict=True):
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file, **dialect).writerows([rows[0], *(row.values() for row in rows)])
        done = cli("study", "report", tmp_path / "sheet.key.json", *paths, "--json", status=status)
        return done.stderr if status else json.loads(done.stdout)["criteria"]

    return run


def preferring(word, rows):
    return [r | dict.fromkeys(CRITERIA, "A" if word in r["question_a"] else " b") for r in rows]


def test_the_sheet_is_blind_seeded_and_safe(export, tmp_path):
    rows = export()
    assert sum("good" in row["question_a"] for row in rows) == 5
    assert all(row["passage"].startswith("'=") and row["question_b"][:2] == "'-" for row in rows)
    assert ".txt" not in (tmp_path / "sheet.csv").read_text()
    assert rows == export("again") != export("other", "--seed=2")
    assert export("sheet", "--seed=2", status=1) == rows


def test_the_majority_decides(export, report):
    rows = export()
    good, poor = preferring("good", rows), preferring("poor", rows)
    mixed = good[:7] + poor[7:9] + [rows[9] | dict.fromkeys(CRITERIA, "Tie.")]
    found = report(good, poor, mixed)["overall"]
    assert [found[key] for key in ("wins", "ties", "losses", "unrated")] == [7, 1, 2, 0]
    assert found["p"] == pytest.approx(2 * (1 + 9 + 36) / 512)
    assert found["agreement"] == pytest.approx(30)


def test_a_sheet_may_be_sorted_and_saved_otherwise(export, report):
    filled = preferring("good", export())
    saved = [{k: v.lstrip("'") for k, v in reversed(row.items())} for row in reversed(filled)]
    assert report(saved, delimiter=";") == report(filled)
    for spelt in ("{:.0E}", "{:.2f}"):
        assert report([row | {"item": spelt.format(int(row["item"]))} for row in filled]) == report(
            filled
        )


def test_a_half_filled_sheet_counts_what_it_has(export, report):
    rows = export()
    found = report([*preferring("good", rows[:4]), rows[4] | {"fluency": "tie"}, *rows[5:8]])
    assert [found["fluency"][key] for key in ("wins", "ties", "unrated")] == [4, 1, 5]
    assert [found["overall"][key] for key in ("wins", "ties", "unrated", "kappa")] == [
        4,
        0,
        6,
        None,
    ]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: [r | {"item": str(10 - n)} for n, r in enumerate(rows)], "columns sorted"),
        (lambda rows: [*rows, rows[0]], "line 12: item '1' is there twice"),
        (lambda rows: [rows[0] | {"item": "99"}], "isn't in the key"),
        (lambda rows: [rows[0] | {"fluency": "3"}], "line 2: fluency is '3'"),
        (lambda rows: [rows[0] | dict.fromkeys(CRITERIA, "")], "has no ratings"),
        (lambda rows: [dict(list(rows[0].items())[:-1])], "no column 'answerability'"),
    ],
)
def test_a_spoilt_sheet_is_refused(export, report, spoil, message):
    assert message in report(spoil(preferring("good", export())), status=1)


def test_kappa_on_the_textbook_example():
    table = [
        [0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1],
        [7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7],
    ]  # fmt: skip
    found = _agreement([Counter(dict(enumerate(row))) for row in table])
    assert found == pytest.approx((37.8, 0.210), rel=2e-3)


@given(st.integers(0, 2000), st.integers(0, 60))
def test_the_sign_test_is_the_binomials(wins, losses):
    total = wins + losses
    as_extreme = (k for k in range(total + 1) if abs(2 * k - total) >= abs(wins - losses))
    assert sign_test(wins, losses) == pytest.approx(
        sum(comb(total, k) for k in as_extreme) / 2**total, rel=1e-9, abs=1e-280
    )


def test_a_tokenised_system_looks_like_a_natural_one(export, tmp_path):
    (tmp_path / "good.txt").write_text(
        "".join(f"Isn't Málaga's mill {n} old?\n" for n in range(30))
    )
    (tmp_path / "poor.txt").write_text(
        "".join(f"is n't málaga 's mill {n} old ?\n" for n in range(30))
    )
    for row in export():
        number = row["passage"].split()[2]
        assert row["question_a"] == row["question_b"] == f"isn't málaga's mill {number} old?"


@pytest.mark.parametrize(
    ("code", "forms", "shown"),
    [
        (
            "en",
            [
                "Who  sang “Dawn” (a well-known song) for $1,000?",
                "who sang `` dawn '' -lrb- a well-known song -rrb- for $ 1,000 ?",
                'Who sang " Dawn " ( a well - known song ) for $ 1 , 000 ?',
            ],
            'who sang "dawn" (a well-known song) for $1,000?',
        ),
        ("de", ["Wie groß ist „Ulm“?", 'wie groß ist " ulm " ?'], 'wie groß ist "ulm"?'),
        ("fr", ["Où est-il, l’été ?", "où est - il , l ' été?"], "où est-il, l'été?"),
        ("zh", ["谁在1931年建了塔？", "谁 在 1931 年 建 了 塔 ？"], "谁在1931年建了塔？"),
    ],
)
def test_every_form_of_a_question_is_shown_alike(code, forms, shown):
    assert [in_one_form([form], language_of(code)) for form in forms] == [[shown]] * len(forms)


def test_real_questions_are_shown_alike_whether_tokenised_or_not(real):
    articles = json.loads((real / "squad" / "dev-v1.1.json").read_text())["data"]
    asked = [q["question"] for a in articles for p in a["paragraphs"] for q in p["qas"]]
    tokenised = (real / "du" / "tgt-dev.txt").read_text().splitlines()
    pairs = zip(in_one_form(asked, ENGLISH), in_one_form(tokenised, ENGLISH), strict=True)
    assert sum(one != other for one, other in pairs) < 0.003 * len(asked)
