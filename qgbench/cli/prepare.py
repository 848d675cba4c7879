from typing import Any

import click

import qgbench
from qgbench.cli.options import column_option, json_option, language_option, source_option
from qgbench.cli.output import print_blocks, print_json


@click.command()
@click.argument("recipe")
@source_option
@click.option("--out", metavar="DIR", help="The folder to write.  [default: under QGBENCH_HOME]")
@click.option(
    "--tagger", type=click.Choice(["spacy", "stanza"]), default="spacy", show_default=True
)
@click.option("--workers", type=click.IntRange(1), help="Processes.  [default: one per core]")
@click.option("--scheduler", metavar="ADDRESS", help="Annotate on this Dask cluster instead.")
@column_option("context, question, answer, answer_start, id, title or split")
@click.option(
    "--entities",
    type=click.Choice(["names", "all"]),
    help="What gets a placeholder: names, or dates and numbers too.  [default: names]",
)
@click.option(
    "--answer-match",
    type=click.Choice(["exact", "fuzzy"]),
    help="How an MS MARCO answer is found in its passage.  [default: exact]",
)
@click.option(
    "--non-spans",
    type=click.Choice(["keep", "drop"]),
    help="Answers that aren't a span of their text.  [default: keep; drop for the marco recipes]",
)
@click.option("--skip-bad-rows", is_flag=True, help="Leave out bad rows, and list them.")
@language_option
@json_option
def prepare(recipe: str, as_json: bool, **options: Any) -> None:
    """Annotate a data set and write it as Parquet.

    RECIPE is squad, squad-zhou, squad-zhou-seeded, squad-zhao, marco, marco-v2 or sample; the
    test-only squadshifts-new-wiki, -reddit or -amazon, fairytaleqa, subjqa-DOMAIN or xquad-LANG; a
    recipe's TOML file; your own table, workbook or folder of shards; or a file of SQuAD, QuAC,
    MRQA, HotpotQA, FairytaleQA, SubjQA, MS MARCO, lmqg or Label Studio.

    A table's `split` column is obeyed. Without one, or with --column split=, its documents are
    split 80 / 10 / 10 by lot.

    \b
    Examples:
      qgbench prepare squad
      qgbench prepare squad --source downloads/
      qgbench prepare mine.csv --column context=text
    """
    from qgbench.data.store import Prepared
    from qgbench.reports.data_tables import sizes_table
    from qgbench.store.prepared import PREPARED

    prepared = Prepared(qgbench.prepare(recipe, **options))
    if as_json:
        print_json({"folder": str(prepared.folder), **PREPARED.table(prepared.manifest)})
    else:
        print_blocks([f"Prepared '{prepared.name}' in {prepared.folder}", sizes_table(prepared)])
