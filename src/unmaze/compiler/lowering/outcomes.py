"""The value of a comparison: a bool, or NumPy's bool if one of its numbers took part."""

from functools import partial

import numpy as np

from ..context import Context
from ..kinds.base import Kind, Unsupported, Value, primitive
from ..kinds.comparisons import pairs
from ..kinds.integers import boolean
from ..kinds.numpy_scalars import CLASSES, NumpyScalar, is_number
from ..kinds.unions import branch
from ..machine import Cell, Word
from . import operators
from .operators import RELATIONS


class Outcome:
    """In a chain, the last comparison that is made gives the value."""

    def __init__(self, code: Context) -> None:
        self.code, self.is_numpys, self.constants = code, Cell(code, 1), set[int | None]()

    def compare(self, code: Context, relation: type, left: Value, right: Value) -> Word:
        test = operators.compare(code, relation, left, right)
        self.is_numpys.value = is_numpys = gives_numpys(code, relation, left, right)
        self.constants.add(is_numpys.constant)
        return test

    def value(self, test: Word) -> Value:
        is_settled = self.constants in ({0}, {1})
        return branch(
            self.code,
            self.code.test(1 in self.constants) if is_settled else self.is_numpys.value,
            lambda: Value(NumpyScalar(np.bool_), [test.resized(64)]),
            lambda: boolean(test),
        )


def gives_numpys(code: Context, relation: type, left: Value, right: Value) -> Word:
    def of_pair(a: Value, b: Value) -> Word:
        if np.ndarray in (a.type, b.type):
            raise Unsupported("the value of a chain of comparisons with a NumPy array")
        if a.type in CLASSES or b.type in CLASSES:
            if {a.type, b.type} & {str, type(None)}:  # the class of the outcome differs by NumPy's version
                code.give_back()
            if not (is_number(a) and is_number(b)):
                (b if is_number(a) else a).kind.refuse("a comparison of a NumPy number with {}")
            return code.test(True)
        for side in (a, b) if relation in operators.ORDERS else ():
            # Sequences give the outcome of the first items that differ.
            if issubclass(side.type or object, tuple | list) and has_numpy(side.kind.general(code.constants)):
                side.kind.refuse("the value of an order on {} with NumPy numbers in it: test it with `if`")
        return code.test(False)

    return pairs(code, left, right, of_pair) if relation in RELATIONS else code.test(False)


def has_numpy(kind: Kind) -> bool:
    return any(isinstance(inner, NumpyScalar) for inner in kind.within)


def comparison(relation: type, code: Context, left: Value, right: Value, /) -> Value:
    outcome = Outcome(code)
    return operators.compared_items(code, relation, left, right) or outcome.value(
        outcome.compare(code, relation, left, right)
    )


for relation, function in RELATIONS.items():
    primitive(function)(partial(comparison, relation))
