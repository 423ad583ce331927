"""The label of a `Move`. No search reads it, so it is evaluated only for its exceptions and side effects.

Text in a label is not built if building it can neither raise nor have a side effect. Such text can be joined,
padded and sliced, and any other use is refused. After a refusal, or if the user's code reads a label, labels
are evaluated in full.
"""

import ast
import copy
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from types import BuiltinFunctionType, FunctionType, NoneType
from typing import Any

import numpy as np

from ..assumptions import AssumptionFailed, Assumptions
from ..context import Context
from ..types.base import UNKNOWN, Keywords, Nothing, Type, Value, member, primitive, split
from ..types.classes import is_users_class
from ..types.dicts import ITEMS, KEYS, VALUES
from ..types.functions import AFunction, Choice
from ..types.iterators import AnIterator
from ..types.known import concrete, is_data
from ..types.numpy_scalars import CLASSES
from ..types.sequences import Slice, concatenate
from ..types.tuples import SAMPLE, Record
from ..types.unions import Union, cases
from . import expressions
from .frames import Frame

EXTREMES = {int: -(2**70), bool: True, float: inf, complex: 1j, str: "\0\0\0", NoneType: None}
"""For each class, a value such that a format which accepts it accepts every value of the class."""
EXTREMES |= {cls: EXTREMES[float if issubclass(cls, np.floating) else int] for cls in CLASSES - {np.bool_}}
CONTAINERS = tuple, list, set, frozenset, deque, dict, defaultdict, Counter, OrderedDict, KEYS, VALUES, ITEMS
PRINTABLE = {*EXTREMES, np.bool_, np.ndarray, range, bytes, Fraction, type, FunctionType, BuiltinFunctionType}
LOOKS_INSIDE = re.compile(r"\{[^:}]*[.\[]")
"""Matches a template's field that reads an attribute or an item."""
CHANGES_OF_TEXT = str.upper, str.lower, str.title, str.capitalize, str.strip, str.lstrip, str.rstrip
CHANGES_BY_TEXT = {str.replace: 2} | dict.fromkeys(
    [str.strip, str.lstrip, str.rstrip, str.removeprefix, str.removesuffix], 1
)
"""The methods of `str` whose arguments are strings, each with the number that it takes."""
PADDINGS = str.ljust, str.rjust, str.center
LEAVES_LABELS_OUT = "a label is worked out without its text"


class LabelsAreRead(AssumptionFailed):
    def amend(self, assumptions: Assumptions) -> None:
        assumptions.labels_are_read = True


@dataclass(frozen=True)
class LeftOut(Type):
    """The type of a label that was not computed. It has no words, and every operation on it is refused."""

    size = 0
    can_be_stored = True


@dataclass(frozen=True)
class Unwritten(LeftOut):
    """The type of a string whose characters were not computed."""

    cls = str
    base = None
    family = "unwritten"


UNWRITTEN = Value(Unwritten())


class MoveLabel(ast.expr):
    """The argument of `Move` that is its label."""

    _fields = ("value",)
    value: ast.expr


def marked(call: ast.Call) -> ast.Call:
    """A copy of a call of `Move`, with its label argument wrapped in a `MoveLabel`."""

    def label(node: ast.expr) -> ast.expr:
        return ast.copy_location(MoveLabel(node), node)  # type: ignore[call-arg, arg-type]

    twin = copy.copy(call)
    twin.args = [label(argument) if at == 2 else argument for at, argument in enumerate(call.args)]
    twin.keywords = [ast.keyword(k.arg, label(k.value)) if k.arg == "label" else k for k in call.keywords]
    return call if any(isinstance(argument, ast.Starred) for argument in call.args) else twin


def left_out(frame: Frame, label: MoveLabel) -> Value:
    frame.code.inference.learn(LEAVES_LABELS_OUT)
    with frame.code.setting("is_in_label", True):
        for part in parts_of(frame, label.value):
            expressions.evaluate(frame, part)
    return Value(LeftOut())


def parts_of(frame: Frame, node: ast.expr) -> Iterator[ast.expr]:
    """Yield the parts of a label that must be evaluated. Building a container around them cannot fail."""
    match node:
        case ast.Tuple(parts) | ast.List(parts) if not any(isinstance(part, ast.Starred) for part in parts):
            pass
        case ast.Dict(keys, parts) if all(isinstance(key, ast.Constant) for key in keys):
            pass
        case ast.Call(ast.Name() as name, [], keywords) if (
            all(keyword.arg for keyword in keywords) and expressions.evaluate(frame, name).constant is dict
        ):
            parts = [keyword.value for keyword in keywords]
        case _:
            yield node
            return
    frame.code.unit.translated.add(node)
    for part in parts:
        yield from parts_of(frame, part)


def text(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value | None:
    """The result of a call within a label, if that is text which need not be built; or else None."""
    values = [*arguments, *keywords.values()]
    if not arguments or is_data([value.constant for value in values]):
        return None
    first, *others = arguments

    def is_one_of(*functions: Any) -> bool:
        return not keywords and any(function is each for each in functions)

    if is_one_of(concatenate, str.__add__) or (is_one_of(*CHANGES_OF_TEXT) and not others):
        return UNWRITTEN if all(map(is_text, arguments)) else None
    is_unwritten = is_text(first) and UNWRITTEN.type in first.type.members
    if is_one_of(*CHANGES_BY_TEXT) and len(others) == CHANGES_BY_TEXT[function]:
        return UNWRITTEN if is_unwritten and all(map(is_text, others)) else None
    if is_one_of(str.__getitem__) and len(others) == 1:
        return UNWRITTEN if is_unwritten and is_safe_slice(others[0].type) else None
    if is_one_of(*PADDINGS) and len(others) == 2 and type(fill := others[1].constant) is str:
        others = others[:1] if len(fill) == 1 else others
    if is_one_of(*PADDINGS, str.zfill, str.__mul__, str.__rmul__) and len(others) == 1:
        return code.call(lengthened, others[0]) if is_unwritten and others[0].cls is int else None
    if is_one_of(str.join) and len(others) == 1 and is_text(first):
        return code.call(join, others[0])
    is_plain_format = is_one_of(format) and len(others) < 2 and all(other.constant == "" for other in others)
    if is_plain_format or (is_one_of(str, repr, ascii) and not others):
        return unwritten_repr(code, repr if function is ascii else function, first)

    def fill_in(*given: Any) -> str:
        return str.format(*given[: len(arguments)], **dict(zip(keywords, given[len(arguments) :])))

    if is_one_of(str.__mod__) and len(others) == 1 and others[0].cls is tuple:
        items = concrete(code, others[0])
        is_safe = isinstance(items.type, Record) and never_fails(
            code, lambda template, *items: template % items, [first, *split(items)], 0
        )
    elif is_one_of(str.__mod__, format) and len(others) == 1:
        is_safe = never_fails(code, function, arguments, int(function is format))
    else:
        is_safe = function is str.format and never_fails(code, fill_in, values, 0)
        is_safe = is_safe and not LOOKS_INSIDE.search(first.constant)
    return UNWRITTEN if is_safe else None


def is_text(value: Value) -> bool:
    return all(typ.cls is str for typ in value.type.members)


def is_safe_slice(cut: Type) -> bool:
    return (
        isinstance(cut, Slice)
        and all(bound.cls in (int, NoneType) for bound in (cut.start, cut.stop))
        and (cut.step.constant is None or (type(cut.step.constant) is int and cut.step.constant != 0))
    )


def lengthened(size: int) -> Any:
    assert abs(size) < 1 << 16  # Python could run out of memory
    return unwritten()


def join(pieces: Any) -> Any:
    are_text = True
    for piece in pieces:
        if not isinstance(piece, str):
            are_text = False
    assert are_text
    return unwritten()


@primitive()
def unwritten(code: Context, /) -> Value:
    return UNWRITTEN


def never_fails(code: Context, function: Any, values: Sequence[Value], template: int) -> bool:
    """Whether formatting succeeds for an extreme example of each class. `template` is the format's index."""
    choices = []
    for at, value in enumerate(values):
        members = () if is_data(value.constant) else value.type.general(code.constants).members
        if members and (at == template or not all(map(is_printable, members))):
            return False
        is_operand = function is str.__mod__ and at == 1  # which `%` would take apart, or use as a mapping
        if is_operand and any(typ.cls not in EXTREMES for typ in members):
            return False
        choices.append([EXTREMES.get(typ.cls, object()) for typ in members] or [value.constant])
    firsts = [examples[0] for examples in choices]
    try:
        for at, examples in enumerate(choices):
            for example in examples:
                function(*firsts[:at], example, *firsts[at + 1 :])
    except Exception:
        return False
    return True


def is_printable(typ: Type) -> bool:
    """Whether `str` and `repr` of such a value run none of the user's code."""
    if isinstance(typ, Choice):
        return all(option.cls in PRINTABLE for _, option in typ.options)
    if typ.cls in PRINTABLE or shows_its_address(typ.cls):
        return True
    is_its_parts = is_container(typ.cls) if typ.cls else isinstance(typ, Union | Nothing)
    return is_its_parts and all(map(is_printable, typ.parts))


def shows_its_address(cls: Any) -> bool:
    methods = "__repr__", "__str__", "__format__"
    is_users = is_users_class(cls) and cls not in (AFunction, AnIterator)  # a method shows its object
    return is_users and all(member(cls, name) is member(object, name) for name in methods)


def is_container(cls: Any) -> bool:
    """Whether the `repr` of a class's instances only joins the `repr` of their items."""
    is_named_tuple = getattr(member(cls, "__repr__"), "__code__", UNKNOWN) is SAMPLE.__repr__.__code__
    is_plain = all(member(cls, name) is member(object, name) for name in ("__str__", "__format__"))
    return cls in CONTAINERS or (is_named_tuple and is_plain)


def unwritten_repr(code: Context, function: Any, value: Value) -> Value | None:
    """`str` or `repr` of a value in a label; or None if the class's own method must be translated."""
    typ = value.type.general(code.constants)
    if is_printable(typ):
        return UNWRITTEN
    if len(typ.members) > 1:
        return cases(code, value, lambda case: code.call(function, case))
    if typ.cls not in CONTAINERS:
        return None
    items = code.call(dict.items, value) if issubclass(typ.cls, dict) else value
    items.each(code, lambda item: code.call(repr, item))
    return UNWRITTEN
