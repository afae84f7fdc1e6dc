"""Imports run one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import skclustereval

ROOT = Path(skclustereval.__file__).parent
LAYERS = [
    "_report",
    "_plot",
    "_describe",
    "_search",
    "_criteria",
    "_scoring",
    "_cluster",
    "_estimators",
    "_metrics",
    "_table",
    "_data",
    "_distance",
    "_utils",
]


def imported(path):
    package = ".".join(path.relative_to(ROOT.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_every_module_is_in_a_layer():
    found = {path.relative_to(ROOT).parts[0] for path in ROOT.rglob("*.py")}
    assert found == {"__init__.py", *LAYERS}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_down_and_only_plots_draw(layer):
    allowed = LAYERS[LAYERS.index(layer) :]
    for path in (ROOT / layer).rglob("*.py"):
        for name in imported(path):
            top, *inner = name.split(".")
            assert top != "skclustereval" or inner[0] in allowed, (path, name)
            assert top != "matplotlib" or "_plot" in allowed, (path, name)
