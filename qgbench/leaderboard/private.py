"""Keeps local paths, user names and servers' addresses out of an entry, which is for publishing."""

import os
import re
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import urlsplit

from qgbench.store.entry import Provenance

Facts = TypeVar("Facts", bound=Provenance)

SERVER = "SERVER"
# Links to these are to code, models and papers. Any other address may be a private one.
_PUBLIC_HOSTS = ("github.com", "huggingface.co", "arxiv.org", "aclanthology.org", "doi.org")
_URL = re.compile(r"""\b[a-z][a-z0-9+]*://[^\s'"]*[^\s'".,;)]""", re.IGNORECASE)
_HOST = re.compile(
    r"""(?:\b[\w.-]+@[\w.-]+:(?=[/~\w])|\b[\w.-]+@[\w-]+(?:\.[a-z]{2,})+\b|(?<=\bssh )[\w.@-]+)"""
    r"""|\b(?:localhost|\d{1,3}(?:\.\d{1,3}){3})\b(?::\d+)?|\b[a-z][\w.-]*:\d{2,5}(?=/)""",
    re.IGNORECASE,
)
# What starts a path beyond doubt: /a/, ~/, ~user/, ./, ../, C:\ or a network share.
_ROOT = r"""(?:/[^\s/'"]+/|~\w*/|\.\.?[/\\]|[A-Za-z]:[/\\]|\\\\)"""
_PATH = re.compile(
    rf"""(?<=['"]){_ROOT}[^'"\n]*(?=['"])|(?<![^\s=,:(]){_ROOT}[^\s'"]*|(?<={SERVER}){_ROOT}\S*"""
)
_WORD_WITH_A_SLASH = re.compile(r"""[^\s=,'"]+/[^\s,'"]+""")
_ONLY_A_PATH = re.compile(rf"{_ROOT}[^\n]*|[\w.-]+(?:/[\w.-]+){{2,}}/?")


def without_private(facts: Facts) -> Facts:
    """Cut each path down to its last name, and put a placeholder for each server."""
    texts: dict[str, Any] = {
        name: public_text(getattr(facts, name))
        for name in ("description", "overlap", "budget", "training_time", "command")
        if getattr(facts, name)
    }
    return replace(
        facts,
        **texts,
        training_data=public_value(facts.training_data),
        initial_weights=public_value(facts.initial_weights),
        run=public_value(facts.run),
    )


def public_value(value: Any, key: str = "") -> Any:
    """Clean a setting, at any depth. A text that is only a path may have spaces in it."""
    if isinstance(value, dict):
        return {name: public_value(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [public_value(item, key) for item in value]
    if not isinstance(value, str) or not value:
        return value
    if key == "url":
        return SERVER
    return _last_name(value) if _ONLY_A_PATH.fullmatch(value) else public_text(value)


def public_text(text: str) -> str:
    """Clean a sentence or a command."""
    parts = []
    end = 0
    for url in _URL.finditer(text):
        parts += [_without_paths(text[end : url.start()]), _public_url(url[0])]
        end = url.end()
    return "".join([*parts, _without_paths(text[end:])])


def _without_paths(text: str) -> str:
    text = _HOST.sub(SERVER, text)
    text = _PATH.sub(lambda path: _last_name(path[0]), text)
    # Only the disk tells a relative path from a name on a model hub.
    return _WORD_WITH_A_SLASH.sub(
        lambda word: _last_name(word[0]) if os.path.lexists(word[0]) else word[0], text
    )


def _public_url(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return SERVER
    return url if parts.netloc in _PUBLIC_HOSTS and not parts.query else SERVER


def _last_name(path: str) -> str:
    *folders, name = re.split(r"[/\\]", path.rstrip("/\\"))
    is_a_home = folders[-1:] in (["home"], ["Users"]) or name.startswith("~")
    return "home" if is_a_home else name
