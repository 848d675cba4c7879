"""The log of `fairseq-generate`, or its H- or D- lines alone, as predictions in data order."""

import re
from collections.abc import Iterator

from qgbench.base import limits
from qgbench.base.errors import QGBenchError
from qgbench.io.fields import Record
from qgbench.io.formats.file import File
from qgbench.io.streams import text_lines, too_many_rows

# H is a hypothesis in the model's pieces, and D the same detokenised. Each has its score.
_HYPOTHESIS = re.compile(
    r"^(?P<kind>[HD])-(?P<number>\d{1,9})\t-?(?:\d[\d.e+-]*|inf|nan)(?:\t(?P<text>.*)|\s*$)", re.M
)


def fits(file: File) -> bool:
    return bool(_HYPOTHESIS.search(file.start.replace("\r", "\n")))


def records(file: File) -> Iterator[Record]:
    """Give each sentence's best hypothesis. fairseq writes them in order of length."""
    found: dict[str, dict[int, Record]] = {"H": {}, "D": {}}
    with file.text() as text:
        for line_number, line in enumerate(text_lines(text, file.path), 1):
            if match := _HYPOTHESIS.match(line):
                record = Record(f"{file.path}, line {line_number}", _words(match["text"] or ""))
                of_its_kind = found[match["kind"]]
                of_its_kind.setdefault(int(match["number"]), record)  # the best comes first
                if len(of_its_kind) > limits.MAX_ROWS:
                    raise too_many_rows(file.path)
    best = found["H"] | found["D"]
    for number in range(len(best)):
        if number not in best:
            raise QGBenchError(
                f"{file.path} has no hypothesis for sentence {number}, though it goes up to "
                f"{max(best)}. Generate again without skipping inputs, or join the logs of all "
                "the shards."
            )
        yield best[number]


def _words(pieces: str) -> str:
    """Join the pieces of SentencePiece or of BPE into words."""
    if "▁" in pieces:
        return pieces.replace(" ", "").replace("▁", " ").strip()
    return re.sub(r"@@(?: |$)", "", pieces)
