"""Floats: the bits of a double, in a word. No value is ever a NaN: code that would make one deoptimizes."""

import math
import operator
import pickle
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Op, Reason, Word
from ..marshalling.constants import Constants, Image, Words, infers
from ..marshalling.pickling import Pickler
from .base import Relation, Scalar, Type, Unsupported, Value, primitive
from .integers import Integer, exact_integer, integer, magnitude, whole
from .known import NOT_IMPLEMENTED, concrete
from .libm import OF_ONE, OF_TWO, address_of
from .unions import branch, word_cases

CONDITIONS: dict[Relation, Op] = {
    Word.equals: Op.FEQ,
    operator.lt: Op.FLT,
    operator.le: Op.FLE,
    operator.gt: Op.FGT,
    operator.ge: Op.FGE,
}
SIGN = -(1 << 63)
EXACT_BITS = 54
"""A float can hold exactly any integer of this many bits, counting the sign."""


@dataclass(frozen=True)
class Float(Scalar):
    cls = float
    has_address = False

    def truth(self, code: Context, value: Value) -> Word:
        return (value.word << 1).differs(0)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return self.order(code, Word.equals, value, other)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if other.type == FLOAT:
            return compare(relation, value.word, other.word)
        if not isinstance(other.type, Integer):
            return None
        # Rounding the integer keeps the order, unless it makes a tie or both numbers are very large.
        number = whole(other)
        rounded = from_word(number.at_most(~SIGN).at_least(SIGN).resized(64))
        is_small = absolute_bits(value.word) < bits_of(2.0 ** (EXACT_BITS - 1))
        is_clear = number.fits(64) & ~compare(Word.equals, value.word, rounded)
        code.guard(is_small | absolute_bits(value.word).equals(bits_of(inf)) | is_clear)
        return compare(relation, value.word, rounded)

    def digest(self, code: Context, value: Value) -> Word:
        return self.is_integer(code, value).choose(truncated(value.word), value.word)

    def is_integer(self, code: Context, value: Value) -> Word:
        """Whether the float equals an integer. A finite one that does not fit a word deoptimizes."""
        is_small = absolute_bits(value.word) < bits_of(2.0**63)
        code.guard(is_small | absolute_bits(value.word).equals(bits_of(inf)))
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
        pickler.put(pickle.BINFLOAT, value.word.swapped_bytes())


FLOAT = Float()


@infers(float)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    if any(map(math.isnan, values)):
        raise Unsupported("a NaN")
    return FLOAT


def bits_of(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


def absolute_bits(word: Word) -> Word:
    """The bits of a float's absolute value, which sort as that value does."""
    return word & ~SIGN


def compare(relation: Relation, a: Word, b: Word) -> Word:
    return a.code.emit(CONDITIONS[relation], 1, a, b)


def from_word(number: Word) -> Word:
    return number.code.emit(Op.TO_FLOAT, 64, number)


def truncated(word: Word) -> Word:
    return word.code.emit(Op.TO_INTEGER, 64, word)


def floating(code: Context, word: Word) -> Value:
    code.guard(compare(Word.equals, word, word))  # a NaN does not equal itself
    return Value(FLOAT, [word])


def is_finite(word: Word) -> Word:
    return absolute_bits(word) < bits_of(inf)


def from_integer(value: Value) -> Word:
    """The float nearest to an integer. A wide one is cut to 62 bits, of which the last is a sticky bit."""
    if value.type.size == 1:
        return from_word(value.word)
    size = magnitude(value)
    dropped = (size.code.word(size.bits - 62) - size.leading_zeros()).at_least(0)
    kept = size.shift_unsigned(dropped.resized(size.bits))
    is_inexact = (kept << dropped.resized(size.bits)).differs(size)
    return from_word(kept.resized(64) | is_inexact.resized(64)) + (dropped << 52) | value.words[-1] & SIGN


def real(code: Context, value: Value) -> Word:
    """Convert a value to a float, as Python does where it needs one."""

    def converted(case: Value) -> Word:
        case = concrete(code, case)
        if (case := case.type.plain_number(code, case)).type == FLOAT:
            return case.word
        if not isinstance(case.type, Integer):
            case.type.cannot(code, "{} where a number is needed", "__float__", "__index__")
        return from_integer(case)

    return word_cases(code, value, converted)


def instruction(name: str, code: Context, a: Word, b: Word) -> Value:
    if name == "fdiv":
        code.require((b << 1).differs(0), ZeroDivisionError)
    return floating(code, code.emit(Op(name), 64, a, b))


def register_operator(name: str, write: Callable[[Context, Word, Word], Value]) -> None:
    def apply(is_reflected: bool, code: Context, left: Value, right: Value, /) -> Value:
        if not issubclass(right.cls or object, (int, float)):
            return NOT_IMPLEMENTED
        return write(code, *[left.word, real(code, right)][:: -1 if is_reflected else 1])

    for prefix in "", "r":
        primitive(getattr(float, f"__{prefix}{name}__"))(partial(apply, bool(prefix)))


def call_libm(name: str, code: Context, *operands: Word) -> Value:
    """Call C's math library. An infinity or a NaN deoptimizes, since Python has its own rules for those."""
    for word in operands:
        code.guard(is_finite(word))
    result = code.emit(Op.CALL_MATH, 64, code.locate(address_of, name), *operands)
    code.guard(is_finite(result))
    return Value(FLOAT, [result])


def math_function(name: str, code: Context, /, *operands: Value) -> Value:
    if len(operands) != 1 + (name not in OF_ONE.split()):
        code.fail()
    return call_libm(name, code, *(real(code, operand) for operand in operands))


def intrinsic(name: str, code: Context, /, *operands: Value) -> Value:
    """Apply an LLVM intrinsic whose result IEEE 754 fixes exactly."""
    arguments = [real(code, operand) for operand in operands]
    return floating(code, code.emit(Op.FLOAT_FUNCTION, 64, *arguments, detail=name))


for name in "add", "sub", "mul", "truediv":
    register_operator(name, partial(instruction, f"f{name[-3:]}"))
register_operator("pow", partial(call_libm, "pow"))

LIBM = {name: primitive()(partial(math_function, name)) for name in f"{OF_ONE} {OF_TWO} hypot".split()}
square_root, round_down, round_up, round_to_even, multiply_add = (
    primitive()(partial(intrinsic, name)) for name in ("sqrt", "floor", "ceil", "rint", "fma")
)


@primitive(int.__truediv__)
def true_divide(code: Context, left: Value, right: Value, /) -> Value:
    if not issubclass(right.cls or object, int):
        return NOT_IMPLEMENTED
    right = exact_integer(code, right)
    code.guard(whole(left).fits(EXACT_BITS) & whole(right).fits(EXACT_BITS))
    return instruction("fdiv", code, from_word(left.word), from_word(right.word))


@primitive(int.__rtruediv__)
def true_divide_reflected(code: Context, right: Value, left: Value, /) -> Value:
    is_integer = issubclass(left.cls or object, int)
    return code.call(true_divide, exact_integer(code, left), right) if is_integer else NOT_IMPLEMENTED


@primitive(float.__neg__)
def negate(code: Context, value: Value, /) -> Value:
    return Value(FLOAT, [value.word ^ SIGN])


@primitive(float.__abs__)
def absolute(code: Context, value: Value, /) -> Value:
    return Value(FLOAT, [absolute_bits(value.word)])


@primitive(float.__pos__, float.__float__, float.real, int.__float__)
def as_float(code: Context, value: Value, /) -> Value:
    return Value(FLOAT, [real(code, value)])


@primitive(math.copysign)
def copy_sign(code: Context, size: Value, sign: Value, /) -> Value:
    return Value(FLOAT, [absolute_bits(real(code, size)) | real(code, sign) & SIGN])


@primitive(float.__int__, float.__trunc__)
def as_int(code: Context, value: Value, /) -> Value:
    words, size = code.inference.assumptions.width(code.place), absolute_bits(value.word)
    with code.when(size >= bits_of(2.0 ** (64 * words - 1))):
        code.require(is_finite(size), OverflowError)
        code.guard(code.test(False), Reason.OVERFLOW, words)
    small = truncated(value.word).resized(64 * words, signed=True)
    if words == 1:
        return integer(small)
    digits, places = size & (1 << 52) - 1 | 1 << 52, ((size >> 52) - 1075).at_least(0)
    large = digits.resized(small.bits) << places.resized(small.bits)
    return integer((places > 0).choose((value.word < 0).choose(large.like(0) - large, large), small))
