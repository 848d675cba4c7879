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


def report_time_per_word(plain: Decoder, transformed: Decoder) -> None:
    """Each model decodes as many steps as the gold question has for it: with WT, types too."""
    words = sum(len(row["question_pos"]) for row in plain.rows[: len(plain.to_decode)])

    def decode_all(decoder: Decoder) -> int:
        by_length: dict[int, list[Example]] = {}
        for example in decoder.to_decode:
            by_length.setdefault(len(example["target"]), []).append(example)
        for steps, examples in by_length.items():
            decoder.decode(examples, steps)
        return words

    without, with_wt = in_turns(
        lambda: 1000 / rate(lambda: decode_all(plain)),
        lambda: 1000 / rate(lambda: decode_all(transformed)),
    )
    print(f"ms per word at beam {plain.settings.beam}: {without:.3f} without WT, ", end="")
    print(f"{with_wt:.3f} with it, a saving of {1 - with_wt / without:.0%}", flush=True)
