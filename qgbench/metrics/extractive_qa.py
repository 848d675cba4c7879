"""An extractive question-answering model from Hugging Face."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from qgbench.base.errors import QGBenchError, some
from qgbench.metrics.neural import by_length, in_parts, load

# In pieces, as BERT's authors read SQuAD.
WINDOW, OVERLAP, LONGEST_QUESTION, LONGEST_ANSWER = 384, 128, 64, 30
LIKELIEST = 20
_CLOSED = -1e9


class Window(NamedTuple):
    pair: int
    inputs: dict[str, list[int]]
    offsets: list[tuple[int, int] | None]  # in the context; None for the other pieces


class Belief(NamedTuple):
    """A reader that never learnt to abstain, as on SQuAD 1.1, finds everything answerable."""

    log_odds: float  # that the context answers the question at all
    spans: list[tuple[str, float]]  # the likeliest first, with their probabilities if it does


@dataclass(frozen=True)
class Reader:
    name: str
    network: Any
    tokenizer: Any
    untrained: list[str]  # the weights that its checkpoint lacks

    @classmethod
    def load(cls, model: str, device: torch.device | None = None, learns: bool = True) -> "Reader":
        from transformers import AutoModelForQuestionAnswering

        # A start and an end, whatever task the checkpoint had.
        return cls(*load(AutoModelForQuestionAnswering, model, device, learns, num_labels=2))

    @classmethod
    def trained(cls, model: str, device: torch.device | None = None) -> "Reader":
        if (reader := cls.load(model, device, learns=False)).untrained:
            raise QGBenchError(
                f"{model} wasn't trained to answer questions: it lacks {some(reader.untrained)}. "
                "Give --reader an extractive QA model."
            )
        return reader

    def windows(self, questions: Sequence[str], contexts: Sequence[str]) -> Iterator[Window]:
        """A long context is read in overlapping parts."""
        for pair, (question, context) in enumerate(zip(questions, contexts, strict=True)):
            whole = self.tokenizer(question, context, return_offsets_mapping=True, verbose=False)
            offsets, sides = whole.pop("offset_mapping"), whole.sequence_ids()
            own = [at for at, side in enumerate(sides) if side == 1]
            if not own:
                continue
            dropped = set([at for at, side in enumerate(sides) if side == 0][LONGEST_QUESTION:])
            frame = [at for at, side in enumerate(sides) if side != 1 and at not in dropped]
            room = WINDOW - len(frame)
            for first in range(0, max(1, len(own) - OVERLAP), room - OVERLAP):
                kept = sorted(frame + own[first : first + room])
                inputs = {name: [values[at] for at in kept] for name, values in whole.items()}
                yield Window(pair, inputs, [offsets[at] if sides[at] == 1 else None for at in kept])

    def logits(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor, Tensor]:
        """For the answer's first piece and for its last [B, T], and for there being none [B]."""
        padded = self.tokenizer.pad(
            [w.inputs for w in windows], padding_side="right", verbose=False
        )
        device = self.network.device
        output = self.network(**{k: torch.tensor(v, device=device) for k, v in padded.items()})
        starts, ends, width = output.start_logits, output.end_logits, output.end_logits.size(1)
        outside = [[not o for o in w.offsets] + [True] * (width - len(w.offsets)) for w in windows]
        closed, none = torch.tensor(outside, device=device), starts[:, 0] + ends[:, 0]
        return starts.masked_fill(closed, _CLOSED), ends.masked_fill(closed, _CLOSED), none

    def answer(self, questions: Sequence[str], contexts: Sequence[str]) -> list[str]:
        """The likeliest span of each context. An empty question has no answer."""
        beliefs = self.beliefs(questions, contexts, abstains=False)
        return [belief.spans[0][0] if belief.spans else "" for belief in beliefs]

    def beliefs(
        self, questions: Sequence[str], contexts: Sequence[str], abstains: bool = True
    ) -> list[Belief]:
        pairs = list(zip(questions, contexts, strict=True))
        distinct = [pair for pair in dict.fromkeys(pairs) if pair[0].strip()]
        found: dict[tuple[str, str], Belief] = {}
        for part in in_parts("Answering", distinct):
            found |= zip(part, self._read(part, abstains), strict=True)
        return [found.get(pair, Belief(-math.inf, [])) for pair in pairs]

    @torch.inference_mode()
    def _read(self, pairs: Sequence[tuple[str, str]], abstains: bool) -> list[Belief]:
        """Where a reader abstains, a window's scores are measured from its "no answer"."""
        self.network.eval()
        windows = list(self.windows(*zip(*pairs, strict=True)))
        spans: list[dict[tuple[int, int], float]] = [{} for _ in pairs]
        for batch in by_length([len(w.offsets) for w in windows], self.network.device):
            starts, ends, none = self.logits([windows[at] for at in batch])
            ends = torch.nn.functional.pad(ends, (0, LONGEST_ANSWER - 1), value=_CLOSED)
            scores = starts[..., None] + ends.unfold(1, LONGEST_ANSWER, 1)  # [B, T, lengths]
            best, places = (scores.flatten(1) - abstains * none[:, None]).topk(LIKELIEST)
            for at, *likeliest in zip(batch, best.tolist(), places.tolist(), strict=True):
                offsets, known = windows[at].offsets, spans[windows[at].pair]
                for score, place in zip(*likeliest, strict=True):
                    start, more = divmod(place, LONGEST_ANSWER)
                    if (
                        score > _CLOSED / 2
                        and (a := offsets[start])
                        and (b := offsets[start + more])
                    ):
                        known[a[0], b[1]] = max(score, known.get((a[0], b[1]), score))
        return [_belief(pair[1], known) for pair, known in zip(pairs, spans, strict=True)]


def _belief(context: str, scores: dict[tuple[int, int], float]) -> Belief:
    spans = sorted(scores, key=scores.__getitem__, reverse=True)[:LIKELIEST]
    total = float(torch.tensor([scores[span] for span in spans]).logsumexp(0))
    return Belief(total, [(context[a:b], math.exp(scores[a, b] - total)) for a, b in spans])
