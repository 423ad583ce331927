"""Operators: done at once if their operands are known, and otherwise sent to the right operation."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any

from .. import kinds, prelude
from ..context import Context
from ..kinds import CHAR, RANGE, Table, Unsupported
from ..machine import Word
from ..operations import integers, sequences, tables
from ..operations.comparisons import Test, deciders, equal, every, identical, is_data, negated, truth
from ..operations.iteration import length
from ..operations.values import Lazy, Value, integer, known, number, present, view
from . import calls

FUNCTIONS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.MatMult: operator.matmul,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Eq: operator.eq,
}  # fmt: skip
SET_METHODS = {
    ast.BitOr: "union",
    ast.BitAnd: "intersection",
    ast.Sub: "difference",
    ast.BitXor: "symmetric_difference",
}
SMALL = 4096


def is_frozen(value: object) -> bool:
    """Whether it is data that nothing can change, so that one copy can stand for all."""
    if isinstance(value, tuple | frozenset):
        return is_data(value) and all(map(is_frozen, value))
    return is_data(value) and not isinstance(value, list | set | dict)


def folded(code: Context, function: Callable[..., Any], *operands: Value) -> Value | None:
    """The result, if it can be had now and quickly, and is not a new thing that could be changed."""
    values = [operand.constant for operand in operands]
    if not all(map(is_data, values)) or any(isinstance(v, range) and v[SMALL:] for v in values):
        return None
    numbers = [abs(value) for value in values if isinstance(value, int)]
    grows = (
        function in (operator.pow, pow, operator.lshift, math.factorial, math.comb)
        and numbers
        and numbers[-1] > SMALL
    )
    if grows or (function is operator.mul and len(numbers) == 1 and numbers[0] > SMALL):
        return None
    try:
        result = function(*values)
    except Exception:
        code.give_back()
    return known(result) if is_frozen(result) else None


def unary(code: Context, sign: ast.unaryop, operand: Value) -> Value:
    if result := folded(code, FUNCTIONS[type(sign)], operand):
        return result
    word = number(code, operand)
    return integer(
        ~word
        if isinstance(sign, ast.Invert)
        else integers.negative(code, word)
        if isinstance(sign, ast.USub)
        else word
    )


def binary(code: Context, sign: ast.operator, left: Value, right: Value) -> Value:
    if result := folded(code, FUNCTIONS[type(sign)], left, right):
        return result
    left, right = present(code, left), present(code, right)
    ours, theirs = kinds.python_type(left.kind), kinds.python_type(right.kind)
    if ours is theirs is int:
        if isinstance(sign, ast.Pow):
            return calls.call(code, known(prelude.power), [integer(left.word), integer(right.word)])
        return integers.arithmetic(code, sign, left, right)
    if isinstance(sign, ast.Add) and ours is theirs and ours in (tuple, str, list):
        return sequences.concatenate(code, ours, [left, right])
    if isinstance(sign, ast.Mult) and int in (ours, theirs):
        return sequences.repeat(code, *((right, left) if ours is int else (left, right)))
    if ours is theirs is set and type(sign) in SET_METHODS:
        return calls.call_method(code, left, SET_METHODS[type(sign)], [right])
    raise Unsupported(f"this operator on {kinds.name(left.kind)} and {kinds.name(right.kind)}")


def compare(code: Context, relation: ast.cmpop, left: Value, right: Value) -> Test:
    opposites = {ast.NotEq: ast.Eq(), ast.IsNot: ast.Is(), ast.NotIn: ast.In()}
    if type(relation) in opposites:
        return negated(compare(code, opposites[type(relation)], left, right))
    if isinstance(relation, ast.Is):
        return identical(code, left, right)
    if isinstance(relation, ast.In):
        return contains(code, right, left)
    if all(kinds.python_type(side.kind) in (set, frozenset) for side in (left, right)):
        return compare_sets(code, relation, left, right)
    if (type(left.constant) is float) != (type(right.constant) is float):
        return compare_with_float(code, relation, left, right)
    if isinstance(relation, ast.Eq):
        return equal(code, left, right)
    function = FUNCTIONS[type(relation)]
    if result := folded(code, function, left, right):
        return truth(code, result)
    test: Test = function(*deciders(code, left, right))
    return test


def compare_with_float(code: Context, relation: ast.cmpop, left: Value, right: Value) -> Test:
    """An integer and a known float, such as infinity: the answer is one of three, by the float's floor."""
    function = FUNCTIONS[type(relation)]
    is_left = type(left.constant) is float
    limit, word = (left if is_left else right).constant, number(code, right if is_left else left)

    def answer(whole: int) -> Word:
        return code.word(function(limit, whole) if is_left else function(whole, limit), 1)

    if not math.isfinite(limit):
        return answer(0)
    floor = math.floor(limit)
    near = number(code, known(floor))
    return word.equals(near).choose(answer(floor), (word < near).choose(answer(floor - 1), answer(floor + 1)))


def compare_sets(code: Context, relation: ast.cmpop, left: Value, right: Value) -> Test:
    sizes = integer(length(code, left)), integer(length(code, right))
    small, large = (right, left) if isinstance(relation, ast.Gt | ast.GtE) else (left, right)
    return every(
        code,
        [
            lambda: compare(code, relation, *sizes),
            lambda: truth(code, calls.call_method(code, small, "issubset", [large])),
        ],
    )


def contains(code: Context, items: Value, wanted: Value) -> Test:
    if result := folded(code, operator.contains, items, wanted):
        return truth(code, result)
    if not isinstance(items.constant, Lazy):
        items = present(code, items)
    cls = kinds.python_type(items.kind)
    if isinstance(items.kind, Table):
        return tables.find(code, items, wanted) >= 0
    if cls is set:
        tables.require_hashable(wanted.kind)
        items = sequences.new_sequence(code, tuple, view(code, items))
    if cls is str and present(code, wanted).kind != CHAR:
        return number(code, calls.call_method(code, items, "find", [wanted])) >= 0
    if items.kind == RANGE and wanted.kind in kinds.NUMBERS:
        start, _, step = items.words
        steps, rest = integers.divide(code, integers.checked(code, "sub", wanted.word, start), step)
        return rest.equals(0) & steps.below(length(code, items))
    is_cheap = not isinstance(items.constant, Lazy) and all(map(kinds.is_flat, kinds.parts(items.kind)))
    return truth(
        code, calls.call(code, known(prelude.scan if is_cheap else prelude.contains), [items, wanted])
    )


def subscript(code: Context, container: Value, index: Value | sequences.Slice) -> Value:
    whole = container.constant
    if isinstance(index, sequences.Slice):
        result = folded(code, lambda items, *cut: items[slice(*cut)], container, *index)
        return result or sequences.get_slice(code, present(code, container), index)
    if is_data(whole) and is_frozen(index.constant):
        if isinstance(whole, dict) and index.constant not in whole:  # a defaultdict would change
            code.give_back()
        try:
            return known(whole[index.constant])
        except (LookupError, TypeError):
            code.give_back()
    container = present(code, container)
    if isinstance(container.kind, Table):
        return tables.get(code, container, index)
    return sequences.get_item(code, container, index)
