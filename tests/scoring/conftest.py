import pytest

from tests.helpers import one_split_recipe, qa, write_lines

RAIN, SHIP = "Aho forecast the storm in 1901.", "The ship sank near Oslo."
ROWS = [
    qa(f"{RAIN} {SHIP}", "Aho", "Who forecast the storm?", id="a"),
    qa(f"{RAIN} {SHIP}", "1901", "In which year did that forecast come out?", id="b"),
    qa(f"{RAIN} {SHIP}", "near Oslo", "Where did the ship sink?", id="c"),
]


@pytest.fixture
def tiny(tmp_path):
    """A recipe with a three-row test split, of which two rows share a sentence."""
    return one_split_recipe(write_lines(tmp_path / "rows.jsonl", ROWS))


@pytest.fixture
def gold():
    return {row["id"]: row["question"] for row in ROWS}
