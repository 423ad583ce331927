"""Types that are used as values, as in `cast(list[int], x)`, `deque[int]()` or `isinstance(x, int | float)`.

Before Python 3.14, the annotations of an inner function are evaluated too.
"""

import __future__

import ast
import sys
import typing
from abc import ABCMeta
from collections.abc import Callable
from enum import EnumType
from types import GenericAlias, ModuleType, NoneType, UnionType
from typing import Any

from ..context import Context
from ..syntax.scopes import annotations_of
from ..types.base import UNKNOWN, Value, member
from ..types.known import known
from .frames import Frame

TYPE_SYNTAX = ast.Name | ast.Attribute | ast.Subscript | ast.Tuple | ast.List | ast.Constant | ast.Starred
OPERATOR_SYNTAX = ast.BinOp | ast.BitOr | ast.UnaryOp | ast.USub


def is_type(thing: Any) -> bool:
    """Whether an object is a type that can be subscripted or joined by `|` with none of the user's code."""
    if type(thing) in (type, ABCMeta, EnumType):
        subscript = getattr(member(thing, "__class_getitem__"), "__func__", None)
        return getattr(subscript, "__module__", None) in (None, "types", "typing", "collections.abc")
    return isinstance(thing, GenericAlias | UnionType) or type(thing).__module__ == "typing"


def is_argument(thing: Any) -> bool:
    if type(thing) is tuple:
        return all(map(is_argument, thing))
    return type(thing) in (NoneType, str, int, type(...)) or is_type(thing)


def combined(code: Context, function: Callable[[Any, Any], Any], left: Value, right: Value) -> Value | None:
    """The type that `left[right]` or `left | right` makes, or None if the operands do not make a type."""
    operands = left.constant, right.constant
    if operands[0] is UNKNOWN or not is_type(operands[0]) or not is_argument(operands[1]):
        return None
    try:
        return known(code.inference.once((code.place, *operands), lambda: function(*operands)))
    except TypeError:
        code.fail()


def evaluate_all(frame: Frame, node: ast.FunctionDef) -> None:
    """Evaluate an inner function's annotations, only because they may raise or have a side effect."""
    from .expressions import evaluate

    is_postponed = frame.function.__code__.co_flags & __future__.annotations.compiler_flag
    if sys.version_info >= (3, 14) or is_postponed or not frame.entry.file:
        return
    variables = {parameter.name for parameter in getattr(node, "type_params", ())}
    for annotation in annotations_of(node):
        with frame.at(annotation):
            if not is_plain_type(frame, annotation, variables):
                evaluate(frame, annotation)


def is_plain_type(frame: Frame, node: ast.expr, variables: set[str]) -> bool:
    """Whether an annotation can be evaluated while compiling, with no error and none of the user's code."""
    parts = [*ast.walk(node)]
    if not all(isinstance(part, TYPE_SYNTAX | OPERATOR_SYNTAX | ast.Load) for part in parts):
        return False
    names = {
        part.id: typing.TypeVar(part.id) if part.id in variables else frame.look_up(part.id, part).constant
        for part in parts
        if isinstance(part, ast.Name)
    }

    def value(part: ast.expr) -> Any:
        wrapped = ast.copy_location(ast.Tuple([part], ast.Load()), part)  # `*part` is valid only in a tuple
        return eval(compile(ast.Expression(wrapped), "", "eval"), names)[0]

    try:
        for part in reversed(parts):  # the inner ones first
            if isinstance(part, ast.Name) and names[part.id] is UNKNOWN:
                return False
            if isinstance(part, ast.Attribute) and not isinstance(value(part.value), ModuleType | type):
                return False
            if isinstance(part, ast.Subscript | ast.Starred) and not is_type(value(part.value)):
                return False
            operands = [getattr(part, name) for name in ("left", "right", "operand") if hasattr(part, name)]
            if not all(is_argument(each) or isinstance(each, type) for each in map(value, operands)):
                return False
        value(node)
    except Exception:
        return False
    return True


def class_behind(alias: Any) -> Any:
    """The class of a generic alias, such as `list` for `list[int]`; or None for any other object."""
    cls = type(alias)
    is_alias = cls is GenericAlias or (cls.__module__ == "typing" and vars(alias).get("_inst"))
    return origin if is_alias and isinstance(origin := typing.get_origin(alias), type) else None
