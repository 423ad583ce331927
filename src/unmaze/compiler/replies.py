"""Python's side of a callback: it unpickles a request, which makes the call, and writes the result in words.

    request    │ pickle opcodes │ the address that the reply will be copied to │
    reply      │ status │ the words of the result │ what those point to │

`Image.encode` is made for columns, and would take ten times as long over one value.
"""

import re
import struct
from array import array
from collections.abc import Callable, Hashable
from time import perf_counter
from typing import Any

from .context import MOST_WORDS, Knowledge
from .kinds.base import DEEPEST, NOTHING, Kind, Unsupported, join, join_all
from .kinds.floats import FLOAT
from .kinds.foreign import FOREIGN, MATCH, Foreign, opcodes
from .kinds.integers import BOOL, Int
from .kinds.lists import List
from .kinds.none import NoneKind
from .kinds.strings import STR
from .kinds.tuples import LONGEST_RECORD, Array, Record
from .kinds.unions import Union
from .meter import Meter
from .pickling import Unpickler

ANSWERED, RAISED, OF_ANOTHER_KIND = range(3)
WORD, PAIR, HEADER = struct.Struct("q").pack, struct.Struct("2q").pack, struct.Struct("4q").pack
ATOMS = {type(None): NoneKind(), bool: BOOL, str: STR} | {cls: Foreign(cls) for cls in FOREIGN}


class Misfit(Exception):
    """A value is not of the kind that the code was written for."""


def replier(knowledge: Knowledge, meter: Meter, site: Hashable, kind: Kind) -> Callable[[bytes], bytes]:
    """What escapes from it, such as a KeyboardInterrupt, is none of the call's doing."""
    objects, results, start = knowledge.constants.objects.values, knowledge.hopes.results, 8 + 8 * kind.size

    def result_of(request: bytes) -> Any:
        return Unpickler(request[:-8], objects).load()[0]

    def reply(request: bytes) -> bytes:
        began = perf_counter()
        try:
            result = result_of(request)
        except Exception as error:
            try:
                result_of(request)
            except type(error):  # so it was not a signal's handler that raised it
                return WORD(RAISED)
            raise
        memory = Memory(struct.unpack("q", request[-8:])[0] + start)
        try:
            return WORD(ANSWERED) + memory.words(kind, result) + memory.data
        except Misfit:
            try:
                wider = join(kind, kind_of(result))
            except Unsupported:
                return WORD(RAISED)
            results[site] = join(results.get(site, NOTHING), wider)
            return WORD(RAISED if wider == kind else OF_ANOTHER_KIND)
        finally:
            meter.in_python += perf_counter() - began

    return reply


def kind_of(value: Any, depth: int = DEEPEST) -> Kind:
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
    items = [kind_of(item, depth - 1) for item in value]
    if cls is list:
        return List(list, join_all(items))
    return Record(tuple(items)) if len(items) <= LONGEST_RECORD else Array(join_all(items))


class Memory:
    """Bytes that are to lie at some address."""

    def __init__(self, address: int) -> None:
        self.address, self.data = address, bytearray()

    def add(self, data: Any) -> int:
        address = self.address + len(self.data)
        self.data += data
        return address

    def items(self, kind: Kind, values: Any) -> int:
        return self.add(b"".join([self.words(kind, value) for value in values]))

    def words(self, kind: Kind, value: Any) -> bytes:
        cls = type(value)
        if cls is not kind.type:
            for tag, member in enumerate(kind.members if isinstance(kind, Union) else ()):
                if cls is member.type:
                    return (WORD(tag) + self.words(member, value)).ljust(8 * kind.size, b"\0")
        elif cls is str:
            return PAIR(self.add(array("q", map(ord, value))), len(value))
        elif cls in (int, bool) and max(value, ~int(value)).bit_length() < 64 * kind.size:
            return int.to_bytes(value, 8 * kind.size, "little", signed=True)
        elif cls is float and value == value:
            return struct.pack("d", value)
        elif value is None:
            return b""
        elif isinstance(kind, Array):
            return PAIR(self.items(kind.item, value), len(value))
        elif isinstance(kind, Record) and len(value) == len(kind.items):
            return b"".join(map(self.words, kind.items, value))
        elif isinstance(kind, List):
            return WORD(self.add(HEADER(self.items(kind.item, value), len(value), len(value), 0)))
        elif isinstance(kind, Foreign):
            pickled = opcodes(value)
            return PAIR(self.add(pickled + bytes(-len(pickled) % 8)), len(pickled))
        elif kind == MATCH:
            return self.words(MATCH.contents, (value.string, value.regs, (*value.re.groupindex.items(),)))
        raise Misfit
