"""Constant folding: Python evaluates a pure call while compiling, if all its arguments are known."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from types import MethodDescriptorType
from typing import Any

from ...model.functions import has_fixed_hash
from ..context import Context
from ..types.base import UNKNOWN, Keywords, Value
from ..types.iterators import iterator
from ..types.known import ATOMS, CONTAINERS, FROZEN, MOST_FOLDED, is_data, is_frozen, known
from ..types.mutable import literal
from ..types.sequences import Slice
from ..types.unions import convert

PURE: set[Any] = {abs, all, any, bin, bool, chr, complex, divmod, float, format, frozenset, hex, int, len}
PURE |= {max, min, oct, ord, pow, range, repr, round, set, sorted, str, sum, tuple}
PURE |= {function for function in vars(math).values() if callable(function)}
ARRANGEMENTS = {itertools.product, itertools.combinations, itertools.permutations}
ARRANGEMENTS |= {itertools.combinations_with_replacement}
GROWING = {operator.pow, pow, operator.lshift, math.factorial, math.comb, math.perm, round}
SMALL = 4096


def is_pure(function: Any) -> bool:
    if isinstance(function, MethodDescriptorType):
        return function.__objclass__ in ATOMS | FROZEN and not function.__name__.startswith("_")
    return function in PURE


def is_too_long(function: Any, values: list[Any]) -> bool:
    numbers = [abs(value) for value in values if isinstance(value, int)]
    if function in GROWING:
        return bool(numbers) and numbers[-1] > SMALL
    is_repeated = function is operator.mul or getattr(function, "__objclass__", None) is str
    return is_repeated and len(numbers) == 1 and numbers[0] > SMALL


def result_of(
    code: Context, function: Callable[..., Any], arguments: Sequence[Value], keywords: Keywords
) -> Any:
    values, named = [value.constant for value in arguments], {k: v.constant for k, v in keywords.items()}
    if not is_data([*values, *named.values()]) or is_too_long(function, [*values, *named.values()]):
        return UNKNOWN
    try:
        result = function(*values, **named)
    except Exception as error:
        code.throw(type(error))
    if function is not len and type(result) not in (bool, set, frozenset):
        for members in sets_within([*values, *named.values()]):
            if not (
                function in (sorted, min, max) and members is values[0] and {*map(type, members)} == {str}
            ):
                code.unit.ordered_sets.append(members)
    return result


def sets_within(values: list[Any]) -> Iterator[Any]:
    for value in values:
        if type(value) in CONTAINERS:
            values += value.items() if type(value) is dict else value
        if type(value) in (set, frozenset):
            yield value


def folded(
    code: Context, function: Callable[..., Any], arguments: Sequence[Value], keywords: Keywords | None = None
) -> Value | None:
    """The result of a call on constants; or None if it is slow to compute, or mutable and perhaps shared."""
    result = result_of(code, function, arguments, keywords or {})
    if type(result) in (set, frozenset) and code.is_whole_call:  # a stored one would lose its order
        return None
    if type(result) is list and is_frozen(items := tuple(result)) and function not in (min, max, sum):
        return literal(code, result) or code.call(list, known(items))
    if type(result) is set and is_frozen(tuple(result)) and function not in (min, max, sum):
        return literal(code, result)
    if type(result) is frozenset and is_frozen(result) and not code.place.file:
        return in_unknown_order(code, known(result))  # `stdlib` may build it in another order
    if type(result) is frozenset and len(result) > 1:  # its order must be Python's in any process
        code.unit.is_portable &= has_fixed_hash(result) and [*frozenset([*result])] == [*result]
    return known(result) if is_frozen(result) else None


def in_unknown_order(code: Context, members: Value) -> Value:
    """A constant frozenset, marked so that nothing relies on its order being the one Python would give."""
    if members.cls is not frozenset:
        return members
    return convert(code, members, members.type.general(code.constants).given())


def arranged(code: Context, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value | None:
    """Fold `itertools.combinations` or a similar function of constants into an iterator over a table."""
    items = result_of(code, function, arguments, keywords)
    rows = () if items is UNKNOWN else tuple(itertools.islice(items, MOST_FOLDED))
    if items is UNKNOWN or len(rows) == MOST_FOLDED:
        return None
    return iterator(code, lambda consume: known(rows).each(code, consume))


def looked_up(code: Context, container: Value, index: Value) -> Value | None:
    """Fold an item of a constant container, or a slice of an immutable one."""
    whole, key = container.constant, index.constant
    if isinstance(cut := index.type, Slice):
        bounds = cut.start.constant, cut.stop.constant, cut.step.constant
        key = slice(*bounds) if type(whole) in (tuple, str, range) and is_frozen(bounds) else UNKNOWN
    if type(whole) not in CONTAINERS | {str, range} or not (type(key) is slice or is_frozen(key)):
        return None
    try:
        return known(whole[key])
    except Exception as error:
        code.throw(type(error))
