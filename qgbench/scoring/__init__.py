"""Scoring predictions, in four steps that `score` and `compare` share.

- Read: `predictions` opens a file, a run or an entry, and `seeds` gathers a system's files.
- Join: `gold_rule` chooses the gold rows, `join` pairs each with its prediction, and `checks`
  refuses a pairing that can't be right.
- Measure: `scorer` chooses the metrics, and `evaluation` applies them under each protocol.
- Report: `result` is the one model that tables, JSON, pages and the leaderboard read.

Nothing here imports torch or spaCy.
"""
