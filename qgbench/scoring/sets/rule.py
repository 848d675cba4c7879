"""The one rule that tells sets of pairs from predictions for given answers.

They are sets if an option that only sets have is given. Otherwise they are sets if a file says so,
and no option that only single questions have is given.
"""

from qgbench.base.arguments import listed
from qgbench.base.errors import QGBenchError
from qgbench.metrics import sets
from qgbench.scoring.request import Request
from qgbench.scoring.scorer import Scorer
from qgbench.store.signature import SETS

_SHARED_METRICS = ("bertscore", "qa-consistency", "all")


def wants_sets(request: Request, scorer: Scorer) -> bool | None:
    """Say what the options ask for, or None if they leave it to the files."""
    protocols = listed(request.protocols)
    metrics = [name for name in scorer.named if name not in _SHARED_METRICS]
    of_sets = {
        f"--protocol {SETS}": SETS in protocols,
        "--text": request.text is not None,
        "--sample": request.sample is not None,
        **{f"--metric {name}": True for name in metrics if name in sets.NAMES},
    }
    of_rows = {
        **{f"--protocol {name}": True for name in protocols if name != SETS},
        **{f"--metric {name}": True for name in metrics if name not in sets.NAMES},
        "--by": bool(request.by),
        "--worst": bool(request.worst),
        "--per-row": bool(request.per_row),
        "--reference-field": bool(request.reference_field),
        "--sources": request.sources is not None,
        "--answers": request.answers is not None,
        "--tokenize or --no-tokenize": request.tokenize is not None,
    }
    one, other = (next(filter(each.get, each), None) for each in (of_sets, of_rows))
    if one and other:
        raise QGBenchError(
            f"{one} is for sets of pairs, and {other} for single questions. Leave one out."
        )
    return True if one else False if other else None
