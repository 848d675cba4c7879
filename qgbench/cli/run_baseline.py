from pathlib import Path
from typing import Any

import click

import qgbench
from qgbench.cli.options import device_option, json_option
from qgbench.cli.output import print_blocks, print_json, print_warnings
from qgbench.cli.settings import set_option
from qgbench.reports.tables import Table
from qgbench.training.baselines import DEFAULT, PRESETS, baseline_names, load_baseline


@click.command("run-baseline")
@click.argument("name", default=DEFAULT)
@click.option("--data", default="squad", show_default=True, help="A prepared name or folder.")
@click.option(
    "--eval-data", multiple=True, metavar="DATA", help="Test it on this data too. Repeatable."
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
@set_option
@click.option("--out", metavar="DIR", help="[default: runs/DATA/NAME.PRESET.seedN]")
@device_option
@click.option("--list", "show_list", is_flag=True, help="List the baselines and their cost.")
@json_option
def run_baseline(
    name: str,
    seeds: tuple[int, ...],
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
    """
    from qgbench.reports.score_tables import score_blocks, scores_table
    from qgbench.scoring.result import Scores

    if show_list:
        return _list_baselines(as_json)
    load_baseline(name)  # a misspelt name needn't wait for torch to load
    seeds = tuple(dict.fromkeys(seeds))
    results, tested, folders = {}, {}, []
    for seed in seeds:
        folder = Path(out, f"seed{seed}") if out and len(seeds) > 1 else out
        run = qgbench.run_baseline(name, seed=seed, out=folder, **options)
        if run.scores:
            results[seed] = run.scores
            more = {data: scores.to_dict() for data, scores in run.evaluations.items()}
            tested[seed] = run.scores.to_dict() | ({"evaluations": more} if more else {})
            folders += [run.folder] * bool(more)
            click.echo(f"The run is in {run.folder}", err=True)
            if not as_json:
                print_blocks([*score_blocks(run.scores), *[""] * (len(seeds) > 1)])
                print_warnings(run.scores.warnings)
                print_warnings(f"{k}: {w}" for k, v in run.evaluations.items() for w in v.warnings)
    if len(results) > 1:
        pooled = Scores.pooled(results.values())
        if as_json:
            print_json({"seeds": tested, "summary": pooled.summary()})
        else:
            print_blocks([f"mean ± sd of {len(seeds)} seeds", scores_table(pooled)])
    elif results and as_json:
        print_json(tested[seeds[0]])
    if folders and not as_json:
        from qgbench.leaderboard.overview import overview, results_in
        from qgbench.reports.overview_table import overview_blocks

        found = overview((each for f in folders for each in results_in(f)), "row", "bleu4")
        print_blocks(["", *overview_blocks(found, "row", "bleu4")])


def _list_baselines(as_json: bool) -> None:
    baselines = [load_baseline(name) for name in baseline_names()]
    if as_json:
        print_json({b.name: {"description": b.description, "cost": b.cost} for b in baselines})
        return
    rows = [[b.name, b.description, b.cost["cpu"], b.cost["paper"]] for b in baselines]
    table = Table(["baseline", "model", "cpu preset", "paper preset"], rows, 4)
    print_blocks([table, "Costs are for squad. The smoke preset takes under a minute on sample."])
