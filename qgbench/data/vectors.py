"""Word vectors for a vocabulary: GloVe, a spaCy model's, or a table trimmed from either."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from qgbench.annotate import spacy_models
from qgbench.base.errors import QGBenchError
from qgbench.io.archives import open_zip
from qgbench.io.download import DownloadError, download
from qgbench.io.files import home, sha256
from qgbench.io.streams import lines, open_bytes
from qgbench.store.vectors import Vectors, read_trimmed

# The two archives differ in their bytes, so each has its own checksum.
GLOVE = {
    "https://nlp.stanford.edu/data/glove.6B.zip": (
        "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb"
    ),
    "https://huggingface.co/stanfordnlp/glove/resolve/main/glove.6B.zip": (
        "6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837"
    ),
}
SPACY_MODELS = ("en_core_web_md", "en_core_web_lg")


def read_vectors(name: str, words: Sequence[str], size: int) -> Vectors:
    """Read the vectors that `name` has for `words`. It is "glove", a spaCy model, or a path."""
    path = Path(name)
    if name == "glove":
        found = Vectors(f"GloVe 6B {size}d", _from_glove(_glove_archive(), words, size))
    elif name in SPACY_MODELS:
        folder = spacy_models.find_model(name)
        found = Vectors(f"{name} {spacy_models.VERSION}", _from_spacy(folder, words))
    elif (path / "vocab" / "key2row").is_file():
        found = Vectors(path.name, _from_spacy(path, words))
    elif not path.is_file():
        raise QGBenchError(
            f"There are no word vectors '{name}'. Give glove, {', '.join(SPACY_MODELS)}, none, or "
            "the path of a GloVe file, a spaCy model's folder or a trimmed table."
        )
    elif path.suffix == ".safetensors":
        origin, rows = read_trimmed(path)
        found = Vectors(origin, {word: rows[word] for word in words if word in rows})
    else:
        found = Vectors(f"{path.name} (sha256 {sha256(path)[:12]})", _from_glove(path, words, size))
    if not found.rows:
        raise QGBenchError(f"{name} has no vector for any word of the vocabulary. Choose others.")
    actual = len(next(iter(found.rows.values())))
    if actual != size:
        raise QGBenchError(
            f"{name} has vectors of size {actual}, not {size}. Pass --set embedding={actual}."
        )
    return found


def _glove_archive() -> Path:
    failures = ""
    for url, checksum in GLOVE.items():
        try:
            return download(url, home() / "downloads" / "glove.6B.zip", checksum)
        except DownloadError as error:
            failures += f"{error}\n"
    raise QGBenchError(
        f"{failures}Fetch it another way and pass --set vectors=PATH, or use spaCy's vectors "
        "with --set vectors=en_core_web_lg."
    )


def _from_glove(path: Path, words: Sequence[str], size: int) -> dict[str, NDArray[np.float32]]:
    if path.suffix != ".zip":
        with open_bytes(path) as stream:
            return _parse_glove(stream, path, words)
    with open_zip(path) as archive:
        texts = [name for name in archive.namelist() if name.endswith((".txt", ".vec"))]
        fitting = [name for name in texts if f".{size}d." in name] or texts
        if not fitting:
            raise QGBenchError(f"{path} holds no .txt file of vectors. Check the path.")
        with archive.open(fitting[0]) as stream:
            return _parse_glove(stream, path, words)


def _parse_glove(
    stream: IO[bytes], path: Path, words: Sequence[str]
) -> dict[str, NDArray[np.float32]]:
    wanted = {word.encode(): word for word in words}
    rows: dict[str, NDArray[np.float32]] = {}
    size = 0
    for number, line in enumerate(lines(stream, path), 1):
        word, _, rest = line.removeprefix(b"\xef\xbb\xbf").partition(b" ")
        if size and word not in wanted:
            continue
        values = rest.split()
        if not values or (number == 1 and len(values) == 1):  # blank, or word2vec's header
            continue
        size = size or len(values)
        if len(values) > size:  # GloVe 840B has a few words with spaces in them
            continue
        try:
            with np.errstate(over="ignore"):  # which is reported below
                vector = np.array(values, np.float32)
        except ValueError:
            vector = np.zeros(0, np.float32)
        if len(vector) != size or not np.isfinite(vector).all():
            raise QGBenchError(
                f"{path}, line {number}: expected a word and {size} numbers. Fetch the file again."
            )
        if word in wanted:
            rows.setdefault(wanted[word], vector)
    return rows


def _from_spacy(folder: Path, words: Sequence[str]) -> dict[str, NDArray[np.float32]]:
    """Read the model's own files, since training must not need spaCy."""
    import msgpack

    table = np.load(folder / "vocab" / "vectors", mmap_mode="r")
    index = msgpack.unpackb((folder / "vocab" / "key2row").read_bytes(), strict_map_key=False)
    rows = {}
    for word in words:
        for form in (word, word.title(), word.upper()):
            row = index.get(_spacy_key(form))
            if row is not None:
                rows[word] = np.array(table[row])
                break
    return rows


def _spacy_key(word: str) -> int:
    """Number a string as spaCy does: by MurmurHash64A, with seed 1."""
    data = word.encode()
    factor = 0xC6A4A7935BD1E995
    bits = (1 << 64) - 1
    key = (1 ^ len(data) * factor) & bits
    for start in range(0, len(data), 8):
        block = int.from_bytes(data[start : start + 8], "little")
        if start + 8 <= len(data):
            block = block * factor & bits
            block = (block ^ block >> 47) * factor & bits
        key = (key ^ block) * factor & bits
    key = (key ^ key >> 47) * factor & bits
    return key ^ key >> 47
