"""The priority queue of a packed registry: a binary heap whose entries are │ estimate │ rank │ number │."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....compiler.backend.codegen import assembly_of
from ....compiler.backend.loader import Library
from ....compiler.ir import Builder, Module, Op, Unreachable, Word
from ....compiler.marshalling.arrays import address
from .fronts import DOMINATED

ENTRY_BYTES = 24


class HeapRegisters(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ["entries", "size", "count", "links", "taken"]]


class HeapWriter:
    """Writes the heap's operations."""

    def __init__(self, code: Builder) -> None:
        self.code, self.given = (
            code,
            {name: code.register(name).load() for name, *_ in HeapRegisters._fields_},
        )

    def push(self) -> None:
        """Add to the heap the `count` entries that follow it."""
        with self.code.counting(self.given["size"] + self.given["count"], self.given["size"]) as at:
            self.lift(self.entry(at), at)
        self.code.finish(0)

    def pop(self) -> None:
        """Move up to `count` numbers to `taken`, and return how many. Remove dominated nodes at the top."""
        code, given = self.code, self.given
        size, count = code.variable(given["size"]), code.variable(0)
        with code.loop() as ended:
            code.jump_if(size.value.equals(0), ended)
            number = self.entry(code.word(0))[2]
            with code.when((given["links"] + number * 4).load(32).differs(DOMINATED)):
                code.jump_if(count.value >= given["count"], ended)
                (given["taken"] + count.value * 8).store(number)
                count.value += 1
            size.value -= 1
            self.lift(self.entry(size.value), self.sink(size.value))
        code.register("size").store(size.value)
        code.finish(count.value)

    def sink(self, size: Word) -> Word:
        """Move the gap at the root down to a leaf, with no branch to predict, and return its place."""
        code, at = self.code, self.code.variable(0)
        with code.loop() as ended:
            left = at.value * 2 + 1
            code.jump_if(left >= size, ended)
            for line in range(0, 8 * ENTRY_BYTES + 1, 64):  # the entries two levels below these two
                code.prefetch(self.given["entries"] + (left * 4 + 3) * ENTRY_BYTES + line)
            is_right = self.precedes(self.entry(left + 1), self.entry(left)) & (left + 1 < size)
            self.put(self.entry(child := left + is_right.resized(64)), at.value)
            at.value = child
        return at.value

    def lift(self, entry: list[Word], gap: Word) -> None:
        code, at = self.code, self.code.variable(gap)
        with code.loop() as ended:
            code.jump_if(at.value.equals(0), ended)
            above = self.entry(parent := at.value - 1 >> 1)
            code.jump_if(~self.precedes(entry, above), ended)
            self.put(above, at.value)
            at.value = parent
        self.put(entry, at.value)

    def precedes(self, entry: list[Word], other: list[Word]) -> Word:
        is_first = entry[2] > other[2]
        for ours, theirs in (entry[1], other[1]), (entry[0], other[0]):
            is_first = (
                self.code.emit(Op.FLT, 1, ours, theirs) | self.code.emit(Op.FEQ, 1, ours, theirs) & is_first
            )
        return is_first

    def entry(self, at: Word) -> list[Word]:
        return [(self.given["entries"] + at * ENTRY_BYTES + 8 * word).load() for word in range(3)]

    def put(self, entry: list[Word], at: Word) -> None:
        for word, value in enumerate(entry):
            (self.given["entries"] + at * ENTRY_BYTES + 8 * word).store(value)


@cache
def heap_operations() -> Library:
    module = Module()
    for name in "push", "pop":
        with suppress(Unreachable):
            getattr(HeapWriter(Builder(module, name, HeapRegisters)), name)()
    return Library(assembly_of(module))


class Heap:
    """The entries of a heap, in an array that grows."""

    def __init__(self, require_room: Callable[[int], None]) -> None:
        self.require_room, self.library, self.registers = require_room, heap_operations(), HeapRegisters()
        self.entries = np.empty((0, 3), np.float64)

    @property
    def nbytes(self) -> int:
        return int(self.registers.size * ENTRY_BYTES)

    def push(self, priorities: NDArray[np.float64], numbers: NDArray[np.int64]) -> None:
        registers, size = self.registers, self.registers.size
        if (end := size + len(numbers)) > len(self.entries):
            self.require_room(end * ENTRY_BYTES)
            entries, self.entries = self.entries, np.empty((4 * end, 3), np.float64)
            self.entries[:size], registers.entries = entries[:size], address(self.entries)
        self.entries[size:end, :2], self.entries.view(np.int64)[size:end, 2] = priorities, numbers
        registers.count = len(numbers)
        self.library.call("push", registers)
        registers.size = end

    def pop(self, most: int, links: NDArray[Any]) -> NDArray[np.int64]:
        taken, registers = np.empty(most, np.int64), self.registers
        registers.count, registers.links, registers.taken = most, address(links), address(taken)
        return taken[: self.library.call("pop", registers)]

    @property
    def first_estimate(self) -> float | None:
        return float(self.entries[0, 0]) if self.registers.size else None
