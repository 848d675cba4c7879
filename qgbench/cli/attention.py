"""`qgbench attention`."""

from pathlib import Path

import click

from qgbench.base.errors import QGBenchError
from qgbench.cli.options import device_option, json_option
from qgbench.cli.output import print_blocks, print_json
from qgbench.io.files import claiming
from qgbench.reports.tables import Table


@click.command()
@click.argument("passage")
@click.option("--answer", "answers", multiple=True, required=True, help="Repeat it for more maps.")
@click.option(
    "--answer-start",
    "starts",
    type=click.IntRange(0),
    multiple=True,
    help="Each answer's offset, if one occurs twice.",
)
@click.option("--model", required=True, metavar="RUN", help="A recurrent model's run.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A .png or .svg file.")
@device_option
@json_option
def attention(
    passage: str,
    answers: tuple[str, ...],
    starts: tuple[int, ...],
    model: str,
    out: Path,
    device: str | None,
    as_json: bool,
) -> None:
    """Draw where a model looks as it writes its question.

    \b
    Example:
      qgbench attention "Marie Curie discovered radium in 1898." --answer "Marie Curie" \\
        --answer 1898 --model runs/squad/ass2s.cpu.seed1 --out attention.png
    """
    if out.suffix.lower() not in (".png", ".svg"):
        raise QGBenchError(f"{out}: the picture is a .png or a .svg file. Rename it.")
    click.get_current_context().with_resource(claiming(out))
    from qgbench.generation.attention import attention_maps
    from qgbench.models.hardware import Hardware, choose_device
    from qgbench.reports.attention_plot import plot_attention
    from qgbench.runs.loading import load_generator

    generator = load_generator(model, {}, Hardware(choose_device(device)))
    maps = attention_maps(generator, passage, answers, starts)
    plot_attention(maps, out)
    click.echo(f"The picture is {out}", err=True)
    if as_json:
        print_json({"maps": [each._asdict() for each in maps]})
    else:
        print_blocks([Table(["answer", "question"], [[m.answer, m.question] for m in maps], 2)])
