"""The rows of source files, with each record sent to the reader that its fields call for."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.data.recipes import Recipe
from qgbench.data.rows import Drop, Row
from qgbench.data.sources import flat, marco, squad
from qgbench.io.formats import read_records


def read_rows(
    paths: Sequence[Path], recipe: Recipe, every_answer: bool = False
) -> Iterator[Row | Drop]:
    fields = [*chain(*flat.COLUMNS.values()), "passage", *marco.FIELDS, *recipe.columns.values()]
    records = chain.from_iterable(read_records(path, fields) for path in paths)
    for number, record in enumerate(records, 1):
        if not isinstance(record.value, dict):
            raise QGBenchError(
                f"{record.place}: expected a record with a context, a question and an answer, "
                f"not {record.value!r:.40}. Give SQuAD JSON, JSON Lines, CSV, TSV or Parquet."
            )
        if "paragraphs" in record.value:
            yield from squad.article_rows(record, number, every_answer)
        elif "passages" in record.value and "query" in record.value:
            yield marco.query_row(record, number, recipe.answer_match == "fuzzy")
        else:
            yield from flat.table_rows(record, number, recipe.columns, every_answer)
