"""The check of wrong options: how many right answers get through, and how many wrong ones are lost?

Usage: python scripts/wrong_options.py DATA [--tuning], where DATA is the folder of real data that
docs/development.md describes. Each data set is halved, by article where it has them. The check was
tuned on one half, and without --tuning this measures the other.
"""

import csv
import gzip
import json
import random
import sys
from pathlib import Path

import torch
from scipy.stats import binomtest

from qgbench.generation.evidence import Evidence
from qgbench.generation.option_check import OptionCheck
from qgbench.metrics.answerability import answer_scores
from qgbench.text.sentences import sentence_spans

QUESTIONS = {"SciQ": 150, "OneStopQA": 50}


def item(context, question, answer, start=None):
    if start is None and (found := context.lower().find(answer.lower())) >= 0:
        start = found
    return {"context": context, "question": question, "answer": answer, "answer_start": start}


def squad(data, half):
    """Yield each question with its first answer as the key, and the others that differ from it."""
    articles = json.loads((data / "squad/dev-v1.1.json").read_text(encoding="utf-8"))["data"]
    for article in articles[half::2]:
        for paragraph in article["paragraphs"]:
            for qa in paragraph["qas"]:
                key, *others = qa["answers"]
                texts = dict.fromkeys(each["text"] for each in others)
                differing = [text for text in texts if not answer_scores(text, [key["text"]])[0]]
                asked = item(paragraph["context"], qa["question"], key["text"], key["answer_start"])
                if differing:
                    yield asked, differing


def sciq(data, half):
    with gzip.open(data / "quiz/sciq-valid.csv.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["support"].strip()]
    for row in rows[half::2]:
        wrong = [row[f"distractor{number}"] for number in (1, 2, 3)]
        yield item(row["support"], row["question"], row["correct_answer"]), wrong


def onestop(data, half):
    with gzip.open(data / "quiz/onestopqa.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if row["level"] == "Adv"]
    titles = sorted({row["title"] for row in rows})[half::2]
    for row in rows:
        if row["title"] in titles:
            yield item(row["context"], row["question"], row["answer"]), row["distractors"]


def with_a_wrong_key(cases):
    """Offer the right answer beside a key that is wrong, so that only reading can tell."""
    for question, wrong in cases:
        yield question | {"answer": wrong[-1], "answer_start": None}, [question["answer"]]


def passed(check, question, options):
    return len(check.wrong(question, options, Evidence([question["context"]])))


def passed_from_elsewhere(check, question, options):
    """Make each sentence a paragraph, so that no other sentence is in the question's own."""
    text, start = question["context"], question["answer_start"]
    spans = sentence_spans(text)
    first, last = next(span for span in spans if start < span[1])
    alone = question | {"context": text[first:last], "answer_start": max(0, start - first)}
    return len(check.wrong(alone, options, Evidence(text[slice(*span)] for span in spans)))


def report(name, count, total):
    low, high = binomtest(count, total).proportion_ci()
    print(f"{name}: {count} of {total:,}, {count / total:.1%} ({low:.1%} to {high:.1%})")


def main(data, half):
    check = OptionCheck(torch.device("cpu"))

    def tally(cases, count=passed):
        cases = list(cases)
        return sum(count(check, *case) for case in cases), sum(len(each) for _, each in cases)

    report("SQuAD, other right answers that pass", *tally(squad(data, half)))
    report("The same, from other paragraphs", *tally(squad(data, half), passed_from_elsewhere))
    for name, read in [("SciQ", sciq), ("OneStopQA", onestop)]:
        cases = random.Random(0).sample(list(read(data, half)), QUESTIONS[name])
        report(f"{name}, right answers that pass", *tally(with_a_wrong_key(cases)))
        kept, total = tally(cases)
        report(f"{name}, wrong options that are lost", total - kept, total)


if __name__ == "__main__":
    main(Path(sys.argv[1]), 0 if "--tuning" in sys.argv else 1)
