"""`hash`, with exactly Python's results, since equal states with different hashes are different keys."""

import ctypes
import sys
from collections.abc import Callable
from enum import Enum
from functools import cache

import numpy as np

from ...model.functions import has_fixed_hash
from ..context import Context
from ..frontend.attributes import attribute
from ..ir import Builder, Word
from ..marshalling.constants import Words
from ..types.base import UNKNOWN, Unsupported, Value, member, primitive, split
from ..types.floats import FLOAT, Float
from ..types.foreign import bytes_in
from ..types.hash_sets import Set
from ..types.instances import IDENTITY
from ..types.integers import Integer, integer, whole
from ..types.known import concrete
from ..types.libm import python_function
from ..types.numpy_scalars import NumpyScalar
from ..types.objects import Object
from ..types.pooled import Pooled
from ..types.probed_sets import ProbedSet, finished_hash, frozen_hash, shuffled
from ..types.references import HASHES_AN_ADDRESS, Reference
from ..types.sequences import view
from ..types.strings import CHAR, Symbol
from ..types.tuples import Record, Tuple
from ..types.unions import branch, cases_or_boxes, word_cases
from .nested import hash_again, of_box

BITS = 61
MODULUS = 2**BITS - 1
TABULATED, SHORT = 256, 256
"""The characters whose hashes are in a table, and the length of a string that is encoded on the stack."""
PRIME_1, PRIME_2, PRIME_5 = 11400714785074694791, 14029467366897019727, 2870177450012600261


@primitive(hash)
def hash_(code: Context, value: Value, /) -> Value:
    if sys.hash_info.modulus != MODULUS or sys.hash_info.cutoff:
        raise Unsupported("hash, in this build of Python")
    return integer(hashed(code, value))


@primitive(Enum.__hash__.__code__)
def of_member(code: Context, member: Value, /) -> Value:
    return code.call(hash_, attribute(code, member, "_name_"))


def hashed(code: Context, value: Value) -> Word:
    def of_one_class(case: Value) -> Word:
        if case.type.is_boxed:
            return of_box(
                code, hash_again, [case], lambda: integer(word_cases(code, case, of_one_class))
            ).word
        if case.constant is not UNKNOWN and has_fixed_hash(case.constant):
            return code.word(hash(case.constant))
        case = concrete(code, case)
        if case.cls and case.cls.__hash__ is None:
            code.fail()
        for typ, write in (Integer, of_integer), (Float, of_float), (Tuple, of_tuple), (Set, of_set):
            if isinstance(case.type, typ):
                return write(code, case)
        if isinstance(case.type, Object):
            return of_object(code, case.type, case)
        if case.cls is complex:
            real, imaginary = (of_float(code, Value(FLOAT, [word])) for word in case.words)
            return not_minus_one(real + imaginary * sys.hash_info.imag)
        if case.cls in (str, np.str_):
            return of_string(code, case)
        if case.cls is bytes:
            return of_bytes(code, *bytes_in(code, case))
        if isinstance(case.type, NumpyScalar):
            return hashed(code, case.type.plain_number(code, case))
        if case.cls is type(None):  # it may come from the address of None, and needs no GIL
            return code.call_c(code.locate(python_function, "PyObject_Hash"), code.locate(id, None))
        case.type.refuse("the hash of {}")

    return word_cases(code, value, of_one_class, cases_or_boxes)


def not_minus_one(word: Word, instead: int = -2) -> Word:
    return word.equals(-1).choose(instead, word)


def signed(size: Word, is_negative: Word) -> Word:
    return not_minus_one(is_negative.choose(size.like(0) - size, size))


def of_integer(code: Context, value: Value) -> Word:
    number = whole(value)
    size = (number < 0).choose(number.like(0) - number, number)
    total = size.resized(64) & MODULUS
    for at in range(BITS, number.bits, BITS):
        total += size.shift_unsigned(at).resized(64) & MODULUS
        total = (total < MODULUS).choose(total, total - MODULUS)
        if at > BITS or number.bits > 64:  # the sum may have been twice the modulus
            total = total.equals(MODULUS).choose(0, total)
    return signed(total, number < 0)


def of_float(code: Context, value: Value) -> Word:
    """The hash of a float. Modulo a Mersenne prime, multiplying by a power of two is a rotation."""
    exponent, fraction = value.word >> 52 & 0x7FF, value.word & 2**52 - 1
    mantissa = exponent.equals(0).choose(fraction, fraction | 2**52)
    places = (exponent.at_least(1) + (-1075 % BITS)).unsigned_remainder(BITS)
    rotated = mantissa << places & MODULUS | mantissa >> code.word(BITS) - places
    return signed(exponent.equals(0x7FF).choose(sys.hash_info.inf, rotated), value.word < 0)


def of_tuple(code: Context, value: Value) -> Word:
    """The hash of a tuple, by Python's variant of xxHash."""
    total = code.variable(PRIME_5)

    def add(item: Value) -> None:
        lane = hashed(code, item) * PRIME_2 + total.value
        total.value = (lane << 31 | lane.shift_unsigned(33)) * PRIME_1

    if isinstance(value.type, Record):
        for item in split(value):
            add(item)
    else:
        value.each(code, add)
    return not_minus_one(total.value + (value.length(code) ^ PRIME_5 ^ 3527539), 1546275796)


def of_set(code: Context, value: Value) -> Word:
    if isinstance(value.type, ProbedSet):
        return frozen_hash(code, value)
    assert isinstance(value.type, Set)
    total = code.variable()
    value.type.each_item(
        code, value, lambda v: setattr(total, "value", shuffled(hashed(code, v)) ^ total.value)
    )
    return finished_hash(total.value, value.length(code))


@cache
def hash_of_bytes(name: str) -> int:
    """The address of Python's hash function for bytes, which is safe to call without the GIL."""
    definition = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_size_t))((name, ctypes.pythonapi))
    return int(definition()[0])


@cache
def hashes_of_characters() -> Words:
    return np.array([hash(chr(point)) for point in range(TABULATED)], np.int64)


def address_of(table: Callable[[], Words]) -> int:
    return int(table().ctypes.data)


def of_string(code: Context, value: Value) -> Word:
    if value.type == CHAR:
        return of_character(code, value.word)
    if isinstance(typ := value.type, Symbol):
        return branch(
            code,
            typ.is_char(code, value),
            lambda: integer(of_character(code, ~value.word)),
            lambda: integer(typ.look_up(code, value, 3)),
        ).word
    return code.subroutine(hash_text, *view(code, value)[1:])


def of_character(code: Context, point: Word) -> Word:
    def computed() -> Value:
        (text := code.on_stack(1)).store(point)
        return integer(code.subroutine(hash_text, text, 1))

    table = code.locate(address_of, hashes_of_characters)
    return branch(code, point < TABULATED, lambda: integer((table + point * 8).load()), computed).word


def hash_text(code: Builder, text: Word, length: Word) -> None:
    """Return the hash of a string's bytes. Python stores every character at the width of the widest."""
    largest, encoded = code.variable(), code.variable(code.on_stack(SHORT // 2 + 1))
    with code.counting(length) as at:
        largest.value |= (text + at * 8).load()
    width = (largest.value < 1 << 8).choose(1, (largest.value < 1 << 16).choose(2, 4))
    with code.when(length > SHORT):
        encoded.value = code.call_c(code.locate(python_function, "PyMem_RawMalloc"), length * width + 8)
    with code.counting(length) as at:
        (encoded.value + at * width).store((text + at * 8).load())
    word = of_bytes(code, encoded.value, length * width)
    with code.when(length > SHORT):
        code.call_c(code.locate(python_function, "PyMem_RawFree"), encoded.value)
    code.finish(word)


def of_bytes(code: Builder, address: Word, length: Word) -> Word:
    word = code.call_c(code.locate(hash_of_bytes, "PyHash_GetFuncDef"), address, length)
    return length.equals(0).choose(0, not_minus_one(word))


def of_object(code: Context, typ: Object, value: Value) -> Word:
    if typ.inherits("__hash__"):
        return hashed(code, typ.contents(code, value))
    if member(typ.cls, "__hash__") is Enum.__hash__:
        return code.call(Enum.__hash__, value).word
    if isinstance(typ, Pooled) and member(typ.cls, "__hash__") is object.__hash__:
        code.unit.is_portable = False
        return typ.tabulated(code, value, "(hash)", hash).word
    if isinstance(typ, Reference) and member(typ.cls, "__hash__") is object.__hash__:
        for cls in code.unit.hashing:
            code.inference.learn((cls, HASHES_AN_ADDRESS))
        real = (value.word + 8 * IDENTITY).load()
        return real.equals(0).choose(value.word >> 3, real)

    def reduced(result: Value) -> Word:
        result = concrete(code, result)
        if not isinstance(result.type, Integer):
            if not issubclass(result.cls or int, int) and not hasattr(result.cls, "__index__"):
                code.fail()
            typ.refuse("a __hash__ of {} that does not give an int")
        return whole(result).fits(64).choose(not_minus_one(result.word), of_integer(code, result))

    code.unit.hashing.append(typ.cls)
    try:
        result = code.call(typ.method("__hash__") or typ.refuse("the hash of {}"), value)
    finally:
        code.unit.hashing.pop()
    return word_cases(code, result, reduced)
