from pathlib import Path

import click

from qgbench.io.files import claiming


@click.command("trim-vectors")
@click.argument("vectors")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--data", default="squad", show_default=True, help="A prepared name or folder.")
def trim_vectors(vectors: str, out: Path, data: str) -> None:
    """Keep only the word vectors that the baselines need, for a host with no network.

    VECTORS is glove, en_core_web_md, en_core_web_lg or a path. Use OUT with --set vectors=OUT.

    \b
    Example:
      qgbench trim-vectors glove glove-squad.safetensors
    """
    if out.suffix != ".safetensors":
        raise click.BadParameter("It must end in .safetensors.", param_hint="OUT")
    click.get_current_context().with_resource(claiming(out))
    from qgbench.data.store import Prepared
    from qgbench.training.word_vectors import trim_word_vectors

    words = trim_word_vectors(vectors, Prepared.open(data), out)
    click.echo(f"Wrote {words:,} vectors to {out} ({out.stat().st_size / 2**20:.1f} MiB).")
