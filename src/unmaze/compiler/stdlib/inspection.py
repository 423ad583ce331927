"""Primitives that inspect a value, such as `isinstance` and `len`, and helpers for the rest of `stdlib`."""

import operator
import typing
from abc import ABCMeta
from collections.abc import Callable
from enum import Enum, EnumType
from functools import wraps
from types import UnionType
from typing import Any

import numpy as np

from ... import problem
from ..context import Context
from ..ir import Reason
from ..set_loops import COUNTS_MEMBERS, UNKNOWN_ORDER, changing_nothing
from ..types.base import UNKNOWN, Type, Unsupported, Value, member, primitive, split
from ..types.classes import ranking_of
from ..types.comparisons import same_or_equal
from ..types.functions import AFunction
from ..types.instances import made
from ..types.integers import boolean, exact_integer, integer, number, whole
from ..types.known import ATOMS, CONTAINERS, NONE, concrete, known
from ..types.objects import Object
from ..types.pooled import Pooled, stays_ordered
from ..types.tuples import Record
from ..types.unions import cases

MISSING: Any = object()


class LeftToPython(BaseException):
    """Raised in `stdlib` to deoptimize. No `except` clause catches it."""


def by_class(write: Callable[..., Value]) -> Callable[..., Value]:
    """Decorate a primitive, so that it is written once for each class that its first argument may have."""

    @wraps(write)
    def dispatch(code: Context, value: Value, /, *others: Value, **keywords: Value) -> Value:
        return cases(code, value, lambda case: write(code, case, *others, **keywords))

    return dispatch


@primitive(len)
def length(code: Context, value: Value, /) -> Value:
    if value.type.is_shuffled and code.place.file:
        code.inference.learn(COUNTS_MEMBERS)

    def of_one_class(case: Value) -> Value:
        is_unsized = case.cls and member(case.cls, "__len__") is UNKNOWN and code.place.file
        return code.throw(TypeError) if is_unsized else integer(case.length(code))

    return cases(code, value, of_one_class) if code.handlers else integer(value.length(code))


@primitive(bool, operator.truth)
def truth(code: Context, value: Value = NONE, /) -> Value:
    return boolean(value.truth(code))


@primitive(operator.index)
def index(code: Context, value: Value, /) -> Value:
    return cases(code, value, lambda case: integer(whole(exact_integer(code, case))))


@primitive()
def small_index(code: Context, value: Value, /) -> Value:
    """An argument that must fit a C int. A larger one deoptimizes, since Python may raise OverflowError."""
    word = number(code, value)
    code.guard(word.fits(32))
    return integer(word)


@primitive(type)
@by_class
def class_of(code: Context, value: Value, /) -> Value:
    if not value.cls or value.type.is_opaque:
        value.type.refuse("the type of {}")
    return known(value.cls)


@primitive(isinstance)
@by_class
def is_instance(code: Context, value: Value, classes: Value, /) -> Value:
    is_tuple = isinstance(classes.type, Record)
    wanted = classes_in(tuple(cls.constant for cls in split(classes)) if is_tuple else classes.constant)
    is_unsure = value.type.is_opaque and not ATOMS.union(CONTAINERS).issuperset(wanted)
    if is_unsure or value.cls is None:
        value.type.refuse("the type of {}")
    thing = value.constant
    return known(issubclass(value.cls, wanted) if thing is UNKNOWN else isinstance(thing, wanted))


@primitive(issubclass)
@by_class
def is_subclass(code: Context, cls: Value, classes: Value, /) -> Value:
    if not isinstance(cls.constant, type):
        cls.type.refuse("issubclass of {}")
    return known(issubclass(cls.constant, classes_in(classes.constant)))


@primitive(callable)
@by_class
def is_callable(code: Context, value: Value, /) -> Value:
    cls = value.cls or value.type.refuse("the type of {}")
    return known(cls is AFunction or member(cls, "__call__") is not UNKNOWN)


@primitive(typing.cast.__code__)
def cast(code: Context, typ: Value, val: Value) -> Value:
    return val


def classes_in(classes: Any) -> tuple[type, ...]:
    if type(classes) is type(typing.Sequence):
        classes = typing.get_origin(classes)
    if type(classes) in (tuple, UnionType):
        return tuple(cls for part in getattr(classes, "__args__", classes) for cls in classes_in(part))
    if type(classes) not in (type, ABCMeta, EnumType):
        raise Unsupported("isinstance with anything but classes")
    return (classes,)


@primitive()
def special(code: Context, name: Value, receiver: Value, /, *arguments: Value) -> Value:
    """Call a special method of the receiver's class."""
    from ..frontend.operators import call_special

    return call_special(code, name.constant, receiver, *arguments)


@primitive()
def is_exactly(code: Context, value: Value, /, *classes: Value) -> Value:
    return cases(code, value, lambda case: known(any(case.cls is cls.constant for cls in classes)))


@primitive()
@by_class
def is_plain(code: Context, value: Value, classes: Value, /) -> Value:
    """Like `isinstance`, but false for a subclass that may have special methods of its own."""
    is_match = code.call(isinstance, value, classes).constant
    return known(is_match and not isinstance(concrete(code, value).type, Object))


@primitive()
def matches(code: Context, item: Value, wanted: Value, /) -> Value:
    """Compare two values with `is` and then `==`, as Python's containers compare their items."""
    return boolean(same_or_equal(code, item, wanted))


@primitive()
def is_whole_call(code: Context, /) -> Value:
    return known(code.is_whole_call)


@primitive()
def is_known(code: Context, value: Value, /) -> Value:
    return known(value.constant is not UNKNOWN)


@primitive(problem.plain_number.__code__)
@by_class
def plain_number(code: Context, value: Value, /) -> Value:
    """The Python number that a NumPy scalar stands for. Any other value is left as it is."""
    whole = concrete(code, value) if isinstance(value.constant, np.generic) else value
    return whole.type.plain_number(code, whole)


@primitive()
def allow_fractions(code: Context, /) -> Value:
    """Guard the assumption that a power of ints is an int. Without it, the result may also be a float."""
    if not code.inference.assumptions.powers_are_fractions:
        code.deoptimize(Reason.FRACTION)
    return NONE


@primitive()
def without_handlers(code: Context, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
    """Call a function so that any exception deoptimizes: its unfinished changes may differ from Python's."""
    with code.handling(()):
        return function.type.call(code, function, arguments, keywords)


@primitive()
def without_changes(code: Context, function: Value, /, *arguments: Value) -> Value:
    """Call a function that runs the user's code more often than Python would, so it may change nothing."""
    with changing_nothing(code, "sorting by a comparison that recurses, or has an effect"):
        return function.type.call(code, function, arguments, {})


@primitive()
def may_lack_order(code: Context, items: Value, /) -> Value:
    """Whether only a trial can show that the objects within a list's items give the items an order."""
    (item,) = items.type.parts
    return known(not is_ranked(code, item) and any(isinstance(typ, Object) for typ in item.within))


def is_ranked(code: Context, item: Type) -> bool:
    if stays_ordered(code, item, is_alone=True):
        return True
    for typ in item.within:  # only an instance's attributes have known types
        if isinstance(typ, Pooled) and not issubclass(typ.cls, Enum) and ranking_of(typ.cls):
            made(code, typ.cls)
    return False


@primitive()
def require_total_order(code: Context, items: Value, /) -> Value:
    """Refuse a list whose items have no total order, since its sorted order depends on the algorithm."""
    for item in items.type.parts:
        if not is_ranked(code, item):
            item.refuse("sorting by {}")
    return NONE


@primitive()
def are_equal_if_tied(code: Context, items: Value, /) -> Value:
    """Whether `<`, `>` and `==` on the items of a list all go by one total order."""
    return known(all(stays_ordered(code, item) and item.is_mirrored() for item in items.type.parts))


@primitive()
def require_mirrored(code: Context, rank: Value, /) -> Value:
    """Refuse a rank whose `a > b` may differ from `b < a`: only `<` is known to be a total order."""
    if not (typ := rank.type.general(code.constants)).is_mirrored():
        typ.refuse(f"a ranking by {{}} of the members of a set, {UNKNOWN_ORDER}")
    return NONE


@primitive()
def refuse(code: Context, what: Value, value: Value, /) -> Value:
    value.type.refuse(what.constant)
