"""A hash table from values of one kind to a few words, with open addressing.

    row    │ payload │ the value's bits, or zeros in a free row │

Each number of a value is written after its own length. So no row depends on what others hold, and a table
grows wider by being padded with zeros.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from ...compiler.context import Context
from ...compiler.kinds.base import Kind, Value
from ...compiler.kinds.integers import MIXER, mixed
from ...compiler.machine import Code, Dead, Module, Word
from ...compiler.packing import Packer, Unpacker
from ...compiler.program import Program
from ...native.arrays import address
from ...runtime.memory import out_of_memory

TABLE_IS_FULL = 6
LENGTH_BITS = 7
FIRST_ROWS, MOVED_AT_ONCE = 1 << 10, 1 << 18
REGISTERS = "rows mask key_words free"


class Writer(Packer):
    def put(self, field: int, number: Word) -> None:
        folded = number << 1 ^ number >> 63  # 0, -1, 1, -2… become 0, 1, 2, 3…
        bits = self.code.word(64) - folded.count_bits("ctlz")
        self.put_bits(bits, self.code.word(LENGTH_BITS))
        self.put_bits(folded, bits)

    def put_all(self, field: int, address: Word, count: Word) -> None:
        self.code.burn(count)
        with self.code.counting(count) as index:
            self.put(field, (address + index * 8).load())


class Reader(Unpacker):
    def get(self, field: int) -> Word:
        bits = self.get_bits(self.code.word(LENGTH_BITS)) & (1 << LENGTH_BITS) - 1
        mask = bits.equals(0).choose(0, self.code.word(-1).shift_unsigned(self.code.word(64) - bits & 63))
        folded = self.get_bits(bits) & mask
        return folded.shift_unsigned(1) ^ self.code.word(0) - (folded & 1)


class Rows:
    """A table, as compiled code sees it. The row past its end holds the value that is looked for."""

    def __init__(self, code: Code, payload: int) -> None:
        self.code, self.payload = code, payload
        self.first, self.mask, self.key_words = (code.register(n).load() for n in REGISTERS.split()[:3])

    def row(self, number: Word) -> Word:
        return self.first + number * (self.key_words + self.payload) * 8

    def key_in(self, row: Word) -> Word:
        return row + 8 * self.payload

    def is_free(self, row: Word) -> Word:
        return self.key_in(row).load().equals(0)

    @contextmanager
    def later_words(self) -> Iterator[Word]:
        with self.code.counting(self.key_words, 1) as at:
            yield at * 8

    def probe(self, key: Word) -> Word:
        """The row that has this key, or the free one where it belongs."""
        code, word = self.code, key.load()
        digest, factor = code.cell(word), code.cell(1)
        with self.later_words() as at:
            factor.value *= MIXER
            digest.value += mixed((key + at).load()) * factor.value
        position = code.cell(mixed(mixed(digest.value)))
        with code.loop() as found:
            theirs = self.key_in(self.row(position.value & self.mask))
            difference = code.cell(theirs.load() ^ word)
            with self.later_words() as at:
                difference.value |= (theirs + at).load() ^ (key + at).load()
            code.jump_if(difference.value.equals(0) | theirs.load().equals(0), found)
            position.value += 1
        return self.row(position.value & self.mask)

    def find(self, code: Context, value: Value) -> Word:
        wanted = self.key_in(self.row(self.mask + 1))
        code.stop_if(code.register("free").load() <= 0, TABLE_IS_FULL, is_rare=True)
        writer = Writer(code, code.word(0), wanted, self.key_words, True)
        value.kind.pack(writer, value, 0)
        writer.close()
        return self.probe(wanted)

    def claim(self, row: Word) -> None:
        """Give the row that was last found to its value, if it is free."""
        code, wanted = self.code, self.key_in(self.row(self.mask + 1))
        with code.when(self.is_free(row)):
            code.register("free").store(code.register("free").load() - 1)
            with code.counting(self.key_words) as at:
                (self.key_in(row) + at * 8).store((wanted + at * 8).load())


def value_at(code: Context, kind: Kind, key: Word) -> Value:
    return kind.unpack(Reader(code, code.word(0), key), 0)


class Moving(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in f"{REGISTERS} old count".split()]


def write_rehash(module: Module, payload: int) -> None:
    code = Code(module, "rehash", Moving)
    with suppress(Dead):
        rows = Rows(code, payload)
        with code.counting(code.register("count").load()) as number:
            old = code.register("old").load() + (rows.row(number) - rows.first)
            with code.when(~rows.is_free(old)):
                new = rows.probe(rows.key_in(old))
                with code.counting(rows.key_words + payload) as at:
                    (new + at * 8).store((old + at * 8).load())
        code.finish(0)


class Table:
    """Its memory. There are rows to spare, since a `Reader` looks ahead."""

    def __init__(self, program: Program, payload: int, limit: int) -> None:
        self.program, self.payload, self.limit = program, payload, limit
        self.size, self.rows = 0, np.zeros((FIRST_ROWS + 2, payload + 1), np.int64)

    @property
    def nbytes(self) -> int:
        return int(self.rows.nbytes) * (self.capacity > FIRST_ROWS)

    @property
    def capacity(self) -> int:
        return len(self.rows) - 2

    def describe(self, registers: Any) -> None:
        registers.rows, registers.mask = address(self.rows), self.capacity - 1
        registers.key_words, registers.free = self.rows.shape[1] - self.payload, self.most - self.size

    @property
    def most(self) -> int:
        return self.capacity * 5 // 8

    def require_room(self, rows: int, words: int) -> None:
        if (needed := self.nbytes + 8 * rows * words) > self.limit:
            raise out_of_memory(needed, self.limit)

    def widen(self) -> None:
        more = 1 + self.rows.shape[1] // 4
        self.require_room(self.capacity, self.rows.shape[1] + more)
        self.rows = np.pad(self.rows, [(0, 0), (0, more)])

    def grow(self) -> None:
        old, capacity = (
            self.rows[:-2],
            self.capacity * (4 if 32 * self.rows.nbytes < min(self.limit, 1 << 28) else 2),
        )
        self.require_room(capacity, old.shape[1])
        self.rows, registers = np.zeros((capacity + 2, old.shape[1]), np.int64), Moving()
        self.describe(registers)
        for first in range(0, len(old), MOVED_AT_ONCE):
            registers.old, registers.count = address(old[first:]), min(MOVED_AT_ONCE, len(old) - first)
            self.program.library.call("rehash", registers)

    def emptied(self) -> list[tuple[Any, int]]:
        """Each value with its count, which is set to 0. The program must have a function `read`."""
        used = np.flatnonzero(self.rows[:-2, 0])
        keys = address(self.rows) + used * self.rows.strides[0] + 8
        counts, self.rows[used, 0] = self.rows[used, 0].tolist(), 0
        return [*zip(self.program.unpickled(self.program.transfer("read", keys)), counts)]
