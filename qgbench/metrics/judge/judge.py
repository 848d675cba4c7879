"""The metric: a model rates each question on each criterion of a rubric."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from qgbench.base.errors import QGBenchError
from qgbench.base.progress import progress_bar
from qgbench.metrics.judge.rubric import QGEVAL, TEMPLATE, prompt_for, read_rubric
from qgbench.metrics.metric import Array, Output, Segment, option
from qgbench.metrics.ratings import RatedMetric

if TYPE_CHECKING:
    from qgbench.metrics.judge.local import LocalJudge
    from qgbench.metrics.judge.served import ServedJudge

CONCURRENCY = 8
MOST_CONCURRENCY = 256
_ROWS_AT_ONCE = 1000  # bounds the memory of their prompts


def _outputs(names: Sequence[str]) -> dict[str, Output]:
    return {f"judge_{name}": Output(f"judge: {name.replace('_', ' ')}") for name in names}


@dataclass
class Judge(RatedMetric):
    """Each criterion's mean verdict, where no is 0, partly is 50 and yes is 100."""

    judge_model: str | None = option(
        str, "MODEL", "The model that judges: a Hugging Face one, or its name at --judge-url."
    )
    judge_url: str | None = option(str, "URL", "An OpenAI-compatible server for the judge.")
    judge_key_variable: str | None = option(
        str, "NAME", "The environment variable that holds that server's key."
    )
    judge_concurrency: int | None = option(int, "N", f"Calls at once.  [default: {CONCURRENCY}]")
    judge_rubric: str | None = option(
        str, "NAMES|FILE.toml", f"Some of {', '.join(QGEVAL)}, or your own.  [default: all seven]"
    )

    outputs = _outputs(list(QGEVAL))
    needs = frozenset({"paragraph", "answer"})
    text = "natural"
    needs_options = True

    def __post_init__(self) -> None:
        if not self.judge_model:
            raise QGBenchError("judge needs a model. Name one with --judge-model.")
        if not self.judge_url and (self.judge_key_variable or self.judge_concurrency is not None):
            raise QGBenchError("--judge-key-variable and --judge-concurrency need --judge-url.")
        concurrency = self.judge_concurrency
        if concurrency is not None and not 1 <= concurrency <= MOST_CONCURRENCY:
            raise QGBenchError(f"Give --judge-concurrency a number from 1 to {MOST_CONCURRENCY}.")
        self._rubric = read_rubric(self.judge_rubric)
        self.outputs = _outputs(list(self._rubric))

    @cached_property
    def _judge(self) -> "LocalJudge | ServedJudge":
        model = str(self.judge_model)
        if self.judge_url:
            from qgbench.metrics.judge.served import ServedJudge

            concurrency = self.judge_concurrency or CONCURRENCY
            return ServedJudge(model, self.judge_url, self.judge_key_variable, concurrency)
        from qgbench.metrics.judge.local import LocalJudge

        return LocalJudge(model)

    def count(self, segments: Sequence[Segment]) -> Array:
        """Rate each segment on each criterion. An empty question gets 0, without a call."""
        from qgbench.metrics.judge.cache import saved_replies

        judge = self._judge
        criteria = list(self._rubric.values())
        rows: list[list[float | None]] = []
        with (
            saved_replies(judge.identity) as replies,
            progress_bar("Judging", len(segments) * len(criteria), "call") as bar,
        ):

            def save(prompt: str, reply: str) -> None:
                replies.save(prompt, reply)
                bar.update()

            def rating(segment: Segment, criterion: str) -> float | None:
                if not segment.prediction.strip():
                    return 0.0
                reply = replies.get(prompt_for(segment, criterion))
                return None if reply is None else judge.score(reply)

            for first in range(0, len(segments), _ROWS_AT_ONCE):
                part = segments[first : first + _ROWS_AT_ONCE]
                asked = (s for s in part if s.prediction.strip())
                prompts = dict.fromkeys(prompt_for(s, each) for s in asked for each in criteria)
                new = [prompt for prompt in prompts if replies.get(prompt) is None]
                bar.update(len(part) * len(criteria) - len(new))
                judge.ask(new, save)
                rows += [[rating(segment, each) for each in criteria] for segment in part]
        fault = judge.last_refusal or "didn't reply yes, partly or no"
        return self.rated_counts(rows, f"The judge {fault}. Try another --judge-model.")

    def signature(self) -> str:
        asked = json.dumps([TEMPLATE, self._rubric]).encode()
        return f"judge:{self._judge.name},prompt={hashlib.sha256(asked).hexdigest()[:8]}"
