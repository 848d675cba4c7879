"""What a user should hear about a data set that has just been prepared."""

from collections.abc import Iterator

from qgbench.base.errors import counted
from qgbench.data.lots import passage_key
from qgbench.data.sources.zhou import UNTRACED
from qgbench.data.store import Prepared
from qgbench.data.tally import by_kind
from qgbench.store.prepared import MANIFEST


def notices(data: Prepared) -> Iterator[str]:
    yield from data.manifest.recipe.notes
    if not data.language.is_english:
        yield (
            f"The data is in {data.language.name}. Tags, roots, types and placeholders exist only "
            "in English, and are left null."
        )
    for split in data.splits:
        yield from _of_split(data, split)
    yield from _of_shared_passages(data)


def _of_split(data: Prepared, name: str) -> Iterator[str]:
    split = data.splits[name]
    files = [file for source in split.from_ for file in data.manifest.sources[source]]
    if split.standard is None and any(file.official is False for file in files):
        yield f"{name} isn't from the official file, and has no fingerprint to check."
    if split.difference:
        yield split.difference
    if split.repaired:
        yield f"Mended in {name}: {by_kind(split.repaired)}."
    if split.without_span:
        yield f"Kept without a span in {name}: {by_kind(split.without_span)}."
    if untraced := split.dropped.get(UNTRACED):
        yield f"Left out of {name}: {counted(untraced, 'line')} that SQuAD lacks."
    if split.bad_rows:
        manifest = data.folder / MANIFEST
        yield f"Bad rows left out of {name}: {len(split.bad_rows)}. {manifest} lists them."


def _of_shared_passages(data: Prepared) -> Iterator[str]:
    """A file's own splits are obeyed even where they overlap, since others may rely on them."""
    rules = data.manifest.recipe
    if not rules.one_file or rules.split_by_lot or "train" not in data.splits:
        return
    trained_on = {passage_key(row["passage"]) for row in data.rows("train", ["passage"])}
    for split in (name for name in data.splits if name != "train"):
        keys = (passage_key(row["passage"]) for row in data.rows(split, ["passage"]))
        if shared := sum(key in trained_on for key in keys):
            yield (
                f"The file's own splits put the passage of {counted(shared, f'{split} row')} in "
                "train too. To split it by lot, with no passage on two sides, pass --column split="
            )
