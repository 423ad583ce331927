"""Reductions: statements that fold a value into a variable or an item, in a way that may commute.

total += cost        mask = mask | bit        best = min(best, cost)        if cost < best: best = cost
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from ..context import Context
from ..ir import Update
from ..types.base import Type, Value, join_all
from ..types.integers import Integer
from ..types.mutable import Mutable
from ..types.unions import branch
from . import expressions, operators
from .frames import Frame

OF_INTEGERS = {"add": "add", "sub": "add", "mul": "mul", "and": "and", "or": "or", "xor": "xor"}
TABLES = list, dict, defaultdict, Counter
OF_SETS = {"or", "and", "sub", "xor"}
EXTREMES = {ast.Lt: min, ast.LtE: min, ast.Gt: max, ast.GtE: max}


def how(code: Context, operation: Hashable, old: Value, term: Value, new: Value) -> Hashable:
    """A name that all updates which commute with this one share, or None if it does not commute."""
    types = [value.type.general(code.constants) for value in (old, term, new)]
    if operation in (min, max):
        is_number = types[1].cls is int and all(typ.cls in (int, float) for typ in types[0].members)
        return operation if is_number or is_plain_rank(join_all(types)) else None
    if all(isinstance(member, Integer) for typ in types for member in typ.members):
        return OF_INTEGERS.get(str(operation))
    if old.cls in (set, frozenset) and term.cls in (set, frozenset) and operation in OF_SETS:
        return operation if new.type.parts and new.type.parts[0].is_own_key else None
    return None


def is_plain_rank(typ: Type) -> bool:
    return all(inner.cls in (int, str, tuple) and not inner.is_shuffled for inner in typ.within)


def fold(
    frame: Frame,
    source: ast.AST,
    target: ast.Name,
    operation: Hashable,
    term: ast.expr,
    combine: Callable[[Value, Value], Value],
) -> None:
    """Write `target = combine(target, term)` as an update. `source` is the syntax that reads the variable."""
    code, update = frame.code, Update()
    with code.updating(update):
        old = frame.look_up(target.id, source)
    value = expressions.evaluate(frame, term)
    new = combine(old, value)
    if code.here.unordered:
        if isinstance(old.type, Mutable) and new.words == old.words and frame.is_one_variable(source, target):
            return  # the container has changed in place, so the variable needs no store
        update.how = how(code, operation, old, value, new)
    with code.updating(update):
        frame.bind(target.id, target, new)


def fold_item(frame: Frame, node: ast.AugAssign, container: Value, index: Value) -> None:
    code, name = frame.code, operators.NAMES[type(node.op)]
    update = Update(header=container.word if container.cls in TABLES and container.words else code.word(0))
    with code.updating(update):
        old = operators.subscript(code, container, index)
    term = expressions.evaluate(frame, node.value)
    new = operators.binary(code, name, old, term, in_place=True)
    if code.here.unordered:
        update.how = how(code, name, old, term, new)
    with code.updating(update):
        operators.call_special(code, "setitem", container, index, new)


def is_name(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def folded_in(frame: Frame, node: ast.stmt) -> bool:
    """Write the statement if it is a reduction, and say whether it was."""
    code = frame.code
    match node:
        case ast.Assign([ast.Name(name) as target], ast.BinOp(old, op, term) as whole) if is_name(old, name):
            operation = operators.NAMES[type(op)]

            def combine(old: Value, value: Value) -> Value:
                with frame.at(whole):
                    return operators.binary(code, operation, old, value)

            fold(frame, old, target, operation, term, combine)
            return True
        case ast.Assign([ast.Name(name) as target], ast.Call(ast.Name() as callee, [a, b], [])):
            function = expressions.evaluate(frame, callee).constant
            if not (function is min or function is max) or not (is_name(a, name) or is_name(b, name)):
                return False
            if is_name(a, name):
                fold(frame, a, target, function, b, lambda old, value: code.call(function, old, value))
            elif not frame.function_scope.is_unruly(name):
                fold(frame, b, target, function, a, lambda old, value: code.call(function, value, old))
            else:
                return False
            return True
        case ast.If(
            ast.Compare(a, [relation], [b]), [ast.Assign([ast.Name(name) as target], ast.Name() as term)], []
        ) if type(relation) in EXTREMES:
            if not ((is_name(a, term.id) and is_name(b, name)) or (is_name(a, name) and is_name(b, term.id))):
                return False
            is_term_first = is_name(a, term.id)

            def choose(old: Value, value: Value) -> Value:
                pair = (value, old) if is_term_first else (old, value)
                return branch(
                    code, operators.compare(code, type(relation), *pair), lambda: value, lambda: old
                )

            extreme = min if (EXTREMES[type(relation)] is min) == is_term_first else max
            fold(frame, b if is_term_first else a, target, extreme, a if is_term_first else b, choose)
            return True
    return False
