"""The one cleaner of what models and tools leave around a question.

`marks` removes special tokens and reasoning, `wrappers` unwraps JSON, fences and quotes, `chat`
finds the question in a model's prose, `columns` removes what only a whole file reveals, and
`cleaner` applies them in order.
"""

from qgbench.text.residue.cleaner import Cleaned, clean_question, clean_questions, first_question

__all__ = ["Cleaned", "clean_question", "clean_questions", "first_question"]
