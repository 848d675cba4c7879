"""Finding a spaCy model's folder, and fetching it on first use."""

import logging
import shutil
import subprocess
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from qgbench.base.errors import QGBenchError
from qgbench.io.archives import open_zip
from qgbench.io.download import DownloadError, download
from qgbench.io.files import home, make_once, scratch_beside

log = logging.getLogger(__name__)

VERSION = "3.8.0"
RELEASES = "https://github.com/explosion/spacy-models/releases/download"
CONDA_TOOLS = ("micromamba", "mamba", "conda")
CONDA_TIMEOUT_SECONDS = 900


def find_model(name: str) -> Path:
    """Find an installed model, else a cached one, else fetch it from spaCy or conda-forge."""
    spec = find_spec(name)
    installed = _model_in(Path(spec.origin).parent, name) if spec and spec.origin else None
    return installed or make_once(home() / "models" / f"{name}-{VERSION}", partial(_fetch, name))


def _fetch(name: str, target: Path) -> None:
    failures = ""
    for source in (_from_release, _from_conda):
        with scratch_beside(target) as scratch:
            try:
                source(name, scratch)
                model = _model_in(scratch, name)
                if not model:
                    raise DownloadError(f"The package that arrived doesn't hold {name}.")
            except QGBenchError as error:
                failures += f"  {error}\n"
                continue
            model.rename(target)
            return
    raise QGBenchError(
        f"The spaCy model {name} isn't installed, and couldn't be fetched.\n{failures}"
        "Install it with either of these, then run again:\n"
        f"  python -m spacy download {name}\n  conda install -c conda-forge spacy-model-{name}"
    )


def _from_release(name: str, folder: Path) -> None:
    release = f"{name}-{VERSION}"
    url = f"{RELEASES}/{release}/{release}-py3-none-any.whl"
    with open_zip(download(url, folder / "model.whl")) as wheel:
        wheel.extractall(folder)  # which drops any ".." and root from the names


def _from_conda(name: str, folder: Path) -> None:
    tool = next(filter(None, map(shutil.which, CONDA_TOOLS)), None)
    if not tool:
        raise DownloadError(f"None of {', '.join(CONDA_TOOLS)} is on the PATH.")
    log.info("Fetching %s from conda-forge with %s", name, Path(tool).name)
    command = [tool, "create", "--yes", "--quiet", "--no-deps", "--prefix", str(folder / "env")]
    command += ["--override-channels", "--channel", "conda-forge", f"spacy-model-{name}={VERSION}"]
    try:
        subprocess.run(
            command, check=True, capture_output=True, text=True, timeout=CONDA_TIMEOUT_SECONDS
        )
    except subprocess.SubprocessError as error:
        said = str(getattr(error, "stderr", None) or error).strip().splitlines()
        raise DownloadError(f"{Path(tool).name} failed: {' '.join(said[-2:])}") from None


def _model_in(folder: Path, name: str) -> Path | None:
    series = VERSION.rsplit(".", 1)[0]
    return next((path.parent for path in folder.rglob(f"{name}-{series}.*/config.cfg")), None)
