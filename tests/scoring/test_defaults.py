"""With no flag, a score is right or is refused with its cause."""

import json
import random
import unicodedata

import pandas as pd
import pytest
from sacrebleu import corpus_bleu, corpus_chrf

import qgbench
from qgbench import QGBenchError
from qgbench.scoring.overlap import overlap_of_weights
from tests.helpers import one_split_recipe, qa, write_lines

GOLD = [
    "Who painted the blue-green mural at Velden Hall?",
    "Why didn't the Tarn mill pay 2,500 crowns?",
    "Which U.K. port ships the crêpe pans abroad?",
    "When was the copper dome of Ostry finished?",
    "How many herons nest beside Lake Imber?",
]
OURS = [
    "Who painted the blue-green mural?",
    "Why didn't the mill pay 2,500 crowns?",
    "Which U.K. port ships crêpe pans?",
    "When was the dome of Ostry built?",
    "How many herons nest at Lake Imber?",
]
TOKENISED = [
    "who painted the blue-green mural ?",
    "why did n't the mill pay 2,500 crowns ?",
    "which u.k. port ships crêpe pans ?",
    "when was the dome of ostry built ?",
    "how many herons nest at lake imber ?",
]
BERT_SPLIT = [
    "who painted the blue - green mural ?",
    "why didn ' t the mill pay 2 , 500 crowns ?",
    "which u . k . port ships crêpe pans ?",
    *TOKENISED[3:],
]
ANSWERS = ["Ida Quill", "floods", "Hythe", "1840", "twelve"]


def saved(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def row(predictions, references=GOLD, **options):
    options.setdefault("metrics", "bleu")
    return qgbench.score(predictions, references, **options).protocols["row"]


@pytest.mark.parametrize("ours", [OURS, TOKENISED, BERT_SPLIT])
def test_files_in_any_tokens_score_as_the_same_words(tmp_path, ours):
    found = row(saved(tmp_path / "ours.txt", ours), saved(tmp_path / "gold.txt", GOLD))
    assert found.values() == row(OURS, tokenize=True).values()
    assert "|tok:ptb-lower|" in found.signature


def test_tokens_on_both_sides_are_left_as_they_are():
    ours, gold = ["who is mr. x's/y ?"], ["who is mr. x 's / y ?"]
    assert "|tok:none|" in row(ours, gold).signature
    assert row(ours, gold).bleu1 < row(ours, gold, tokenize=True).bleu1


def test_one_natural_system_has_all_of_a_comparison_tokenised():
    tokens = [text.lower().replace("?", " ?").replace("n't", " n't") for text in GOLD]
    first, second = qgbench.compare([TOKENISED, OURS], tokens, metrics="bleu").systems
    assert first.scores.protocols == second.scores.protocols


def test_packages_get_natural_text():
    metrics = ["bleu", "sacrebleu", "chrf"]
    decomposed = row([unicodedata.normalize("NFD", text) for text in OURS], metrics=metrics)
    assert decomposed.chrf == pytest.approx(corpus_chrf(OURS, [GOLD]).score)
    assert "case:" not in decomposed.signature
    tokenised = row(TOKENISED, metrics=metrics)
    ours, gold = ([text.lower() for text in side] for side in (OURS, GOLD))
    assert tokenised.sacrebleu == pytest.approx(corpus_bleu(ours, [gold]).score)
    assert tokenised.chrf == pytest.approx(corpus_chrf(ours, [gold]).score)
    assert "|case:lower|" in tokenised.signature
    as_written = row(TOKENISED, metrics=metrics, strip_residue=False)
    assert as_written.chrf == pytest.approx(corpus_chrf(TOKENISED, [GOLD]).score)


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Is it {answer}? Yes.</think>\n{question}",
        "<think>" + "Well, is it {answer}? " * 400 + "</think>{question}",
        '```json\n{{"question": "{question}", "answer": "{answer}"}}\n```',
        "Question: {question}\nAnswer: {answer}",
    ],
    ids=["reasoning", "long reasoning", "fence", "answer line"],
)
def test_chat_residue_costs_nothing_and_is_counted(cli, tmp_path, reply):
    rows = [
        {"prediction": reply.format(question=ours, answer=answer), "ref": gold, "answer": answer}
        for ours, gold, answer in zip(OURS, GOLD, ANSWERS, strict=True)
    ]
    scores = qgbench.score(rows, metrics="bleu")
    assert scores.protocols["row"].values() == row(OURS, answers=ANSWERS).values()
    assert (scores.cleaned, scores.protocols["row"].inclusion, scores.warnings) == (5, 0, [])
    printed = cli("score", write_lines(tmp_path / "x.jsonl", rows), "--metric=bleu").stdout
    assert "Cleaned 5 rows" in printed
    assert "|residue:stripped|" in printed


def test_a_flag_scores_the_text_as_written(cli, tmp_path):
    ours = saved(tmp_path / "ours.txt", [f"question: {text}" for text in OURS])
    options = ["--references", saved(tmp_path / "gold.txt", GOLD), "--metric=bleu", "--json"]
    scores = json.loads(cli("score", ours, *options, "--as-written").stdout)
    assert scores["cleaned"] == 0
    assert "|residue:kept|" in scores["protocols"]["row"]["signature"]
    # The label is two more tokens on each of 5 rows, beside 45 in the references.
    added = scores["protocols"]["row"]["length_ratio"] - row(OURS).length_ratio
    assert added == pytest.approx(10 / 45)
    with pytest.raises(QGBenchError, match="limit of 1,000 words"):
        row([f"<think>{'so ' * 2000}</think>{text}" for text in OURS], strip_residue=False)


@pytest.mark.parametrize(
    ("ours", "name", "cause"),
    [
        ([*OURS[1:], OURS[0]], "order", "shifted"),
        (sorted(OURS)[::-1][1:] + sorted(OURS)[-1:], "order", "out of order|shifted"),
        (GOLD, "gold", "These are the gold questions"),
        ([text.lower() for text in GOLD], "gold", "These are the gold questions"),
        ([text.rstrip("?") for text in GOLD], "gold", "These are the gold questions"),
    ],
)
@pytest.mark.parametrize("with_ids", [False, True])
def test_the_wrong_rows_are_refused_unless_allowed(ours, name, cause, with_ids):
    ours, gold = (dict(enumerate(side)) if with_ids else side for side in (ours, GOLD))
    with pytest.raises(QGBenchError, match=f"({cause}).*--allow {name}"):
        row(ours, gold)
    (warning,) = qgbench.score(ours, gold, metrics="bleu", allow=name).warnings
    assert "--allow" not in warning


def test_a_lost_line_is_found_where_it_was_lost():
    draw = random.Random(0)
    gold = [" ".join("w" * draw.randrange(1, 50) for _ in range(6)) for _ in range(300)]
    with pytest.raises(QGBenchError, match="From about line 201, the predictions are shifted"):
        row([*gold[:200], *gold[201:], "the end"], gold, language="en")


def test_a_shift_that_a_later_line_undoes_is_found(real):
    gold, ours = (
        (real / name).read_text().splitlines()[:6000]
        for name in ("du/tgt-test.txt", "outputs/unilm-large.du-test.txt")
    )
    with pytest.raises(QGBenchError, match=r"line (2,99|3,00)\d, the predictions are shifted"):
        row([*ours[:3000], *ours[3001:3500], "", *ours[3500:]], gold)


def test_a_system_that_ignores_its_input_is_scored():
    draw = random.Random(0)
    stock = ["What is the name of it?", "When did it begin?", "Who was the first king?"]
    gold = [f"What did w{n} give to x{n}?" for n in range(500)]
    assert qgbench.score([draw.choice(stock) for _ in gold], gold, metrics="bleu").warnings == []


def test_a_real_file_out_of_order(real):
    gold, ours = (
        (real / name).read_text().splitlines()[:4000]
        for name in ("du/tgt-test.txt", "outputs/nqg.du-test.txt")
    )
    in_batches = [
        line for at in range(0, len(ours), 32) for line in sorted(ours[at : at + 32], key=len)
    ]
    late = ours[:3000] + random.Random(0).sample(ours[3000:], 1000)
    for lines in (sorted(ours), ours[::2] + ours[1::2], in_batches, late, ["", *ours[:-1]]):
        with pytest.raises(QGBenchError, match="--allow order"):
            row(lines, gold)


def test_unilms_published_questions_are_rejoined(real):
    """Its authors report 22.17, after rejoining the tokens by rules of their own."""
    file = real / "outputs/unilm-large.du-test.txt"
    options = {"source": real / "squad", "metrics": "bleu", "protocols": "paragraph-answer"}
    for strip, expected in ((True, 22.33), (False, 21.45)):
        scores = qgbench.score(file, strip_residue=strip, **options)
        assert scores.protocols["paragraph-answer"].bleu4 == pytest.approx(expected, abs=0.02)


def test_files_are_seeds_only_if_something_says_so(cli, tmp_path):
    def files(*names):
        return [
            saved(tmp_path / name, OURS[:n] + ["Why?"] * (5 - n)) for n, name in enumerate(names)
        ]

    for names in (["ours.txt", "theirs.txt"], ["t5.seed1", "bart.seed2"], ["epoch1", "epoch2"]):
        with pytest.raises(QGBenchError, match=r"qgbench compare.*--allow seeds"):
            row(files(*names))
    assert row(files("a.txt", "b.txt"), allow="seeds").std
    assert row(",".join(map(str, files("a.txt", "b.txt")))).std
    assert row(files("t5-seed_1.txt", "t5-seed_42.txt")).std


GERMAN = [
    "Wer hat die alte Brücke über den Fluss gebaut?",
    "Wann wurde die Mühle am Waldrand geschlossen?",
    "Wie viele Störche nisten auf dem Rathaus?",
    "Warum fährt die Fähre im Winter nicht?",
    "Welche Stadt verkauft das meiste Salz?",
]


def test_another_language_needs_no_flag(cli, tmp_path):
    ours = saved(tmp_path / "ours.txt", [text.replace(" die ", " eine ") for text in GERMAN])
    gold = saved(tmp_path / "gold.txt", GERMAN)
    assert row(ours, gold) == row(ours, gold, language="de") != row(ours, gold, language="en")
    assert cli("score", ours, "--references", gold).stdout.startswith("Given references, in German")
    with pytest.raises(QGBenchError, match=r"in German, and the gold in English.*--allow language"):
        row(ours, GOLD)


def test_scores_over_characters_say_so(cli, tmp_path):
    gold = saved(tmp_path / "gold.txt", ["谁修建了河上的石桥？", "磨坊是哪一年关闭的？"])
    ours = saved(tmp_path / "ours.txt", ["谁修建了石桥？", "磨坊是什么时候关闭的？"])
    printed = cli("score", ours, "--references", gold).stdout
    assert "can't stand beside lmqg's" in printed
    assert "|lang:zh|tok:char-fold|" in printed


def test_a_batch_and_a_fairseq_log_score_as_their_lines(tmp_path):
    def reply(number):
        body = {"choices": [{"message": {"content": OURS[number]}, "finish_reason": "stop"}]}
        return {"custom_id": f"r{number}", "response": {"status_code": 200, "body": body}}

    order = [3, 0, 4, 2, 1]
    batch = write_lines(tmp_path / "batch.jsonl", map(reply, order))
    log = saved(tmp_path / "fairseq.log", [f"H-{n}\t-0.5\t{TOKENISED[n]}" for n in order])
    assert row(batch).values() == row(log).values() == row(OURS).values()


def test_a_data_file_in_another_language_is_not_taken_for_english(tmp_path):
    rows = [qa(f"Das war im Jahr {n}.", str(n), text) for n, text in enumerate(GERMAN)]
    data = write_lines(tmp_path / "x.jsonl", rows)
    assert qgbench.score(["Wann war das?"] * 5, data=data).signature.language == "de"
    with pytest.raises(QGBenchError, match="--language de"):
        qgbench.score(["Wann war das?"] * 5, data=one_split_recipe(data))


@pytest.mark.parametrize("size", [10_570, 11_877])
@pytest.mark.parametrize("column", ["reference", "question"])
def test_a_table_of_squads_size_is_scored_against_its_own_references(size, column, empty_home):
    table = pd.DataFrame({"prediction": ["a b"] * size, column: ["a c"] * size})
    scores = qgbench.score(table, metrics="rouge-l")
    assert (scores.data, scores.protocols["row"].rouge_l) == (None, pytest.approx(50))


def test_what_is_named_comes_before_a_files_own_references(tiny, gold):
    rows = [{"id": key, "prediction": text, "reference": "No."} for key, text in gold.items()]
    assert qgbench.score(rows, metrics="rouge-l").protocols["row"].rouge_l == 0
    assert qgbench.score(rows, data=tiny, metrics="rouge-l").protocols["row"].rouge_l == 100
    assert row(rows, gold, metrics="rouge-l").rouge_l == 100
    others = [each | {"reference": "Yes."} for each in rows]
    with pytest.raises(QGBenchError, match="hold different references"):
        qgbench.compare([rows, others])


def test_a_files_own_passages_serve_a_metric_that_needs_no_reference(empty_home):
    def names_it(prediction, answer):
        return answer in prediction

    rows = [qa("Owls hoot.", "Owls", "Do Owls hoot?"), qa("Bats fly.", "Bats", "What flies?")]
    scores = qgbench.score(rows, metrics=names_it)
    assert (scores.signature.data, scores.protocols["row"].names_it) == ("passages", 0.5)


@pytest.mark.parametrize(
    ("data", "split", "weights", "has_seen"),
    [
        ("squad", "test", "google/flan-t5-base", True),
        ("squad", "test", "/models/T5-Small", True),
        ("squad", "test", "lmqg/bart-base-squad-qg", True),
        ("squad", "test", "google/mt5-small", False),
        ("squad", "test", "google/t5-v1_1-base", False),
        ("squad", "dev", "google-t5/t5-small", False),
        ("squad-zhao", "dev", "google-t5/t5-small", True),
        ("squadshifts-reddit", "test", "google-t5/t5-small", False),
        ("marco-spans", "test", "cross-encoder/ms-marco-MiniLM-L6-v2", True),
        ("marco-spans", "test", "google-bert/bert-base-cased", False),
        ("squad", "test", "cross-encoder/ms-marco-MiniLM-L6-v2", False),
    ],
)
def test_weights_that_have_seen_a_split(data, split, weights, has_seen):
    assert bool(overlap_of_weights(data, split, weights)) == has_seen


def test_marks_stand_wherever_a_score_is_shown(cli, tiny, gold, tmp_path):
    (file := tmp_path / "part.json").write_text(json.dumps({"c": gold["c"], "a": "Who?"}))
    options = ["--data", tiny, "--subset", "--metric=bleu"]
    seen = ["--training-data", tmp_path / "rows.jsonl"]
    assert "row † ‡" in cli("score", file, *options, *seen).stdout
    assert r"row \dag{} \ddag{}" in cli("score", file, *options, *seen, "--format=latex").stdout
    document = json.loads(cli("score", file, *options, *seen, "--json").stdout)
    assert document["overlap"] == "its training data has the paragraphs of 2 of the 2 test rows"
    assert (document["subset"]["rows"], document["subset"]["of"]) == (2, 3)
    for brief in ([], ["--brief"]):
        printed = cli("compare", file, file, *options, *brief).stdout
        assert "part.json ‡" in printed
        assert "‡ Only a subset is scored: 2 of 3 rows." in printed


def test_an_overlap_that_could_not_be_checked_is_not_passed_over(tiny):
    def warnings(**options):
        return " ".join(qgbench.score(OURS, GOLD, metrics="bleu", **options).warnings)

    assert "isn't a data set here" in warnings(training_data="my own notes")
    assert "no passages" in warnings(training_data=tiny)
    assert "only of the bundled" in warnings(initial_weights="t5-base")
