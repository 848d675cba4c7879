"""The time that a model takes to decode a word, as the word-transformation paper measures it.

Each model decodes as many steps as its form of the gold question has, so a root and its type take
two steps and count as one word. No hypothesis may end, and so the weights needn't be trained.
"""

import random
import time
from collections.abc import Sequence
from statistics import median

from qgbench.data.store import Prepared
from qgbench.decoding.search import beam_search
from qgbench.models.base import Example, Recurrent, collate
from qgbench.models.hardware import Hardware
from qgbench.papers.jobs import Job
from qgbench.training.baselines import load_baseline
from qgbench.training.settings import resolve
from qgbench.training.system import new_system

BEAM = 12
ROUNDS = 3
RECURRENT_ROWS = 128
TRANSFORMER_ROWS = 8


class TimedModel:
    """A baseline with a fixed sample of training rows to decode."""

    def __init__(self, job: Job, hardware: Hardware) -> None:
        baseline = load_baseline(job.baseline)
        settings = resolve(baseline.model, baseline.preset(job.preset) | job.settings, job.baseline)
        columns = {"question_pos", *settings.model_class.Codec.columns_for(settings.model)}
        rows = list(Prepared.open(job.data).span_rows("train", sorted(columns)))
        system = new_system(settings, rows, job.seed)
        self.hardware = hardware
        self.codec = system.codec
        self.model = system.model.to(hardware.device).eval()

        size = RECURRENT_ROWS if isinstance(self.model, Recurrent) else TRANSFORMER_ROWS
        sample = random.Random(0).sample(rows, min(size, len(rows)))
        self.words = sum(len(row["question_pos"]) for row in sample)
        self.by_steps: dict[int, list[Example]] = {}
        for example in map(self.codec.encode, sample):
            self.by_steps.setdefault(len(example["target"]), []).append(example)

    def milliseconds_per_word(self) -> float:
        began = time.perf_counter()
        for steps, examples in self.by_steps.items():
            with self.hardware.autocast():
                beam_search(
                    self.model,
                    collate(examples, self.hardware.device),
                    beam=BEAM,
                    max_length=steps,
                    length_penalty=1,
                    end=self.codec.end,
                    banned=(*self.codec.banned, self.codec.end),
                )
        return 1000 * (time.perf_counter() - began) / self.words


def time_per_word(jobs: Sequence[Job], hardware: Hardware) -> tuple[list[float], str]:
    """Each job's milliseconds a word, and the method. They take turns, since speeds drift."""
    models = [TimedModel(job, hardware) for job in jobs]
    rounds = [[model.milliseconds_per_word() for model in models] for _ in range(ROUNDS)]
    method = (
        f"The {jobs[0].preset} preset's sizes with untrained weights, on {RECURRENT_ROWS} training "
        f"rows of {jobs[0].data} for Pointer and {TRANSFORMER_ROWS} for UniLM. A root and its type "
        f"count as one word. The median of {ROUNDS} turns, on {hardware}."
    )
    return [median(times) for times in zip(*rounds, strict=True)], method
