"""Looking up the members of an enum, and the operators of `Flag`."""

import enum
import operator
from collections.abc import Sequence
from typing import Any

from ..context import Context
from ..types.base import Keywords, Unsupported, Value, implements, member, primitive
from ..types.known import known
from ..types.unions import cases
from .inspection import LeftToPython

MOST_FLAGS = 10


def is_plain_enum(cls: Any) -> bool:
    return type(cls) is enum.EnumType


def look_up(code: Context, cls: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
    """Write a call of an enum class, such as `Colour(1)`."""
    if len(arguments) != 1 or keywords:
        raise Unsupported(f"this form of a call to {cls.__name__}")
    table = known(code.inference.once((cls, "by value"), lambda: by_value(cls)))
    is_complete = member(cls, "_missing_") is member(enum.Enum, "_missing_")
    is_complete &= len(table.constant) == len(cls)

    def find(value: Value) -> Value:
        return value if value.cls is cls else code.call(member_for, table, value, known(is_complete))

    return cases(code, arguments[0], find)


def by_value(cls: Any) -> dict[Any, Any]:
    """An enum's members by their values. For a small `Flag`, that includes every combination."""
    if issubclass(cls, enum.Flag) and 0 <= cls._flag_mask_ < 1 << MOST_FLAGS:
        return {bits: cls(bits) for bits in range(cls._flag_mask_ + 1) if not bits & ~cls._flag_mask_}
    return dict(cls._value2member_map_)


def member_for(table: Any, value: Any, is_complete: bool) -> Any:
    if value in table:
        return table[value]
    if is_complete:
        raise ValueError
    raise LeftToPython


@primitive()
def require_same_class(code: Context, flag: Value, other: Value, /) -> Value:
    if flag.cls is not other.cls:
        other.type.refuse("a flag's operator on {}")
    return other


def register_operator(name: str, function: Any) -> None:
    @implements(getattr(enum.Flag, name).__code__)
    def combined(self: Any, other: Any) -> Any:
        return type(self)(function(self._value_, require_same_class(self, other)._value_))


for name in "__or__", "__and__", "__xor__":
    register_operator(name, getattr(operator, name))


@primitive(enum.Flag.__invert__.__code__)
def inverted(code: Context, flag: Value, /) -> Value:
    cls = flag.cls
    table = code.inference.once((cls, "~"), lambda: {bits: ~f for bits, f in by_value(cls).items()})
    return code.call(member_for, known(table), code.call(getattr, flag, known("_value_")), known(False))


@implements(enum.Flag.__contains__.__code__)
def includes(self: Any, other: Any) -> Any:
    return self._value_ & require_same_class(self, other)._value_ == other._value_


@implements(enum.Flag.__bool__.__code__)
def is_any(self: Any) -> Any:
    return self._value_ != 0


@implements(enum.Flag.__len__.__code__)
def count(self: Any) -> Any:
    return self._value_.bit_count()
