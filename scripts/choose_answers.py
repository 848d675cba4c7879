"""Ask Flan-T5 about a sample of SQuAD's paragraphs, with each way of choosing answers.

Usage: python -m scripts.choose_answers SPLIT WAY...
It writes SPLIT.WAY.jsonl for `qgbench compare` or `qgbench leaderboard add`, with --sample 20.
"""

import sys
from pathlib import Path

import qgbench
from qgbench.io.files import write_json_lines

SAMPLE = 20

if __name__ == "__main__":
    split, *ways = sys.argv[1:]
    paragraphs = qgbench.paragraphs("squad", split=split, sample=SAMPLE)
    for way in ways:
        # The ways share a journal, so that an answer which several choose is asked about once.
        pairs = qgbench.generate(paragraphs, answers=way, resume=f".{split}.resume")
        write_json_lines(Path(f"{split}.{way}.jsonl"), pairs)
