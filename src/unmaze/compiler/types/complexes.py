"""Complex numbers: │ real │ imaginary │. Each word holds the bits of a float."""

import operator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Word
from ..marshalling.constants import Constants, Image, Words, infers
from ..marshalling.packing import Packer, Unpacker
from ..marshalling.pickling import Pickler
from .base import Relation, Scalar, Type, Unsupported, Value, primitive
from .floats import FLOAT, compare, real
from .integers import MIXER, Integer, mixed
from .unions import branch


@dataclass(frozen=True)
class Complex(Scalar):
    cls = complex
    size = 2

    def truth(self, code: Context, value: Value) -> Word:
        return ((value.words[0] | value.words[1]) << 1).differs(0)

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        if other.type == COMPLEX:
            both: Word = operator.and_(*map(partial(compare, Word.equals), value.words, other.words))
            return both
        if other.type != FLOAT and not isinstance(other.type, Integer):
            return None
        same = FLOAT.equal(code, part(0, code, value), other)
        assert same is not None
        return same & ~part(1, code, value).truth(code)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> None:
        return None

    def digest(self, code: Context, value: Value) -> Word:
        """An imaginary part of 0 adds nothing, so the digest is then that of the equal float."""
        return part(0, code, value).digest(code) + mixed(part(1, code, value).digest(code)) * MIXER

    def key(self, code: Context, value: Value) -> Value:
        return branch(
            code,
            part(1, code, value).truth(code),
            lambda: Value(self, [part(0, code, value).truth(code).choose(value.word, 0), value.words[1]]),
            lambda: part(0, code, value).key(code),
        )

    def encode(self, image: Image, values: list[Any]) -> Words:
        return np.array(values, np.complex128).view(np.int64)

    def dump(self, pickler: Pickler, value: Value) -> None:
        with pickler.calling(complex):
            for word in value.words:
                pickler.dump(Value(FLOAT, [word]))

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        """Pack with the bytes swapped: the parts are mostly small integers, whose low bytes are zero."""
        super().pack(packer, Value(self, [*map(Word.swapped_bytes, value.words)]), field)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        return Value(self, [*map(Word.swapped_bytes, super().unpack(unpacker, field).words)])


COMPLEX = Complex()


@infers(complex)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    if np.isnan(values).any():
        raise Unsupported("a NaN")
    return COMPLEX


def part(at: int, code: Context, value: Value, /) -> Value:
    return Value(FLOAT, [value.words[at]])


for at, name in enumerate(["real", "imag"]):
    primitive(vars(complex)[name])(partial(part, at))


@primitive()
def from_parts(code: Context, x: Value, y: Value, /) -> Value:
    return Value(COMPLEX, [real(code, x), real(code, y)])
