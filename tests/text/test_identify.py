import pytest

from qgbench import QGBenchError
from qgbench.text.identify import identify_language
from tests.text.gold_questions import gold_questions

QUESTIONS = {
    "ar": "من بنى الطاحونة القديمة قرب النهر؟",
    "de": "Wer hat die alte Mühle am Fluss gebaut?",
    "el": "Ποιος έχτισε τον παλιό μύλο;",
    "en": "Who built the old mill at Žižkov?",
    "es": "¿Quién construyó el viejo molino junto al río?",
    "fr": "Qui a construit le vieux moulin près de la rivière ?",
    "hi": "नदी के पास पुरानी चक्की किसने बनाई थी?",
    "it": "Chi ha costruito il vecchio mulino vicino al fiume?",
    "ja": "川のそばの古い水車小屋を建てたのは誰ですか？",
    "ko": "강가의 방앗간은 누가 지었습니까?",
    "nl": "Wie heeft de oude molen bij de rivier gebouwd?",
    "pt": "Quem construiu o velho moinho que fica à beira do rio?",
    "ro": "Cine a construit vechea moară de lângă râu?",
    "ru": "Кто построил старую мельницу у реки?",
    "th": "ใครสร้างโรงสีเก่า",
    "tr": "Nehrin yanındaki eski değirmeni kim yaptı?",
    "vi": "Ai đã xây cối xay cũ bên sông?",
    "zh": "是谁？",
    "other": "Kto zbudował stary młyn nad rzeką?",
}


@pytest.mark.parametrize(("code", "question"), QUESTIONS.items())
def test_one_question_tells_its_language(code, question):
    assert identify_language([question]).code == code


@pytest.mark.parametrize(
    "texts",
    [
        ["Siapa yang membangun kincir itu?", "Di mana sungai itu?", "Apa yang dijual di sana?"],
        ["Tko je sagradio mlin?", "Gdje je most?", "Što se tamo prodaje?"],
    ],
)
def test_a_language_with_close_kin_is_not_taken_for_english(texts):
    assert identify_language(texts).code == "other"


@pytest.mark.parametrize("texts", [[], [""], ["a b c ?"], ["ibuprofen dosage", "oslo weather"]])
def test_text_in_no_plain_language_is_english(texts):
    assert identify_language(texts).is_english


def test_a_mixture_is_refused_but_a_stray_row_is_not():
    with pytest.raises(QGBenchError, match=r"references .* English and German.* --language"):
        identify_language([QUESTIONS["en"]] * 4 + [QUESTIONS["de"]] * 3, "references")
    assert identify_language([QUESTIONS["de"]] * 9 + [QUESTIONS["en"]]).code == "de"


def test_real_questions_tell_their_language_in_files_and_by_tens(real):
    for name, questions in gold_questions(real).items():
        code = name.split(".")[1] if name.startswith("xquad") else "en"
        tens = [questions[at : at + 10] for at in range(0, min(len(questions), 300), 10)]
        assert {identify_language(part).code for part in [questions, *tens]} == {code}, name
