"""`qgbench run-baseline`."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import qgbench
from qgbench.cli.options import device_option, json_option
from qgbench.cli.output import print_blocks, print_json, print_warnings
from qgbench.cli.settings import sweep_option
from qgbench.reports.tables import Table
from qgbench.training.baselines import DEFAULT, PRESETS, baseline_names, load_baseline

if TYPE_CHECKING:
    from qgbench.runs.job import Run
    from qgbench.scoring.result import Scores

_SWEEP_COLUMNS = {"bleu4": "BLEU-4", "meteor": "METEOR", "rouge_l": "ROUGE-L"}


@click.command("run-baseline")
@click.argument("name", default=DEFAULT)
@click.option("--data", default="squad", show_default=True, help="A prepared name or folder.")
@click.option(
    "--eval-data",
    multiple=True,
    metavar="DATA",
    help="Test it on this prepared data too, or on all the rows of this file. Repeatable.",
)
@click.option("--preset", type=click.Choice(PRESETS), help="[default: paper on a GPU, else cpu]")
@click.option(
    "--seed",
    "seeds",
    type=click.IntRange(0, 2**32 - 1),
    multiple=True,
    default=[1],
    help="Repeat it for a mean and standard deviation.  [default: 1]",
)
@sweep_option
@click.option(
    "--split",
    type=click.Choice(["dev", "test"]),
    help="A trial on dev leaves test for later.  [default: test; dev for --limit or a sweep]",
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Try it on N rows of dev.")
@click.option("--out", metavar="DIR", help="[default: runs/DATA/NAME.PRESET[.KEY=VALUE].seedN]")
@device_option
@click.option("--list", "show_list", is_flag=True, help="List the baselines and their cost.")
@json_option
def run_baseline(
    name: str,
    seeds: tuple[int, ...],
    settings: dict[str, list[Any]],
    out: str | None,
    show_list: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Train a baseline, then decode and score the test split.

    NAME is a bundled baseline, by default pointer-wt, or a TOML file of your own. A prompted model
    isn't trained. Run the same command again to resume.

    \b
    Examples:
      qgbench run-baseline pointer-wt --preset cpu
      qgbench run-baseline ass2s --seed 1 --seed 2 --set beam=5
      qgbench run-baseline flan-t5 --limit 300 --set beam=1 --set beam=3
    """
    if show_list:
        return _list_baselines(as_json)
    load_baseline(name)  # a misspelt name needn't wait for torch to load
    seeds = tuple(dict.fromkeys(seeds))
    if any(len(values) > 1 for values in settings.values()):
        return _sweep(name, seeds, settings, out, as_json, options)
    options["settings"] = {key: value for key, (value,) in settings.items()}
    runs = {}
    for seed in seeds:
        run = _run(name, seed, seeds, out, options)
        if run.scores:  # under torchrun, only the first process has them
            runs[seed] = run
            if not as_json:
                _print_run(run, spaced=len(seeds) > 1)
    if runs and as_json:
        print_json(_document(runs))
    elif runs:
        _print_summary(list(runs.values()))


def _run(
    name: str, seed: int, seeds: tuple[int, ...], out: str | Path | None, options: dict[str, Any]
) -> "Run":
    folder = Path(out, f"seed{seed}") if out and len(seeds) > 1 else out
    run: Run = qgbench.run_baseline(name, seed=seed, out=folder, **options)
    if run.scores:
        click.echo(f"The run is in {run.folder}", err=True)
    return run


def _pooled(runs: "list[Run]") -> "Scores":
    from qgbench.scoring.result import Scores

    return Scores.pooled(run.scores for run in runs if run.scores)


def _print_run(run: "Run", spaced: bool) -> None:
    from qgbench.reports.score_tables import score_blocks

    assert run.scores
    blocks = list(score_blocks(run.scores))
    print_blocks([*blocks, ""] if spaced else blocks)
    print_warnings(run.scores.warnings)
    for data, scores in run.evaluations.items():
        print_warnings(f"{data}: {warning}" for warning in scores.warnings)


def _print_summary(runs: "list[Run]") -> None:
    """Print the mean over several seeds, and a table of all the data that they were tested on."""
    from qgbench.reports.score_tables import scores_table

    if len(runs) > 1:
        print_blocks([f"mean ± sd of {len(runs)} seeds", scores_table(_pooled(runs))])
    if runs[0].evaluations:
        from qgbench.leaderboard.overview import overview, results_in
        from qgbench.reports.overview_table import overview_blocks

        found = overview((each for run in runs for each in results_in(run.folder)), "row", "bleu4")
        print_blocks(["", *overview_blocks(found, "row", "bleu4")])


def _document(runs: "dict[int, Run]") -> dict[str, Any]:
    by_seed = {}
    for seed, run in runs.items():
        assert run.scores
        by_seed[seed] = run.scores.to_dict()
        if run.evaluations:
            evaluations = {data: scores.to_dict() for data, scores in run.evaluations.items()}
            by_seed[seed]["evaluations"] = evaluations
    if len(runs) > 1:
        return {"seeds": by_seed, "summary": _pooled(list(runs.values())).summary()}
    return next(iter(by_seed.values()))


def _sweep(
    name: str,
    seeds: tuple[int, ...],
    settings: dict[str, list[Any]],
    out: str | None,
    as_json: bool,
    options: dict[str, Any],
) -> None:
    """Try every combination of the settings' values on dev."""
    from qgbench.runs.job import check_settings
    from qgbench.runs.naming import label_of

    if options["split"] == "test":
        raise click.UsageError("Several values for a setting are compared on dev. Drop --split.")
    swept = [key for key, values in settings.items() if len(values) > 1]
    combinations = [dict(zip(settings, each, strict=True)) for each in product(*settings.values())]
    for combination in combinations:  # a mistake in the last shouldn't wait for the first to end
        check_settings(name, options["preset"], options["device"], combination)
    results = []
    for combination in combinations:
        varied = {key: combination[key] for key in swept}
        folder = Path(out, label_of(varied)) if out else None
        trial = options | {"split": "dev", "settings": combination}
        runs = [_run(name, seed, seeds, folder, trial) for seed in seeds]
        if runs[0].scores:
            results.append((varied, runs))
    if results and as_json:
        print_json({"sweep": [_sweep_document(varied, runs) for varied, runs in results]})
    elif results:
        _print_sweep(results)


def _sweep_document(varied: dict[str, Any], runs: "list[Run]") -> dict[str, Any]:
    folders = [str(run.folder) for run in runs]
    return {"settings": varied, "folders": folders, "summary": _pooled(runs).summary()}


def _print_sweep(results: "list[tuple[dict[str, Any], list[Run]]]") -> None:
    from qgbench.reports.score_tables import shown

    pooled = [(varied, _pooled(runs)) for varied, runs in results]
    pooled.sort(key=lambda each: -each[1].protocols["row"].means["bleu4"])
    first_settings, first = pooled[0]
    keys = [key for key in _SWEEP_COLUMNS if key in first.protocols["row"].means]
    rows = [
        [*map(str, varied.values()), *(shown(scores.protocols["row"], key) for key in keys)]
        for varied, scores in pooled
    ]
    header = [*first_settings, *(_SWEEP_COLUMNS[key] for key in keys)]
    heading = f"On {first.rows:,} rows of dev, under row, the best first"
    print_blocks([heading, Table(header, rows, len(first_settings))])


def _list_baselines(as_json: bool) -> None:
    baselines = [load_baseline(name) for name in baseline_names()]
    if as_json:
        print_json({b.name: {"description": b.description, "cost": b.cost} for b in baselines})
        return
    rows = [[b.name, b.description, b.cost["cpu"], b.cost["paper"]] for b in baselines]
    table = Table(["baseline", "model", "cpu preset", "paper preset"], rows, 4)
    print_blocks([table, "Costs are for squad. The smoke preset takes under a minute on sample."])
