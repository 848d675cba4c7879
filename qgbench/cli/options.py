"""Options that several commands share."""

import tomllib
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
source_option = click.option(
    "--source",
    multiple=True,
    metavar="PATH",
    help="A source file or folder to use instead of downloading, or NAME=PATH. Repeatable.",
)
reader_option = click.option(
    "--reader",
    metavar="MODEL",
    help="The extractive QA model that checks answerability.  "
    "[default: distilbert/distilbert-base-cased-distilled-squad]",
)
language_option = click.option(
    "--language", metavar="CODE", help="Such as de or zh.  [default: the data's own, or en]"
)
device_option = click.option(
    "--device", help="cpu, cuda or cuda:N.  [default: cuda if there is one]"
)
format_option = click.option(
    "--format",
    "style",
    type=click.Choice(["table", "markdown", "latex"]),
    default="table",
    help="How to print tables.",
)


def _paths(ctx: click.Context, param: click.Parameter, value: tuple[str, ...]) -> list[Path] | None:
    return list(map(Path, value)) or None


def _pairs(ctx: click.Context, param: click.Parameter, items: Iterable[str]) -> dict[str, str]:
    if malformed := [item for item in items if "=" not in item]:
        raise click.BadParameter(f"'{malformed[0]}' isn't of the form {param.metavar}.")
    return {key.strip(): value for key, _, value in (item.partition("=") for item in items)}


def _typed_pairs(
    ctx: click.Context, param: click.Parameter, items: Iterable[str]
) -> dict[str, Any]:
    return {key: _typed(value) for key, value in _pairs(ctx, param, items).items()}


def _typed(value: str) -> Any:
    """A number, true, false or a list as TOML writes it; anything else is text."""
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return {"True": True, "False": False}.get(value, value)


set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_typed_pairs,
    metavar="KEY=VALUE",
    help="Override a setting of the model. Repeatable.",
)


def column_option(roles: str) -> Callable[[F], F]:
    return click.option(
        "--column",
        "columns",
        multiple=True,
        callback=_pairs,
        metavar="ROLE=NAME",
        help=f"Your table's name for {roles}. Repeatable.",
    )


_GOLD_OPTIONS = [
    click.option(
        "--data", help="A data set's name, folder, recipe or file.  [default: a run's, or squad]"
    ),
    click.option("--split", help="train, dev, test, or all of a file.  [default: by the ids]"),
    source_option,
    column_option("context, question, answer, answer_start, id or split, with --data FILE"),
    click.option(
        "--references",
        multiple=True,
        callback=_paths,
        metavar="FILE...",
        help="Gold questions instead of a data set, in any format of predictions.",
    ),
    click.option(
        "--reference-field",
        metavar="NAME",
        help="The field with the gold questions: in --references, or else beside the predictions.",
    ),
    click.option("--sources", metavar="FILE", help="With --references: each row's sentence."),
    click.option("--answers", metavar="FILE", help="With --references: each row's answer."),
    click.option("--field", metavar="NAME", help="The field or column with the predictions."),
    click.option(
        "--strip-residue",
        is_flag=True,
        help="Remove ids, quotes, prefixes, special tokens and piece marks around the questions.",
    ),
    language_option,
    click.option("--subset", is_flag=True, help="Take only the rows whose ids are given."),
]
_SCORING_OPTIONS = [
    click.option(
        "--tokenize",
        is_flag=True,
        default=None,
        help="With --references: lower-case and tokenise both sides.",
    ),
    click.option(
        "--protocol",
        "protocols",
        multiple=True,
        metavar="NAME",
        help="row, paragraph-answer, sentence-last, sentence-first or all. Repeatable.  "
        "[default: row, sentence-last]",
    ),
    click.option(
        "--by",
        multiple=True,
        type=click.Choice(["question-type", "passage-length", "answer-length", "entity-type"]),
        help="Break the scores down. Repeatable.",
    ),
    click.option("--per-row", metavar="FILE", help="Write each row's scores to .parquet or .csv."),
    click.option(
        "--worst",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Show the N worst rows, by the first --metric or else by ROUGE-L.",
    ),
]
_METRIC_OPTIONS = [
    click.option(
        "--metric",
        "metrics",
        multiple=True,
        metavar="NAME",
        help="bleu, meteor, rouge-l, sacrebleu, rouge-score or all; or, besides those, "
        "chrf, sentence-bleu, q-bleu, FILE.py:FUNCTION, or the slow bertscore, qa-consistency "
        "and answerability. Repeatable.  "
        "[default: bleu, meteor, rouge-l; outside English, chrf for meteor]",
    ),
    reader_option,
    click.option(
        "--bertscore-model",
        metavar="MODEL",
        help="[default: roberta-large, or else multilingual BERT]",
    ),
    click.option("--bertscore-layer", type=int, help="[default: the usual one for that model]"),
    format_option,
    json_option,
]


def _all_of(options: Sequence[Any], command: F) -> F:
    return reduce(lambda made, option: option(made), reversed(options), command)


def gold_options(command: F) -> F:
    return _all_of(_GOLD_OPTIONS, command)


def metric_options(command: F) -> F:
    return _all_of(_METRIC_OPTIONS, command)


def scoring_options(command: F) -> F:
    return _all_of([*_GOLD_OPTIONS, *_SCORING_OPTIONS, *_METRIC_OPTIONS], command)


class ScoringCommand(click.Command):
    """Lets `--references` take several files at once, which click's options can't."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {n for p in self.params if not getattr(p, "is_flag", True) for n in p.opts}
        spread: list[str] = []
        named = False  # until the predictions are named, a bare word is theirs
        for word in args:
            if (word == "-" or not word.startswith("-")) and not valued.intersection(spread[-1:]):
                if named and spread[-2:-1] == ["--references"]:
                    spread.append("--references")
                named = True
            spread.append(word)
        return super().parse_args(ctx, spread)
