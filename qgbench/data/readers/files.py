"""The rows of source files, with each record sent to the reader that its fields call for."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from qgbench.data.formats.detect import read_records
from qgbench.data.readers import marco, squad, table
from qgbench.data.recipes import Recipe
from qgbench.data.rows import Drop, Row
from qgbench.errors import QGBenchError


def read_rows(
    paths: Sequence[Path], recipe: Recipe, every_answer: bool = False
) -> Iterator[Row | Drop]:
    fields = [*chain(*table.COLUMNS.values()), "passage", *marco.FIELDS, *recipe.columns.values()]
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
            yield from table.table_rows(record, number, recipe.columns, every_answer)
