"""Answer-aware question generation: data, baselines and scores that can be compared.

The names in `__all__` are the public interface. Every submodule is internal.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from qgbench.base.errors import QGBenchError
from qgbench.version import __version__

if TYPE_CHECKING:
    from qgbench.data.prepare import prepare
    from qgbench.data.store import load
    from qgbench.generation.annotations import annotate_passage, restore_question
    from qgbench.generation.export import export
    from qgbench.generation.generate import generate
    from qgbench.generation.paragraphs import paragraphs
    from qgbench.models.base import Codec, Model
    from qgbench.models.changes.words import Word, Words
    from qgbench.models.encoder_decoder.network import EncoderDecoder
    from qgbench.models.pointer.network import Pointer
    from qgbench.models.seq2seq.network import Seq2seq
    from qgbench.models.unilm.network import UniLM
    from qgbench.papers.reproduce import reproduce
    from qgbench.runs.job import run_baseline
    from qgbench.scoring.compare import compare
    from qgbench.scoring.score import score
    from qgbench.studies.correlate import correlate

__all__ = [
    "Codec",
    "EncoderDecoder",
    "Model",
    "Pointer",
    "QGBenchError",
    "Seq2seq",
    "UniLM",
    "Word",
    "Words",
    "__version__",
    "annotate_passage",
    "compare",
    "correlate",
    "export",
    "generate",
    "load",
    "paragraphs",
    "prepare",
    "reproduce",
    "restore_question",
    "run_baseline",
    "score",
]

# Imported on first use, so that scoring never pays for torch or spaCy.
_MODULES = {
    "prepare": "data.prepare",
    "load": "data.store",
    "score": "scoring.score",
    "compare": "scoring.compare",
    "correlate": "studies.correlate",
    "run_baseline": "runs.job",
    "reproduce": "papers.reproduce",
    "generate": "generation.generate",
    "export": "generation.export",
    "paragraphs": "generation.paragraphs",
    "annotate_passage": "generation.annotations",
    "restore_question": "generation.annotations",
    "Model": "models.base",
    "Codec": "models.base",
    "Word": "models.changes.words",
    "Words": "models.changes.words",
    "EncoderDecoder": "models.encoder_decoder.network",
    "Pointer": "models.pointer.network",
    "Seq2seq": "models.seq2seq.network",
    "UniLM": "models.unilm.network",
}

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'qgbench' has no attribute {name!r}")
    return getattr(import_module(f"qgbench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
