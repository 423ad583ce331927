"""The memory of a packed registry: a store that also has each node's numbers and its link."""

from math import nan
from struct import Struct
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiler.marshalling.arrays import address
from ....compiler.program import Program
from ....runtime.options import Options
from ...packed.expander import GraphRegisters
from ...packed.layout import Layout
from ...packed.store import BATCH, Store, Workspace
from ...space import Needs, Work
from .fronts import front_operations

Cutoff = tuple[float, float]
"""The estimate and the rank from which candidates are dropped."""
NO_CUTOFF = nan, nan
UNROLLED = 4
"""Up to this many words, each size gets code of its own."""
FLOATS, WORDS = Struct("2d"), Struct("2q")


class Candidates(NamedTuple):
    """Children on their way into a table: the row, the numbers and the parent of each."""

    rows: NDArray[np.int64]
    numbers: NDArray[np.float64]
    parents: NDArray[np.uint32]

    def addresses(self) -> tuple[int, int, int]:
        return address(self.rows), address(self.numbers), address(self.parents)

    def at(self, places: Any) -> "Candidates":
        """The candidates in a slice, or at an array of indices."""
        if isinstance(places, slice):
            return Candidates(self.rows[places], self.numbers[places], self.parents[places])
        return Candidates(*(array.take(places, 0) for array in self))


def bits_of(first: float, second: float = 0.0) -> tuple[int, int]:
    return WORDS.unpack(FLOATS.pack(first, second))


class NodeWorkspace(Workspace):
    """A workspace that also has room for its candidates' numbers."""

    def __init__(self, store: "NodeStore") -> None:
        super().__init__(store)
        self.offered = np.empty((store.capacity, store.words + 3), np.float64)
        registers = self.registers
        registers.offered, registers.stored_words = address(self.offered), store.words
        store.aim(registers)

    def found(self, count: int) -> Candidates:
        return Candidates(self.candidates[:count], self.offered[:count], self.sources[:count])


class NodeStore(Store):
    """The registered nodes. Each keeps the first `words` of its numbers."""

    def __init__(self, words: int, program: Program, layout: Layout, needs: Needs, options: Options) -> None:
        super().__init__(program, layout, needs, options)
        self.words, self.numbers, self.links = words, np.zeros((1, words)), np.zeros(1, np.uint32)

    def workspace(self, worker: int = 0) -> NodeWorkspace:
        while len(self.workspaces) <= worker:
            self.workspaces.append(NodeWorkspace(self))
        return self.workspaces[worker]  # type: ignore[return-value]

    def aim(self, registers: GraphRegisters) -> None:
        registers.numbers, registers.links = address(self.numbers), address(self.links)
        registers.number_words = self.words

    def bytes_at(self, places: int) -> int:
        return super().bytes_at(places) + places * (8 * self.words + 4)

    def memory(self) -> int:
        return super().memory() + self.size * (8 * self.words + 4)

    def index(self, count: int) -> Work[None]:
        """Make room for the numbers and links of `places` nodes, and put the first `count` in fronts."""
        if len(self.links) != self.places:
            numbers, self.numbers = self.numbers, np.empty((self.places, self.words))
            links, self.links = self.links, np.empty(self.places, np.uint32)
            self.numbers[:count], self.links[:count], self.workspaces = numbers[:count], links[:count], []
        for first in range(0, count, 16 * BATCH):
            self.relink(self.table(), self.rows[: min(count, first + 16 * BATCH)], first)
            yield

    def table(self) -> GraphRegisters:
        """New registers for operations on the registered nodes."""
        return GraphRegisters.from_buffer_copy(self.workspace().registers)

    def on_fronts(self, operation: str, registers: GraphRegisters) -> int:
        """Run an operation on a table of fronts. Its first use compiles it, and that is not search time."""
        sizes = self.layout.key_words, self.layout.row_words, self.words
        if (name := ("fronts", *sizes)) not in self.kernels:
            with self.lock:
                began = perf_counter()
                self.kernels[name] = front_operations(*(size * (size <= UNROLLED) for size in sizes))
                self.notes.compiling += perf_counter() - began
        return self.kernels[name].call(operation, registers)

    def relink(self, table: GraphRegisters, rows: NDArray[np.int64], first: int = 0) -> None:
        hashes = np.empty(len(rows) - first, np.int64)
        table.candidates, table.hashes = address(rows[first:]), address(hashes)
        table.size, table.count = first, len(hashes)
        self.on_fronts("relink", table)

    def insert(self, table: GraphRegisters, found: Candidates, mode: int, cutoff: Cutoff = NO_CUTOFF) -> int:
        """Insert candidates until the table is full, and return how many were dealt with."""
        hashes = np.empty(len(found.rows), np.int64)
        table.candidates, table.offered, table.sources = found.addresses()
        table.hashes, table.count, table.mode = address(hashes), len(hashes), mode
        table.cutoff, table.cutoff_rank = bits_of(*cutoff)
        return self.on_fronts("insert", table)
