"""Rewrites syntax trees, by putting expressions in the place of names or of other expressions."""

import ast
import copy
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)


def located(node: Node, origin: ast.AST) -> Node:
    """A new node, placed where another is in the source."""
    return ast.fix_missing_locations(ast.copy_location(node, origin))


def replaced(whole: Node, replacement: Callable[[ast.expr], ast.expr | None]) -> Node:
    """A copy of a tree, in which each expression that has a replacement is replaced."""

    class Replacer(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            new = replacement(node) if isinstance(node, ast.expr) else None
            return located(copy.deepcopy(new), node) if new else self.generic_visit(node)

    result: Node = Replacer().visit(copy.deepcopy(whole))
    return result


@lru_cache(1024)
def without_assignment(
    assignment: ast.Assign, rest: tuple[ast.stmt, ...], kept: tuple[str, ...]
) -> tuple[ast.stmt, ...]:
    """The statements after an assignment, with its values in the place of its names; or none, if unsafe.

    The values must have no side effects. The names in `kept` may not be assigned. The result is cached, since
    inference keys its facts by syntax node.
    """
    match assignment.targets, assignment.value:
        case [ast.Name() as target], value:
            targets, values = list[ast.expr]([target]), [value]
        case [ast.Tuple(targets)], ast.Tuple(values) if len(targets) == len(values):
            pass
        case [ast.Tuple(targets)], value:
            items = ast.Call(ast.Constant(unpacked), [value, ast.Constant(len(targets))], [])  # type: ignore[arg-type]
            values = [ast.Subscript(items, ast.Constant(at), ast.Load()) for at in range(len(targets))]
        case _:
            return ()
    meanings = {target.id: value for target, value in zip(targets, values) if isinstance(target, ast.Name)}
    nodes = [node for statement in rest for node in ast.walk(statement)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    read = {node.id for node in ast.walk(assignment.value) if isinstance(node, ast.Name)}
    rebound = {name.id for name in names if not isinstance(name.ctx, ast.Load)}
    uses = [name.id for name in names if name.id in meanings]
    may_be_used_up = any(isinstance(n, ast.Call | ast.GeneratorExp) for n in ast.walk(assignment.value))
    is_safe = (
        all(isinstance(target, ast.Name) for target in targets)
        and not any(isinstance(node, ast.Lambda | ast.Starred) for node in (*nodes, *values))
        and not (meanings.keys() & {*kept} or rebound & (meanings.keys() | read))
        and not (may_be_used_up and len(uses) > len({*uses}))
    )

    def meaning(node: ast.expr) -> ast.expr | None:
        return meanings.get(node.id) if isinstance(node, ast.Name) else None

    return tuple(replaced(statement, meaning) for statement in rest) if is_safe else ()


def unpacked(source: Any, count: int) -> Any:
    items = tuple(source)
    assert len(items) == count
    return items


@lru_cache(1024)
def by_index(loop: Any) -> tuple[ast.expr, ast.expr, tuple[ast.stmt, ...]]:
    """The target, the source and the body of `for at, item in enumerate(items)`, as a loop over indices.

    A body that is not safe to rewrite becomes `break`, in which no caller finds a comparison.
    """
    (at, item), (items,) = loop.target.elts, loop.iter.args
    length = ast.Call(ast.Constant(length_of_sequence), [items], [])  # type: ignore[arg-type]
    indices = located(ast.Call(ast.Constant(range), [length], []), loop.iter)  # type: ignore[arg-type]
    first = ast.Assign([item], ast.Subscript(items, ast.Name(at.id, ast.Load()), ast.Load()), lineno=0)
    return at, indices, without_assignment(first, tuple(loop.body), (at.id,)) or (ast.Break(),)


def length_of_sequence(items: Any) -> int:
    assert type(items) is list or type(items) is tuple or type(items) is str
    return len(items)
