"""Checksummed, locked downloads that cache a whole file or nothing."""

import hashlib
import logging
from pathlib import Path

from qgbench.errors import QGBenchError
from qgbench.files import make_once
from qgbench.progress import progress_bar

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 15


class DownloadError(QGBenchError):
    pass


def download(url: str, target: Path, sha256: str | None = None) -> Path:
    from http.client import HTTPException

    try:
        return make_once(target, lambda temporary: _fetch(url, temporary, sha256))
    except (DownloadError, HTTPException, ConnectionError, TimeoutError) as error:
        raise DownloadError(f"Couldn't download {url}: {error}.") from None


def _fetch(url: str, path: Path, sha256: str | None) -> None:
    from ssl import SSLError
    from urllib.error import HTTPError, URLError
    from urllib.request import urlopen

    log.info("Downloading %s", url)
    digest, size = hashlib.sha256(), 0
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response, path.open("wb") as out:
            total = int(response.headers.get("Content-Length") or 0)
            with progress_bar(url.rsplit("/", 1)[-1], total or None, "B") as bar:
                while block := response.read(1 << 18):
                    if not size and block.lstrip()[:5].lower() in (b"<!doc", b"<html"):
                        raise DownloadError("the server sent a web page instead of the file")
                    size += out.write(block)
                    digest.update(block)
                    bar.update(len(block))
    except HTTPError as error:
        raise DownloadError(f"the server answered {error.code} {error.reason}") from None
    except (URLError, SSLError) as error:
        raise DownloadError(f"the server can't be reached ({error.reason})") from None
    if size < total or not size:
        raise DownloadError(f"only {size:,} of {total:,} bytes arrived")
    if sha256 and digest.hexdigest() != sha256:
        raise DownloadError(f"its SHA-256 is {digest.hexdigest()}, not {sha256}")
