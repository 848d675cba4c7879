"""Blocks as HTML, and the self-contained page around them."""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from qgbench.reports.tables import Block, Heading, Table

_ASSETS = Path(__file__).with_name("assets")


def html(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    if isinstance(block, Table):
        rows = [list(map(escape, row)) for row in block.rows]
        return table_html(block.header, rows, block.text_columns)
    if isinstance(block, Heading):
        return f"<h{block.level}>{escape(block.text)}</h{block.level}>"
    return f'<p class="note">{escape(block)}</p>'


def table_html(
    header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int, kind: str = "figures"
) -> str:
    """The header is text, and the cells are HTML."""

    def line(tag: str, cells: Iterable[str]) -> str:
        marked = ((' class="number"' * (at >= text_columns), c) for at, c in enumerate(cells))
        return "<tr>" + "".join(f"<{tag}{mark}>{cell}</{tag}>" for mark, cell in marked) + "</tr>"

    head = line("th", (f"<button>{escape(name)}</button>" for name in header))
    body = "\n".join(line("td", row) for row in rows)
    table = f'<table class="{kind}"><thead>{head}</thead><tbody>\n{body}\n</tbody></table>'
    return f'<div class="scroll">{table}</div>'


def by_protocol(parts: Mapping[str, str]) -> str:
    """Parts of which the page's switch shows one."""
    return "\n".join(f'<div data-protocol="{name}">{part}</div>' for name, part in parts.items())


def page(title: str, protocols: Iterable[str], parts: Iterable[str]) -> str:
    style, script = ((_ASSETS / name).read_text("utf-8") for name in ("page.css", "page.js"))
    # The browser runs our script alone and loads nothing, whatever a prediction holds.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    options = "".join(f"<option>{name}</option>" for name in protocols)
    body = "\n".join(parts)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>qgbench: {escape(title)}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{escape(title)}</h1>
<label>Protocol <select id="protocol">{options}</select></label></header>
<main>
{body}
</main>
<script>{script}</script>
</body>
</html>"""
