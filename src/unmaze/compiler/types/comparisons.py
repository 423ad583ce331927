"""`==`, `<` and `is`. As in Python, each operand is asked in turn."""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial, reduce
from types import FunctionType
from typing import Any

from ..context import Context
from ..ir import Reason, Variable, Word
from .base import UNKNOWN, Relation, Type, Value, member
from .known import ATOMS, FROZEN, concrete, is_data, known
from .unions import cases_or_boxes, word_cases

REFLECTED = {operator.lt: operator.gt, operator.le: operator.ge}
REFLECTED |= {after: before for before, after in REFLECTED.items()}


def pairs(code: Context, left: Value, right: Value, compare: Callable[[Value, Value], Word]) -> Word:
    return word_cases(code, left, lambda a: word_cases(code, right, lambda b: compare(a, b)))


def related(
    code: Context, relation: Relation, left: Value, right: Value, compare: Callable[[Value, Value], Word]
) -> Word:
    """As `pairs`, for a relation that goes on to compare the parts. Those of two boxes may have no end."""

    def may_go_on(a: Value, b: Value) -> bool:
        is_box = any(typ.is_boxed for side in (a, b) for typ in side.type.members)
        return is_box and all(any(typ.is_boxed for typ in side.type.within) for side in (a, b))

    if not may_go_on(left, right):
        return pairs(code, left, right, compare)
    from ..stdlib.nested import compare_boxes

    def one_pair(a: Value, b: Value) -> Word:
        write = partial(pairs, code, a, b, compare)
        return compare_boxes(code, relation, a, b, write) if may_go_on(a, b) else write()

    def with_each(a: Value) -> Word:
        return word_cases(code, right, partial(one_pair, a), cases_or_boxes)

    return word_cases(code, left, with_each, cases_or_boxes)


def is_more_special(a: Value, b: Value) -> bool:
    """Whether the class of `a` is a proper subclass of that of `b`. Python then asks `a` first."""
    return bool(a.cls and b.cls and a.cls is not b.cls and issubclass(a.cls, b.cls))


def ask_in_turn(code: Context, a: Value, b: Value, is_negated: bool) -> Word:
    """`==`, or `!=` if negated, on values of one class each. If both operands decline, identity decides."""
    a, b = concrete(code, a), concrete(code, b)
    for ours, theirs in [(a, b), (b, a)][:: -1 if is_more_special(b, a) else 1]:
        if contents := theirs.type.contents_for(code, theirs, ours.type):
            return (unequal if is_negated else equal)(code, ours, contents)
        if (test := (ours.type.unequal if is_negated else ours.type.equal)(code, ours, theirs)) is not None:
            return test
    same = a.type.identical(code, a, b) if a.type.family == b.type.family else code.test(False)
    return ~same if is_negated else same


def equal(code: Context, left: Value, right: Value) -> Word:
    def compare(a: Value, b: Value) -> Word:
        are_known = is_data(a.constant) and is_data(b.constant)
        return code.test(a.constant == b.constant) if are_known else ask_in_turn(code, a, b, is_negated=False)

    return related(code, operator.eq, left, right, compare)


def same_or_equal(code: Context, left: Value, right: Value) -> Word:
    """`is` or else `==`, which is how a container compares its items."""

    def compare(a: Value, b: Value) -> Word:
        if a.cls is b.cls and has_own_equality(a.type):
            a, b = concrete(code, a), concrete(code, b)
            if not a.type.is_reflexive(code) or not b.type.is_reflexive(code):
                return a.type.same_or_equal(code, a, b)
        return equal(code, a, b)

    return related(code, operator.eq, left, right, compare)


def has_own_equality(typ: Type) -> bool:
    """Whether a type's class has an `__eq__` that is written in Python."""
    return isinstance(member(typ.cls or object, "__eq__"), FunctionType)


def has_own_inequality(cls: Any) -> bool:
    """Whether a class's `!=` may differ from `not ==`. A built-in's ignores a subclass's `__eq__`."""
    if cls is Counter:
        return False
    equals, differs = member(cls, "__eq__"), member(cls, "__ne__")
    return isinstance(differs, FunctionType) or (
        isinstance(equals, FunctionType) and differs is not object.__ne__
    )


def unequal(code: Context, left: Value, right: Value) -> Word:
    def compare(a: Value, b: Value) -> Word:
        is_overridden = any(has_own_inequality(v.cls or object) for v in (a, b))
        return ask_in_turn(code, a, b, is_negated=True) if is_overridden else ~equal(code, a, b)

    return pairs(code, left, right, compare)


def order(code: Context, relation: Relation, left: Value, right: Value) -> Word:
    def compare(a: Value, b: Value) -> Word:
        a, b = concrete(code, a), concrete(code, b)
        ways = [(relation, a, b), (REFLECTED[relation], b, a)]
        for way, ours, theirs in ways[:: -1 if is_more_special(b, a) else 1]:
            if contents := theirs.type.contents_for(code, theirs, ours.type, is_order=True):
                return order(code, way, ours, contents)
            if (test := ours.type.order(code, way, ours, theirs)) is not None:
                return test
        code.fail()

    return related(code, relation, left, right, compare)


def identical(code: Context, left: Value, right: Value) -> Word:
    def compare(a: Value, b: Value) -> Word:
        for value, other in (a, b), (b, a):
            if value.cls is None and (value.type.may_be_none or other.cls is not type(None)):
                value.type.refuse("`is` on {}")
        if a.cls is not b.cls:
            return code.test(False)
        may_be_a_copy = a.cls in ATOMS | FROZEN  # only Python knows whether two equal ones are one object
        if code.is_whole_call and a.cls in (int, float):
            return identical_numbers(code, a, b)
        if code.is_whole_call and a.cls is str and not has_literal(code.place.node):
            code.guard(~equal(code, a, b), Reason.EQUAL_STRINGS)
            return code.test(False)
        if a.constant is not UNKNOWN and b.constant is not UNKNOWN and not may_be_a_copy:
            return code.test(a.constant is b.constant)
        a, b = concrete(code, a), concrete(code, b)
        return a.type.identical(code, a, b)

    return pairs(code, left, right, compare)


def has_literal(comparison: ast.AST) -> bool:
    """Whether an operand is a literal. `is` then stands for `==`, and a guard that they differ would fail."""
    return any(isinstance(operand, ast.Constant) for operand in ast.iter_child_nodes(comparison))


def identical_numbers(code: Context, a: Value, b: Value) -> Word:
    """Numbers that differ are two objects, and CPython has one object for each small integer."""
    if (are_equal := equal(code, a, b)).constant != 0:
        low, high = known(-5), known(256)
        is_small = order(code, operator.ge, a, low) & order(code, operator.le, a, high)
        code.guard(~are_equal | is_small if a.cls is int else ~are_equal)
    return are_equal


def is_same(code: Context, left: Value, right: Value) -> Word:
    """Whether two values of one type are sure to be interchangeable. The test may miss some that are."""
    return (equal if left.type.is_own_key else have_same_words)(code, left, right)


def have_same_words(code: Context, left: Value, right: Value) -> Word:
    return reduce(Word.__and__, map(Word.equals, left.words, right.words), code.test(True))


def every(code: Context, tests: Iterable[Callable[[], Word]]) -> Word:
    """A short-circuit `and`: each test is made only if those before it hold."""
    result, outcomes = Variable(code, 1), set[int | None]()
    with code.block() as end:
        for make in tests:
            test = make()
            result.value = test
            outcomes.add(test.constant)
            code.jump_if(~test, end)
        result.value = 1
    return code.test(0 not in outcomes) if 0 in outcomes or None not in outcomes else result.value
