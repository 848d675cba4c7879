import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qgbench import QGBenchError
from qgbench.text.residue import clean_question, clean_questions, first_question
from tests.text.gold_questions import gold_questions

QUESTIONS = [
    "Who mended the weir at Aldmoor?",
    'Who wrote "Is It Far?" for the fête?',
    "Why didn't the millers' guild pay $1,200 (in coin)?",
    "¿Quién reparó la presa?",
    "Πότε χτίστηκε ο μύλος;",
    "谁修好了水坝？",
    "من أصلح السد؟",
]
# Each has a place for the question.
WRAPPINGS = [
    "<think>\nWho is named? Only Ebba.\n</think>\n\n{}",
    "Who is named? Only Ebba.\n</think>\n{}",
    "<think></think>{}",
    "[THINK]Is it Ebba?[/THINK]{}",
    "<|channel|>analysis<|message|>Ebba?<|end|><|start|>assistant<|channel|>final<|message|>{}",
    "analysisWe must ask for Ebba.assistantfinal{}",
    "<think>Ebba?</think><answer>{}</answer>",
    "<question>{}</question>\n<answer>Ebba</answer>",
    "<|im_start|>user\nAsk about Ebba?<|im_end|>\n<|im_start|>assistant\n{}<|im_end|>",
    "<s>[INST] Can you ask about Ebba? [/INST] {}</s>",
    "<pad> question: {}</s><pad>",
    "[CLS] {} [SEP]",
    "\x1b[1m{}\x1b[0m",
    "Question: {}",
    "question : {}",
    "Q1: {}",
    "1) {}",
    "**Generated question:** {}",
    "**Question**: {}",
    "**Question: {}**",
    "### Question\n\n{}",
    "Question:\n{}",
    "Frage: {}",
    "问题：{}",
    "**{}**",
    "*{}*",
    "`{}`",
    "- {}",
    "> {}",
    "“{}”",
    "«{}»",
    "'{}'",
    '"{}"',
    "Sure! Here is a question: {}",
    'Sure, here\'s a question whose answer is "Ebba": {}',
    "Based on the passage, a suitable question would be: {}",
    "Certainly!\n\n**{}**\n\nWould you like another?",
    "Voici une question : {}",
    "Ορίστε μια ερώτηση:\n{}",
    "Tässä on kysymys:\r\n\r\n{}",
    "The passage is about a weir.\n\n{}",
    "Question: Is it Ebba?\nToo easy.\nFinal question: {}",
    "{}\nAnswer: Ebba",
    "{}\nA) Ebba\nB) Nils",
    "{}\n\nThis asks for Ebba.",
    "Answer: Ebba\nQuestion: {}",
    "Context: Ebba did it. Or did she?\nQuestion: {}\nAnswer: Ebba",
    "question: {}, answer: Ebba",
    "answer: Ebba, question: {}",
    "Q: {} A: Ebba",
    "```\n{}\n```",
    "**Question**\n{}",
    "I'd be happy to help! Here's one: {}",
    "<analysis>Is it Ebba?</analysis>\n{}",
    "Thinking...\nIs it Ebba?\n...done thinking.\n\n{}",
    "$\\boxed{{\\text{{{}}}}}$",
    "<p>{}</p>",
    "{} <sep> And why? <sep>",
    "[CLS] Ebba [SEP] {} [SEP]",
    "</s>en_XX {}</s>",
    "eng_Latn {} [END]",
    "Here is a question:\\n\\n**{}**",
    "Here you go:\n```text\n{}\n```\nI hope that helps.",
]
ENCODINGS = [
    json.dumps,
    repr,
    html.escape,
    lambda text: repr(text.encode()),
    lambda text: '"' + text.replace('"', '""') + '"',
    lambda text: json.dumps([text, "And why?"]),
    lambda text: json.dumps({"answer": "Ebba of the old mill by the weir", "question": text}),
    lambda text: json.dumps({"questions": [{"question": text}]}, indent="\t"),
    lambda text: json.dumps({"question": text, "answer": "Ebba"})[:-4],
    lambda text: json.dumps({"output": f"<think>Ebba?</think>{text}"}),
    lambda text: f"Here it is:\n```json\n{json.dumps({'question': text})}\n```",
    lambda text: str({"question": "Is this the gold one?", "prediction": text}),
    lambda text: str([{"generated_text": f"question: {text}"}]),
]
CLEAN = [
    "1901 was what?",
    "1. FC Aldmoor gewann wann?",
    '"Dawn" is whose "song"',
    "“晨曦”的作者是“谁”",
    "'Dawn' is whose 'song'",
    "Star Barges: who made it?",
    "Who asked the question: is it far?",
    "True or false: the weir held?",
    "OK! magazine is sold where?",
    "Is C## a note, and is 2**3 more than 3**2?",
    "What do **kwargs and **args hold?",
    "# of mills in aldmoor",
    "When was Ġgantija built?",
    "what do ##ed <unk> see ?",
    "[Blank] mended the weir?",
    "(Who mended it?)",
    "Who mended it? And why?",
    "Who mended\nthe weir?",
    "Who\r\nsaw\n\nthe\u2028\nstorm?",
    "Ebba has three sacks.\nHow many are left?",
    "Which of these is a mill:\nAldmoor or Brae?",
    "What does this print?\n```python\nprint(1)\n```",
    "What does the <s> tag do?",
    "What is the [CLS] token for?",
    "Which models write `<think>`?",
    'What does {"question": "x"} parse to?',
    "What does \\n stand for?",
    "Fill in the blank:\nEbba mended the ____.",
    "Consider this weir:\nIt is 3 m high.\nHow high is it in feet?",
    "What does &#39; stand for?",
    "Q. E. D. stands for what?",
    "这是什么问题：水还是电？",
    "  Who mended it? ",
    "",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapping_is_removed_in_any_language(wrapping):
    replies = [wrapping.format(question) for question in QUESTIONS]
    assert list(map(clean_question, replies)) == QUESTIONS
    assert list(map(first_question, replies)) == QUESTIONS
    assert clean_questions(replies).texts == QUESTIONS


@pytest.mark.parametrize("encode", ENCODINGS)
def test_an_encoded_question_is_decoded(encode):
    assert clean_questions(list(map(encode, QUESTIONS))).texts == QUESTIONS


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ("▁Who ▁mend ed ▁it ?", "Who mended it?"),
        ("▁Who mended it?", "Who mended it?"),
        ("who men@@ ded it ?", "who mended it ?"),
        ("isn &apos;t it well @-@ known ?", "isn 't it well-known ?"),
        ("1. Who mended it?\n2. Who broke it?", "Who mended it?"),
        ("Who mended **the weir**? (Answer: Ebba)", "Who mended the weir?"),
        ("Here is a query:\nweir repair cost\nAnswer: £40", "weir repair cost"),
        ("<think>Who is named? Perhaps", ""),
        ("Question:", ""),
        ("Question 1 - Who mended it?", "Who mended it?"),
        ("Q. Who mended it?", "Who mended it?"),
        ("Thought: is it Ebba?\nFinal answer: Who mended it?", "Who mended it?"),
        ("Who mended it?\nFinal answer: Ebba", "Who mended it?"),
        ("Who mended it?\\nAnswer: Ebba", "Who mended it?"),
        ('"Who mended it?" Let me know if you need more!', "Who mended it?"),
        ("Who mended <hl> the weir <hl> in May?", "Who mended the weir in May?"),
    ],
)
def test_other_residue(reply, question):
    assert clean_question(reply) == question


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("q{n}\t{question}", "columns of ids or scores"),
        ("H-{n}\t-0.5\t{question}", "columns of ids or scores"),
        ("{n}. {question}", "ids or numbers"),
        ("57be28{n},{question}", "ids or numbers"),
        ("Result: {question}", "a label"),
        ("- {question}", "a label"),
        ("{question} Answer: Ebba", "an answer"),
    ],
)
def test_what_only_a_whole_file_shows(line, kind):
    questions = ["name the miller?", "in 1901, who left?", "to whom?"]
    lines = [line.format(n=n, question=question) for n, question in enumerate(questions)]
    assert clean_questions(lines) == (questions, {kind: [0, 1, 2]})
    assert clean_question(lines[0]) == lines[0]


@pytest.mark.parametrize(
    "texts",
    [
        ["h1n1 symptoms", "401k limits", "b12 dosage"],
        ["1901 was what?", "1902 was what?", "1903 was what?", "1903 was when?"],
        ["True or false: it held?", "True or false: it broke?", "True or false: it rained?"],
    ],
)
def test_questions_that_merely_start_alike_are_untouched(texts):
    assert clean_questions(texts) == (texts, {})


def test_the_pieces_of_a_file_are_joined():
    assert clean_questions(["who mend ##ed it ?", "ald ##moor ?"]).texts == [
        "who mended it ?",
        "aldmoor ?",
    ]
    assert clean_questions(["Who Ġmend ed Ġit ?"]).texts == ["Who mended it?"]


def test_the_cleaned_rows_are_counted_by_kind():
    cleaned = clean_questions(["Who?", "Q: Why?</s>", "How?</s>"])
    assert cleaned.rows_by_kind == {"special tokens": [1, 2], "a label": [1]}
    assert cleaned.rows == [1, 2]


@pytest.mark.parametrize("line", ["Who?\tWhy?", '{"mine": "Who?", "gold": "Why?"}'])
def test_a_row_with_two_questions_is_refused(line):
    with pytest.raises(QGBenchError, match="Row 1 has two questions"):
        clean_questions([line])


@pytest.mark.parametrize("question", CLEAN)
def test_a_clean_question_is_untouched(question):
    assert clean_questions([question]) == ([question], {})


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ("Who mended it? Ebba did. Who broke it?", "Who mended it?"),
        ("who mended it? who broke it?", "who mended it?"),
        (" Who mended it?\nPassage: The weir", "Who mended it?"),
        ('"Who mended it?" is a fair question.', '"Who mended it?" is a fair question.'),
        ("Who wrote Is It Far? for the fair? Nils.", "Who wrote Is It Far? for the fair?"),
        ('Who wrote "Far? Near?" in May? Nils.', 'Who wrote "Far? Near?" in May?'),
        ("Πότε χτίστηκε; Το 1874.", "Πότε χτίστηκε;"),
        ("The weir broke; who mended it?", "The weir broke; who mended it?"),
        ("谁修好了水坝？答案是埃巴。", "谁修好了水坝？"),
        ("Name the miller.\nEbba", "Name the miller."),
    ],
)
def test_a_reply_that_runs_on_is_cut_after_its_question(reply, question):
    assert first_question(reply) == question


FRAGMENTS = [
    *"ab1 ?:.\"'“”*`{}[]\n\t\\",
    "Question",
    "Answer",
    "<think>",
    "</think>",
    "</s>",
    "```",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text())
def test_cleaning_twice_changes_nothing(text):
    once = clean_question(text)
    assert clean_question(once) == once
    assert "\n" not in first_question(text)


def test_every_real_gold_question_is_untouched(real):
    files = gold_questions(real)
    assert sum(map(len, files.values())) > 190_000
    for name, questions in files.items():
        assert clean_questions(questions) == (questions, {}), name
