"""Options that several commands share."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

import qgbench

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
    "--language", metavar="CODE", help="Such as de or zh.  [default: that of the data or the text]"
)
device_option = click.option(
    "--device", help="cpu, cuda, cuda:N or mps.  [default: cuda if there is one]"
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


def _paragraphs(
    ctx: click.Context, param: click.Parameter, value: tuple[str, ...]
) -> list[dict[str, str]] | None:
    return qgbench.paragraphs(list(map(Path, value))) if value else None


def _pairs(ctx: click.Context, param: click.Parameter, items: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for item in items:
        key, equals, value = item.partition("=")
        if not equals:
            raise click.BadParameter(f"'{item}' isn't of the form {param.metavar}.")
        pairs[key.strip()] = value
    return pairs


def column_option(roles: str) -> Callable[[F], F]:
    return click.option(
        "--column",
        "columns",
        multiple=True,
        callback=_pairs,
        metavar="ROLE=NAME",
        help=f"Your table's name for {roles}. Repeatable.",
    )


allow_option = click.option(
    "--allow",
    multiple=True,
    type=click.Choice(["order", "gold", "language", "seeds"]),
    help="Score what is otherwise refused: rows that seem shifted or out of order, the gold "
    "questions themselves, predictions in another language, or files as seeds. Repeatable.",
)
sample_option = click.option(
    "--sample",
    type=click.IntRange(1),
    metavar="N",
    help="For sets: score N paragraphs, drawn by a fixed lot from each article in turn.",
)
field_option = click.option(
    "--field", metavar="NAME", help="The field or column with the predictions."
)

_GOLD_OPTIONS = [
    click.option(
        "--data",
        help="A data set's name, folder, recipe or file.  "
        "[default: a run's, or the file's own references, or squad]",
    ),
    click.option(
        "--split",
        help="train, dev, test, or all of a file.  "
        "[default: by the ids, or test, or all of a file that has no splits]",
    ),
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
    field_option,
    click.option(
        "--strip-residue/--as-written",
        default=True,
        help="Remove what surrounds each question, such as reasoning, labels and special tokens, "
        "and mend its tokens; or take the text as it is written.  [default: --strip-residue]",
    ),
    language_option,
    click.option("--subset", is_flag=True, help="Take only the rows whose ids are given."),
    allow_option,
]
_SCORING_OPTIONS = [
    click.option(
        "--tokenize/--no-tokenize",
        default=None,
        help="With --references: lower-case and tokenise both sides, or neither.  "
        "[default: both, unless both are tokenised already]",
    ),
    click.option(
        "--protocol",
        "protocols",
        multiple=True,
        metavar="NAME",
        help="row, paragraph-answer, sentence-last, sentence-first or all; or set, for "
        "pairs whose answers the system chose. Repeatable.  [default: row, sentence-last; set "
        "where `generate` chose the answers]",
    ),
    click.option(
        "--text",
        multiple=True,
        callback=_paragraphs,
        metavar="DOCUMENT",
        help="For sets: the document or folder that the pairs were made from. Repeatable.  "
        "[default: the pairs' own paragraphs]",
    ),
    sample_option,
    click.option(
        "--by",
        multiple=True,
        metavar="COLUMN",
        help="Break the scores down by question-type, passage-length, answer-length, entity-type, "
        "any column of the rows, or FILE:COLUMN. Repeatable.",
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


def gold_options(command: F) -> F:
    """Add the options that choose the gold rows and pair the predictions with them."""
    return _with_options(command, _GOLD_OPTIONS)


def scoring_options(command: F) -> F:
    """Add the options that `score` and `compare` share, besides those of the metrics."""
    return _with_options(command, [*_GOLD_OPTIONS, *_SCORING_OPTIONS, format_option, json_option])


def _with_options(command: F, options: Sequence[Callable[[F], F]]) -> F:
    for option in reversed(options):
        command = option(command)
    return command


class ScoringCommand(click.Command):
    """Lets `--references` take several files at once, which click's options can't."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        take_a_value = {name for option in options if not option.is_flag for name in option.opts}
        spread: list[str] = []
        has_predictions = False  # until they are named, a bare word is theirs
        for word in args:
            is_bare = word == "-" or not word.startswith("-")
            is_a_value = bool(spread) and spread[-1] in take_a_value
            if is_bare and not is_a_value:
                if has_predictions and spread[-2:-1] == ["--references"]:
                    spread.append("--references")
                has_predictions = True
            spread.append(word)
        return super().parse_args(ctx, spread)


class MeasuringCommand(ScoringCommand):
    """Also takes --metric, and each option that a metric declares.

    The metrics import NumPy, so they are asked only once this command is the one that runs.
    """

    @property
    def params(self) -> list[click.Parameter]:
        if not any(each.name == "metrics" for each in self._params):
            self._params += _metric_options()
        return self._params

    @params.setter
    def params(self, params: list[click.Parameter]) -> None:
        self._params = params


def _metric_options() -> list[click.Option]:
    from qgbench.metrics import registry

    names = click.Option(
        ["--metric", "metrics"],
        multiple=True,
        metavar="NAME",
        help=f"{', '.join(registry.METRICS)}, FILE.py:FUNCTION, or all that the input allows. "
        "It adds to the defaults, and naming any of those narrows them. Repeatable.  "
        "For sets: qa-aligned, qa-consistency, or coverage, which needs no model.  "
        f"[default: {', '.join(registry.DEFAULTS)}; outside English, chrf for meteor]",
    )
    declared = [
        click.Option(
            [f"--{name.replace('_', '-')}"], type=each.kind, metavar=each.metavar, help=each.help
        )
        for name, each in registry.options().items()
    ]
    return [names, *declared]
