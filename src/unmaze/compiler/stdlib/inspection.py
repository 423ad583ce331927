"""Questions about a value, which its type answers."""

import operator
import typing
from abc import ABCMeta
from enum import Enum, EnumType
from types import UnionType
from typing import Any

import numpy as np

from ... import problem
from ..context import Context
from ..ir import Reason
from ..set_loops import ADVICE, COUNTS_MEMBERS
from ..types.base import UNKNOWN, Transient, Unsupported, Value, member, primitive, split
from ..types.classes import ranking_of
from ..types.comparisons import same_or_equal
from ..types.functions import AFunction
from ..types.instances import made
from ..types.integers import boolean, exact_integer, integer, number, whole
from ..types.known import ATOMS, CONTAINERS, NONE, concrete, known
from ..types.objects import Object
from ..types.pooled import Pooled
from ..types.tuples import Record
from ..types.unions import cases

MISSING: Any = object()


class LeftToPython(BaseException):
    """No handler catches it."""


@primitive(len)
def length(code: Context, value: Value, /) -> Value:
    if value.type.is_shuffled and code.place.file:
        code.inference.learn(COUNTS_MEMBERS)
    return integer(value.length(code))


@primitive(bool, operator.truth)
def truth(code: Context, value: Value = NONE, /) -> Value:
    return boolean(value.truth(code))


@primitive(operator.index)
def index(code: Context, value: Value, /) -> Value:
    return cases(code, value, lambda case: integer(whole(exact_integer(code, case))))


@primitive()
def small_index(code: Context, value: Value, /) -> Value:
    """Where Python wants a C integer, and raises an OverflowError for a larger one."""
    word = number(code, value)
    code.guard(word.fits(32))
    return integer(word)


@primitive(type)
def class_of(code: Context, value: Value, /) -> Value:
    def exact(case: Value) -> Value:
        return (
            case.type.refuse("the type of {}")
            if not case.cls or isinstance(case.type, Transient)
            else known(case.cls)
        )

    return cases(code, value, exact)


@primitive(isinstance)
def is_instance(code: Context, value: Value, classes: Value, /) -> Value:
    wanted = classes_in(
        tuple(c.constant for c in split(classes)) if isinstance(classes.type, Record) else classes.constant
    )

    def test(case: Value) -> Value:
        is_unsure = isinstance(case.type, Transient) and not ATOMS.union(CONTAINERS).issuperset(wanted)
        if is_unsure or case.cls is None:
            case.type.refuse("the type of {}")
        return known(
            issubclass(case.cls, wanted) if case.constant is UNKNOWN else isinstance(case.constant, wanted)
        )

    return cases(code, value, test)


@primitive(issubclass)
def is_subclass(code: Context, cls: Value, classes: Value, /) -> Value:
    def test(case: Value) -> Value:
        if not isinstance(case.constant, type):
            case.type.refuse("issubclass of {}")
        return known(issubclass(case.constant, classes_in(classes.constant)))

    return cases(code, cls, test)


@primitive(callable)
def is_callable(code: Context, value: Value, /) -> Value:
    def test(case: Value) -> Value:
        cls = case.cls or case.type.refuse("the type of {}")
        return known(cls is AFunction or member(cls, "__call__") is not UNKNOWN)

    return cases(code, value, test)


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
def is_plain(code: Context, value: Value, classes: Value, /) -> Value:
    """As `isinstance`, but false for a subclass that may have special methods of its own."""

    def test(case: Value) -> Value:
        is_one = code.call(isinstance, case, classes).constant
        return known(is_one and not isinstance(concrete(code, case).type, Object))

    return cases(code, value, test)


@primitive()
def matches(code: Context, item: Value, wanted: Value, /) -> Value:
    """`is` or else `==`, as Python's own containers compare their items."""
    return boolean(same_or_equal(code, item, wanted))


@primitive()
def is_known(code: Context, value: Value, /) -> Value:
    return known(value.constant is not UNKNOWN)


@primitive(problem.plain_number.__code__)
def plain_number(code: Context, value: Value, /) -> Value:
    """The Python number that a NumPy scalar stands for. Any other value is left as it is."""

    def plain(case: Value) -> Value:
        whole = concrete(code, case) if isinstance(case.constant, np.generic) else case
        return whole.type.plain_number(code, whole)

    return cases(code, value, plain)


@primitive()
def allow_fractions(code: Context, /) -> Value:
    """Until a search comes here, a power of ints is an int, and not now an int and now a float."""
    if not code.inference.assumptions.powers_are_fractions:
        code.deoptimize(Reason.FRACTION)
    return NONE


@primitive()
def without_handlers(code: Context, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
    """A call after which an exception would find things otherwise than Python leaves them."""
    with code.handling(()):
        return function.type.call(code, function, arguments, keywords)


@primitive()
def require_total_order(code: Context, items: Value, /) -> Value:
    """Otherwise the result of sorting them depends on the method."""
    for item in items.type.parts:
        if not item.is_ordered(is_alone=True):
            for typ in item.within:  # only of records is it known what their attributes are
                if isinstance(typ, Pooled) and not issubclass(typ.cls, Enum) and ranking_of(typ.cls):
                    made(code, typ.cls)
            item.refuse("sorting by {}")
    return NONE


@primitive()
def are_equal_if_tied(code: Context, items: Value, /) -> Value:
    """Whether `<`, `>` and `==` on the items of a list all go by one total order."""
    return known(all(item.is_ordered() and item.is_mirrored() for item in items.type.parts))


@primitive()
def require_mirrored(code: Context, rank: Value, /) -> Value:
    """Only `<` is known to be a total order, so `>` must be its mirror image."""
    if not (typ := rank.type.general(code.constants)).is_mirrored():
        typ.refuse(f"a ranking by {{}} of the members of a set, {ADVICE}")
    return NONE


@primitive()
def refuse(code: Context, what: Value, value: Value, /) -> Value:
    value.type.refuse(what.constant)
