"""How much input may hold. Real data stays far below each, and the manual lists them."""

# In characters.
MAX_LINE = 1 << 24
MAX_JSON_RECORD = 1 << 26
MAX_TOML = 1 << 16
MAX_PARAGRAPH = 100_000
MAX_QUESTION = 10_000

MAX_QUESTION_WORDS = 1000
MAX_CANDIDATES = 100  # a query's answers, or its selected passages; each meets all the others
MAX_FUZZY_PAIRS = 1_000_000  # the tokens of a query's answers, times those of its passages
MAX_METEOR_MATCHES = 50_000  # between one prediction and one reference; its time grows with them
MAX_QUESTIONS = 50  # that `generate` gives for an answer
MAX_DISTRACTORS = 20  # for a question
MAX_NESTING = 100
MAX_ROWS = 1_000_000  # of what is held whole: predictions, references and bad rows
MAX_PIPED_BYTES = 1 << 28
# Compressed data may unpack to the larger of these two.
MAX_UNPACKED_BYTES = 1 << 26
MAX_UNPACKED_RATIO = 200  # times its size


def question_too_long(question: str) -> str | None:
    """Say which limit a question is over, if any. They bound METEOR's time and a batch's memory."""
    if len(question) <= MAX_QUESTION_WORDS:
        return None
    words = question.split(maxsplit=MAX_QUESTION_WORDS)
    if len(words) > MAX_QUESTION_WORDS:
        return f"the question is over the limit of {MAX_QUESTION_WORDS:,} words"
    if sum(map(len, words)) > MAX_QUESTION:
        return f"the question is over the limit of {MAX_QUESTION:,} characters"
    return None
