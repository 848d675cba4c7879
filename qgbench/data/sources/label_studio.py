"""A task of Label Studio's full JSON export, as a row like those of its shorter exports."""

from typing import Any

from qgbench.data.sources.squad import objects
from qgbench.io.fields import Record


def fits(value: Any) -> bool:
    return (
        isinstance(value, dict) and isinstance(value.get("data"), dict) and "annotations" in value
    )


def flattened(record: Record) -> Record:
    place, task = record
    done = [each for each in objects(task, "annotations", place) if not each.get("was_cancelled")]
    results = [result.get("value") for each in done for result in objects(each, "result", place)]
    values = [value for value in results if isinstance(value, dict) and "text" in value]
    row = {"id": task.get("id"), **task["data"], "answer": [v for v in values if "start" in v]}
    # A question that the labeller typed is a list of texts with no place.
    typed = [v["text"][0] for v in values if isinstance(v["text"], list) and v["text"]]
    return Record(place, ({"question": typed[0]} if typed else {}) | row)
