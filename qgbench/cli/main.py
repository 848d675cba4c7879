"""The `qgbench` command group, and how errors and progress reach the terminal."""

import atexit
import errno
import gc
import logging
import sys
from typing import Any

import click

from qgbench.base import progress
from qgbench.base.errors import QGBenchError
from qgbench.cli.attention import attention
from qgbench.cli.compare import compare
from qgbench.cli.correlate import correlate
from qgbench.cli.demo import demo
from qgbench.cli.export import export
from qgbench.cli.generate import generate
from qgbench.cli.leaderboard import leaderboard
from qgbench.cli.prepare import prepare
from qgbench.cli.reproduce import reproduce
from qgbench.cli.run_baseline import run_baseline
from qgbench.cli.score import score
from qgbench.cli.show import show
from qgbench.cli.stats import stats
from qgbench.cli.study import study
from qgbench.cli.table import table
from qgbench.cli.trim_vectors import trim_vectors
from qgbench.version import __version__

_REMEDIES = {
    errno.ENOSPC: "Free some space and run again.",
    errno.EDQUOT: "Free some space and run again.",
    errno.EFBIG: "Raise the limit on file size and run again.",
}
_ELSEWHERE = "Check the path and its permissions, or choose another with --out or QGBENCH_HOME."


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        over_bar = "\r\033[K" if sys.stderr.isatty() else ""
        click.echo(over_bar + prefix + record.getMessage(), err=True)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        logger = logging.getLogger("qgbench")
        handler = _ToStandardError()
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
        gc.set_threshold(100_000)  # commands build many small objects, and few cycles
        atexit.register(gc.freeze)  # or Python would look through them all once more
        shown = progress.visible.set(True)
        if reconfigure := getattr(sys.stdout, "reconfigure", None):
            reconfigure(errors="backslashreplace")  # for terminals that aren't UTF-8
        try:
            return super().invoke(ctx)
        except QGBenchError as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            remedy = "Install it, or install qgbench with its dependencies."
            raise click.ClickException(f"This needs the package {error.name}. {remedy}") from None
        except MemoryError:
            raise click.ClickException("Out of memory. Free some, and run again.") from None
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            remedy = _REMEDIES.get(error.errno or 0, _ELSEWHERE)
            raise click.ClickException(f"{place}{error.strerror or error}. {remedy}") from None
        finally:
            progress.visible.reset(shown)
            logger.removeHandler(handler)
            logger.setLevel(logging.NOTSET)
            logger.propagate = True


@click.group(
    cls=_Group,
    commands=[
        demo,
        prepare,
        stats,
        show,
        run_baseline,
        reproduce,
        trim_vectors,
        score,
        compare,
        correlate,
        table,
        leaderboard,
        generate,
        export,
        attention,
        study,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def main() -> None:
    """Data, baselines and comparable scores for answer-aware question generation.

    \b
    Example:
      qgbench prepare squad
      qgbench run-baseline pointer-wt
      qgbench score predictions.jsonl
    """
