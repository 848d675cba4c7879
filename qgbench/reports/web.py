"""Blocks as an HTML page: one of a site that shares its assets, or one that holds its own."""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from qgbench.reports.tables import Block
from qgbench.scoring.protocols import PROTOCOLS, SETS_MEANING
from qgbench.store.signature import SETS

STYLE = "page.css"
SCRIPT = "page.js"


class Links(NamedTuple):
    """A line of links to other pages, each a text and its address."""

    targets: dict[str, str]


class Command(NamedTuple):
    """A command to copy."""

    command: str


# Of a mapping from protocol to blocks, the page shows those of the protocol that is chosen.
Part = Block | Links | Command | Mapping[str, Iterable[Block]]


@cache
def asset(name: str) -> str:
    return (Path(__file__).with_name("assets") / name).read_text("utf-8")


def site_page(title: str, parts: Sequence[Part], root: str) -> str:
    """Write a page whose stylesheet and script are in the folder `root`, such as "../"."""
    switches = any(isinstance(part, Mapping) for part in parts)
    return _render(title, list(PROTOCOLS) if switches else [], parts, root=root)


def standalone_page(
    title: str, protocols: Sequence[str], parts: Sequence[Part], examples: Any
) -> str:
    """Write a page that needs no other file, with rows that can be searched."""
    script = asset(SCRIPT) + (asset("examples.js") if examples else "")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    own = {"style": asset(STYLE), "script": script, "digest": digest}
    return _render(title, protocols, parts, examples=examples, **own)


def _render(title: str, protocols: Sequence[str], parts: Sequence[Part], **more: Any) -> str:
    meanings = {name: (PROTOCOLS | {SETS: SETS_MEANING})[name] for name in protocols}
    return str(_template().render(title=title, protocols=meanings, parts=parts, **more))


@cache
def _template() -> Any:
    from jinja2 import Template

    return Template(asset("page.html"), autoescape=True, trim_blocks=True)
