"""NumPy's scalars, each held as the Python number that it stands for.

NumPy itself is asked for the class of a result. Where it would wrap around or warn, the node is given back.
"""

import operator
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..constants import Constants, Image, Words, surveys
from ..context import Context
from ..machine import Word
from ..pickling import Pickler
from .base import Kind, Relation, Scalar, Unsupported, Value, primitive
from .comparisons import equal, order
from .floats import EXACT_BITS, FLOAT, LIBRARY, is_finite, real, square_root
from .integers import BOOL, INT, Integer, whole
from .known import NOT_IMPLEMENTED, concrete
from .unions import cases

CLASSES = frozenset(np.dtype(letter).type for letter in "?bhilqBHILQd")
OPERATORS = "add sub mul truediv floordiv mod pow lshift rshift and or xor"


@dataclass(frozen=True)
class NumpyScalar(Scalar):
    type: Any = np.int64
    base = np.generic

    @property
    def name(self) -> str:
        return f"numpy.{self.type.__name__}"

    @property
    def plain(self) -> Kind:
        return {np.bool_: BOOL, np.float64: FLOAT}.get(self.type, INT)

    @property
    def is_own_key(self) -> bool:
        return self.plain == INT

    def plain_number(self, code: Context, value: Value) -> Value:
        return Value(self.plain, value.words)

    def holding(self, code: Context, number: Value) -> Value:
        """A Python number in this class, which must have room for it."""
        number = concrete(code, number)
        if self.plain == FLOAT:
            return Value(self, [real(code, number)])
        if self.plain == BOOL:
            return Value(self, [number.truth(code).resized(64)])
        if not isinstance(number.kind, Integer):
            code.give_back()
        limits = np.iinfo(self.type)
        is_within = (number.word >= int(limits.min)) & (number.word <= min(int(limits.max), 2**63 - 1))
        code.guard(whole(number).fits(64) & is_within)
        return Value(self, [number.word])

    def truth(self, code: Context, value: Value) -> Word:
        return plain(code, value).truth(code)

    def compared(self, code: Context, value: Value, other: Value) -> tuple[Value, Value]:
        """Plain numbers that compare as these do. NumPy rounds an integer to compare it with a float."""
        if other.type in (str, type(None)):
            code.give_back()
        if not is_number(other):
            other.kind.refuse("a comparison of a NumPy number with {}")
        pair = plain(code, value), plain(code, other)
        for number in pair:
            if isinstance(number.kind, Integer):
                code.guard(whole(number).fits(EXACT_BITS if FLOAT in (pair[0].kind, pair[1].kind) else 64))
        return pair

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return None if other.type in (type(None), str) else equal(code, *self.compared(code, value, other))

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        return order(code, relation, *self.compared(code, value, other))

    def digest(self, code: Context, value: Value) -> Word:
        return plain(code, value).digest(code)

    def key(self, code: Context, value: Value) -> Value:
        return plain(code, value).key(code)

    def encode(self, image: Image, values: list[Any]) -> Words:
        return words_of(np.array(values, self.type))

    def decode(self, words: Sequence[int]) -> Any:
        return self.type(self.plain.decode(words))

    def dump(self, pickler: Pickler, value: Value) -> None:
        with pickler.calling(self.type):
            pickler.dump(plain(pickler.code, value))


def words_of(numbers: Any) -> Words:
    """A copy of an array, flat."""
    is_float = numbers.dtype.type is np.float64
    words: Words = np.array(numbers, np.float64 if is_float else np.int64, order="C").view(np.int64)
    return words.ravel()


def kind_of_items(numbers: Any) -> NumpyScalar:
    if numbers.dtype.type not in CLASSES:
        raise Unsupported(f"NumPy values of type {numbers.dtype}: use int64 or float64")
    if numbers.dtype.kind == "f" and np.isnan(numbers).any():
        raise Unsupported("a NaN")
    if numbers.dtype.kind == "u" and int(numbers.max(initial=0)) >> 63:
        raise Unsupported("a NumPy integer of 64 bits")
    return NumpyScalar(numbers.dtype.type)


@surveys(*CLASSES)
def survey(constants: Constants, values: list[Any], depth: int) -> Kind:
    return kind_of_items(np.array(values, type(values[0])))


def is_number(value: Value) -> bool:
    return value.type in CLASSES | {bool, int, float}


def plain(code: Context, value: Value, /) -> Value:
    value = concrete(code, value)
    return value.kind.plain_number(code, value)


def calculate(function: Any, code: Context, /, *operands: Value) -> Value:
    """The operands are first given the class of the result, as in NumPy."""
    try:
        with np.errstate(all="ignore"):
            kind = kind_of_items(np.zeros(0, type(function(*(operand.type(1) for operand in operands)))))
    except TypeError:
        code.give_back()
    numbers = [plain(code, kind.holding(code, plain(code, operand))) for operand in operands]
    if kind.plain == FLOAT and function is operator.pow and np.float64 is not operands[0].type:
        raise Unsupported("a power of NumPy numbers that is a float, where the base is not one")
    with code.handling(()):
        result = code.call(function, *numbers)
    if kind.plain == FLOAT:
        is_expected = is_finite(result.word)
        for number in numbers:
            is_expected |= ~is_finite(number.word)
        code.guard(is_expected)
    return cases(code, result, partial(kind.holding, code))


def binary(name: str, prefix: str, code: Context, value: Value, other: Value, /) -> Value:
    function = getattr(operator, f"__{name}__")
    if function is operator.mul and other.type in (tuple, list, str) and issubclass(value.type, np.integer):
        return NOT_IMPLEMENTED
    if other.type is np.ndarray:
        return code.call(getattr(np.ndarray, f"__{'' if prefix else 'r'}{name}__"), other, value)
    if other.type in (str, type(None)):  # a search may well never come here
        code.give_back()
    if not is_number(other):
        other.kind.refuse("arithmetic on a NumPy number and {}")
    with suppress(TypeError):
        if getattr(value.type(1), f"__{prefix}{name}__")(other.type(1)) is NotImplemented:
            return NOT_IMPLEMENTED
    return calculate(function, code, *((other, value) if prefix else (value, other)))


def invert(code: Context, value: Value, /) -> Value:
    if value.type is np.bool_:
        return Value(value.kind, [value.word ^ 1])
    return calculate(operator.invert, code, value)


def convert_to(kind: NumpyScalar, code: Context, value: Value, /) -> Value:
    def converted(case: Value) -> Value:
        return kind.holding(code, plain(code, case)) if is_number(case) else case.kind.refuse("NumPy on {}")

    return cases(code, value, converted)


for cls in CLASSES:
    for name in OPERATORS.split():
        for prefix in "", "r":
            primitive(getattr(cls, f"__{prefix}{name}__"))(partial(binary, name, prefix))
    primitive(cls.item)(plain)
    primitive(cls.__neg__)(partial(calculate, operator.neg))
    primitive(cls.__pos__)(partial(calculate, operator.pos))
    primitive(cls.__abs__)(partial(calculate, abs))
    primitive(cls.__invert__)(invert)
    primitive(cls)(partial(convert_to, NumpyScalar(cls)))


@primitive(np.float64.__round__)
def round_(code: Context, value: Value, /) -> Value:
    return code.call(round, plain(code, value))


@primitive(np.abs)
def absolute(code: Context, value: Value, /) -> Value:
    def of_one(case: Value) -> Value:
        cls = {bool: np.bool_, int: np.int64, float: np.float64}.get(case.type, case.type)
        if cls not in CLASSES:
            case.kind.refuse("numpy.abs of {}")
        return calculate(abs, code, convert_to(NumpyScalar(cls), code, case))

    return cases(code, value, of_one)


@primitive(np.hypot)
def hypot(code: Context, x: Value, y: Value, /) -> Value:
    def of_two(a: Value, b: Value) -> Value:
        if not (is_number(a) and is_number(b)) or type(np.hypot(a.type(1), b.type(1))) is not np.float64:
            (b if is_number(a) else a).kind.refuse("numpy.hypot of {}")
        sides = [plain(code, side) for side in (a, b)]
        for side in sides:
            code.guard(whole(side).fits(64) if isinstance(side.kind, Integer) else code.test(True))
        return Value(NumpyScalar(np.float64), code.call(LIBRARY["hypot"], *sides).words)

    return cases(code, x, lambda a: cases(code, y, partial(of_two, a)))


@primitive(np.sqrt)
def root(code: Context, value: Value, /) -> Value:
    def of_one(case: Value) -> Value:
        if not is_number(case) or type(np.sqrt(case.type(1))) is not np.float64:
            case.kind.refuse("numpy.sqrt of {}")
        if isinstance((number := plain(code, case)).kind, Integer):
            code.guard(whole(number).fits(64))
        return Value(NumpyScalar(np.float64), code.call(square_root, number).words)

    return cases(code, value, of_one)
