"""Which built-in functions and methods compile, and to what."""

import ast
import functools
import itertools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import signature
from typing import Any

from .. import kinds, methods, prelude
from ..context import Context
from ..kinds import BOOL, CHAR, INT, MIXED, NOTHING, RANGE, Record, Table, Unsupported
from ..operations import integers, sequences, tables
from ..operations.comparisons import truth
from ..operations.iteration import each, is_written_out, length, together
from ..operations.values import (
    Lazy,
    Value,
    View,
    boolean,
    branch,
    fields,
    integer,
    known,
    lazy,
    load,
    number,
    offset,
    present,
    record,
    store,
    unwrapped,
    view,
)
from . import calls, operators

IN_PYTHON: dict[Any, Any] = {
    all: prelude.all_, any: prelude.any_, sum: prelude.sum_, sorted: prelude.sorted_, next: prelude.next_,
    enumerate: prelude.enumerate_, map: prelude.map_, filter: prelude.filter_, divmod: prelude.divmod_,
    int: prelude.int_, str: prelude.str_, bin: prelude.bin_,
    functools.reduce: prelude.reduce, operator.add: prelude.add, operator.xor: prelude.xor,
    math.gcd: prelude.gcd, math.isqrt: prelude.isqrt, math.prod: prelude.prod,
    itertools.chain: prelude.chain, itertools.pairwise: prelude.pairwise, itertools.product: prelude.product,
    itertools.combinations: prelude.combinations, itertools.permutations: prelude.permutations,
}  # fmt: skip
METHODS = {tuple: methods.Tuple, list: methods.List, str: methods.Str, set: methods.Set}

PURE = {
    abs,
    all,
    any,
    bool,
    chr,
    divmod,
    float,
    frozenset,
    int,
    len,
    max,
    min,
    ord,
    range,
    round,
    str,
    sum,
    tuple,
}
PURE |= {math.ceil, math.floor, math.gcd, math.isqrt, math.sqrt, math.factorial, math.comb}
"""Done while compiling, if every argument is known."""
ARRANGEMENTS = {itertools.product, itertools.combinations, itertools.permutations}
ANY_ORDER = {all, any, sum, min, max, sorted}
"""These may be given a set itself, since its order makes no difference to them."""


def call(
    code: Context, function: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value | None:
    """The result of a built-in, or None if the function is not one."""
    if type(function).__hash__ is None:
        return None
    if function in PURE and not keywords and (result := operators.folded(code, function, *arguments)):
        return result
    if function in ARRANGEMENTS and (result := arranged(code, function, arguments, keywords)):
        return result
    if function in ANY_ORDER and len(arguments) == 1 and "key" not in keywords:
        arguments = [unordered(code, arguments[0])]
    if function is sorted and len(arguments) == 1 and not keywords:
        arguments = [sequences.as_sequence(code, tuple, arguments[0])]
        if (items := view(code, arguments[0])).item in (INT, CHAR):
            return sequences.sorted_integers(code, items)
    if (
        function is str
        and arguments
        and kinds.python_type(present(code, arguments[0]).kind) not in (int, str)
    ):
        raise Unsupported(f"str() of a {kinds.name(arguments[0].kind)}")
    if function is next and arguments and not isinstance(arguments[0].constant, Lazy):
        code.give_back()
    if function is enumerate and arguments:
        arguments = [calls.iterable(code, arguments[0]), *arguments[1:]]
    if function in IN_PYTHON:
        return calls.call(code, known(IN_PYTHON[function]), arguments, keywords)
    if function not in PRIMITIVES:
        return None
    return primitive(PRIMITIVES[function], code, arguments, keywords)


def primitive(
    write: Callable[..., Value], code: Context, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    try:
        signature(write).bind(code, *arguments, **keywords)
    except TypeError as error:
        raise Unsupported(f"this form of a call ({error})") from None
    return write(code, *arguments, **keywords)


def call_method(
    code: Context, receiver: Value, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    whole = receiver.constant
    method = getattr(type(whole), name, None) if type(whole) in (int, str, tuple) and not keywords else None
    if method and (result := operators.folded(code, method, receiver, *arguments)):
        return result
    if type(whole) is dict and name in ("items", "values") and is_written_out(code, whole) and not arguments:
        return lazy(code, lambda consume: [consume(known(item)) for item in getattr(whole, name)()])
    if not isinstance(whole, str):
        receiver = present(code, receiver)
    cls = kinds.python_type(receiver.kind)
    if (cls, name) in PRIMITIVES:
        return primitive(PRIMITIVES[cls, name], code, [receiver, *arguments], keywords)
    if name.startswith("_") or not hasattr(METHODS.get(cls), name):
        if (
            cls in (dict, set)
            and name in ("pop", "setdefault", "update", "discard", "remove")
            and isinstance(receiver.kind, Table)
        ):
            raise Unsupported("a side effect: this changes a global")
        raise Unsupported(f"the method {name} of {kinds.name(receiver.kind)}")
    if (
        name in ("intersection", "difference", "symmetric_difference")
        and arguments
        and kinds.python_type(arguments[0].kind) not in (set, frozenset)
    ):
        arguments = [new_set(code, arguments[0]), *arguments[1:]]
    return calls.call(code, known(getattr(METHODS[cls], name)), [receiver, *arguments], keywords)


def arranged(
    code: Context, function: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value | None:
    """Combinations and the like of known items, as a table."""

    def table(*given: Any) -> Any:
        items = function(*given[: len(arguments)], **dict(zip(keywords, given[len(arguments) :])))
        rows = tuple(itertools.islice(items, 50_000))
        return rows if next(items, None) is None else []

    rows = operators.folded(code, table, *arguments, *keywords.values())
    return rows and lazy(code, partial(each, code, rows))


def unordered(code: Context, items: Value, /) -> Value:
    is_local_set = isinstance(items.kind, kinds.List) and items.kind.type is set
    return sequences.new_sequence(code, tuple, view(code, items)) if is_local_set else items


def size(code: Context, items: Value, /) -> Value:
    if isinstance(items.kind, Record) or items.kind == CHAR:
        return known(1 if items.kind == CHAR else len(kinds.parts(items.kind)))
    return integer(length(code, items))


def new_range(code: Context, first: Value, stop: Value | None = None, step: Value = known(1), /) -> Value:
    bounds = [number(code, bound) for bound in ((first, stop, step) if stop else (known(0), first, step))]
    code.guard(bounds[2].differs(0))
    return Value(RANGE, bounds)


def new_set(code: Context, items: Value | None = None, /) -> Value:
    if items is None:
        return sequences.new_sequence(code, set, View(NOTHING, code.word(0), code.word(0)))
    return calls.call(code, known(methods.set_of), [items])


def extreme(largest: bool, code: Context, first: Value, /, *more: Value, **keywords: Value) -> Value:
    if (
        len(more) == 1
        and not keywords
        and all(v.kind == INT or type(v.constant) is int for v in (first, *more))
    ):
        a, b = number(code, first), number(code, more[0])
        return integer(a.at_least(b) if largest else a.at_most(b))
    if more and "default" in keywords:
        code.give_back()
    items = record([first, *more]) if more else first
    return calls.call(code, known(prelude.extreme), [known(largest), items], keywords)


def backwards(code: Context, items: Value, /) -> Value:
    items = present(code, items)
    sequences.sequence_type(items)
    if isinstance(items.kind, Record):
        return lazy(code, partial(each, code, record(fields(items)[::-1])))
    return calls.call(code, known(prelude.backwards), [items, size(code, items)])


def in_step(code: Context, /, *sources: Value) -> Value:
    return together(code, *(calls.iterable(code, source) for source in sources))


def code_of(code: Context, text: Value, /) -> Value:
    text = present(code, text)
    if kinds.python_type(text.kind) is not str:
        code.give_back()
    return integer(sequences.unpack(code, text, 1)[0].word if text.kind != CHAR else text.word)


def character(code: Context, point: Value, /) -> Value:
    word = number(code, point)
    code.guard(word.below(0x110000))
    return Value(CHAR, [word])


def from_characters(code: Context, characters: Value, /) -> Value:
    items = view(code, characters)
    return sequences.new_sequence(code, str, items) if items.item in (CHAR, NOTHING) else known(None)


def is_instance(code: Context, value: Value, classes: Value, /) -> Value:
    wanted = (
        tuple(item.constant for item in fields(classes))
        if isinstance(classes.kind, Record)
        else classes.constant
    )
    if not all(isinstance(cls, type) for cls in (wanted if isinstance(wanted, tuple) else [wanted])):
        raise Unsupported("isinstance on anything but classes")
    if isinstance(value.kind, kinds.Maybe):
        there = partial(is_instance, code, unwrapped(value), classes)
        return branch(code, value.word.differs(0), there, lambda: known(isinstance(None, wanted)))
    if value.kind == MIXED:
        return branch(
            code,
            value.words[1].differs(0),
            lambda: known(isinstance(True, wanted)),
            lambda: known(isinstance(0, wanted)),
        )
    cls = bool if value.kind == BOOL else getattr(value.kind, "type", kinds.python_type(value.kind))
    if isinstance(value.kind, Table) and issubclass(set, wanted) != issubclass(frozenset, wanted):
        raise Unsupported("isinstance on a global set or dict")
    return known(issubclass(cls, wanted))


def power(code: Context, base: Value, exp: Value, mod: Value | None = None) -> Value:
    if mod is None:
        return operators.binary(code, ast.Pow(), base, exp)
    return calls.call(code, known(prelude.modular_power), [base, exp, mod])


def push(code: Context, items: Value, item: Value, /) -> Value:
    sequences.append(code, items, item)
    return known(None)


def drop(code: Context, members: Value, at: Value, /) -> Value:
    kind, address, size = sequences.changeable(code, members, NOTHING)
    store(code, load(code, kind, address, size - 1), address, at.word)
    offset(code, members.word, 1).store(size - 1)
    return known(None)


def dict_values(code: Context, table: Value, /) -> Value:
    return lazy(code, partial(each, code, sequences.new_sequence(code, tuple, tables.values(code, table))))


def dict_items(code: Context, table: Value, /) -> Value:
    return together(code, table, sequences.new_sequence(code, tuple, tables.values(code, table)))


PRIMITIVES: dict[Any, Callable[..., Value]] = {
    abs: lambda code, value, /: integer(integers.magnitude(code, value)),
    bool: lambda code, value, /: boolean(code, truth(code, value)),
    chr: character,
    isinstance: is_instance,
    len: size,
    list: lambda code, items=known(()), /: sequences.as_sequence(code, list, items),
    max: partial(extreme, True),
    min: partial(extreme, False),
    ord: code_of,
    pow: power,
    range: new_range,
    reversed: backwards,
    set: new_set,
    tuple: lambda code, items, /: sequences.as_sequence(code, tuple, items),
    zip: in_step,
    methods.from_characters: from_characters,
    methods.drop: drop,
    methods.push: push,
    methods.unordered: unordered,
    (int, "bit_count"): integers.bit_count,
    (int, "bit_length"): integers.bit_length,
    (dict, "get"): lambda code, table, key, default=known(None), /: tables.get(code, table, key, default),
    (dict, "items"): dict_items,
    (dict, "keys"): lambda code, table, /: lazy(code, partial(each, code, table)),
    (dict, "values"): dict_values,
}
