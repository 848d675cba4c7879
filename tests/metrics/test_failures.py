import json
import re

import pytest

from qgbench.metrics.failures import Failures
from qgbench.metrics.metric import Segment

PASSAGE = "In 1901 the miller Ebba Lund mended the old weir at Aldmoor with 1,200 stones."
OTHER = Segment("Who came?", (), paragraph="Later a man from Oslo came to see the weir.")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who mended Aldmoor's weir with 1200 stones?", []),
        ("What did Ébba mend?", []),
        ("Name the Lunds' trade.", []),
        ("What Weir did the Man see?", []),
        ("What is the name of the name of the weir?", ["repetition"]),
        ("Who mended the the weir?", ["repetition"]),
        ("Who mended the old", ["unfinished"]),
        ("Who mended the weir and?", ["unfinished"]),
        ("", ["unfinished"]),
        ("Who mended the weir in 1902?", ["unsupported"]),
        ("When did Nils mend the weir?", ["unsupported"]),
        ("who mended the weir at oslo?", ["unsupported"]),
        ("Who mended the old weir at Aldmoor?", ["copying"]),
    ],
)
def test_each_failure(question, expected):
    counts = Failures().count([Segment(question, (), paragraph=PASSAGE), OTHER])
    assert [key for key, found in Failures().formula(counts[0]).items() if found] == expected


def test_a_search_query_needs_no_mark():
    counts = Failures(keyword_queries=True).count([Segment("weir repair", (), paragraph=PASSAGE)])
    assert counts.tolist() == [[0, 0, 0, 0, 1]]


def test_the_gold_questions_rates_stand_beside_them(cli, tiny, gold, tmp_path):
    file = tmp_path / "asked.json"
    file.write_text(json.dumps(gold | {"a": "Who who"}))
    options = [file, "--data", tiny, "--metric", "failures"]
    rates = json.loads(cli("score", *options, "--json").stdout)["failures"]
    assert rates["predictions"]["repetition"] == pytest.approx(100 / 3)
    assert rates["gold"]["repetition"] == 0
    assert re.search(r"repeats a phrase +33\.3 +0\.0", cli("score", *options).stdout)
