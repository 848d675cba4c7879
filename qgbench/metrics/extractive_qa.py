"""An extractive question-answering model from Hugging Face."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from qgbench.base.errors import QGBenchError, some
from qgbench.base.progress import progress_bar
from qgbench.io.hub import reading, revision, short_name

# In pieces, as BERT's authors read SQuAD.
WINDOW, OVERLAP, LONGEST_QUESTION, LONGEST_ANSWER = 384, 128, 64, 30
_BATCH, _PAIRS_AT_ONCE = 16, 1024


class Window(NamedTuple):
    pair: int
    inputs: dict[str, list[int]]
    offsets: list[tuple[int, int] | None]  # in the context; None for the other pieces


@dataclass(frozen=True)
class Reader:
    name: str
    network: Any
    tokenizer: Any
    untrained: list[str]  # the weights that its checkpoint lacks

    @classmethod
    def load(cls, model: str, device: torch.device | None = None) -> "Reader":
        from transformers import AutoModelForQuestionAnswering, AutoTokenizer

        with reading(model):
            tokenizer = AutoTokenizer.from_pretrained(model, trust_remote_code=False)
            network, found = AutoModelForQuestionAnswering.from_pretrained(
                model,
                num_labels=2,  # a start and an end, whatever task the checkpoint had
                dtype=torch.float32,
                weights_only=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
            commit = revision(model)
        network.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        name = short_name(model) + (f"@{commit[:8]}" if commit else "")
        return cls(name, network, tokenizer, sorted(found["missing_keys"]))

    @classmethod
    def trained(cls, model: str, device: torch.device | None = None) -> "Reader":
        if (reader := cls.load(model, device)).untrained:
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

    def logits(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """For the answer's first piece and for its last [B, T]."""
        padded = self.tokenizer.pad(
            [w.inputs for w in windows], padding_side="right", verbose=False
        )
        device = self.network.device
        output = self.network(**{k: torch.tensor(v, device=device) for k, v in padded.items()})
        width = output.start_logits.size(1)
        outside = [[not o for o in w.offsets] + [True] * (width - len(w.offsets)) for w in windows]
        closed = torch.tensor(outside, device=device)
        return output.start_logits.masked_fill(closed, -1e9), output.end_logits.masked_fill(
            closed, -1e9
        )

    def answer(self, questions: Sequence[str], contexts: Sequence[str]) -> list[str]:
        """The likeliest span of each context. An empty question has no answer."""
        pairs = list(zip(questions, contexts, strict=True))
        distinct = [pair for pair in dict.fromkeys(pairs) if pair[0].strip()]
        found: dict[tuple[str, str], str] = {}
        with progress_bar("Answering", len(distinct), "question") as bar:
            for first in range(0, len(distinct), _PAIRS_AT_ONCE):
                part = distinct[first : first + _PAIRS_AT_ONCE]
                for _, pair, start, end in sorted(self._best_spans(part)):  # the best comes last
                    found[part[pair]] = part[pair][1][start:end]
                bar.update(len(part))
        return [found.get(pair, "") for pair in pairs]

    @torch.inference_mode()
    def _best_spans(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, int, int, int]]:
        """For each window: its best span's score, its pair, and the span's characters."""
        self.network.eval()
        windows = sorted(self.windows(*zip(*pairs, strict=True)), key=lambda w: len(w.offsets))
        spans = []
        for first in range(0, len(windows), _BATCH):
            starts, ends = self.logits(batch := windows[first : first + _BATCH])
            ends = torch.nn.functional.pad(ends, (0, LONGEST_ANSWER - 1), value=-1e9)
            scores = starts[..., None] + ends.unfold(1, LONGEST_ANSWER, 1)  # [B, T, lengths]
            best, places = scores.flatten(1).max(1)
            for window, score, place in zip(batch, best.tolist(), places.tolist(), strict=True):
                start, more = divmod(place, LONGEST_ANSWER)
                opening, closing = window.offsets[start], window.offsets[start + more]
                assert opening and closing
                spans.append((score, window.pair, opening[0], closing[1]))
        return spans
