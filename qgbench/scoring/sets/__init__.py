"""Scoring sets of pairs whose answers the system chose, joined to the gold by paragraph.

- `rule` tells such files from predictions for given answers.
- `pairs` reads a table as pairs, and `paragraphs` chooses what they are scored against.
- `join` gives each paragraph its pairs, and `measure` makes the usual `Scores` of them.
"""
