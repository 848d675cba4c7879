"""Checksummed, locked downloads that cache a whole file or nothing."""

import logging
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.base.progress import progress_bar
from qgbench.io.files import make_once, scratch_beside

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 15
RETRIES = 2


class DownloadError(QGBenchError):
    """A file couldn't be fetched, or wasn't the one expected."""


def download(url: str, target: Path, sha256: str | None = None) -> Path:
    """Download `url` to `target`, unless that exists."""

    def fetch(temporary: Path) -> None:
        import pooch
        import requests

        log.info("Downloading %s", url)
        pooch.get_logger().setLevel(logging.WARNING)
        with scratch_beside(temporary) as folder, progress_bar(target.name, 1, "B") as bar:
            store = pooch.Pooch(folder, "", {"file": sha256}, {"file": url}, RETRIES)
            over_http = pooch.HTTPDownloader(bar, chunk_size=1 << 18, timeout=TIMEOUT_SECONDS)
            try:
                with Path(store.fetch("file", downloader=over_http)).open("rb") as file:
                    if file.read(99).lstrip()[:5].lower() in (b"", b"<!doc", b"<html"):
                        raise ValueError("the server sent a web page or nothing, not the file")
            except (requests.RequestException, ValueError) as error:
                cause = str(error).partition(". ")[0]
                if isinstance(error, requests.ConnectionError):
                    cause = "the server can't be reached"
                raise DownloadError(f"Couldn't download {url}: {cause}.") from None
            (folder / "file").rename(temporary)

    return make_once(target, fetch)
