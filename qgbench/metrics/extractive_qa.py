"""An extractive question-answering model from Hugging Face."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from qgbench.base.errors import QGBenchError, some
from qgbench.metrics.neural import by_length, in_parts, load, load_once
from qgbench.text.tokens import Span

# In pieces, as BERT's authors read SQuAD.
WINDOW = 384
OVERLAP = 128
LONGEST_QUESTION = 64
LONGEST_ANSWER = 30
LIKELIEST = 20  # how many spans a belief holds
_CLOSED = -1e9  # the logit of a piece outside the context


class Window(NamedTuple):
    """A question with as much of its context as the model can read at once."""

    pair: int  # the index of its question and context
    inputs: dict[str, list[int]]
    offsets: list[Span | None]  # in the context; None for the other pieces


class Belief(NamedTuple):
    """What a reader takes for the answer.

    One that never learnt to abstain, as on SQuAD 1.1, finds everything answerable.
    """

    log_odds: float  # that the context answers the question at all
    spans: list[tuple[str, float]]  # the likeliest first, with their probabilities if it does


@dataclass(frozen=True)
class Reader:
    """Finds the span of a context that answers a question."""

    name: str
    network: Any
    tokenizer: Any

    @classmethod
    def load(cls, model: str, device: torch.device | None = None) -> "Reader":
        """Load any encoder as a reader that is to be trained."""
        from transformers import AutoModelForQuestionAnswering

        # A start and an end, whatever task the checkpoint had.
        loaded = load(AutoModelForQuestionAnswering, model, device, num_labels=2)
        return cls(loaded.name, loaded.network, loaded.tokenizer)

    @classmethod
    def trained(cls, model: str, device: torch.device | None = None) -> "Reader":
        """Load a reader for use, and refuse a model that wasn't trained as one."""
        from transformers import AutoModelForQuestionAnswering

        # In bfloat16, `qa_answerable` would rise by 0.08, and some answers could change.
        loaded = load_once(AutoModelForQuestionAnswering, model, device, exact=True, num_labels=2)
        if loaded.untrained:
            raise QGBenchError(
                f"{model} wasn't trained to answer questions: it lacks {some(loaded.untrained)}. "
                "Give --reader an extractive QA model."
            )
        return cls(loaded.name, loaded.network, loaded.tokenizer)

    def windows(self, questions: Sequence[str], contexts: Sequence[str]) -> Iterator[Window]:
        """Cut each long context into overlapping parts, each beside its question."""
        for pair, (question, context) in enumerate(zip(questions, contexts, strict=True)):
            whole = self.tokenizer(question, context, return_offsets_mapping=True, verbose=False)
            offsets = whole.pop("offset_mapping")
            sides = whole.sequence_ids()  # 0 in the question, 1 in the context, else None
            in_context = [at for at, side in enumerate(sides) if side == 1]
            if not in_context:
                continue
            in_question = [at for at, side in enumerate(sides) if side == 0]
            special = [at for at, side in enumerate(sides) if side is None]
            frame = special + in_question[:LONGEST_QUESTION]
            room = WINDOW - len(frame)
            for first in range(0, max(1, len(in_context) - OVERLAP), room - OVERLAP):
                kept = sorted(frame + in_context[first : first + room])
                inputs = {name: [values[at] for at in kept] for name, values in whole.items()}
                yield Window(pair, inputs, [offsets[at] if sides[at] == 1 else None for at in kept])

    def logits(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor, Tensor]:
        """Score each piece as the answer's first and as its last [B, T], and no answer [B]."""
        device = self.network.device
        inputs = [window.inputs for window in windows]
        padded = self.tokenizer.pad(inputs, padding_side="right", verbose=False)
        tensors = {name: torch.tensor(rows, device=device) for name, rows in padded.items()}
        output = self.network(**tensors)
        starts = output.start_logits
        ends = output.end_logits
        no_answer = starts[:, 0] + ends[:, 0]
        closed = torch.ones(starts.shape, dtype=torch.bool)
        for row, window in zip(closed, windows, strict=True):
            row[: len(window.offsets)] = torch.tensor([span is None for span in window.offsets])
        closed = closed.to(device)
        return starts.masked_fill(closed, _CLOSED), ends.masked_fill(closed, _CLOSED), no_answer

    def answer(self, questions: Sequence[str], contexts: Sequence[str]) -> list[str]:
        """Find the likeliest span of each context. An empty question has no answer."""
        beliefs = self.beliefs(questions, contexts, abstains=False)
        return [belief.spans[0][0] if belief.spans else "" for belief in beliefs]

    def beliefs(
        self, questions: Sequence[str], contexts: Sequence[str], abstains: bool = True
    ) -> list[Belief]:
        """Weigh each context's likeliest spans. If it `abstains`, against "no answer" too."""
        pairs = list(zip(questions, contexts, strict=True))
        distinct = [(asked, context) for asked, context in dict.fromkeys(pairs) if asked.strip()]
        found: dict[tuple[str, str], Belief] = {}
        for part in in_parts("Answering", distinct):
            found.update(zip(part, self._read(part, abstains), strict=True))
        return [found.get(pair, Belief(-math.inf, [])) for pair in pairs]

    @torch.inference_mode()
    def _read(self, pairs: Sequence[tuple[str, str]], abstains: bool) -> list[Belief]:
        self.network.eval()
        questions, contexts = zip(*pairs, strict=True)
        windows = list(self.windows(questions, contexts))
        scores: list[dict[Span, float]] = [{} for _ in pairs]
        for batch in by_length([len(window.offsets) for window in windows], self.network.device):
            for pair, span, score in self._likeliest([windows[at] for at in batch], abstains):
                scores[pair][span] = max(score, scores[pair].get(span, score))
        return list(map(_belief, contexts, scores))

    def _likeliest(
        self, windows: Sequence[Window], abstains: bool
    ) -> Iterator[tuple[int, Span, float]]:
        """Yield each window's best spans, with its pair's index and their scores."""
        starts, ends, no_answer = self.logits(windows)
        ends = torch.nn.functional.pad(ends, (0, LONGEST_ANSWER - 1), value=_CLOSED)
        by_start_and_length = starts[..., None] + ends.unfold(1, LONGEST_ANSWER, 1)  # [B, T, L]
        best, places = by_start_and_length.flatten(1).topk(LIKELIEST)
        if abstains:
            best = best - no_answer[:, None]
        for window, scores, own_places in zip(windows, best.tolist(), places.tolist(), strict=True):
            for score, place in zip(scores, own_places, strict=True):
                if score < _CLOSED / 2:  # the context has no further spans
                    break
                start, further = divmod(place, LONGEST_ANSWER)
                first = window.offsets[start]
                last = window.offsets[start + further]
                if first and last:
                    yield window.pair, (first[0], last[1]), score


def _belief(context: str, scores: dict[Span, float]) -> Belief:
    spans = sorted(scores, key=scores.__getitem__, reverse=True)[:LIKELIEST]
    total = float(torch.tensor([scores[span] for span in spans]).logsumexp(0))
    shares = [(context[start:end], math.exp(scores[start, end] - total)) for start, end in spans]
    return Belief(total, shares)
