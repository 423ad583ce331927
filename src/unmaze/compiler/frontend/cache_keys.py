"""Floats as the arguments of a cached function.

A cache takes -0.0 for 0.0, and 1.0 for 1, so its results depend on which came first. The rest are *usual*.
"""

from dataclasses import dataclass
from typing import Any

from ..context import Context
from ..ir import Reason
from ..types.base import Type, Value, split
from ..types.complexes import COMPLEX
from ..types.floats import FLOAT, SIGN
from ..types.tuples import Array, Record
from ..types.unions import Union, cases, convert

INEXACT = FLOAT, COMPLEX


@dataclass(frozen=True)
class Usual(Type):
    """Stands for the usual floats or complex numbers, which equal no other value."""

    is_own_key = True


def with_usual_floats(typ: Type) -> Type:
    if typ in INEXACT:
        return Usual()
    if isinstance(typ, Union) and any(is_rival(a, b) for a in typ.members for b in typ.members):
        return typ
    return typ.made_of(map(with_usual_floats, typ.parts)) if isinstance(typ, Array | Record | Union) else typ


def is_rival(number: Type, other: Type) -> bool:
    """Whether even a usual number may equal a value of another type."""
    is_apart = other.cls in (type(None), str, tuple) or (number == FLOAT and other.cls in (int, bool))
    return number in INEXACT and other != number and not is_apart


def is_own_key_if_usual(typ: Type) -> bool:
    return typ.is_own_key or with_usual_floats(typ).is_own_key


def guard_usual(code: Context, value: Value, typ: Type) -> None:
    """Guard that the floats in an argument are usual. `typ` is the type of all the arguments in its place."""
    if typ.is_own_key:
        return
    value = convert(code, value, typ)
    if isinstance(typ, Union):

        def guard_member(case: Value) -> None:
            if case.type == FLOAT and any(member.cls in (int, bool) for member in typ.members):
                code.guard(~code.call(float.is_integer, case).truth(code), Reason.ALIKE)
            guard_usual(code, case, case.type)

        cases(code, value, guard_member)
    elif isinstance(typ, Record):
        for item in split(value):
            guard_usual(code, item, item.type)
    elif isinstance(typ, Array):
        typ.unshuffled().each(code, value, lambda item: guard_usual(code, item, item.type))
    else:
        for word in value.words:
            code.guard(word.differs(SIGN), Reason.ALIKE)


def is_usual(value: Any, typ: Type) -> bool:
    """Whether `guard_usual` would pass a value of this type."""
    if typ.is_own_key:
        return True
    if isinstance(typ, Union):
        has_integers = any(member.cls in (int, bool) for member in typ.members)
        is_whole = has_integers and type(value) is float and value.is_integer()
        return not is_whole and all(is_usual(value, own) for own in typ.members if own.cls is type(value))
    if isinstance(typ, Record | Array):
        return all(map(is_usual, value, typ.parts * (len(value) if isinstance(typ, Array) else 1)))
    return "-0.0" not in (repr(value.real), repr(value.imag))
