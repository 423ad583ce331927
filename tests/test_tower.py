"""The packages form a tower: each imports only those on lower floors, also within a function."""

import ast
from collections import defaultdict
from functools import cache
from pathlib import Path

import unmaze

SOURCE = Path(unmaze.__file__).parent
FLOORS = [
    {"errors", "cache", "plain", "scopes"},
    {"problem", "files"},
    {"results", "rounding"},
    {"model"},
    {"compiler"},
    {"runtime"},
    {"tree", "graph", "calls"},
    {"search"},
    {"puzzles", "verbs"},
    {"views"},
    {"cli", "__init__"},
    {"__main__"},
]
"""From the bottom up."""
NOTEBOOK_DISPLAY = {("results", "views.notebook")}


@cache
def import_statements(file):
    nodes = ast.walk(ast.parse(file.read_text("utf-8")))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def imports(folder=SOURCE):
    """Each package or module of the folder, with the dotted name of a module there that it imports."""
    for file in folder.rglob("*.py"):
        parts = file.relative_to(folder).with_suffix("").parts
        for node in import_statements(file):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("unmaze") for alias in node.names), file
            elif isinstance(node, ast.ImportFrom) and 0 < node.level <= len(parts):
                module = [*parts[: -node.level], *filter(None, [node.module])]
                yield from ((parts[0], ".".join(module) or alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                assert not node.module.startswith("unmaze"), file


def test_no_import_climbs():
    floor = {name: height for height, names in enumerate(FLOORS) for name in names}
    pairs = {(source, target, target.partition(".")[0]) for source, target in imports()}
    climbing = {pair[:2] for pair in pairs if pair[0] != pair[2] and floor[pair[0]] <= floor[pair[2]]}
    assert climbing == NOTEBOOK_DISPLAY


def test_the_stages_of_the_compiler():
    used = defaultdict(set)
    for source, target in imports(SOURCE / "compiler"):
        used[source] |= {target.partition(".")[0]} - {source}
    assert used["syntax"] == set()
    assert used["ir"] == {"syntax", "refusals"}
    assert used["backend"] == {"ir", "meter", "whole_call"}
    assert {source for source in used if "fixpoint" in used[source]} == {"pipeline", "__main__"}
    assert {source for source in used if "backend" in used[source]} == {
        "pipeline",
        "program",
        "reuse",
        "__main__",
    }


def test_every_package_has_a_floor():
    names = {file.relative_to(SOURCE).with_suffix("").parts[0] for file in SOURCE.rglob("*.py")}
    assert names == set().union(*FLOORS)
