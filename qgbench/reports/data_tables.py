"""A prepared data set's figures as tables."""

from collections.abc import Callable, Iterator, Mapping
from operator import itemgetter
from typing import Any

from qgbench.data.store import Prepared
from qgbench.reports.tables import Block, Table

_STANDING = {True: "standard", False: "not standard", None: ""}


def sizes_table(data: Prepared) -> Table:
    """Say what became of each split's source rows."""
    rows = []
    for name, split in data.splits.items():
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in split.dropped.items())
        mended = sum(split.repaired.values())
        without_span = sum(split.without_span.values())
        fingerprint = f"{split.fingerprint} {_STANDING[split.standard]}"
        counts = (f"{count:,}" for count in (mended, without_span, split.rows))
        rows.append([name, fingerprint, dropped or "none", *counts])
    return Table(["split", "fingerprint", "dropped", "mended", "no span", "rows"], rows, 3)


def statistics_blocks(figures: Mapping[str, Any]) -> Iterator[Block]:
    """Lay out all that `qgbench stats` prints."""
    splits = figures["splits"]

    def table(title: str, column_of: Callable[[Any], Mapping[str, Any]], style: str) -> Table:
        """Give a column for each split, and a row for each name that any of them has."""
        columns = [column_of(split) for split in splits.values()]
        names = dict.fromkeys(name for column in columns for name in column)
        rows = [
            [name, *(format(column.get(name, 0), style) for column in columns)] for name in names
        ]
        return Table([title, *splits], rows)

    yield table(figures["data"], _sizes, ",")
    yield table("tokens: mean / median / max", _lengths, "")
    if any(split["question_types"] for split in splits.values()):
        yield table("question type, %", itemgetter("question_types"), ".1f")
    if figures["vocabulary"]:
        yield table("transformation type, % of tokens", itemgetter("transformation_types"), ".2f")
        yield table("WT can't produce, % of", itemgetter("unproducible"), ".1f")
        yield from _vocabulary(figures["vocabulary"])
    else:
        yield "The figures for word transformation exist only in English."
    if overlap := figures["overlap"]:
        rows = [[pair, *(f"{n:,}" for n in kinds.values())] for pair, kinds in overlap.items()]
        yield Table(["rows shared", "by title", "by paragraph", "by question"], rows)


def _sizes(split: Mapping[str, Any]) -> dict[str, int]:
    keys = ("rows", "articles", "paragraphs", "answers_widened")
    sizes = {key.replace("_", " "): split[key] for key in keys}
    return sizes | {f"dropped: {reason}": count for reason, count in split["dropped"].items()}


def _lengths(split: Mapping[str, Any]) -> dict[str, str]:
    return {
        part: "{mean:.1f} / {median:g} / {max}".format(**lengths)
        for part, lengths in split["lengths"].items()
    }


def _vocabulary(words: Mapping[str, Any]) -> Iterator[Block]:
    lists = {f"most frequent words of {words['split']}": words["top_words"]}
    if pieces := words["wordpieces"]:
        lists[f"WordPieces of {pieces['name']}"] = pieces
    rows = [
        [name, f"{each['size']:,}", f"{each['inflected']:,}", f"{each['share']:.2f}"]
        for name, each in lists.items()
    ]
    yield Table(["vocabulary", "size", "inflected", "%"], rows)
    yield (
        f"The {words['words']:,} words of {words['split']} have {words['roots']:,} roots, "
        f"{words['saved_by_roots']:.1f}% fewer."
    )
