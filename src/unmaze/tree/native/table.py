"""A hash table from values of one type to a few words, with open addressing.

    row    │ payload │ the value's bits, or zeros in a free row │

Each number of a value is written after its own length. So no row depends on what others hold, and a table
grows wider by being padded with zeros.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from ...compiler.context import Context
from ...compiler.ir import Builder, Module, Unreachable, Word
from ...compiler.marshalling.arrays import address
from ...compiler.marshalling.packing import Packer, Unpacker
from ...compiler.program import Program
from ...compiler.types.base import Type, Value
from ...compiler.types.integers import MIXER, mixed
from ...errors import Limit

TABLE_IS_FULL = 6
LENGTH_BITS = 7
FIRST_ROWS, MOVED_AT_ONCE = 1 << 10, 1 << 18
LEAPS_BELOW = 1 << 23
"""A table of fewer bytes grows fourfold, if memory is ample."""
REGISTERS = "rows mask key_words free"


class RowWriter(Packer):
    """Packs a value into a row's key, with each number after its length in bits."""

    def put(self, field: int, number: Word) -> None:
        folded = number << 1 ^ number >> 63  # 0, -1, 1, -2… become 0, 1, 2, 3…
        bits = self.code.word(64) - folded.leading_zeros()
        self.put_bits(bits, self.code.word(LENGTH_BITS))
        self.put_bits(folded, bits)

    def put_all(self, field: int, address: Word, count: Word) -> None:
        self.code.spend_fuel(count)
        with self.code.counting(count) as index:
            self.put(field, (address + index * 8).load())


class RowReader(Unpacker):
    """Unpacks a value that a `RowWriter` has packed."""

    def get(self, field: int) -> Word:
        bits = self.get_bits(self.code.word(LENGTH_BITS)) & (1 << LENGTH_BITS) - 1
        mask = bits.equals(0).choose(0, self.code.word(-1).shift_unsigned(self.code.word(64) - bits & 63))
        folded = self.get_bits(bits) & mask
        return folded.shift_unsigned(1) ^ self.code.word(0) - (folded & 1)


class TableCode:
    """Writes the machine code for a table's operations. The value to look for is in an extra last row."""

    def __init__(self, code: Builder, payload: int) -> None:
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
        digest, factor = code.variable(word), code.variable(1)
        with self.later_words() as at:
            factor.value *= MIXER
            digest.value += mixed((key + at).load()) * factor.value
        position = code.variable(mixed(mixed(digest.value)))
        with code.loop() as found:
            theirs = self.key_in(self.row(position.value & self.mask))
            difference = code.variable(theirs.load() ^ word)
            with self.later_words() as at:
                difference.value |= (theirs + at).load() ^ (key + at).load()
            code.jump_if(difference.value.equals(0) | theirs.load().equals(0), found)
            position.value += 1
        return self.row(position.value & self.mask)

    def find(self, code: Context, value: Value) -> Word:
        wanted = self.key_in(self.row(self.mask + 1))
        code.stop_if(code.register("free").load() <= 0, TABLE_IS_FULL, is_rare=True)
        writer = RowWriter(code, code.word(0), wanted, self.key_words, True)
        value.type.pack(writer, value, 0)
        writer.close()
        return self.probe(wanted)

    def claim(self, row: Word) -> None:
        """Store the key of the last `find` in its row, if that row is free."""
        code, wanted = self.code, self.key_in(self.row(self.mask + 1))
        with code.when(self.is_free(row)):
            code.register("free").store(code.register("free").load() - 1)
            with code.counting(self.key_words) as at:
                (self.key_in(row) + at * 8).store((wanted + at * 8).load())


def value_at(code: Context, typ: Type, key: Word) -> Value:
    return typ.unpack(RowReader(code, code.word(0), key), 0)


class RehashRegisters(ctypes.Structure):
    """The registers of the function `rehash`, which moves rows to a larger table."""

    _fields_ = [(name, ctypes.c_int64) for name in f"{REGISTERS} old count".split()]


def write_rehash(module: Module, payload: int) -> None:
    code = Builder(module, "rehash", RehashRegisters)
    with suppress(Unreachable):
        rows = TableCode(code, payload)
        with code.counting(code.register("count").load()) as number:
            old = code.register("old").load() + (rows.row(number) - rows.first)
            with code.when(~rows.is_free(old)):
                new = rows.probe(rows.key_in(old))
                with code.counting(rows.key_words + payload) as at:
                    (new + at * 8).store((old + at * 8).load())
        code.finish(0)


class ValueTable:
    """A hash table's memory, as Python sees it. It has spare rows, since a `RowReader` reads ahead."""

    def __init__(self, program: Program, payload: int) -> None:
        self.program, self.payload = program, payload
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

    def widen(self, require_room: Callable[[int], None]) -> None:
        more = 1 + self.rows.shape[1] // 4
        require_room(8 * self.capacity * (self.rows.shape[1] + more))
        self.rows = np.pad(self.rows, [(0, 0), (0, more)])

    def grow(self, require_room: Callable[[int], None]) -> None:
        old, capacity = self.rows[:-2], 2 * self.capacity
        if self.rows.nbytes < LEAPS_BELOW:
            with suppress(Limit):
                require_room(32 * self.rows.nbytes)
                capacity *= 2
        require_room(8 * capacity * old.shape[1])
        self.rows, registers = np.zeros((capacity + 2, old.shape[1]), np.int64), RehashRegisters()
        self.describe(registers)
        for first in range(0, len(old), MOVED_AT_ONCE):
            registers.old, registers.count = address(old[first:]), min(MOVED_AT_ONCE, len(old) - first)
            self.program.library.call("rehash", registers)

    def values_in(self, rows: Any) -> list[Any]:
        """The values in these rows. The program must have a function `read`."""
        keys = address(self.rows) + rows * self.rows.strides[0] + 8 * self.payload
        return self.program.unpickled(self.program.transfer("read", keys))

    def sample(self) -> list[Any]:
        return self.values_in(np.flatnonzero(self.rows[:FIRST_ROWS, 0])[:8])

    def emptied(self) -> list[tuple[int, Any, int]]:
        """Return (time, value, count) for each used row, and reset the counts to 0."""
        used = np.flatnonzero(self.rows[:-2, 0])
        times = self.rows[used, 1].tolist() if self.payload > 1 else [0] * len(used)
        values, counts, self.rows[used, 0] = self.values_in(used), self.rows[used, 0].tolist(), 0
        return [*zip(times, values, counts)]
