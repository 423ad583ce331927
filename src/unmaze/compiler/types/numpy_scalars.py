"""NumPy's scalars, each held as the Python number that it stands for.

NumPy itself is asked for the class of a result. Where NumPy would wrap around or warn, the code deoptimizes.
"""

import operator
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Constants, Image, Words, infers
from ..marshalling.pickling import Pickler
from .base import Relation, Scalar, Type, Unsupported, Value, primitive
from .comparisons import equal, order
from .floats import EXACT_BITS, FLOAT, LIBM, absolute_bits, bits_of, is_finite, real, square_root, truncated
from .integers import BOOL, INT, Integer, whole
from .known import NOT_IMPLEMENTED, concrete
from .numpy_characters import CHARACTER, NOT_CHARACTERS, NumpyCharacter
from .unions import cases

CLASSES = frozenset(np.dtype(letter).type for letter in "?bhilqBHILQd")
OPERATORS = "add sub mul truediv floordiv mod pow lshift rshift and or xor"


@dataclass(frozen=True)
class NumpyScalar(Scalar):
    cls: Any = np.int64
    base = np.generic

    @property
    def name(self) -> str:
        return f"numpy.{self.cls.__name__}"

    @property
    def plain(self) -> Type:
        return {np.bool_: BOOL, np.float64: FLOAT}.get(self.cls, INT)

    @property
    def is_own_key(self) -> bool:
        return self.plain == INT

    def plain_number(self, code: Context, value: Value) -> Value:
        return Value(self.plain, value.words)

    def holding(self, code: Context, number: Value) -> Value:
        """Convert a Python number to this class, and guard that it fits."""
        number = concrete(code, number)
        if self.plain == FLOAT:
            return Value(self, [real(code, number)])
        if self.plain == BOOL:
            return Value(self, [number.truth(code).resized(64)])
        if not isinstance(number.type, Integer):
            code.deoptimize()
        limits = np.iinfo(self.cls)
        is_within = (number.word >= int(limits.min)) & (number.word <= min(int(limits.max), 2**63 - 1))
        code.guard(whole(number).fits(64) & is_within)
        return Value(self, [number.word])

    def truth(self, code: Context, value: Value) -> Word:
        return plain(code, value).truth(code)

    def compared(self, code: Context, value: Value, other: Value) -> tuple[Value, Value]:
        """Plain numbers that compare as these do. NumPy rounds an integer to compare it with a float."""
        if other.cls in (str, type(None)):
            code.deoptimize()
        if not is_number(other):
            other.type.refuse("a comparison of a NumPy number with {}")
        pair = plain(code, value), plain(code, other)
        for number in pair:
            if isinstance(number.type, Integer):
                code.guard(whole(number).fits(EXACT_BITS if FLOAT in (pair[0].type, pair[1].type) else 64))
        return pair

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return None if other.cls in (type(None), str) else equal(code, *self.compared(code, value, other))

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        return order(code, relation, *self.compared(code, value, other))

    def digest(self, code: Context, value: Value) -> Word:
        return plain(code, value).digest(code)

    def key(self, code: Context, value: Value) -> Value:
        return plain(code, value).key(code)

    def encode(self, image: Image, values: list[Any]) -> Words:
        return words_of(np.array(values, self.cls))

    def decode(self, words: Sequence[int]) -> Any:
        return self.cls(self.plain.decode(words))

    def dump(self, pickler: Pickler, value: Value) -> None:
        with pickler.calling(self.cls):
            pickler.dump(plain(pickler.code, value))


def words_of(numbers: Any) -> Words:
    """A flat copy of a NumPy array, with a word for each item."""
    is_float = numbers.dtype.type is np.float64
    numbers = numbers.view(np.uint32) if numbers.dtype.kind == "U" else numbers
    words: Words = np.array(numbers, np.float64 if is_float else np.int64, order="C").view(np.int64)
    return words.ravel()


def type_of_items(numbers: Any) -> Any:
    if numbers.dtype.kind == "U":
        if numbers.dtype != "=U1" or (numbers == "").any():
            raise Unsupported(NOT_CHARACTERS)
        return CHARACTER
    if numbers.dtype.type not in CLASSES:
        raise Unsupported(f"NumPy values of type {numbers.dtype}: use int64 or float64")
    if numbers.dtype.kind == "f" and np.isnan(numbers).any():
        raise Unsupported("a NaN")
    if numbers.dtype.kind == "u" and int(numbers.max(initial=0)) >> 63:
        raise Unsupported("a NumPy integer of 64 bits")
    return NumpyScalar(numbers.dtype.type)


@infers(*CLASSES)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    typ: Type = type_of_items(np.array(values, type(values[0])))
    return typ


def is_number(value: Value) -> bool:
    return value.cls in CLASSES | {bool, int, float}


def plain(code: Context, value: Value, /) -> Value:
    value = concrete(code, value)
    return value.type.plain_number(code, value)


def calculate(function: Any, code: Context, /, *operands: Value) -> Value:
    """Apply an operator to NumPy numbers. As in NumPy, they are first converted to the result's class."""
    try:
        with np.errstate(all="ignore"):
            typ = type_of_items(np.zeros(0, type(function(*(operand.cls(1) for operand in operands)))))
    except TypeError:
        code.deoptimize()
    numbers = [plain(code, typ.holding(code, plain(code, operand))) for operand in operands]
    if typ.plain == FLOAT and function is operator.pow and np.float64 is not operands[0].cls:
        raise Unsupported("a power of NumPy numbers that is a float, where the base is not one")
    with code.handling(()):
        result = code.call(function, *numbers)
    if typ.plain == FLOAT:
        is_expected = is_finite(result.word)
        for number in numbers:
            is_expected |= ~is_finite(number.word)
        code.guard(is_expected)
    return cases(code, result, partial(typ.holding, code))


def binary(name: str, prefix: str, code: Context, value: Value, other: Value, /) -> Value:
    function = getattr(operator, f"__{name}__")
    if function is operator.mul and other.cls in (tuple, list, str) and issubclass(value.cls, np.integer):
        return NOT_IMPLEMENTED
    if other.cls is np.ndarray:
        return code.call(getattr(np.ndarray, f"__{'' if prefix else 'r'}{name}__"), other, value)
    if other.cls in (str, type(None)):  # not refused, since the search may never get here
        code.deoptimize()
    if not is_number(other):
        other.type.refuse("arithmetic on a NumPy number and {}")
    with suppress(TypeError):
        if getattr(value.cls(1), f"__{prefix}{name}__")(other.cls(1)) is NotImplemented:
            return NOT_IMPLEMENTED
    return calculate(function, code, *((other, value) if prefix else (value, other)))


def invert(code: Context, value: Value, /) -> Value:
    if value.cls is np.bool_:
        return Value(value.type, [value.word ^ 1])
    return calculate(operator.invert, code, value)


def convert_to(typ: NumpyScalar | NumpyCharacter, code: Context, value: Value, /) -> Value:
    if isinstance(typ, NumpyCharacter):
        return typ.converted_from(code, value)

    def converted(case: Value) -> Value:
        number = plain(code, case) if is_number(case) else case.type.refuse("NumPy on {}")
        if number.type == FLOAT and typ.plain == INT:
            code.guard(absolute_bits(number.word) < bits_of(2.0**63))
            number = Value(INT, [truncated(number.word)])
        return typ.holding(code, number)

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
        cls = {bool: np.bool_, int: np.int64, float: np.float64}.get(case.cls, case.cls)
        if cls not in CLASSES:
            case.type.refuse("numpy.abs of {}")
        return calculate(abs, code, convert_to(NumpyScalar(cls), code, case))

    return cases(code, value, of_one)


def apply_ufunc(ufunc: np.ufunc, implementation: Any, code: Context, *operands: Value) -> Value:
    """A NumPy function on numbers of one class each, which compiles only where it gives a float64."""
    others = [operand for operand in operands if not is_number(operand)]
    if others or type(ufunc(*(operand.cls(1) for operand in operands))) is not np.float64:
        (others or operands[::-1])[0].type.refuse(f"numpy.{ufunc.__name__} of {{}}")
    numbers = [plain(code, operand) for operand in operands]
    for number in numbers:
        if isinstance(number.type, Integer):
            code.guard(whole(number).fits(64))
    return Value(NumpyScalar(np.float64), code.call(implementation, *numbers).words)


@primitive(np.hypot)
def hypot(code: Context, x: Value, y: Value, /) -> Value:
    return cases(code, x, lambda a: cases(code, y, partial(apply_ufunc, np.hypot, LIBM["hypot"], code, a)))


@primitive(np.sqrt)
def root(code: Context, value: Value, /) -> Value:
    return cases(code, value, partial(apply_ufunc, np.sqrt, square_root, code))
