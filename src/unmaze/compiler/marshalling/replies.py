"""Python's side of a callback: unpickling a request makes the call, and the reply holds the result in words.

    request    │ pickle opcodes │ the address that the reply will be copied to │
    reply      │ status │ the words of the result │ what those point to │

This does not use `Image.encode`, which is made for many values and takes ten times as long for one.
"""

import ctypes
import re
import struct
from array import array
from collections.abc import Hashable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from ..assumptions import MOST_WORDS
from ..meter import Meter
from ..types.base import DEEPEST, NOTHING, Type, Unsupported, join, join_all
from ..types.floats import FLOAT
from ..types.foreign import FOREIGN, MATCH, Foreign, opcodes
from ..types.integers import BOOL, Int
from ..types.lists import List
from ..types.none import TypeOfNone
from ..types.strings import STR
from ..types.tuples import LONGEST_RECORD, Array, Record
from ..types.unions import Union
from .pickling import Unpickler

ANSWERED, RAISED, OF_ANOTHER_TYPE = range(3)
WORD, PAIR, HEADER = struct.Struct("q").pack, struct.Struct("2q").pack, struct.Struct("4q").pack
ATOMS = {type(None): TypeOfNone(), bool: BOOL, str: STR} | {cls: Foreign(cls) for cls in FOREIGN}


class Misfit(Exception):
    """A value is not of the type that the code was written for."""


@dataclass(eq=False)
class Replier:
    """Answers one call site's requests. It raises only what a signal's handler raised."""

    objects: list[Any]
    results: dict[Hashable, Type]
    meter: Meter
    site: Hashable
    type: Type

    def __call__(self, request: bytes) -> bytes:
        began, typ = perf_counter(), self.type
        try:
            result = self.result_of(request)
        except Exception as error:
            try:
                self.result_of(request)
            except type(error):  # the error repeats, so no signal caused it
                return WORD(RAISED)
            raise
        memory = Memory(struct.unpack("q", request[-8:])[0] + 8 + 8 * typ.size)
        try:
            return WORD(ANSWERED) + memory.words(typ, result) + memory.data
        except Misfit:
            try:
                wider = join(typ, type_of(result))
            except Unsupported:
                return WORD(RAISED)
            self.results[self.site] = join(self.results.get(self.site, NOTHING), wider)
            return WORD(RAISED if wider == typ else OF_ANOTHER_TYPE)
        finally:
            self.meter.in_python += perf_counter() - began

    def result_of(self, request: bytes) -> Any:
        return Unpickler(request[:-8], self.objects).load()[0]


@dataclass(eq=False)
class InPlace:
    """Answers a whole call's request. It gives the reply's size, and writes the reply if there is room."""

    replier: Replier

    def __call__(self, machine: object, request: int, length: int, answer: int, room: int) -> int:
        reply = self.replier(ctypes.string_at(request, length) + WORD(answer))
        if len(reply) <= room:
            ctypes.memmove(answer, reply, len(reply))
        return len(reply)


def type_of(value: Any, depth: int = DEEPEST) -> Type:
    cls = type(value)
    if cls in ATOMS:
        return ATOMS[cls]
    if cls is int and (size := max(value, ~value).bit_length() // 64 + 1) <= MOST_WORDS:
        return Int(size)
    if cls is float:
        return FLOAT
    if cls is re.Match:
        return MATCH
    if cls not in (tuple, list) or not depth:
        raise Unsupported(f"a call to Python that gives such a value of type {cls.__name__}")
    items = [type_of(item, depth - 1) for item in value]
    if cls is list:
        return List(list, join_all(items))
    return Record(tuple(items)) if len(items) <= LONGEST_RECORD else Array(join_all(items))


class Memory:
    """The bytes of a reply, laid out for the address that they will be copied to."""

    def __init__(self, address: int) -> None:
        self.address, self.data = address, bytearray()

    def add(self, data: Any) -> int:
        address = self.address + len(self.data)
        self.data += data
        return address

    def items(self, typ: Type, values: Any) -> int:
        return self.add(b"".join([self.words(typ, value) for value in values]))

    def words(self, typ: Type, value: Any) -> bytes:
        cls = type(value)
        if cls is not typ.cls:
            for tag, member in enumerate(typ.members if isinstance(typ, Union) else ()):
                if cls is member.cls:
                    return (WORD(tag) + self.words(member, value)).ljust(8 * typ.size, b"\0")
        elif cls is str:
            return PAIR(self.add(array("q", map(ord, value))), len(value))
        elif cls in (int, bool) and max(value, ~int(value)).bit_length() < 64 * typ.size:
            return int.to_bytes(value, 8 * typ.size, "little", signed=True)
        elif cls is float and value == value:
            return struct.pack("d", value)
        elif value is None:
            return b""
        elif isinstance(typ, Array):
            return PAIR(self.items(typ.item, value), len(value))
        elif isinstance(typ, Record) and len(value) == len(typ.items):
            return b"".join(map(self.words, typ.items, value))
        elif isinstance(typ, List):
            return WORD(self.add(HEADER(self.items(typ.item, value), len(value), len(value), 0)))
        elif isinstance(typ, Foreign):
            pickled = opcodes(value)
            return PAIR(self.add(pickled + bytes(-len(pickled) % 8)), len(pickled))
        elif typ == MATCH:
            return self.words(MATCH.contents, (value.string, value.regs, (*value.re.groupindex.items(),)))
        raise Misfit
