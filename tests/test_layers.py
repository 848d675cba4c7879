import ast
import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import qgbench

PACKAGE = Path(qgbench.__file__).parent
LAYERS = [
    "",
    *re.findall(r"(?m)^\| `(\w+)` \|", (PACKAGE.parent / "docs/architecture.md").read_text()),
]
# The two entry points reach into every layer.
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
    if path not in (PACKAGE / "__init__.py", PACKAGE / "__main__.py")
}


def layer(module):
    parts = module.split(".")
    return parts[1] if len(parts) > 2 else ""


def imports(module, nodes=None):
    for node in nodes or ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in TREES else node.module for name in inner)


GRAPH = {module: set(imports(module)) & TREES.keys() for module in TREES}


def test_imports_point_up_the_layers():
    assert {layer(module) for module in TREES} == set(LAYERS)
    for module, used in GRAPH.items():
        below = LAYERS[LAYERS.index(layer(module)) + 1 :]
        assert not [other for other in used if layer(other) in below], module
        assert layer(module) == "cli" or "qgbench" not in imports(module), module


def test_the_layers_are_in_the_designed_order():
    order = (
        "base io store text annotate data metrics scoring models decoding training runs generation"
    )
    assert LAYERS[1:] == [*order.split(), "studies", "leaderboard", "papers", "reports", "cli"]
    assert [module for module in TREES if not layer(module)] == ["qgbench.version"]


def test_imports_never_go_in_a_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(TREES)


def test_english_text_needs_only_the_standard_library():
    """Other languages import their libraries when they are first used."""
    modules = (module for module in TREES if layer(module) == "text")
    used = {name for module in modules for name in imports(module, TREES[module].body)}
    assert {name.split(".")[0] for name in used} - sys.stdlib_module_names == {"qgbench"}


def test_only_the_commands_print_or_exit():
    forbidden = {"print", "exit", "sys.exit", "SystemExit", "click.echo", "click.secho"}
    for module, tree in TREES.items():
        called = {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
        assert layer(module) == "cli" or not called & forbidden, module
