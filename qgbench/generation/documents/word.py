"""The blocks of a Word file, with its tracked changes accepted."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from qgbench.base import limits
from qgbench.base.errors import QGBenchError
from qgbench.generation.documents.outline import Block
from qgbench.generation.documents.web import html_blocks
from qgbench.io.archives import open_zip
from qgbench.io.streams import read_bytes

# Word's own list styles hold their numbering themselves. `!` leaves out a table of contents.
_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
p[style-name='List Bullet 2'] => ul > li > ul > li:fresh
p[style-name='List Number 2'] => ol > li > ol > li:fresh
p[style-name^='toc '] => !
"""


def blocks(path: Path) -> Iterator[Block]:
    import mammoth

    data = read_bytes(path, limits.MAX_PIPED_BYTES)
    if data.startswith(b"PK"):
        with open_zip(path, io.BytesIO(data)) as archive:  # held to the limits of an archive
            data = _as_word_shows_it(archive)
    try:
        converted = mammoth.convert_to_html(
            io.BytesIO(data),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda image: [],
        )
    except MemoryError:
        raise
    except Exception as error:  # a damaged file raises all kinds
        raise QGBenchError(
            f"{path} can't be read as a Word file: it is damaged, or has a password "
            f"({error!r:.80}). Save it again as .docx, without one."
        ) from None
    return html_blocks(converted.value)


def _as_word_shows_it(archive: ZipFile) -> bytes:
    """Pack the file again for mammoth, which would drop a field's text and keep hidden text."""
    packed = io.BytesIO()
    with ZipFile(packed, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            content = archive.read(name)
            if name.endswith(".xml"):
                content = re.sub(rb"</?w:fldSimple\b[^<>]*>", b"", content)
                content = re.sub(rb"<w:vanish\b", b"<w:strike", content)  # which is left out
            copy.writestr(name, content)
    return packed.getvalue()
