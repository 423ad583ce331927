"""`--set NAME=VALUE`: other values for a file's constants.

Only the assignments are rewritten. Every function is left as it is, so its source still matches its code.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from ..errors import InputError, quoted

Assignment: TypeAlias = ast.Assign | ast.AnnAssign

GIVEN = "__settings__"
"""The name of the global in which the rewritten file finds the values."""
MOST_LISTED = 20


class Settings:
    """The values given with `--set`. The constructor rewrites the file's syntax tree to use them."""

    def __init__(self, assignments: Sequence[str], tree: ast.Module) -> None:
        self.values: dict[str, Any] = {}
        places = defaultdict(list)
        for block, statement in top_level(tree.body):
            for name in assigned_by(statement):
                places[name].append((block, statement))
        for assignment in assignments:
            name, equals, text = assignment.partition("=")
            if not equals or not (name := name.strip()).isidentifier():
                raise InputError(f"--set takes NAME=VALUE, such as N=12, not {quoted(assignment)}")
            if name not in places:
                known = ", ".join([*places][:MOST_LISTED]) or "nothing"
                raise InputError(f"--set {name}: the file has no such constant. It assigns to {known}")
            self.values[name] = value_of(name, text, is_text=holds_text(places[name][0][1], name))
        for name in self.values:
            for block, statement in places[name]:
                replace(name, block, statement)

    @contextmanager
    def applied_to(self, names: dict[str, Any]) -> Iterator[None]:
        """Provide the values while the file runs, and check afterwards that it has kept them."""
        names[GIVEN] = self.values
        yield
        del names[GIVEN]
        for name, value in self.values.items():
            if name not in names:
                raise InputError(f"--set {name}: the file assigns to it only in a block that is not run")
            if names[name] is not value and (type(names[name]), names[name]) != (type(value), value):
                raise InputError(
                    f"--set {name}: it is no constant, for the file makes it {quoted(names[name])}"
                )


def top_level(block: list[ast.stmt]) -> Iterator[tuple[list[ast.stmt], Assignment]]:
    """Each assignment that is in no loop, function or class, with its block."""
    for statement in block:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            yield block, statement
        elif isinstance(statement, ast.If | ast.Try | ast.With):
            for part in statement, *getattr(statement, "handlers", ()):
                for name in "body", "orelse", "finalbody":
                    yield from top_level(getattr(part, name, []))


def targets_of(statement: Assignment) -> list[ast.expr]:
    return statement.targets if isinstance(statement, ast.Assign) else [statement.target]


def assigned_by(statement: Assignment) -> list[str]:
    """The names that a statement sets. One that it also reads, as in `N = 2 * N`, is left out."""
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    stored = (node for target in targets_of(statement) for node in ast.walk(target) if node in names)
    return [name.id for name in stored if isinstance(name, ast.Name) and name.id not in read]


def holds_text(statement: Assignment, name: str) -> bool:
    pairs = [(target, statement.value) for target in targets_of(statement)]
    for target, value in pairs:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            pairs += zip(target.elts, value.elts)
        elif isinstance(target, ast.Name) and target.id == name:
            return isinstance(value, ast.Constant) and isinstance(value.value, str)
    return False


def value_of(name: str, text: str, is_text: bool) -> Any:
    """Parse a value. Bare text may only replace a string, or a mistyped number would pass unnoticed."""
    try:
        value = ast.literal_eval(text.strip())
    except (SyntaxError, ValueError, TypeError, RecursionError):
        if is_text:
            return text
        raise InputError(
            f"--set {name}: {quoted(text)} is not a Python literal, such as 12, 0.5, (3,4) or \"'text'\""
        ) from None
    return text if is_text and not isinstance(value, str | None) else value


def replace(name: str, block: list[ast.stmt], statement: Assignment) -> None:
    """Make an assignment use the given value. `N = ...` is replaced; `M, N = ...` still runs, to set `M`."""
    [new] = ast.parse(f"{name} = {GIVEN}[{name!r}]").body
    for node in ast.walk(new):
        ast.copy_location(node, statement)
    [target, *others], at = targets_of(statement), block.index(statement)
    block[at : at + 1] = [new] if isinstance(target, ast.Name) and not others else [statement, new]
