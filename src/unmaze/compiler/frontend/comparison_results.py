"""The result of a comparison: a `bool`, or NumPy's `bool_` if a NumPy number was compared."""

from functools import partial

import numpy as np

from ..context import Context
from ..ir import Variable, Word
from ..types.base import Type, Unsupported, Value, primitive
from ..types.comparisons import pairs
from ..types.integers import boolean
from ..types.numpy_scalars import CLASSES, NumpyScalar, is_number
from ..types.unions import branch
from . import operators
from .operators import RELATIONS


class ComparisonResult:
    """The result of a chain of comparisons. The last one that runs decides its class."""

    def __init__(self, code: Context) -> None:
        self.code, self.is_numpys, self.constants = code, Variable(code, 1), set[int | None]()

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
        if np.ndarray in (a.cls, b.cls):
            raise Unsupported("the value of a chain of comparisons with a NumPy array")
        if a.cls in CLASSES or b.cls in CLASSES:
            if {a.cls, b.cls} & {str, type(None)}:  # the class of the result differs by NumPy's version
                code.deoptimize()
            if not (is_number(a) and is_number(b)):
                (b if is_number(a) else a).type.refuse("a comparison of a NumPy number with {}")
            return code.test(True)
        for side in (a, b) if relation in operators.ORDERS else ():
            # Sequences give the result of the first items that differ.
            if issubclass(side.cls or object, tuple | list) and has_numpy(side.type.general(code.constants)):
                side.type.refuse("the value of an order on {} with NumPy numbers in it: test it with `if`")
        return code.test(False)

    return pairs(code, left, right, of_pair) if relation in RELATIONS else code.test(False)


def has_numpy(typ: Type) -> bool:
    return any(isinstance(inner, NumpyScalar) for inner in typ.within)


def comparison(relation: type, code: Context, left: Value, right: Value, /) -> Value:
    result = ComparisonResult(code)
    items = operators.compared_items(code, relation, left, right)
    return items or result.value(result.compare(code, relation, left, right))


for relation, function in RELATIONS.items():
    primitive(function)(partial(comparison, relation))
