"""Bytes, fractions, regex patterns and matches: what a callback to Python may return besides plain data."""

import io
import operator
import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ..context import Context
from ..ir import Reason, Word
from ..marshalling.constants import Constants, Image, Words, infers
from ..marshalling.packing import Packer, Unpacker
from ..marshalling.pickling import Pickler
from .base import Consumer, Relation, Type, Value, primitive
from .comparisons import equal
from .integers import INT, integer, number
from .known import known
from .sequences import view
from .spans import allocated
from .strings import STR
from .tuples import Array, Record, array, record
from .unions import branch

FOREIGN = bytes, Fraction, re.Pattern


@dataclass(frozen=True)
class Foreign(Type):
    """An immutable object that only Python can work on: │ address │ length │ of its pickle opcodes."""

    cls: Any = bytes
    size = own_fields = 2
    can_be_stored = True

    def call_python(self, code: Context, function: Callable[..., Any], *arguments: Value) -> Value:
        from ..frontend.callbacks import call_back

        if self.cls not in (bytes, Fraction):
            self.refuse("this use of {}")
        return call_back(code, function, arguments, {})

    def truth(self, code: Context, value: Value) -> Word:
        return (
            self.length(code, value) > 0
            if self.cls is bytes
            else self.call_python(code, bool, value).truth(code)
        )

    def equal(self, code: Context, value: Value, other: Value) -> Word | None:
        if self.cls is other.cls is bytes:
            return equal(code, self.key(code, value), self.key(code, other))
        return self.call_python(code, operator.eq, value, other).truth(code)

    def order(self, code: Context, relation: Relation, value: Value, other: Value) -> Word | None:
        return self.call_python(code, relation, value, other).truth(code)

    def key(self, code: Context, value: Value) -> Value:
        if self.cls is not bytes:
            return super().key(code, value)
        address, length = bytes_in(code, value)
        words = allocated(code, INT, (length >> 3) + 1)
        words.at(length >> 3).store(0)
        code.move(words.address, address, length)
        return record([known(bytes), integer(length), array(words)])

    def digest(self, code: Context, value: Value) -> Word:
        return self.key(code, value).digest(code)

    def length(self, code: Context, value: Value) -> Word:
        return (
            bytes_in(code, value)[1]
            if self.cls is bytes
            else number(code, self.call_python(code, len, value))
        )

    def start_loop(self, code: Context, value: Value) -> Value:
        if self.cls is not bytes:
            return self.call_python(code, list, value)
        address, length = bytes_in(code, value)
        items = allocated(code, INT, length)
        with items.loop(code) as at:
            items.at(at).store((address + at).load(8).resized(64))
        return array(items)

    def each(self, code: Context, value: Value, consume: Consumer) -> None:
        self.start_loop(code, value).each(code, consume)

    def encode(self, image: Image, values: list[Any]) -> Words:
        pickles = [*map(opcodes, values)]
        lengths, whole = np.array([*map(len, pickles)]), b"".join(pickles)
        start = image.block(np.frombuffer(whole + bytes(-len(whole) % 8), np.int64))
        return np.column_stack([start + lengths.cumsum() - lengths, lengths])

    def dump(self, pickler: Pickler, value: Value) -> None:
        code, (address, length) = pickler.code, value.words
        code.guard(pickler.cursor.value + length <= pickler.end, Reason.ROOM)
        code.move(pickler.cursor.value, address, length)
        pickler.cursor.value += length

    def pack(self, packer: Packer, value: Value, field: int) -> None:
        if self.cls is not bytes:
            return super().pack(packer, value, field)
        view(packer.code, self.start_loop(packer.code, value)).pack(packer, field)

    def unpack(self, unpacker: Unpacker, field: int) -> Value:
        if self.cls is not bytes:
            return super().unpack(unpacker, field)
        value, start = blank_bytes(unpacker.code, length := unpacker.get(field))
        with unpacker.code.counting(length) as at:
            (start + at).store(unpacker.get(field + 1).resized(8))
        return value

    def copy(self, code: Context, value: Value) -> Value:
        address, length = value.words
        copy = code.allocate(length + 7 >> 3)
        code.move(copy, address, length)
        return Value(self, [copy, length])


def bytes_in(code: Context, value: Value) -> tuple[Word, Word]:
    """The address and the length of the contents of some bytes."""
    opcode = value.word.load(8)
    is_literal = opcode.equals(pickle.SHORT_BINBYTES[0]) | opcode.equals(pickle.BINBYTES[0])
    address = branch(code, is_literal, lambda: value, lambda: Foreign().call_python(code, bytes, value)).word
    is_short = address.load(8).equals(pickle.SHORT_BINBYTES[0])
    length = branch(
        code,
        is_short,
        lambda: integer((address + 1).load(8).resized(64)),
        lambda: integer((address + 1).load(32).resized(64)),
    ).word
    return address + is_short.choose(2, 5), length


def blank_bytes(code: Context, length: Word) -> tuple[Value, Word]:
    """New bytes, and the address where their contents belong."""
    address = code.allocate((length >> 3) + 2)
    address.store(pickle.BINBYTES[0])
    (address + 1).store(length.resized(32))
    return Value(Foreign(bytes), [address, length + 5]), address + 5


def opcodes(value: Any) -> bytes:
    """A value's pickle without header, STOP, frames or memo, so that it can go inside another pickle."""
    pickler = pickle.Pickler(file := io.BytesIO(), 3)
    pickler.fast = True
    pickler.dump(value)
    return file.getvalue()[2:-1]


@infers(*FOREIGN)
def infer(constants: Constants, values: list[Any], depth: int) -> Type:
    return Foreign(type(values[0]))


@dataclass(frozen=True)
class Match(Type):
    """An `re.Match`, held in the words of the tuple `contents`."""

    cls = re.Match
    can_be_stored = True
    contents = Record((STR, Array(Record((INT, INT))), Array(Record((STR, INT)))))
    """The string, the span of each group, and the names of groups with their numbers."""
    size = contents.size

    def truth(self, code: Context, value: Value) -> Word:
        return code.test(True)

    def equal(self, code: Context, value: Value, other: Value) -> None:
        return None


MATCH = Match()


@primitive()
def contents(code: Context, match: Value, /) -> Value:
    return Value(MATCH.contents, match.words) if match.type == MATCH else match.type.refuse("a method of {}")
