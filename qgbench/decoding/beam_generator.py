"""A network and its codec as a Generator, by beam search or by sampling."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import Annotated, Any

from annotated_types import Ge, Gt, Le, Len

from qgbench.annotate.taggers import Annotation
from qgbench.base.progress import progress_bar
from qgbench.base.validation import Natural, Positive, require
from qgbench.decoding.sampling import draws_for, sample
from qgbench.decoding.search import Hypothesis, beam_search
from qgbench.models.base import Example, Row, Searchable, SearchCodec, collate
from qgbench.models.hardware import Hardware

CPU_ROWS = 64
Penalties = Annotated[tuple[Annotated[float, Ge(0)], ...], Len(1)]


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    beam: Positive
    length_penalties: Penalties = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5)
    max_length: Annotated[int, Gt(1)] = 32
    no_repeat: Natural = 0
    decode_batch_size: Natural = 0  # 0 suits it to the device and the model
    temperature: Annotated[float, Ge(0)] = 0.0  # above 0 it samples, and the beam isn't used
    top_p: Annotated[float, Gt(0), Le(1)] = 1.0

    def __post_init__(self) -> None:
        require((self.top_p == 1 or self.temperature > 0, "top_p needs a temperature above 0."))


@dataclass(frozen=True)
class BeamGenerator:
    model: Searchable
    codec: SearchCodec
    settings: SearchSettings
    hardware: Hardware
    annotation: Annotation = field(default_factory=Annotation)
    seed: int = 1  # for sampling
    seconds_at_risk = math.inf

    @property
    def needs_spans(self) -> bool:
        return self.codec.needs_spans

    @property
    def cut_passages(self) -> int:
        return self.codec.cut_passages

    @property
    def columns(self) -> Sequence[str]:
        return self.codec.columns_for(self.codec.settings)

    @property
    def dropped_placeholders(self) -> int:
        return self.codec.dropped_placeholders

    def ask(self, rows: Sequence[Row], wanted: int = 1) -> Iterator[dict[int, list[str]]]:
        def distinct(row: Row, hypotheses: list[Hypothesis]) -> Iterator[str]:
            seen = set()
            for text in (self.codec.decode(row, each.ids) for each in hypotheses):
                if text not in seen:
                    seen.add(text)
                    yield text

        spare = 2 * (wanted > 1)  # some hypotheses come to the same text
        for batch in self.search(rows, self.settings.length_penalties[0], wanted + spare):
            yield {at: [*islice(distinct(rows[at], h), wanted)] or [""] for at, h in batch.items()}

    def ask_under_each_penalty(self, rows: Sequence[Row]) -> dict[float, list[str]]:
        """A question per row. One search serves every penalty."""
        questions = {penalty: [""] * len(rows) for penalty in self.settings.length_penalties}
        with progress_bar("Decoding", len(rows), "row") as bar:
            for batch in self.search(rows, max(questions)):
                for at, found in batch.items():
                    text = cache(partial(self.codec.decode, rows[at]))
                    for penalty, column in questions.items() if found else ():
                        column[at] = text(tuple(max(found, key=lambda h: h.score(penalty)).ids))
                bar.update(len(batch))
        return questions

    def search(
        self, rows: Sequence[Row], penalty: float, wanted: int = 1
    ) -> Iterator[dict[int, list[Hypothesis]]]:
        """The longest rows come first, so that a batch too large for memory fails at once."""
        examples, on_gpu = [*map(self.codec.example, rows)], self.hardware.device.type == "cuda"
        size = self.settings.decode_batch_size or (
            self.model.gpu_decode_rows if on_gpu else CPU_ROWS
        )
        order = iter(sorted(range(len(rows)), key=lambda at: -len(examples[at]["source"])))
        while indices := list(islice(order, size)):
            with self.hardware.autocast():
                found = self._hypotheses([examples[at] for at in indices], penalty, wanted)
            self.codec.cut_passages += sum(self.codec.is_cut(rows[i], examples[i]) for i in indices)
            yield dict(zip(indices, found, strict=True))

    def _hypotheses(
        self, examples: Sequence[Example], penalty: float, wanted: int
    ) -> list[list[Hypothesis]]:
        settings, model = self.settings, self.model.eval()
        batch = collate(examples, self.hardware.device)
        rules: dict[str, Any] = {"end": self.codec.end, "banned": self.codec.banned}
        rules["no_repeat"] = settings.no_repeat
        if settings.temperature:
            draws = draws_for(examples, self.seed, wanted, settings.max_length)
            rules |= {"temperature": settings.temperature, "top_p": settings.top_p}
            return sample(model, batch, draws, **rules)
        rules |= {"beam": max(settings.beam, wanted), "max_length": settings.max_length}
        found = beam_search(model, batch, length_penalty=penalty, wanted=wanted, **rules)
        return [sorted(each, key=lambda h: -h.score(penalty)) for each in found]
