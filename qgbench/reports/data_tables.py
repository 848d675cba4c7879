"""A prepared data set's figures as tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from qgbench.data.store import Prepared
from qgbench.reports.tables import Block, Table

_STANDING = {True: "standard", False: "not standard", None: ""}


def sizes_table(data: Prepared) -> Table:
    rows = [
        [
            name,
            f"{split.fingerprint} {_STANDING[split.standard]}",
            ", ".join(f"{count:,} {reason}" for reason, count in split.dropped.items()) or "none",
            *(
                f"{n:,}"
                for n in (
                    sum(split.repaired.values()),
                    sum(split.without_span.values()),
                    split.rows,
                )
            ),
        ]
        for name, split in data.splits.items()
    ]
    return Table(["split", "fingerprint", "dropped", "mended", "no span", "rows"], rows, 3)


def statistics_blocks(figures: Mapping[str, Any]) -> Iterator[Block]:
    splits = figures["splits"]

    def table(title: str, columns: list[Mapping[str, Any]], style: str) -> Table:
        names = dict.fromkeys(name for column in columns for name in column)
        rows = [
            [name, *(format(column.get(name, 0), style) for column in columns)] for name in names
        ]
        return Table([title, *splits], rows)

    def each(key: str) -> list[Mapping[str, Any]]:
        return [split[key] for split in splits.values()]

    sizes = ("rows", "articles", "paragraphs", "answers_widened")
    counts = [
        {key.replace("_", " "): split[key] for key in sizes}
        | {f"dropped: {reason}": count for reason, count in split["dropped"].items()}
        for split in splits.values()
    ]
    yield table(figures["data"], list(counts), ",")
    lengths = [
        {name: "{mean:.1f} / {median:g} / {max}".format(**v) for name, v in split.items()}
        for split in each("lengths")
    ]
    yield table("tokens: mean / median / max", list(lengths), "")
    if any(each("question_types")):
        yield table("question type, %", each("question_types"), ".1f")
    if figures["vocabulary"]:
        yield table("transformation type, % of tokens", each("transformation_types"), ".2f")
        yield table("WT can't produce, % of", each("unproducible"), ".1f")
        yield from _vocabulary(figures["vocabulary"])
    else:
        yield "The figures for word transformation exist only in English."
    if overlap := figures["overlap"]:
        rows = [[pair, *(f"{n:,}" for n in kinds.values())] for pair, kinds in overlap.items()]
        yield Table(["rows shared", "by title", "by paragraph", "by question"], rows)


def _vocabulary(words: Mapping[str, Any]) -> Iterator[Block]:
    lists = {f"most frequent words of {words['split']}": words["top_words"]}
    if pieces := words["wordpieces"]:
        lists[f"WordPieces of {pieces['name']}"] = pieces
    yield Table(
        ["vocabulary", "size", "inflected", "%"],
        [
            [k, f"{v['size']:,}", f"{v['inflected']:,}", f"{v['share']:.2f}"]
            for k, v in lists.items()
        ],
    )
    yield (
        f"The {words['words']:,} words of {words['split']} have {words['roots']:,} roots, "
        f"{words['saved_by_roots']:.1f}% fewer."
    )
