"""Floats: the bits of a double, in a word. None is ever a NaN, for which the node is given back."""

import operator
import pickle
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf, isnan
from typing import Any

import numpy as np

from ..constants import Constants, Image, Words, surveys
from ..context import Context
from ..machine import Code, Word
from ..pickling import Pickler
from .base import Kind, Relation, Scalar, Unsupported, Value, primitive
from .integers import Integer, exact_integer, integer, whole
from .known import NOT_IMPLEMENTED, concrete
from .unions import branch

CONDITIONS = {
    operator.lt: "olt",
    operator.le: "ole",
    operator.gt: "ogt",
    operator.ge: "oge",
    Word.equals: "oeq",
}
SIGN = -(1 << 63)
EXACT_BITS = 54
"""An integer of so many bits, with its sign, is exactly a float."""


@dataclass(frozen=True)
class Float(Scalar):
    type = float

    def truth(self, code: Context, value: Value) -> Word:
        return (value.word << 1).differs(0)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return self.order(code, Word.equals, value, other)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if other.kind == FLOAT:
            return compare(relation, value.word, other.word)
        if not isinstance(other.kind, Integer):
            return None
        # Rounding keeps the order, but for making a tie. Beyond a word, only a float near it could tell.
        number = whole(other)
        rounded = from_word(number.at_most(~SIGN).at_least(SIGN).resized(64))
        is_small = size_of(value.word) < bits_of(2.0 ** (EXACT_BITS - 1))
        is_clear = number.fits(64) & ~compare(Word.equals, value.word, rounded)
        code.guard(is_small | size_of(value.word).equals(bits_of(inf)) | is_clear)
        return compare(relation, value.word, rounded)

    def digest(self, code: Context, value: Value) -> Word:
        return self.is_integer(code, value).choose(truncated(value.word), value.word)

    def is_integer(self, code: Context, value: Value) -> Word:
        """Whether it equals an integer. One that equals a wide integer is left to Python."""
        is_small = size_of(value.word) < bits_of(2.0**63)
        code.guard(is_small | size_of(value.word).equals(bits_of(inf)))
        return is_small & compare(
            Word.equals, value.word, from_word(truncated(is_small.choose(value.word, 0)))
        )

    def key(self, code: Context, value: Value) -> Value:
        return branch(
            code, self.is_integer(code, value), lambda: integer(truncated(value.word)), lambda: value
        )

    def encode(self, image: Image, values: list[Any]) -> Words:
        return np.array(values, np.float64).view(np.int64)

    def decode(self, words: Sequence[int]) -> Any:
        return struct.unpack("d", struct.pack("q", *words))[0]

    def dump(self, pickler: Pickler, value: Value) -> None:
        pickler.put(pickle.BINFLOAT, pickler.code.intrinsic("llvm.bswap.i64", 64, value.word.typed))


FLOAT = Float()


@surveys(float)
def survey(constants: Constants, values: list[Any], depth: int) -> Kind:
    if any(map(isnan, values)):
        raise Unsupported("a NaN")
    return FLOAT


def bits_of(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


def size_of(word: Word) -> Word:
    """The bits of its absolute value, which sort as that does."""
    return word & ~SIGN


def double(word: Word) -> str:
    """An operand, after the type."""
    return str(word.code.emit(0, f"bitcast {word.typed} to double"))


def computed(code: Code, instruction: str) -> Word:
    return code.emit(64, f"bitcast double {code.emit(0, instruction)} to i64")


def compare(relation: Relation, a: Word, b: Word) -> Word:
    return a.code.emit(1, f"fcmp {CONDITIONS[relation]} double {double(a)}, {double(b)}")


def from_word(number: Word) -> Word:
    return computed(number.code, f"sitofp {number.typed} to double")


def truncated(word: Word) -> Word:
    return word.code.intrinsic("llvm.fptosi.sat.i64.f64", 64, f"double {double(word)}")


def floating(code: Context, word: Word) -> Value:
    code.guard(size_of(word) <= bits_of(inf))
    return Value(FLOAT, [word])


def real(code: Context, value: Value) -> Word:
    """A float or an integer, of one class, as a float."""
    if (value := concrete(code, value)).kind == FLOAT:
        return value.word
    if not isinstance(value.kind, Integer):
        value.kind.cannot(code, "{} where a number is needed", "__float__", "__index__")
    code.guard(whole(value).fits(64))
    return from_word(value.word)


def instruction(name: str, code: Context, a: Word, b: Word) -> Value:
    if name == "fdiv":
        code.require((b << 1).differs(0), ZeroDivisionError)
    return floating(code, computed(code, f"{name} double {double(a)}, {double(b)}"))


def register_operator(name: str, write: Callable[[Context, Word, Word], Value]) -> None:
    def apply(is_reflected: bool, code: Context, left: Value, right: Value, /) -> Value:
        if not issubclass(right.type or object, (int, float)):
            return NOT_IMPLEMENTED
        return write(code, *[left.word, real(code, right)][:: -1 if is_reflected else 1])

    for prefix in "", "r":
        primitive(getattr(float, f"__{prefix}{name}__"))(partial(apply, bool(prefix)))


for name in "add", "sub", "mul", "truediv":
    register_operator(name, partial(instruction, f"f{name[-3:]}"))


@primitive(int.__truediv__)
def true_divide(code: Context, left: Value, right: Value, /) -> Value:
    if not issubclass(right.type or object, int):
        return NOT_IMPLEMENTED
    right = exact_integer(code, right)
    code.guard(whole(left).fits(EXACT_BITS) & whole(right).fits(EXACT_BITS))
    return instruction("fdiv", code, from_word(left.word), from_word(right.word))


@primitive(int.__rtruediv__)
def true_divide_reflected(code: Context, right: Value, left: Value, /) -> Value:
    is_integer = issubclass(left.type or object, int)
    return code.call(true_divide, exact_integer(code, left), right) if is_integer else NOT_IMPLEMENTED


@primitive(float.__neg__)
def negate(code: Context, value: Value, /) -> Value:
    return Value(FLOAT, [value.word ^ SIGN])


@primitive(float.__abs__)
def absolute(code: Context, value: Value, /) -> Value:
    return Value(FLOAT, [size_of(value.word)])


@primitive(float.__pos__, float.__float__, float.real, int.__float__)
def as_float(code: Context, value: Value, /) -> Value:
    return Value(FLOAT, [real(code, value)])


@primitive(float.__int__, float.__trunc__)
def as_int(code: Context, value: Value, /) -> Value:
    code.guard(size_of(value.word) < bits_of(2.0**63))
    return integer(truncated(value.word))
