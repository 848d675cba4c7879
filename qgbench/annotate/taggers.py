"""The taggers by name, and the versions of all that decides an annotation."""

from dataclasses import dataclass, field
from functools import cache
from importlib import metadata

from qgbench.annotate import spacy_models
from qgbench.annotate.tagger import Tagger
from qgbench.base.errors import QGBenchError, unknown_name
from qgbench.io.files import home, locked
from qgbench.version import __version__

SPACY_MODEL = "en_core_web_sm"
TAGGERS = ("spacy", "stanza")


@dataclass(frozen=True)
class Annotation:
    """How rows are annotated."""

    tagger: str = "spacy"
    entities: str = "names"
    versions: dict[str, str] = field(default_factory=dict)
    language: str = "en"  # any other has no tagger


def tool_versions(tagger: str) -> dict[str, str]:
    if tagger not in TAGGERS:
        raise unknown_name("tagger", tagger, TAGGERS)
    try:
        versions = {name: metadata.version(name) for name in (tagger, "lemminflect")}
    except metadata.PackageNotFoundError as error:
        raise QGBenchError(f"{error.name} isn't installed. Run: pip install {error.name}") from None
    model = {SPACY_MODEL: spacy_models.VERSION} if tagger == "spacy" else {}
    return {"qgbench": __version__, **versions, **model}


@cache
def load_tagger(name: str) -> Tagger:
    if name == "stanza":
        from qgbench.annotate.stanza_tagger import StanzaTagger

        with locked(home() / "stanza"):  # so that only one worker downloads its models
            return StanzaTagger()
    from qgbench.annotate.spacy_tagger import SpacyTagger

    return SpacyTagger(spacy_models.find_model(SPACY_MODEL))
