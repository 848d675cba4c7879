"""Sets of pairs whose answers the system chose."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qgbench
from qgbench import QGBenchError
from qgbench.generation.writers import WRITERS
from qgbench.metrics.metric import mean_counts
from qgbench.metrics.qa_consistency import QAConsistency
from tests.helpers import RAIN, SHIP, qa, write_lines
from tests.models.helpers import save_encoder

SEA = f"{RAIN} {SHIP}"
MILL = "Berit built the mill. It grinds rye, because wheat fails there."
BELL = "The bell weighs two tons."
GOLD = [
    qa(SEA, "Aho", "Who forecast the storm?", title="Sea"),
    qa(SEA, "1901", "In which year was the storm forecast?", title="Sea"),
    qa(SEA, "near Oslo", "Where did the ship sink?", title="Sea"),
    qa(MILL, "Berit", "Who built the mill?", title="Mill"),
    qa(MILL, "rye", "What does the mill grind?", title="Mill"),
    qa(BELL, "two tons", "How heavy is the bell?", title="Bell"),
]
OURS = [
    qa(SEA, "the storm", "What did Aho forecast?"),
    qa(SEA, "1901", "When did Aho make a forecast?"),
    qa(MILL, "Berit", "Who was the builder of the mill?"),
    qa(MILL, "because wheat fails there", "Why does it grind rye?"),
]


def values(pairs, references=None, metrics="coverage", **options):
    scores = qgbench.score(pairs, references, metrics=metrics, protocols="set", **options)
    return scores.protocols["set"].values()


def lmqg_lines(rows):
    return [
        " | ".join(
            f"question: {row['question']}, answer: {row['answer']}"
            for row in rows
            if row["context"] == paragraph
        )
        for paragraph in (SEA, MILL, BELL)
    ]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return {"bertscore_model": save_encoder(tmp_path_factory.mktemp("own")), "bertscore_layer": 1}


@pytest.fixture(scope="module")
def readers():
    """Stands in for the two large readers: a longer question is a better one."""

    def count(_, segments):
        return mean_counts([[min(1, len(each.prediction) / 40), 1] for each in segments])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(QAConsistency, "count", count)
        patch.setattr(QAConsistency, "signature", lambda _: "qa-consistency:by-length")
        yield


@pytest.mark.slow
def test_qa_aligned_equals_lmqg():
    """The figures are those of lmqg 0.1.1's QAAlignedF1Score, on the same lines and model."""
    lines = lmqg_lines([*OURS, OURS[0]]), lmqg_lines(GOLD)
    found = values(*lines, "qa-aligned", bertscore_model="FacebookAI/roberta-base")
    ours = [found[f"qa_aligned_{name}"] for name in ("f1", "precision", "recall")]
    assert ours == pytest.approx([62.7606, 62.8716, 62.6503], abs=1e-3)


def test_the_scores_that_need_no_model():
    scores = qgbench.score([*OURS, OURS[0]], GOLD, metrics="coverage")
    assert scores.protocols["set"].values() == pytest.approx(
        {
            "answers_found": 100 * 2 / 6,
            "distinct_pairs": 100 * 4 / 5,
            "text_covered": 100 * (len(RAIN) + len(MILL) - 1) / (len(SEA + MILL + BELL) - 2),
            "pairs_per_paragraph": 4 / 3,
        }
    )
    assert scores.warnings[0].startswith("No pair for 1 of 3 paragraphs, scored as 0.")


def test_a_paragraph_without_a_pair_scores_zero_unless_it_is_left_out(encoder):
    two = GOLD[:5]
    assert values(two, GOLD, "qa-aligned", allow="gold", **encoder)[
        "qa_aligned_f1"
    ] == pytest.approx(200 / 3, abs=1e-3)
    part = qgbench.score(two, GOLD, protocols="set", subset=True, allow="gold", **encoder)
    assert part.protocols["set"].qa_aligned_f1 == pytest.approx(100, abs=1e-3)
    assert "|subset:2/3@" in part.protocols["set"].signature


def test_copies_of_the_best_pair_lose_to_real_ones(readers):
    copies = values([OURS[2]] * 4, metrics=None, text=[SEA, MILL])
    real = values(OURS, metrics=None, text=[SEA, MILL])
    assert copies["pair_consistency"] == pytest.approx(100 * 32 / 40 / 4)
    assert all(copies[key] < real[key] for key in real)


PAIRS = st.builds(
    qa,
    st.sampled_from([SEA, MILL]),
    st.sampled_from(["Aho", "1901", "Oslo", "rye", "Berit", "it is cold"]),
    st.sampled_from(["Who?", "Q: What sank there?", "why does it grind rye ?", "When was it?", ""]),
)
RESPELLINGS = [str, str.upper, str.lower, lambda text: f" {text.rstrip('?')} "]


@settings(max_examples=60)
@given(st.lists(PAIRS, max_size=6), st.data())
def test_repeating_a_pair_never_raises_a_score(encoder, readers, rest, data):
    pairs = [OURS[0], *rest]
    repeats = [
        pair | {"question": data.draw(st.sampled_from(RESPELLINGS))(pair["question"])}
        for pair in data.draw(st.lists(st.sampled_from(pairs), min_size=1, max_size=5))
    ]
    for gold, options in [(GOLD, encoder), (None, {})]:
        before = values(pairs, gold, "all", **options)
        after = values(pairs + repeats, gold, "all", **options)
        assert len(before) == (9 if gold else 4)
        assert all(after[key] <= before[key] + 1e-9 for key in before)
        assert after["distinct_pairs"] < before["distinct_pairs"]


@cache
def generated():
    return list(
        qgbench.generate([SEA, MILL], lambda passage, answer: f"What is no. {len(answer)}?")
    )


@pytest.mark.parametrize("style, suffix", [("jsonl", "jsonl"), ("csv", "csv"), ("squad", "json")])
def test_what_generate_writes_is_scored_as_it_is(cli, readers, tmp_path, style, suffix):
    path = tmp_path / f"pairs.{suffix}"
    with path.open("w", newline="") as file:
        WRITERS[style](generated(), file)
    printed = json.loads(cli("score", path, "--json").stdout)
    assert printed == qgbench.score(iter(generated())).to_dict()
    assert printed["protocols"]["set"]["pairs_per_paragraph"] == len(generated()) / 2 > 1
    assert "No references, 2 paragraphs." in cli("score", path).stdout


def test_an_option_of_single_questions_scores_the_rows(readers):
    assert [*qgbench.score(generated(), metrics="qa-consistency").protocols] == ["set"]
    assert [*qgbench.score(generated(), metrics="qa-consistency", worst=1).protocols] == ["row"]
    assert [*qgbench.score(generated(), metrics="failures").protocols] == ["row"]
    with pytest.raises(QGBenchError, match="--protocol set is for sets of pairs, and --by for"):
        qgbench.score(generated(), protocols="set", by="answer-length")


def test_every_layout_gives_the_same_scores(tmp_path):
    frame = pd.DataFrame(OURS)
    lists = frame.groupby("context", as_index=False).agg(list)
    lists.columns = ["paragraph", "questions", "answers"]
    ragas = frame.set_axis(["reference_contexts", "user_input", "reference"], axis=1)
    ragas["reference_contexts"] = [[text] for text in frame.context]
    ragas.to_csv(tmp_path / "ragas.csv", index=False)
    (tmp_path / "lmqg.txt").write_text("\n".join(lmqg_lines(OURS)) + "\n")
    joined = {"paragraph": [SEA, MILL, BELL], "questions_answers": lmqg_lines(OURS)}
    respaced = [row | {"context": row["context"].replace(" ", "\n").upper()} for row in OURS]
    expected = values(OURS, GOLD)
    for layout in [lists, tmp_path / "ragas.csv", tmp_path / "lmqg.txt", pd.DataFrame(joined)]:
        assert values(layout, GOLD) == expected
    assert values(respaced[::-1], GOLD) == expected


def test_residue_is_stripped_and_marked(encoder):
    labelled = [row | {"question": f"Question: {row['question']}</s>"} for row in OURS]
    scores = qgbench.score(labelled, GOLD, protocols="set", **encoder)
    assert scores.protocols["set"].values() == values(OURS, GOLD, None, **encoder)
    assert scores.cleaned == 4 and "residue:stripped" in scores.protocols["set"].signature


def test_coverage_counts_the_text_that_was_never_asked_about(cli, tmp_path):
    (tmp_path / "notes.md").write_text(f"# Tides\n\n{SHIP}\n\n{BELL}\n")
    asked = [qa(f"Tides: {BELL}", "heavier than a horse", "What does the bell weigh?")]
    file = write_lines(tmp_path / "pairs.jsonl", asked)
    printed = cli("score", file, "--metric=coverage", "--json", "--text", tmp_path / "notes.md")
    covered = json.loads(printed.stdout)["protocols"]["set"]["text_covered"]
    assert covered == pytest.approx(100 * (7 + len(BELL)) / (14 + len(SHIP + BELL)))
    assert values([qa(BELL, "Oslo", "Where did it sink?")])["text_covered"] == 0


def test_a_sample_takes_each_article_in_turn_and_grows_by_adding(sample):
    few, more = (qgbench.paragraphs(sample, split="train", sample=size) for size in (5, 9))
    assert len({each["title"] for each in more}) == 9
    assert len(few) == 5 and all(each in more for each in few)
    pairs = [qa(each["context"], each["context"].split()[0]) for each in few]
    scores = qgbench.score(pairs, data=sample, sample=5, metrics="coverage")
    assert (scores.split, scores.rows, scores.warnings) == ("train", 5, [])


def test_compare_tests_sets_on_the_same_paragraphs(cli, sample, encoder, tmp_path):
    gold = qgbench.load(sample, "train").rename(columns={"paragraph": "context"})
    good = gold[["context", "question", "answer"]].assign(question="Well, " + gold.question)
    poor = good.assign(answer="nothing")[1:]
    files = [
        write_lines(tmp_path / f"{n}.jsonl", t.to_dict("records"))
        for n, t in enumerate([poor, good])
    ]
    first, second = qgbench.compare(files, data=sample, metrics="coverage").systems
    assert second.scores.protocols["set"].answers_found == 100
    assert second.p_values["set"]["answers_found"] < 0.001
    scores = first.scores.protocols["set"]
    assert scores.resampled == {"unit": "article", "count": gold.title.nunique()}
    assert np.less(*scores.intervals["text_covered"])
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in encoder.items()]
    page = tmp_path / "page.html"
    printed = cli("compare", *files, "--data", sample, "--sample=3", *flags, "--html", page).stdout
    assert "set (3 paragraphs)" in printed and "The trivial pair" in printed
    assert "QAAligned F1" in page.read_text()


@pytest.mark.parametrize(
    "pairs, references, options, message",
    [
        ([qa("Another text.", "text")], GOLD, {}, "1 row whose paragraph isn't in the references"),
        (OURS, None, {"data": "sample"}, "its paragraph isn't in sample"),
        (OURS, None, {"text": [SEA]}, "2 rows whose paragraph isn't in the text"),
        (OURS, None, {"text": "notes.md"}, "qgbench.paragraphs"),
        (OURS, GOLD, {"text": [SEA]}, "--text is for pairs that have no gold"),
        (OURS, None, {"metrics": "qa-aligned"}, "needs gold pairs"),
        (OURS, GOLD, {"sample": 4}, "from 1 to 3"),
        (GOLD, GOLD, {}, "These are the gold pairs"),
        (OURS, ["Who?"] * 4, {}, "a gold pair needs a question and an answer"),
        (["Who?", "Why?", "How?"], GOLD, {}, "has no pair"),
        (lmqg_lines(OURS)[:2], GOLD, {}, "2 lines for 3 paragraphs"),
        ([*lmqg_lines(OURS)[1::-1], ""], GOLD, {}, "in another order"),
        (lmqg_lines(OURS), None, {}, "nothing gives this row's paragraph"),
        ([qa(SEA, ["Aho"], ["Who?", "When?"])], GOLD, {}, "2 questions and 1 answers"),
        ([{"context": SEA, "question": "Who?"}], GOLD, {}, "has no answers"),
    ],
)
def test_what_is_refused(pairs, references, options, message):
    with pytest.raises(QGBenchError, match=message):
        values(pairs, references, **options)
