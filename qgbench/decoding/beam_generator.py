"""A network and its codec as a Generator, by beam search or by sampling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from qgbench.annotate.taggers import Annotation
from qgbench.base.cpu import Precision, precision_on_cpu
from qgbench.base.progress import progress_bar
from qgbench.decoding.generator import Generator, Reply
from qgbench.decoding.sampling import draws_for, sample
from qgbench.decoding.search import Hypothesis, beam_search
from qgbench.decoding.settings import SearchSettings
from qgbench.models.base import Example, Row, Searchable, SearchCodec, collate
from qgbench.models.hardware import Hardware

CPU_ROWS = 64
SPARE_HYPOTHESES = 2  # for several questions a row, since some hypotheses come to the same text


@dataclass(frozen=True)
class BeamGenerator(Generator):
    model: Searchable
    codec: SearchCodec
    settings: SearchSettings
    hardware: Hardware
    annotation: Annotation = field(default_factory=Annotation)
    seed: int = 1  # for sampling
    exact: bool = False  # if so, a CPU keeps to float32

    @property
    def precision(self) -> Precision:
        if self.hardware.device.type == "cpu" and not self.exact:
            return precision_on_cpu(self.model.model_type)
        return "bfloat16" if self.hardware.bf16 else "float32"

    @property
    def needs_spans(self) -> bool:
        return self.codec.needs_spans

    @property
    def columns(self) -> Sequence[str]:
        return self.codec.columns_for(self.codec.settings)

    def ask(self, rows: Sequence[Row], wanted: int = 1) -> Iterator[dict[int, Reply]]:
        rows = [{**row, "example": self.codec.example(row)} for row in rows]
        searched = wanted + SPARE_HYPOTHESES if wanted > 1 else 1
        for batch in self.search(rows, self.settings.length_penalties[0], searched):
            yield {index: self._reply(rows[index], found, wanted) for index, found in batch.items()}

    def _reply(self, row: Row, hypotheses: Sequence[Hypothesis], wanted: int) -> Reply:
        dropped_before = self.codec.dropped_placeholders
        questions: list[str] = []
        for hypothesis in hypotheses:
            question = self.codec.decode(row, hypothesis.ids)
            if question.strip() and question not in questions:
                questions.append(question)
            if len(questions) == wanted:
                break
        dropped = self.codec.dropped_placeholders - dropped_before
        return Reply(questions, self.codec.is_cut(row, row["example"]), dropped)

    def ask_under_each_penalty(self, rows: Sequence[Row]) -> dict[float, list[str]]:
        """Give each row's best question under each length penalty. One search serves them all."""
        questions = {penalty: [""] * len(rows) for penalty in self.settings.length_penalties}
        with progress_bar("Decoding", len(rows), "row") as bar:
            for batch in self.search(rows, max(questions)):
                for index, hypotheses in batch.items():
                    if not hypotheses:
                        continue
                    decode = cache(partial(self.codec.decode, rows[index]))
                    for penalty, column in questions.items():
                        column[index] = decode(tuple(_ranked(hypotheses, penalty)[0].ids))
                bar.update(len(batch))
        return questions

    def search(
        self, rows: Sequence[Row], penalty: float, wanted: int = 1
    ) -> Iterator[dict[int, list[Hypothesis]]]:
        """Yield batches of hypotheses by the rows' indices.

        The longest rows come first, so that a batch too large for memory fails at once.
        """
        examples = [self.codec.example(row) for row in rows]
        order = sorted(range(len(rows)), key=lambda index: -len(examples[index]["source"]))
        size = self._batch_size()
        model = self.model.eval()
        if self.hardware.device.type == "cpu":
            model = model.on_cpu(self.precision)
        for first in range(0, len(order), size):
            indices = order[first : first + size]
            with self.hardware.autocast():
                found = self._hypotheses(model, [examples[at] for at in indices], penalty, wanted)
            yield dict(zip(indices, found, strict=True))

    def _batch_size(self) -> int:
        # Apple's GPU shares the machine's memory, so it gets a CPU's batches.
        on_cuda = self.hardware.device.type == "cuda"
        usual = self.model.gpu_decode_rows if on_cuda else CPU_ROWS
        return self.settings.decode_batch_size or usual

    def _hypotheses(
        self, model: Searchable, examples: Sequence[Example], penalty: float, wanted: int
    ) -> list[list[Hypothesis]]:
        settings = self.settings
        batch = collate(examples, self.hardware.device)
        if settings.temperature:
            return sample(
                model,
                batch,
                draws_for(examples, self.seed, wanted, settings.max_length),
                temperature=settings.temperature,
                top_p=settings.top_p,
                end=self.codec.end,
                banned=self.codec.banned,
                no_repeat=settings.no_repeat,
            )
        found = beam_search(
            model,
            batch,
            beam=max(settings.beam, wanted),
            max_length=settings.max_length,
            length_penalty=penalty,
            end=self.codec.end,
            banned=self.codec.banned,
            no_repeat=settings.no_repeat,
            wanted=wanted,
        )
        return [_ranked(hypotheses, penalty) for hypotheses in found]


def _ranked(hypotheses: Sequence[Hypothesis], penalty: float) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score(penalty))
