"""A folder that holds one table as numbered files, or as a set of them for each split."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from qgbench.base.errors import QGBenchError, some
from qgbench.io.columns import split_named

_TABLE_FILE = re.compile(
    r"[^._].*\.(jsonl?|ndjson|csv|tsv|txt|parquet|xlsx|xls|ods)(\.gz)?", re.IGNORECASE
)
_NOT_DATA = re.compile(r"(readme|licen[cs]e|dataset_infos?|state)\.", re.IGNORECASE)
# Hugging Face writes train-00001-of-00004, perhaps with a hash after it.
_ONE_OF = re.compile(r"(?P<stem>.*?)(?P<number>\d+)-of-(?P<total>\d+)(?:-\w+)?(?P<suffix>\..*)")
# Spark and Dask write part-00001 and part.1, perhaps with a job's id after it. They count from 0.
_PART = re.compile(r"(?P<stem>part[-.])(?P<number>\d+)(?:-[\w-]+)?(?P<suffix>\..*)")
_NUMBERED = re.compile(r"(?P<stem>.*?)(?P<number>\d+)(?P<suffix>(?:\.[A-Za-z]\w*)+)")


def shard_files(folder: Path) -> list[tuple[Path, str | None]]:
    """List a folder's shards in order, each with the split that its name gives, if any."""
    sets = _sets(path for path in folder.iterdir() if is_table_file(path))
    if not sets:
        raise QGBenchError(
            f"{folder} is a folder with no table in it. Give a file, or a folder of shards."
        )
    splits = [_split_of(files[0]) for files in sets]
    if len(sets) > 1 and (None in splits or len(set(splits)) < len(splits)):
        raise QGBenchError(
            f"{folder} is a folder whose files aren't the shards of one table: "
            f"{some([files[0].name for files in sets])}. Give the file that you mean."
        )
    if len(sets) == 1:
        return [(path, None) for path in in_order(sets[0])]
    return [
        (path, split) for files, split in zip(sets, splits, strict=True) for path in in_order(files)
    ]


def files_of(path: Path) -> list[Path]:
    """List the files that a table is read from: itself, or its folder's shards."""
    return [shard for shard, _ in shard_files(path)] if path.is_dir() else [path]


def is_shard(path: Path) -> bool:
    """Whether the file's name says that it is one of several."""
    return bool(_ONE_OF.fullmatch(path.name) or _PART.fullmatch(path.name))


def in_order(files: Sequence[Path]) -> list[Path]:
    """Sort one set of shards by their numbers, and refuse it if any is missing or doubled."""
    by_number: dict[int, Path] = {}
    totals = set()
    for path in sorted(files):
        found = _parts(path)
        if not found:
            return sorted(files)
        first = by_number.setdefault(int(found["number"]), path)
        if first != path:
            raise QGBenchError(f"{first} and {path.name} are the same shard. Keep only one.")
        if "total" in found.groupdict():
            totals.add(int(found["total"]))
    if len(totals) > 1:
        raise QGBenchError(f"{files[0].parent} mixes shards of different sets. Keep only one set.")
    _refuse_gaps(by_number, totals.pop() if totals else None)
    return [by_number[number] for number in sorted(by_number)]


def _refuse_gaps(by_number: dict[int, Path], total: int | None) -> None:
    lowest, highest = min(by_number), max(by_number)
    example = by_number[lowest]
    if total is None and len(by_number) == 1 and not is_shard(example):
        return  # a lone file that happens to have a number in its name
    if total is not None:
        first = 1 if highest == total else 0
        expected = range(first, first + total)
    else:
        first = 0 if lowest == 0 or _PART.fullmatch(example.name) else 1
        expected = range(first, highest + 1)
    missing = next((number for number in expected if number not in by_number), None)
    if missing is not None:
        raise QGBenchError(
            f"{example.parent} lacks shard {missing} of the set that {example.name} belongs to: it "
            f"has {len(by_number):,} of {expected.stop - first:,}. Fetch the rest."
        )


def is_table_file(path: Path) -> bool:
    is_data = _TABLE_FILE.fullmatch(path.name) and not _NOT_DATA.match(path.name)
    return bool(is_data) and path.is_file()


def _parts(path: Path) -> re.Match[str] | None:
    name = path.name
    return _ONE_OF.fullmatch(name) or _PART.fullmatch(name) or _NUMBERED.fullmatch(name)


def _sets(files: Iterable[Path]) -> list[list[Path]]:
    """Group the files whose names differ only in their numbers."""
    sets = defaultdict(list)
    for path in sorted(files):
        found = _parts(path)
        key = found["stem"] + found["suffix"] if found else path.name
        sets[key.removesuffix(".gz"), bool(found)].append(path)
    return list(sets.values())


def _split_of(path: Path) -> str | None:
    splits = {split_named(word) for word in re.findall(r"[A-Za-z]+", path.name)} - {None}
    return splits.pop() if len(splits) == 1 else None
