"""The result of a comparison: a `bool`, or NumPy's `bool_` if a NumPy number was compared."""

from functools import partial
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Variable, Word
from ..types.base import Type, Unsupported, Value, primitive
from ..types.classes import is_users_class
from ..types.comparisons import pairs
from ..types.integers import boolean
from ..types.numpy_scalars import CLASSES, NumpyScalar, is_number
from ..types.objects import SPECIAL
from ..types.unions import branch
from . import operators
from .operators import RELATIONS

RESULTS: tuple[Any, ...] = bool, np.bool_, type(NotImplemented)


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
        if (is_numpys := by_own_method(code, relation, a, b)) is not None:
            return code.test(is_numpys)
        for side in (a, b) if relation in operators.ORDERS else ():
            # Sequences give the result of the first items that differ.
            if issubclass(side.cls or object, tuple | list) and has_numpy(side.type.general(code.constants)):
                side.type.refuse("the value of an order on {} with NumPy numbers in it: test it with `if`")
        return code.test(False)

    return pairs(code, left, right, of_pair) if relation in RELATIONS else code.test(False)


def by_own_method(code: Context, relation: type, a: Value, b: Value) -> bool | None:
    """Whether a class's own method gives a NumPy bool here, or None if no method in reach ever gives one."""
    holds, name, is_order = (
        code.inference.holds,
        f"__{RELATIONS[relation].__name__}__",
        relation in operators.ORDERS,
    )
    sides = [side for side in (a, b) if is_order or is_users_class(side.cls)]
    classes = {
        typ.cls for side in sides for typ in side.type.general(code.constants).within if not typ.is_data
    }
    rivals = [*SPECIAL.values()] * is_order + ["__eq__", "__ne__"]
    if not any(holds((cls, rival, np.bool_)) for cls in classes for rival in rivals):
        return None
    results = {cls for cls in RESULTS if holds((a.cls, name, cls))}
    if name == "__ne__" and all(side.cls.__ne__ is object.__ne__ for side in sides):
        return False
    if a.cls is not b.cls or results != {np.bool_}:
        a.type.refuse("the value of a comparison of {} that may be a NumPy bool: test it with `if`")
    return True


def has_numpy(typ: Type) -> bool:
    return any(isinstance(inner, NumpyScalar) for inner in typ.within)


def comparison(relation: type, code: Context, left: Value, right: Value, /) -> Value:
    result = ComparisonResult(code)
    items = operators.compared_items(code, relation, left, right)
    return items or result.value(result.compare(code, relation, left, right))


for relation, function in RELATIONS.items():
    primitive(function)(partial(comparison, relation))
