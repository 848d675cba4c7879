"""People's judgements of questions.

A blind study of two systems: `sheets` writes and reads the raters' sheets, and `verdicts` counts
them. Metrics against ratings: `ratings` reads them, `measuring` scores their questions, and
`correlate` relates the two through `agreement` and `coefficients`.
"""
