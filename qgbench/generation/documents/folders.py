"""The documents of a folder."""

import logging
from pathlib import Path

from qgbench.base.errors import counted, some
from qgbench.generation.documents import is_document
from qgbench.io.fields import natural_order
from qgbench.io.shards import is_table_file
from qgbench.io.streams import suffix_of

log = logging.getLogger(__name__)

# What stands beside a data set's tables, and doesn't make its folder one of documents.
_ABOUT_DATA = ("readme", "license", "licence")
_TEXT_THAT_IS_NOT_READ = (".doc", ".odt", ".rtf", ".pptx", ".epub", ".rst", ".tex")


def holds_documents(path: Path) -> bool:
    """Whether the path is a folder of documents, and not a file or the shards of a table."""
    if not path.is_dir():
        return False
    files = _files(path)
    documents = [file for file in files if _is_text(file)]
    if any(is_table_file(file) and not _is_text(file) for file in files):
        return any(not file.name.lower().startswith(_ABOUT_DATA) for file in documents)
    return bool(documents)


def documents_in(folder: Path) -> list[Path]:
    """List the documents in a folder and below it, and report the text that is passed over."""
    files = _files(folder)
    others = [
        file.name
        for file in files
        if not _is_text(file) and (is_table_file(file) or suffix_of(file) in _TEXT_THAT_IS_NOT_READ)
    ]
    if others:
        log.warning(
            "Left out of %s: %s (%s). Name a table as an input of its own, and save any other "
            "document as .docx, .pdf or .txt.",
            folder,
            counted(len(others), "file"),
            some(others),
        )
    return [file for file in files if _is_text(file)]


def _is_text(path: Path) -> bool:
    return is_document(path) or suffix_of(path) == ".txt"


def _files(folder: Path) -> list[Path]:
    """List the files in the order of their names, without hidden ones and Word's lock files."""
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    return sorted(files, key=lambda path: natural_order(path.as_posix()))
