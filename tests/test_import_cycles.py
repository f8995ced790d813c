"""No module depends on itself, even through imports that are made inside functions."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_there_is_no_import_cycle():
    paths = {
        ".".join(("aspectstream", *path.relative_to(ROOT).with_suffix("").parts)): path
        for layer in ("models", "processors", "streams")
        for path in (ROOT / layer).rglob("*.py")
    }
    graph = {name.removesuffix(".__init__"): set() for name in paths}
    for name, path in paths.items():
        needs = graph[name.removesuffix(".__init__")]
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name(
                    "." * node.level + (node.module or ""), name.rpartition(".")[0]
                )
                members = (f"{module}.{each.name}" for each in node.names)
                needs.update(member if member in graph else module for member in members)
            elif isinstance(node, ast.Import):
                needs.update(each.name for each in node.names)
    assert "aspectstream.processors.ingest.admit" in graph["aspectstream.processors.ingest.store"]
    TopologicalSorter(graph).prepare()
