"""A baseline set up for timing its search, on a fixed sample of training rows."""

import random
import time
from collections.abc import Callable, Sequence
from statistics import median

from qgbench.data.store import Prepared
from qgbench.decoding.beam_generator import CPU_ROWS
from qgbench.decoding.search import beam_search
from qgbench.models.base import Example, collate
from qgbench.models.hardware import Hardware
from qgbench.training.baselines import load_baseline
from qgbench.training.settings import resolve
from qgbench.training.system import new_system

ROUNDS, QUESTION_STEPS = 3, 13


class Decoder:
    def __init__(
        self, data: Prepared, hardware: Hardware, name: str, preset: str, rows: int, **overrides
    ):
        baseline = load_baseline(name)
        settings = resolve(baseline.model, baseline.preset(preset) | overrides, name)
        columns = {"question_pos", *settings.model_class.Codec.columns_for(settings.model)}
        train = list(data.rows("train", list(columns)))
        self.system = new_system(settings, train, 1)
        self.model = self.system.model.to(hardware.device).eval()
        self.hardware, self.settings = hardware, settings.training
        self.scale = 10 if hardware.device.type == "cuda" else 1
        self.rows = random.Random(0).sample(train, min(len(train), 16_384))
        self.to_decode = [self.system.codec.encode(row) for row in self.rows[: self.scale * rows]]

    def collated(self, examples: Sequence[Example]):
        usual = self.model.gpu_decode_rows if self.hardware.device.type == "cuda" else CPU_ROWS
        size = self.settings.decode_batch_size or usual
        examples = sorted(examples, key=lambda example: -len(example["source"]))
        for start in range(0, len(examples), size):
            yield collate(examples[start : start + size], self.hardware.device)

    def decode(self, examples: Sequence[Example], steps: int, model=None) -> int:
        """No hypothesis may end, so every row takes all the steps."""
        codec, model = self.system.codec, model or self.model.eval()
        options = {"beam": self.settings.beam, "max_length": steps, "length_penalty": 1}
        with self.hardware.autocast():
            for batch in self.collated(examples):
                banned = (*codec.banned, codec.end)
                beam_search(model, batch, end=codec.end, banned=banned, **options)
        return len(examples)

    def decoding_rate(self, model=None) -> float:
        return rate(lambda: self.decode(self.to_decode, QUESTION_STEPS, model))


def rate(work: Callable[[], float]) -> float:
    began = time.perf_counter()
    amount = work()  # returning a Python number waits for the GPU
    return amount / (time.perf_counter() - began)


def in_turns(*measurements: Callable[[], float]) -> list[float]:
    """The median of each. They take turns, since a machine's speed drifts."""
    rounds = [[measure() for measure in measurements] for _ in range(ROUNDS)]
    return [median(column) for column in zip(*rounds, strict=True)]
