"""The one rule that chooses the gold rows.

They are those that the user named; else the data of a run or an entry; else the references in the
predictions' own file; else `squad`. Where the metrics need no references, a file's own passages
and answers count as its references.
"""

from collections.abc import Sequence
from dataclasses import replace

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError
from qgbench.io.files import StrPath
from qgbench.io.frames import Frame, as_file
from qgbench.scoring import references
from qgbench.scoring.data_sets import DataSet
from qgbench.scoring.gold import Gold
from qgbench.scoring.own_columns import with_own_columns
from qgbench.scoring.predictions import Predictions
from qgbench.scoring.request import Request
from qgbench.text.identify import identify_language
from qgbench.text.language import Language, language_of

DEFAULT_DATA = "squad"


def choose_gold(files: Sequence[Predictions], request: Request, needs_references: bool) -> Gold:
    """Find the gold rows for all of these predictions."""
    if request.names_references and request.names_data:
        raise QGBenchError(
            "--references and --reference-field replace --data, --split, --source and --column, "
            "so give one or the other. The file of source sentences is --sources."
        )
    if request.references is None:
        return with_own_columns(_found_gold(files, request, needs_references), request, [], files)
    tables = references.read_references(request.references, request.reference_field)
    gold = in_its_language(references.gold_of_references(tables, request, files[0].ids), request)
    return with_own_columns(gold, request, tables, files)


def _found_gold(files: Sequence[Predictions], request: Request, needs_references: bool) -> Gold:
    if request.reference_field:
        return _own_references(files, request)
    if request.data is not None:
        return _of_data_set(request.data, files, request)

    makers = [file.maker for file in files if file.maker]
    if makers:
        return _of_data_set(makers[0].data, files, request)
    if not request.names_data:  # --split and --source name a part of the default data
        if any(map(references.has_own_references, files)):
            return _own_references(files, request)
        if not needs_references and references.has_own_passages(files[0], request):
            return in_its_language(references.gold_of_passages(files[0], request), request)
    return _of_data_set(DEFAULT_DATA, files, request)


def _own_references(files: Sequence[Predictions], request: Request) -> Gold:
    holders = [file for file in files if references.has_own_references(file)]
    if request.reference_field:
        holders = [file for file in holders if file.table.column("reference")]
    if not holders or holders[0].table.column("reference") == holders[0].field:
        raise QGBenchError(
            f"{files[0].origin} has no field {request.reference_field!r} beside the predictions'. "
            "Check --reference-field and --field, or give --references."
        )
    gold = references.gold_of_references([holders[0].table], request, holders[0].ids)
    for other in holders[1:]:
        theirs = references.gold_of_references([other.table], Request(), other.ids)
        by_id = dict(zip(gold.ids, gold.questions, strict=True))
        pairs = zip(theirs.ids, theirs.questions, strict=True)
        if any(by_id.get(row_id, texts) != texts for row_id, texts in pairs):
            raise QGBenchError(
                f"{holders[0].origin} and {other.origin} hold different references, so their "
                "scores can't stand together. Name the gold questions with --references or --data."
            )
    return in_its_language(gold, request)


def in_its_language(gold: Gold, request: Request) -> Gold:
    """Set the language that was named, or else the one that the text is in."""
    if request.language:
        return replace(gold, language=language_of(request.language))
    return replace(gold, language=_identified(gold))


def _of_data_set(data: StrPath | Frame, files: Sequence[Predictions], request: Request) -> Gold:
    if request.sources is not None or request.answers is not None or request.tokenize is False:
        raise QGBenchError(
            "--sources, --answers and --no-tokenize go with --references. "
            "A data set's own files are given with --source."
        )
    labels = "entity-type" in listed(request.by)
    recorded = next((file.maker.split for file in files if file.maker), None)
    ids = next((file.ids for file in files if file.ids), None)
    with as_file(data) as path:
        data_set = DataSet(path, listed(request.source), request.columns, request.language)
        split = request.split or recorded
        if split or not ids:
            gold = data_set.gold(split or data_set.usual_split, labels)
        else:
            gold = data_set.split_holding(ids, labels)
    if not gold.ids:
        raise QGBenchError(f"There are no rows in {gold.label}. Choose another with --split.")
    if not (request.language or gold.standard or recorded):
        _require_its_language(gold)
    return gold


def _require_its_language(gold: Gold) -> None:
    """Refuse data that is taken for English only because nothing named its language."""
    found = _identified(gold) if gold.language.is_english else gold.language
    if found != gold.language:
        raise QGBenchError(
            f"{gold.data} is taken to be in English, but its questions are in {found.name}. "
            f"Give --language {found.code} here, or to `qgbench prepare` if the data is prepared."
        )


def _identified(gold: Gold) -> Language:
    if gold.has_references:
        return identify_language([texts[0] for texts in gold.questions], "gold questions")
    return identify_language(gold.column("passage") or [], "passages")
