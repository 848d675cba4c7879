"""LemmInflect's lemmatiser and inflector, loaded without spaCy."""

import sys
from functools import cache
from importlib import import_module, util
from typing import Any


@cache
def lemminflect() -> tuple[Any, Any]:
    """Load LemmInflect's lemmatiser and its inflector.

    Its __init__ only hooks into spaCy, whose import would cost every WT run seconds. So an empty
    package stands in for it during this one import, and `sys.modules` is then as before.
    """
    spec = None if "lemminflect" in sys.modules else util.find_spec("lemminflect")
    if spec:
        sys.modules["lemminflect"] = util.module_from_spec(spec)
    try:
        core = import_module("lemminflect.core.Inflections")
        return core.Lemmatizer(), core.Inflections()
    finally:
        for name in [name for name in sys.modules if spec and name.split(".")[0] == "lemminflect"]:
            del sys.modules[name]
