"""Clauses against key phrases on FairytaleQA's dev split: which match the teachers' "why" answers?

Usage: python scripts/why_answers.py [--ask], after `qgbench prepare fairytaleqa`.
With --ask, Flan-T5 also asks about 20 sections each way, and its questions are counted.
"""

import random
import sys

import qgbench
from qgbench.metrics.answerability import answer_scores

SECTIONS = 20
MATCH = 50  # F1


def answers_only(passage, answer):
    """A model whose questions no filter drops."""
    return f"What is q{hash(answer) % 10**9}?"


def main():
    rows = qgbench.load("fairytaleqa", "dev", columns=["paragraph", "question", "answer"])
    why = rows[rows.question.str.match("(?i)why")]
    print(f"Teachers ask why in {len(why)} of {len(rows):,} questions.")
    sections = list(dict.fromkeys(rows.paragraph))
    for way in ("key-phrases", "mixed"):
        chosen = {}
        for each in qgbench.generate(sections, answers_only, answers=way):
            chosen.setdefault(each["context"], []).append(each["answer"])
        matched = sum(
            answer_scores(row.answer, chosen.get(row.paragraph, ["?"]))[1] >= MATCH
            for row in why.itertuples()
        )
        print(f"{way}: {matched} of their answers are matched ({matched / len(why):.1%}).")
        if "--ask" in sys.argv:
            asked = list(qgbench.generate(random.Random(0).sample(sections, SECTIONS), answers=way))
            count = sum(each["question"].lower().startswith("why") for each in asked)
            print(f"{way}: {count} of {len(asked)} questions ask why.")


if __name__ == "__main__":
    main()
