"""A digest of a user's own code, so that a run notices when its model has been edited."""

import ast
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgbench.models.base import Model

_NOT_THE_USERS = {"qgbench", "torch", "transformers", *sys.stdlib_module_names}
_INSTALLED = ("site-packages", "dist-packages")


def model_code(model: type[Model], function_files: Iterable[Path] = ()) -> str | None:
    """Digest the files that define a model and its changes, and the user's files that they import.

    Comments and layout don't count. A bundled model with bundled changes has None.
    """
    sources: dict[Path, str] = {}
    for path in map(Path.absolute, function_files):
        _gather(path, path.parent, path.stem, sources)
    for kind in (*model.__mro__, *model.Codec.__mro__, *model.Settings.__mro__):
        package = kind.__module__.partition(".")[0]
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        if file and package not in _NOT_THE_USERS:
            path = Path(file)
            depth = kind.__module__.count(".") + int(path.stem == "__init__")
            _gather(path, path.parents[depth], package, sources)
    return _digest(sorted(sources.values())) if sources else None


def function_code(function: Callable[..., Any]) -> str | None:
    """Digest the source of a function, or of a callable object's class, where Python has it."""
    for defined in (function, type(function)):
        with suppress(OSError, TypeError):
            return _digest([inspect.getsource(defined)])
    return None


def _gather(path: Path, root: Path, package: str, sources: dict[Path, str]) -> None:
    """Add a file to `sources`, and each that it imports from the folder `root`."""
    if path in sources or path.suffix != ".py" or not path.is_file():
        return
    tree = ast.parse(path.read_bytes())
    sources[path] = ast.unparse(tree)
    for parts in _imports(tree, path.parent.relative_to(root).parts):
        # Beside an installed package lie other people's libraries.
        is_own = parts[0] == package or root.name not in _INSTALLED
        if is_own and parts[0] not in _NOT_THE_USERS:
            module = root.joinpath(*parts)
            _gather(module.with_suffix(".py"), root, package, sources)
            _gather(module / "__init__.py", root, package, sources)


def _imports(tree: ast.AST, own_package: tuple[str, ...]) -> Iterator[list[str]]:
    """Yield the parts of each dotted name that an import statement may stand for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = list(own_package[: len(own_package) + 1 - node.level]) if node.level else []
            parts += node.module.split(".") if node.module else []
            if parts:
                yield parts
            yield from ([*parts, alias.name] for alias in node.names)


def _digest(texts: list[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]
