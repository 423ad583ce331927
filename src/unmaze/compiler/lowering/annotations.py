"""Types where they are values, as in `cast(list[int], x)`, `deque[int]()` or `isinstance(x, int | float)`."""

import typing
from abc import ABCMeta
from collections.abc import Callable
from enum import EnumType
from types import GenericAlias, NoneType, UnionType
from typing import Any

from ..context import Context
from ..kinds.base import UNKNOWN, Value, member
from ..kinds.known import known


def is_type(thing: Any) -> bool:
    """Whether it is one that runs none of the user's code when it is combined with another."""
    if type(thing) in (type, ABCMeta, EnumType):
        subscript = getattr(member(thing, "__class_getitem__"), "__func__", None)
        return getattr(subscript, "__module__", None) in (None, "typing")
    return type(thing) in (GenericAlias, UnionType) or type(thing).__module__ == "typing"


def is_argument(thing: Any) -> bool:
    if type(thing) is tuple:
        return all(map(is_argument, thing))
    return type(thing) in (NoneType, str, int, type(...)) or is_type(thing)


def combined(code: Context, function: Callable[[Any, Any], Any], left: Value, right: Value) -> Value | None:
    """`left[right]` or `left | right`, if that is a type."""
    operands = left.constant, right.constant
    if operands[0] is UNKNOWN or not is_type(operands[0]) or not is_argument(operands[1]):
        return None
    try:
        return known(code.knowledge.once((code.place, *operands), lambda: function(*operands)))
    except TypeError:
        code.give_back()


def class_behind(alias: Any) -> Any:
    """`list` for `list[int]`; and None for what is no alias."""
    is_alias = type(alias) is GenericAlias or (
        type(alias).__module__ == "typing" and vars(alias).get("_inst")
    )
    return origin if is_alias and isinstance(origin := typing.get_origin(alias), type) else None
