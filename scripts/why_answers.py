"""Clauses against key phrases on FairytaleQA's dev split: which match the teachers' "why" answers?

Usage: python scripts/why_answers.py DATA, the folder of real data that docs/development.md names.
"""

import sys
from collections import defaultdict
from itertools import count
from pathlib import Path

import qgbench
from qgbench.data.sources import fairytale
from qgbench.metrics.answerability import answer_scores

MATCH = 50  # F1


def main(data):
    files = fairytale.question_files(data / "domains/fairytaleqa-val-test.tar.gz")
    dev = [row for file in files if file.parent.name == "val" for row in fairytale.story_rows(file)]
    why = [row for row in dev if row.question.lower().startswith("why")]
    print(f"Teachers ask why in {len(why)} of {len(dev):,} questions.")
    sections = list(dict.fromkeys(row.paragraph for row in why))
    numbers = count()
    for way in ("key-phrases", "mixed"):
        chosen = defaultdict(list)
        for each in qgbench.generate(sections, lambda *_: f"Q{next(numbers)}?", answers=way):
            chosen[each["context"]].append(each["answer"])
        scores = [answer_scores(row.answer, chosen[row.paragraph] or ["?"])[1] for row in why]
        matched = sum(score >= MATCH for score in scores)
        print(f"{way}: {matched} of their answers are matched ({matched / len(why):.1%}).")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
