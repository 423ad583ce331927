"""Operators, by Python's data model: each is a special method of one operand's class, or of the other's."""

import ast
import operator
from collections import deque
from collections.abc import Callable
from enum import EnumType
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Word
from ..stdlib.builtins import contains as scan
from ..stdlib.numpy_operators import elementwise
from ..types.base import UNKNOWN, Unsupported, Value, member
from ..types.comparisons import equal, identical, is_more_special, order, unequal
from ..types.known import known
from ..types.numpy_characters import ADDS_AS_TEXT, plain_text
from ..types.sequences import Slice
from ..types.unions import cases, word_cases
from .annotations import combined
from .attributes import attribute
from .folding import folded, looked_up

BINARY_NAMES: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift", ast.MatMult: "matmul",
    ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
}  # fmt: skip
NAMES = BINARY_NAMES | {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"}
ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
RELATIONS: dict[type, Any] = {ast.Eq: operator.eq, ast.NotEq: operator.ne}
RELATIONS |= ORDERS.items()
OPPOSITES = {ast.IsNot: ast.Is, ast.NotIn: ast.In}
LAST_RESORTS = {getattr(cls, name) for cls in (tuple, list, str) for name in ("__add__", "__mul__")}
LAST_RESORTS |= {list.__iadd__, list.__imul__, deque.__add__, deque.__mul__, deque.__iadd__, deque.__imul__}
"""The methods that Python tries only after the other operand's."""


def special(value: Value, name: str) -> Any:
    """A special method of the value's class, or None."""
    if value.cls is None or isinstance(value.constant, type):
        value.type.refuse(f"__{name}__ on {{}}")
    method = member(value.cls, f"__{name}__")
    if not isinstance(method, FunctionType) and method is not UNKNOWN and not hasattr(method, "__objclass__"):
        value.type.refuse(f"__{name}__ on {{}}")
    return None if method is UNKNOWN else method


def call_special(code: Context, name: str, receiver: Value, /, *arguments: Value) -> Value:
    def call(case: Value) -> Value:
        if not (method := special(case, name)) and name == "getitem" and code.place.file:
            code.throw(TypeError)
        return code.call(method or code.fail(), case, *arguments)

    return cases(code, receiver, call)


def unary(code: Context, name: str, operand: Value) -> Value:
    return folded(code, getattr(operator, name), [operand]) or call_special(code, name, operand)


def binary(code: Context, name: str, left: Value, right: Value, in_place: bool = False) -> Value:
    def apply(a: Value, b: Value) -> Value:
        if name == "or" and (union := combined(code, operator.or_, a, b)):
            return union
        if name == "add" and a.cls is str and ADDS_AS_TEXT:
            b = plain_text(code, b)
        changing = special(a, f"i{name}") if in_place else None
        if not changing and (result := folded(code, getattr(operator, f"__{name}__"), [a, b])):
            return result
        forward, reflected = special(a, name), special(b, f"r{name}")
        if changing in LAST_RESORTS and isinstance(forward, FunctionType):  # Python would try that first
            a.type.refuse("this assignment on {}, whose class has its own operator")
        ways = [(forward, a, b), (reflected if a.cls is not b.cls else None, b, a)]
        if (changing or forward) in LAST_RESORTS and reflected and b.cls not in (int, bool, tuple, list, str):
            if changing or isinstance(special(a, f"r{name}"), FunctionType):
                raise Unsupported(f"this operator on {a.type.name} and {b.type.name}")
            ways.reverse()
        elif is_more_special(b, a) and reflected is not special(a, f"r{name}"):
            ways.reverse()
        return first_implemented(code, [way for way in [(changing, a, b), *ways] if way[0]])

    return cases(code, left, lambda a: cases(code, right, partial(apply, a)))


def first_implemented(code: Context, ways: list[tuple[Any, Value, Value]]) -> Value:
    if not ways:
        code.throw(TypeError) if code.place.file else code.fail()
    result = code.call(*ways[0])
    if not any(typ.cls is type(NotImplemented) for typ in result.type.members):
        return result
    return cases(
        code, result, lambda r: first_implemented(code, ways[1:]) if r.cls is type(NotImplemented) else r
    )


def compared_items(code: Context, relation: type, left: Value, right: Value) -> Value | None:
    """The array that a comparison with a NumPy array gives, or None for any other comparison."""
    if relation in RELATIONS and np.ndarray in (left.cls, right.cls):
        return code.call(elementwise, known(RELATIONS[relation]), left, right)
    return None


def compare(code: Context, relation: type, left: Value, right: Value) -> Word:
    if result := compared_items(code, relation, left, right):
        return result.truth(code)
    if relation in OPPOSITES:
        return ~compare(code, OPPOSITES[relation], left, right)
    if relation in ORDERS:
        result = folded(code, ORDERS[relation], [left, right])
        return result.truth(code) if result else order(code, ORDERS[relation], left, right)
    tests: dict[type, Callable[..., Word]] = {
        ast.Eq: equal,
        ast.NotEq: unequal,
        ast.Is: identical,
        ast.In: is_in,
    }
    return tests[relation](code, left, right)


def is_in(code: Context, wanted: Value, container: Value) -> Word:
    def search(items: Value) -> Word:
        result = folded(code, operator.contains, [items, wanted])
        return (result or code.call(special(items, "contains") or scan, items, wanted)).truth(code)

    return word_cases(code, container, search)


def subscript(code: Context, container: Value, index: Value) -> Value:
    def get(items: Value, at: Value) -> Value:
        if at.cls is slice and not isinstance(at.type, Slice):
            at = Value(Slice(*(attribute(code, at, name) for name in ("start", "stop", "step"))))
        found = looked_up(code, items, at) or combined(code, operator.getitem, items, at)
        return found or call_special(code, "getitem", items, at)

    if container.cls is EnumType and container.constant is not UNKNOWN:
        names = code.inference.once(
            (container.constant, "by name"), lambda: dict(container.constant.__members__)
        )
        return subscript(code, known(names), index)
    if container.cls is dict and container.constant is UNKNOWN:  # a key is hashed as it is
        return get(container, index)
    return cases(code, container, lambda items: cases(code, index, partial(get, items)))
