"""A task of Label Studio's full JSON export, as a row like those of its shorter exports."""

from typing import Any

from qgbench.data.sources.squad import objects
from qgbench.io.fields import Record


def flattened(record: Record) -> Record:
    """Turn a task into a flat row. Any other record is returned as it is."""
    place, task = record
    if not (
        isinstance(task, dict) and isinstance(task.get("data"), dict) and "annotations" in task
    ):
        return record
    labels = _labels(task, place)
    marked = [label for label in labels if "start" in label]
    row = {"id": task.get("id"), **task["data"], "answer": marked}
    # A question that the labeller typed is a list of texts with no place.
    for label in labels:
        if isinstance(label["text"], list) and label["text"]:
            row.setdefault("question", label["text"][0])
    return Record(place, row)


def _labels(task: dict[str, Any], place: str) -> list[dict[str, Any]]:
    """List the results with a text, of the annotations that weren't cancelled."""
    values = [
        result.get("value")
        for annotation in objects(task, "annotations", place)
        if not annotation.get("was_cancelled")
        for result in objects(annotation, "result", place)
    ]
    return [value for value in values if isinstance(value, dict) and "text" in value]
