"""A language model as a judge of questions.

`rubric` holds what it is asked, `served` and `local` ask a server or a Hugging Face model, `cache`
keeps their verdicts, and `judge` is the metric.
"""
