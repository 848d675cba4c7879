"""From passages and answers to ranked questions.

A `Generator` is a network under our beam search or sampling, a server, or a user's function.
`Predictor` is the one loop that drives them all, and keeps their questions in a journal.
"""
