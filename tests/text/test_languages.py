"""Other languages than English, from their tokens to their scores."""

import json
import random

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

import qgbench
from qgbench import QGBenchError
from qgbench.annotate.masking import unmask
from qgbench.data.store import Prepared
from qgbench.metrics.inclusion import inclusion
from qgbench.text.language import LANGUAGES
from tests.helpers import qa, write_lines
from tests.models.helpers import save_encoder, save_tiny


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("de", "\ufeffWie groß war es 1990?", "wie gross war es 1990 ?"),
        ("es", "¿Cuántos, 3,5?", "¿ cuántos , 3,5 ?"),
        ("tr", "IRMAK İçin", "ırmak için"),
        ("zh", "谁赢了NFL的50届？", "谁 赢 了 nfl 的 50 届 ?"),
        ("th", "ที่ไหน 50", "ที่ ไ ห น 50"),
        ("hi", "किसने जीता।", "किसने जीता ।"),
        ("vi", "Vie\u0323\u0302t?", "việt ?"),
    ],
)
def test_the_normal_form(code, text, expected):
    assert LANGUAGES[code].normalize(text) == expected


@given(st.sampled_from(["de", "zh"]), st.text("aß1.,-?¿ \n\ufeff\u0301谁。ที่किि😀"))
def test_tokens_are_slices_that_lose_nothing(code, text):
    language = LANGUAGES[code]
    assert "".join(language.tokenize(text)) == "".join(text.replace("\ufeff", "").split())
    assert language.normalize(once := language.normalize(text)) == once


@pytest.mark.parametrize(
    ("code", "text", "first"),
    [
        ("de", "Dr. Aho kam am 3. Mai. Er blieb.", "Dr. Aho kam am 3. Mai."),
        ("zh", "\ufeff他来了。她走了。", "他来了。"),
        ("hi", "वह आया। वह गई।", "वह आया।"),
        ("th", "ปี ค.ศ. 1990 เขามา", "ปี ค.ศ. 1990 เขามา"),
    ],
)
def test_sentences(code, text, first):
    assert text[slice(*LANGUAGES[code].sentence_spans(text)[0])] == first


@pytest.mark.parametrize(
    ("code", "questions"),
    [
        ("de", "Worauf?|Wie viele?|Wann?|In welchem Jahr?|Wo?|Wem?|Warum?|Kam er?"),
        ("es", "¿Qué?|¿Cuantos?|¿Cuándo?|¿Cuál?|¿De dónde?|El que vino, ¿quién?|¿Por qué?|¿Vino?"),
        ("ru", "Что?|Каким образом?|Когда?|В каком году?|Где?|Кем?|Почему?|Он пришёл?"),
        ("zh", "是什么？|有多少？|什么时候？|哪个？|在哪里？|是谁？|为什么？|任何人几乎都来吗？"),
    ],
)
def test_question_words(code, questions):
    language = LANGUAGES[code]
    found = [language.question_type(language.normalize(q), False) for q in questions.split("|")]
    assert found == ["what", "how", "when", "which", "where", "who", "why", "yes/no"]


@pytest.mark.parametrize(
    ("code", "question", "answer", "expected"),
    [
        ("de", "Wer sah die Stadt?", "die Mühle", "none"),
        ("de", "Welche Mühle?", "die Mühle", "partial"),
        ("zh", "北京在哪里？", "北京", "complete"),
        ("zh", "哪所大学？", "北京大学", "partial"),
        ("zh", "有多大？", "北京大学", "none"),
        ("ko", "물레방아는 어디에 있습니까?", "물레방아", "complete"),
        ("ko", "낡은 다리에서는 무엇이 보입니까?", "낡은 다리", "complete"),
        ("ko", "보리를 누가 심었습니까?", "보리가", "complete"),
        ("ko", "쌀을 누가 샀습니까?", "쌀", "complete"),
        ("ko", "다리는 어디에 있습니까?", "낡은 다리", "partial"),
        ("ko", "보리밭은 어디에 있습니까?", "보리", "none"),
        ("ko", "사는 곳은 어디입니까?", "사과", "none"),
        ("other", "Który młyn spłonął?", "stary młyn", "partial"),
    ],
)
def test_inclusion(code, question, answer, expected):
    language = LANGUAGES[code]
    assert inclusion(language.normalize(question), language.normalize(answer), language) == expected


@pytest.mark.parametrize("code", ["de", "es", "ru", "zh"])
def test_xquad(code, real, tmp_path):
    data = qgbench.prepare(f"xquad-{code}", source=real / "languages", out=tmp_path, workers=1)
    rows = list(Prepared(data).rows("test"))
    assert (len(rows), Prepared(data).splits["test"].standard) == (1190, True)
    assert any(row["paragraph"].startswith("\ufeff") for row in rows)
    for row in rows:
        assert row["paragraph"][row["answer_start"] :].startswith(row["answer"])
        assert unmask(row["masked_tokens"], row["answer_tokens"]) == row["passage_tokens"]
    gold = [row["question"] for row in rows]
    scores = qgbench.score(gold, data=data, protocols="row", allow="gold")
    row = scores.protocols["row"]
    assert [row.bleu4, row.rouge_l, row.values()["chrf"]] == pytest.approx([100] * 3)
    assert (row.meteor, f"|lang:{code}|" in row.signature) == (None, True)
    assert "for want of a form" in scores.warnings[0]
    assert len(scores.warnings) == 2  # the other is that these are the gold questions
    assert scores.interrogative_recall["yes/no"].support < 0.05 * len(rows)
    draw = random.Random(0).random
    changed = ["".join(letter for letter in text if draw() > 0.1) for text in gold]
    found = (
        qgbench.score(changed, data=data, protocols="row", metrics=["sacrebleu", "chrf"])
        .protocols["row"]
        .values()
    )
    assert found["sacrebleu"] == pytest.approx(
        sacrebleu.BLEU(trg_lang=code).corpus_score(changed, [gold]).score
    )
    assert found["chrf"] == pytest.approx(sacrebleu.corpus_chrf(changed, [gold]).score)
    other = {"de": "es", "es": "de", "ru": "zh", "zh": "ru"}[code]
    with pytest.raises(QGBenchError, match="--language"):
        qgbench.score(gold, data=f"xquad-{other}", source=real / "languages", metrics="bleu")


@pytest.fixture
def thai(tmp_path):
    rows = [
        qa(f"แมวกินปลาที่บ้าน {n}", "ปลา", "แมวกินอะไร", id=str(n), split=s)
        for n, s in enumerate(["train", "dev", "test"])
    ]
    return write_lines(tmp_path / "thai.jsonl", rows)


def test_a_file_in_a_script_without_spaces(cli, thai, tmp_path):
    data, options = tmp_path / "data", ["--column=split=split", "--out", tmp_path / "data"]
    assert "The data is in Thai" in cli("prepare", thai, *options).stderr
    assert "only in English" in cli("prepare", thai, "--language=th", *options).stderr
    row = json.loads(cli("show", data, "--json").stdout)
    assert ("".join(row["masked_tokens"]), row["passage_roots"]) == ("แมวกิน<a>ที่บ้าน0", None)
    assert "ที่" in cli("show", data).stdout
    assert "only in English" in cli("stats", data).stdout
    encoder = {"bertscore_model": save_encoder(tmp_path / "bert"), "bertscore_layer": 1}
    scores = qgbench.score(["แมวกินอะไร"], data=data, split="test", metrics="q-bleu", **encoder)
    assert scores.protocols["row"].values()["bertscore_f1"] == pytest.approx(100)
    assert "Thai: meteor, q-bleu, interrogative-recall." in scores.warnings[0]
    with pytest.raises(QGBenchError, match="reads English tokens"):
        qgbench.run_baseline("pointer", data=data, preset="smoke", out=tmp_path / "no")
    settings = {
        "weights": save_tiny(tmp_path / "t5"),
        "steps": 1,
        "evaluations": 1,
        "max_length": 4,
    }
    run = qgbench.run_baseline(
        "t5", data=data, preset="smoke", settings=settings, out=tmp_path / "run"
    )
    cli("leaderboard", "add", run.folder, "--data", data, "--board", tmp_path / "board")
    cli("leaderboard", "check", "--data", data, "--board", tmp_path / "board")
    (made,) = qgbench.generate(["แมวกิน<hl>ปลา<hl>ที่บ้าน"], run.folder, language="th")
    assert (made["context"], made["answer_start"]) == ("แมวกินปลาที่บ้าน", 6)


def test_faults_name_the_option(sample):
    for call, message in [
        (lambda: qgbench.score(["a"], ["a"], language="xx"), "Choose from: ar, de"),
        (lambda: qgbench.score(["a"], data=sample, language="de"), "sample is in English"),
        (lambda: qgbench.generate(["Es regnet."], language="de"), "a multilingual one"),
        (lambda: list(qgbench.generate(["Es regnet."], max, language="de")), "between <hl>"),
    ]:
        with pytest.raises(QGBenchError, match=message):
            call()
