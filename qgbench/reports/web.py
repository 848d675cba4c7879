"""Blocks as one self-contained HTML page."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from qgbench.reports.tables import Block, Link

_ASSETS = Path(__file__).with_name("assets")
Part = Block | Link | Mapping[str, Iterable[Block]]  # the page's switch shows one protocol's blocks


def page(title: str, protocols: Iterable[str], parts: Iterable[Part], examples: Any = None) -> str:
    layout, style, script = (
        (_ASSETS / f"page.{k}").read_text("utf-8") for k in ("html", "css", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    content = {"title": title, "protocols": protocols, "parts": parts, "examples": examples}
    return str(_compiled(layout).render(content, style=style, script=script, digest=digest))


@cache
def _compiled(layout: str) -> Any:
    from jinja2 import Template

    return Template(layout, autoescape=True, trim_blocks=True)
