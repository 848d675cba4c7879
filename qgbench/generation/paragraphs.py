"""The paragraphs of documents or of a data set, which sets of pairs are made for and scored on."""

import os
from pathlib import Path

from qgbench.base.arguments import checked
from qgbench.data.recipes import is_bundled
from qgbench.generation.passages import PassagesLike, read_passages
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.request import Request
from qgbench.scoring.sets.paragraphs import Paragraphs, of_text
from qgbench.store.prepared import MANIFEST


@checked
def paragraphs(
    given: PassagesLike, *, split: str | None = None, sample: int | None = None
) -> list[dict[str, str]]:
    """List each paragraph once, as a dict of its title and its context.

    `given` is what `generate` reads, or a data set. With `sample`, they are the ones that
    `score` draws for that number.
    """
    if isinstance(given, str | os.PathLike) and (split or _is_data_set(given)):
        data_set = DataSet(given)
        whole = Paragraphs.of_split(data_set.gold(split or data_set.usual_split))
    else:
        passages = read_passages(given, {})
        rows = ({"title": each.title, "context": each.paragraph} for each in passages)
        whole = of_text(rows, Request(language="other"))
    titles = whole.gold.titles or []
    places = range(len(titles)) if sample is None else whole.sample(sample)
    return [{"title": titles[at], "context": whole.texts[at]} for at in places]


def _is_data_set(given: str | os.PathLike[str]) -> bool:
    return (is_bundled(given) and not Path(given).exists()) or (Path(given) / MANIFEST).exists()
