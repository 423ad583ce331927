"""Truth, equality and order. A test is a plain bool where the kinds already settle it."""

import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import TypeAlias

from .. import kinds
from ..context import Context
from ..kinds import BOOL, CHAR, MIXED, NONE, Maybe, Record, Unsupported
from ..machine import Word
from .iteration import item_at, length
from .values import (
    UNKNOWN,
    Value,
    boolean,
    branch,
    concrete,
    fields,
    known,
    merging,
    present,
    unwrapped,
)

Test: TypeAlias = Word | bool

DATA = (int, bool, str, float, type(None), range, tuple, list, set, frozenset, *kinds.DICTS)


def is_data(value: object) -> bool:
    """Whether operations on a known value are Python's own, and can be done while compiling."""
    return type(value) in DATA or kinds.is_named_tuple(type(value))


def negated(test: Test) -> Test:
    return not test if isinstance(test, bool) else ~test


def as_word(code: Context, test: Test) -> Word:
    return code.word(test, 1) if isinstance(test, bool) else test


def either(code: Context, test: Test, yes: Callable[[], Test], no: Callable[[], Test]) -> Test:
    return truth(code, branch(code, test, lambda: boolean(code, yes()), lambda: boolean(code, no())))


def every(code: Context, tests: Iterable[Callable[[], Test]]) -> Test:
    """Whether all hold. Each is written, and run, only if those before it may hold."""
    with merging(code) as merge:
        for make in tests:
            if (test := make()) is False:
                merge.arrive(known(False))
            if not isinstance(test, bool):
                with code.when(~test):
                    merge.arrive(known(False))
        merge.arrive(known(True))
    return truth(code, merge.value)


def truth(code: Context, value: Value) -> Test:
    if value.constant is not UNKNOWN:
        cls = type(value.constant)
        if not is_data(value.constant) and (hasattr(cls, "__bool__") or hasattr(cls, "__len__")):
            raise Unsupported(f"a value of type {cls.__name__}")
        return bool(value.constant)
    if isinstance(value.kind, Maybe):
        return either(code, value.word.differs(0), lambda: truth(code, unwrapped(value)), lambda: False)
    if isinstance(value.kind, Record):
        return bool(value.kind.items)
    return (value.word if value.kind in kinds.NUMBERS else length(code, value)).differs(0)


def identical(code: Context, a: Value, b: Value) -> Test:
    if a.constant is not UNKNOWN and b.constant is UNKNOWN:
        a, b = b, a
    if not isinstance(b.constant, bool | None) and (b.constant is UNKNOWN or is_data(b.constant)):
        raise Unsupported("`is` on anything but None, True and False: use ==")
    if a.constant is not UNKNOWN:
        return a.constant is b.constant
    if isinstance(a.kind, Maybe):
        return either(
            code, a.word.differs(0), lambda: identical(code, unwrapped(a), b), lambda: b.kind == NONE
        )
    if a.kind in (BOOL, MIXED) and isinstance(b.constant, bool):
        return a.word.equals(int(b.constant)) & as_word(code, a.kind == BOOL or a.words[1].differs(0))
    return False


def equal(code: Context, a: Value, b: Value) -> Test:
    if is_data(a.constant) and is_data(b.constant):
        return bool(a.constant == b.constant)
    if isinstance(b.kind, Maybe):
        a, b = b, a
    if isinstance(a.kind, Maybe):
        return either(
            code, a.word.differs(0), lambda: equal(code, unwrapped(a), b), lambda: equal(code, known(None), b)
        )
    a, b = concrete(code, a), concrete(code, b)
    cls = kinds.python_type(a.kind)
    if cls is not kinds.python_type(b.kind):
        return False
    if cls is int or a.kind == b.kind == CHAR:
        return a.word.equals(b.word)
    if cls not in (tuple, str, list):
        raise Unsupported(f"== on {cls.__name__}s in this place")
    if isinstance(b.kind, Record):
        a, b = b, a
    if not isinstance(a.kind, Record):
        same_length = length(code, a).equals(length(code, b))
        return every(
            code, [lambda: same_length, lambda: first_difference(code, a, b).equals(length(code, a))]
        )
    if not isinstance(b.kind, Record):
        ours = fields(a)
        tests = [partial(equal_at, code, item, b, at) for at, item in enumerate(ours)]
        return every(code, [lambda: length(code, b).equals(len(ours)), *tests])
    if len(a.kind.items) != len(b.kind.items):
        return False
    tests = [partial(equal, code, *pair) for pair in zip(fields(a), fields(b))]
    if kinds.is_flat(a.kind) and kinds.is_flat(b.kind):  # cheaper to do all than to guess which fails
        return reduce(operator.and_, [as_word(code, test()) for test in tests], code.word(1, 1))
    return every(code, tests)


def equal_at(code: Context, item: Value, sequence: Value, at: int) -> Test:
    return equal(code, item, item_at(code, sequence, code.word(at)))


def first_difference(code: Context, a: Value, b: Value) -> Word:
    """The first index at which two sequences differ, or one of them ends."""
    shared = length(code, a).at_most(length(code, b))
    code.burn(shared)
    counter = code.cell(0)
    with code.loop() as end:
        index = counter.value
        code.jump_if(index >= shared, end)
        code.jump_if(~as_word(code, equal(code, item_at(code, a, index), item_at(code, b, index))), end)
        counter.value = index + 1
    return counter.value


def deciders(code: Context, a: Value, b: Value) -> tuple[Word, Word]:
    """Two numbers that compare as the two values do."""
    a, b = present(code, a), present(code, b)
    cls = kinds.python_type(a.kind)
    if cls is not kinds.python_type(b.kind) or cls not in (int, tuple, str, list):
        raise Unsupported(f"an order between {kinds.name(a.kind)} and {kinds.name(b.kind)}")
    if cls is int or a.kind == b.kind == CHAR:
        return a.word, b.word
    if any(isinstance(kind, Maybe) or kind == NONE for kind in kinds.within(a.kind) + kinds.within(b.kind)):
        raise Unsupported("an order between sequences that may hold None")
    with merging(code) as merge:
        if isinstance(a.kind, Record) and isinstance(b.kind, Record):
            for pair in zip(fields(a), fields(b)):
                ours, theirs = deciders(code, *pair)
                with code.when(ours.differs(theirs)):
                    merge.arrive(Value(MIXED, [ours, theirs]))
        else:
            index = first_difference(code, a, b)
            with code.when(index < length(code, a).at_most(length(code, b))):
                merge.arrive(Value(MIXED, deciders(code, item_at(code, a, index), item_at(code, b, index))))
        merge.arrive(Value(MIXED, [length(code, a), length(code, b)]))
    return merge.value.words[0], merge.value.words[1]
