"""Integers, in as many words as they have needed, the lowest first. An overflow fails a guard."""

import operator
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from math import inf
from numbers import Number
from typing import Any

import numpy as np

from ..assumptions import MOST_WORDS
from ..context import Context
from ..ir import Op, Reason, Variable, Word
from ..marshalling.constants import Constants, Image, Words, infers
from ..marshalling.pickling import Pickler
from .base import UNKNOWN, Relation, Scalar, Type, Unsupported, Value, primitive
from .known import NOT_IMPLEMENTED, concrete, known
from .unions import word_cases

MIXER = 0x9E3779B97F4A7C15 - (1 << 64)


class Integer(Scalar):
    """What `int` and `bool` have in common."""

    base = int
    is_own_key = True
    has_address = False

    def truth(self, code: Context, value: Value) -> Word:
        return whole(value).differs(0)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        return self.order(code, Word.equals, value, other)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        if not isinstance(other.type, Integer):
            return None
        size = max(self.size, other.type.size)
        test: Word = relation(whole(value, size), whole(other, size))
        return test

    def digest(self, code: Context, value: Value) -> Word:
        """Words that only extend the sign add nothing, so the digest is the same at every width."""
        sign = value.words[-1] >> 63
        return reduce(
            lambda high, low: mixed(high) + low, [*(w ^ sign for w in value.words[:0:-1]), value.word]
        )

    def key(self, code: Context, value: Value) -> Value:
        return Value(Int(self.size), value.words)

    def encode(self, image: Image, values: list[Any]) -> Words:
        if self.size == 1:
            return np.fromiter(values, np.int64, len(values))
        return np.frombuffer(
            b"".join(n.to_bytes(8 * self.size, "little", signed=True) for n in values), "<i8"
        )

    def decode(self, words: Sequence[int]) -> Any:
        return self.cls(reduce(lambda high, low: high << 64 | low % 2**64, words[::-1]))

    def equal_to(self, value: Any) -> Any:
        is_finite = isinstance(value, Number) and abs(value) < inf  # type: ignore[arg-type]
        return same if is_finite and (same := self.cls(value.real)) == value else UNKNOWN


@dataclass(frozen=True)
class Int(Integer):
    size: int = 1
    cls = int

    def join(self, other: "Int") -> Type:
        return Int(max(self.size, other.size))

    def converted(self, code: Context, value: Value) -> Value:
        return Value(self, [*value.words, *[value.words[-1] >> 63] * (self.size - len(value.words))])

    def dump(self, pickler: Pickler, value: Value) -> None:
        code = pickler.code
        with code.block() as end:
            with code.when(whole(value).fits(32)):
                pickler.put(pickle.BININT, value.word.resized(32))
                code.jump(end)
            pickler.put(pickle.LONG1 + bytes([8 * self.size]), *value.words)


@dataclass(frozen=True)
class Bool(Integer):
    cls = bool

    def identical(self, code: Context, value: Value, other: Value) -> Word:
        return value.word.equals(other.word)

    def dump(self, pickler: Pickler, value: Value) -> None:
        pickler.put(value.word.differs(0).choose(pickle.NEWTRUE[0], pickle.NEWFALSE[0]).resized(8))


INT, BOOL = Int(), Bool()


@infers(int, bool)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    size = max(max(values), ~int(min(values))).bit_length() // 64 + 1
    if size > MOST_WORDS:
        raise Unsupported(Reason.OVERFLOW.value)
    constants.widest = max(constants.widest, size)
    return BOOL if type(values[0]) is bool else Int(size)


def mixed(word: Word) -> Word:
    """Mix the bits of a word, for a digest. 0 stays 0."""
    product = word * MIXER
    return product ^ product.shift_unsigned(32)


def integer(word: Word) -> Value:
    return Value(Int(word.bits // 64), [(word >> at).resized(64) for at in range(0, word.bits, 64)])


def boolean(test: Word) -> Value:
    return Value(BOOL, [test.resized(64)]) if test.constant is None else known(bool(test.constant))


def whole(value: Value, size: int = 1) -> Word:
    """Join the words of an integer into one machine integer, at least `size` words wide."""
    bits = 64 * max(size, len(value.words))
    *low, high = value.words
    top = high.resized(bits, signed=True) << 64 * len(low)
    return reduce(operator.or_, (word.resized(bits) << 64 * at for at, word in enumerate(low)), top)


def exact_integer(code: Context, value: Value) -> Value:
    """Convert a value of one class to an integer, as Python does where it needs an index."""
    value = concrete(code, value)
    if issubclass(value.cls or object, np.integer):
        value = value.type.plain_number(code, value)
    value = value.type.plain_integer(code, value)
    if not isinstance(value.type, Integer):
        value.type.cannot(code, "{} where an integer is needed", "__index__")
    return value


def number(code: Context, value: Value) -> Word:
    """A value as one word, for use as an index or a count."""

    def narrowed(case: Value) -> Word:
        case = exact_integer(code, case)
        code.guard(whole(case).fits(64))
        return case.word

    return word_cases(code, value, narrowed)


def checked(code: Context, operation: str, a: Word, b: Word) -> Word:
    """The result of `add`, `sub` or `mul`, guarded against overflow."""
    if a.constant is not None and b.constant is not None:
        exact = getattr(operator, operation)(a.constant, b.constant)
        code.guard(code.test(a.like(exact).constant == exact), Reason.OVERFLOW, a.bits // 64)
        return a.like(exact)
    if operation == "mul" and a.bits > 64:  # LLVM's own check may call a library that is not linked
        product = a.resized(2 * a.bits, signed=True) * b.resized(2 * a.bits, signed=True)
        code.guard(product.fits(a.bits), Reason.OVERFLOW, a.bits // 64)
        return product.resized(a.bits)
    overflow = code.failure(Reason.OVERFLOW, a.bits // 64)
    return code.failing(Op(f"checked_{operation}"), a.bits, a, b, failure=overflow)


def negative(code: Context, word: Word) -> Word:
    return checked(code, "sub", word.like(0), word)


def divide(code: Context, a: Word, b: Word) -> tuple[Word, Word]:
    """The quotient, rounded down, and the remainder."""
    if (divisor := b.constant or 0) > 0 and divisor.bit_count() == 1:
        return a >> divisor.bit_length() - 1, a & divisor - 1
    code.require(b.differs(0), ZeroDivisionError)
    code.guard(a.differs(-(1 << a.bits - 1)) | b.differs(-1), Reason.OVERFLOW, a.bits // 64)
    quotient = a.quotient(b) if a.bits == 64 else wide_quotient(code, a, b)
    remainder = a - quotient * b
    rounded_up = remainder.differs(0) & ((remainder ^ b) < 0)
    return rounded_up.choose(quotient - 1, quotient), rounded_up.choose(remainder + b, remainder)


def wide_quotient(code: Context, a: Word, b: Word) -> Word:
    quotient = Variable(code, a.bits)
    with code.block() as end:
        with code.when(a.fits(63) & b.fits(63)):
            quotient.value = a.resized(64).quotient(b.resized(64)).resized(a.bits, signed=True)
            code.jump(end)
        with code.when((a >= 0) & b.below(1 << 32)):  # long division, by digits of 32 bits
            digits, rest = a.like(0), code.word(0)
            for at in range(a.bits - 32, -1, -32):
                part = rest << 32 | (a >> at).resized(32).resized(64)
                digits |= part.unsigned_quotient(b.resized(64)).resized(a.bits) << at
                rest = part.unsigned_remainder(b.resized(64))
            quotient.value = digits
            code.jump(end)
        quotient.value = a.quotient(b)
    return quotient.value


def widened(code: Context, *operands: Value) -> list[Word]:
    """The operands, extended to the width that results at this place have needed so far."""
    size = max(code.inference.assumptions.width(code.place), *(operand.type.size for operand in operands))
    return [whole(operand, size) for operand in operands]


def arithmetic(operation: str, code: Context, left: Value, right: Value) -> Value:
    return integer(checked(code, operation, *widened(code, left, right)))


def floor_divide(code: Context, left: Value, right: Value) -> Value:
    return integer(divide(code, *widened(code, left, right))[0])


def modulo(code: Context, left: Value, right: Value) -> Value:
    return integer(divide(code, *widened(code, left, right))[1].resized(64 * right.type.size))


def places_of(code: Context, value: Value, bits: int) -> Word:
    places = number(code, value)
    code.require(places >= 0, ValueError)
    return places.at_most(bits - 1).resized(bits)


def shift_left(code: Context, left: Value, right: Value) -> Value:
    (word,) = widened(code, left)
    if left.type.size == 1 and word.bits > 64:
        return word_shifted_left(code, left.word, number(code, right), word.bits // 64)
    places = places_of(code, right, word.bits)
    fits = (word << places >> places).equals(word) & (right.word < word.bits)
    code.guard(fits, Reason.OVERFLOW, word.bits // 64)
    return integer(word << places)


# LLVM shifts a wide integer through memory, which is slow. A large bit mask is mostly shifted to make or to
# test one bit, so these two shift word by word, and the words that nothing reads are then never computed.


def word_shifted_left(code: Context, word: Word, places: Word, size: int) -> Value:
    code.require(places >= 0, ValueError)
    index, low, high = places >> 6, word << (places & 63), word >> 1 >> (~places & 63)
    code.guard((index < size - 1) | index.equals(size - 1) & high.equals(low >> 63), Reason.OVERFLOW, size)
    above = [index.equals(at - 1).choose(high, word >> 63) for at in range(size)]
    return Value(
        Int(size), [(index > at).choose(0, index.equals(at).choose(low, above[at])) for at in range(size)]
    )


def shift_right(code: Context, left: Value, right: Value) -> Value:
    size, words = left.type.size, [*left.words]
    places = places_of(code, right, 64 * size)
    if size == 1 or places.constant is not None:
        return integer(whole(left) >> places)
    places, signs = places.resized(64), [words[-1] >> 63] * size
    for step in (1 << bit for bit in range((size - 1).bit_length())):
        is_moved = (places & 64 * step).differs(0)
        words = [is_moved.choose(far, near) for near, far in zip(words, words[step:] + signs)]
    pairs = zip(words, words[1:] + signs)
    return Value(
        Int(size), [low.shift_unsigned(places & 63) | high << 1 << (~places & 63) for low, high in pairs]
    )


def bitwise(operation: Callable[[Word, Word], Word], code: Context, left: Value, right: Value) -> Value:
    typ = Int(max(left.type.size, right.type.size))
    words = [*map(operation, typ.converted(code, left).words, typ.converted(code, right).words)]
    for mask in (left, right) if operation is operator.and_ else ():
        if mask.words[-1].constant is not None and mask.words[-1].constant >= 0:
            del words[mask.type.size :]
    return Value(BOOL if left.type == right.type == BOOL else Int(len(words)), words)


def register_operator(name: str, write: Callable[[Context, Value, Value], Value]) -> None:
    def apply(cls: type, is_reflected: bool, code: Context, left: Value, right: Value, /) -> Value:
        if not issubclass(right.cls or object, int):
            return NOT_IMPLEMENTED
        right = exact_integer(code, right)
        left = left if cls is bool else Value(Int(left.type.size), left.words)
        return write(code, right, left) if is_reflected else write(code, left, right)

    for prefix in "", "r":
        for cls in bool, int:  # where `bool` only inherits the method, that of `int` replaces it
            primitive(getattr(cls, f"__{prefix}{name}__"))(partial(apply, cls, bool(prefix)))


for name, write in {
    **{name: partial(arithmetic, name) for name in ("add", "sub", "mul")},
    **{name.strip("_"): partial(bitwise, getattr(operator, name)) for name in ("and_", "or_", "xor")},
    "floordiv": floor_divide,
    "mod": modulo,
    "lshift": shift_left,
    "rshift": shift_right,
}.items():
    register_operator(name, write)  # type: ignore[arg-type]


@primitive(int.__neg__)
def negate(code: Context, value: Value, /) -> Value:
    return integer(negative(code, *widened(code, value)))


@primitive(int.__pos__, int.__index__, int.__int__, int.__trunc__, int.__floor__, int.__ceil__, int.real)
def as_int(code: Context, value: Value, /) -> Value:
    return Value(Int(value.type.size), value.words)


@primitive(int.__invert__, bool.__invert__)
def invert(code: Context, value: Value, /) -> Value:
    return Value(Int(value.type.size), [~word for word in value.words])


@primitive(int.__abs__)
def absolute(code: Context, value: Value, /) -> Value:
    (word,) = widened(code, value)
    return integer(negative(code, word).at_least(word))


def magnitude(value: Value) -> Word:
    """The absolute value of an integer, as an unsigned machine integer."""
    word = whole(value)
    return (word < 0).choose(word.like(0) - word, word)


@primitive(int.bit_count)
def bit_count(code: Context, value: Value, /) -> Value:
    return integer(magnitude(value).count_ones())


@primitive(int.bit_length)
def bit_length(code: Context, value: Value, /) -> Value:
    return integer(code.word(64 * value.type.size) - magnitude(value).leading_zeros())
