"""The memory of a packed space: its rows and slots, and a workspace for each thread."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiler.backend.loader import Library
from ...compiler.ir import Reason
from ...compiler.marshalling.arrays import address, aligned_zeros
from ...compiler.marshalling.packing import FIELD_TOO_NARROW, ROW_TOO_SHORT
from ...compiler.program import Program
from ...errors import Limit
from ...runtime.memory import out_of_memory
from ...runtime.options import Options
from ...runtime.search import Notes
from ...runtime.threads import in_phases
from ..space import Needs, Work
from .expander import COPY, FULL, MIGRATE, PAUSED, GraphRegisters
from .layout import Layout
from .table import BLOCK, table_step

BATCH = 1 << 14
"""The candidates in a batch: enough to hide the cost of a call, and few enough to stay in the cache."""
CANDIDATE_BYTES = 20
"""The bytes that a workspace holds for each candidate, besides its row."""
MOST_STATES = 1 << 31
SHARED_FROM = 1 << 16
"""Fewer rows than this are not worth a thread."""


def slots_for(places: int) -> int:
    """The number of slots for `places` states, such that the table is at most three quarters full."""
    return max(4 * BLOCK, 1 << ((4 * places + 2) // 3 - 1).bit_length())


class Workspace:
    """The memory that one thread needs to turn states into candidates."""

    def __init__(self, store: "Store") -> None:
        self.library, layout, capacity = store.program.library, store.new_layout, store.capacity
        price = store.program.types.get("price")
        self.candidates = np.empty((capacity, layout.row_words), np.int64)
        self.sources, self.hashes = np.empty(capacity, np.uint32), np.empty(capacity, np.int64)
        self.prices = np.empty((capacity, price.size if price else 0), np.int64)
        self.arena, self.children, self.output = (np.empty(store.room, np.uint8) for _ in range(3))
        self.registers = GraphRegisters(
            **{name: address(array) for name, array in vars(self).items() if isinstance(array, np.ndarray)},
            arena_end=address(self.arena) + store.room,
            children_end=address(self.children) + store.room,
            output_end=address(self.output) + store.room,
            rows=address(store.rows),
            widths=address(store.layout.widths),
            key_words=store.layout.key_words,
            row_words=store.layout.row_words,
            new_widths=address(layout.widths),
            new_key_words=layout.key_words,
            new_row_words=layout.row_words,
            slots=address(store.slots),
            mask=len(store.slots) - 1,
            parents=address(store.parents),
            has_parents=store.needs.parents,
            capacity=capacity,
            places=store.places,
            parameters=store.program.parameter_address,
        )
        self.first_output = self.registers.output

    def search(
        self, mode: int, numbers: range, most: int = BATCH, chosen: int = 0, given: tuple[int, int] = (0, 0)
    ) -> int:
        registers = self.registers
        registers.mode, registers.number, registers.stop = mode, numbers.start, numbers.stop
        registers.count, registers.output = 0, self.first_output
        registers.most = max(1, min(most, registers.capacity // 2))
        registers.chosen, (registers.given, registers.given_keys) = chosen, given
        return self.library.call("search", registers)

    @contextmanager
    def reading(
        self, rows: NDArray[np.int64], widths: NDArray[np.uint64], key_words: int
    ) -> Iterator[GraphRegisters]:
        """Make the kernel read these rows in place of the store's. The array must end with two spare rows."""
        registers = self.registers
        own = registers.rows, registers.widths, registers.key_words, registers.row_words
        registers.rows, registers.widths = address(rows), address(widths)
        registers.key_words, registers.row_words = key_words, rows.shape[1]
        try:
            yield registers
        finally:
            registers.rows, registers.widths, registers.key_words, registers.row_words = own

    def written(self) -> bytes:
        return self.output[: self.registers.output - self.first_output].tobytes()


class Store:
    """The rows, parents and hash table of a packed space, which grow and are repacked as needed."""

    def __init__(self, program: Program, layout: Layout, needs: Needs, options: Options) -> None:
        self.program, self.needs = program, needs
        self.other_arrays: Sequence[Any] = ()
        """The algorithm's columns and counts, whose `nbytes` count towards the memory limit."""
        self.options, self.workers = options, options.workers
        self.layout = self.new_layout = layout
        """The layouts of the rows and of the candidates. They differ until the rows are rebuilt."""
        self.size, self.places, self.room, self.capacity = 0, 3 * BATCH, 1 << 20, 2 * BATCH
        self.rows, self.parents = np.zeros((1, 1), np.int64), np.zeros(0, np.uint32)
        self.slots = np.zeros(1, np.uint32)
        self.stage = 0
        """The number of rows, at the start, that are left out of the slots. A `DiskSpace` uses them."""
        self.workspaces: list[Workspace] = []
        self.notes = Notes()
        """The search's notes, which count the time of compiling the table's operations."""
        self.kernels: dict[tuple[str, int, int, int], Library] = {}
        self.lock = threading.Lock()

    @property
    def limit(self) -> int:
        return self.options.memory_limit

    def workspace(self, worker: int = 0) -> Workspace:
        while len(self.workspaces) <= worker:
            self.workspaces.append(Workspace(self))
        return self.workspaces[worker]

    def on_table(self, step: str, registers: GraphRegisters, slot_bytes: int = 0) -> int:
        """Run an operation on the hash table. Its first use compiles it, and that is not search time."""
        key_words, row_words = (
            words * (words <= 2) for words in (self.layout.key_words, self.layout.row_words)
        )
        if (name := (step, slot_bytes or self.slots.itemsize, key_words, row_words)) not in self.kernels:
            with self.lock:
                began = perf_counter()
                self.kernels[name] = table_step(*name)
                self.notes.compiling += perf_counter() - began
        return self.kernels[name].call(step, registers)

    def sift(self, workspace: Workspace, edges_from: int) -> int:
        workspace.registers.counted_from = min(edges_from, MOST_STATES)
        return self.on_table("sift", workspace.registers)

    def slot_bytes(self) -> int:
        return 8 if self.new_layout.key_words == 1 and not self.needs.is_numbered else 4

    def bytes_at(self, places: int) -> int:
        """The bytes that a full table of this many states takes."""
        row_bytes = 8 * self.new_layout.row_words + 4 * self.needs.parents
        return places * row_bytes + slots_for(places) * self.slot_bytes()

    def other_bytes(self) -> int:
        return sum(array.nbytes for array in self.other_arrays)

    def memory(self) -> int:
        in_use = self.size * (self.rows.strides[0] + 4 * self.needs.parents)
        return in_use + self.slots.nbytes * (self.places > 3 * BATCH)

    def require_room(self, size: int) -> None:
        if not self.options.has_room_for(needed := self.memory() + self.other_bytes() + size):
            raise out_of_memory(needed, self.limit)

    def make_room(self, status: int, registers: GraphRegisters) -> bool:
        """If the kernel stopped for want of room, give it more. The rows may then have to be rebuilt."""
        is_crowded = status < 0 and self.program.failure(status).reason is Reason.ROOM
        if status == ROW_TOO_SHORT:
            self.new_layout = self.new_layout.with_longer(bool(registers.misfit))
        elif status == FIELD_TOO_NARROW:
            self.new_layout = self.new_layout.with_room_for(registers.misfit, registers.misfit_number)
        elif status == FULL:
            self.capacity *= 4
            self.require_room(self.capacity * (8 * self.new_layout.row_words + CANDIDATE_BYTES))
        elif is_crowded and 12 * self.room * len(self.workspaces) < self.limit:
            self.room *= 4
        else:
            return False
        self.workspaces = []
        return True

    def grow(self) -> Work[None]:
        self.capacity = max(self.capacity, min(self.places, 2 * BATCH))
        leaps = self.places < 500_000 and self.options.has_room_for(self.bytes_at(4 * self.places))
        return self.rebuild(self.places * (4 if leaps else 2))

    def rebuild(self, places: int) -> Work[None]:
        """Move the states to a larger table, or to a new layout, a piece at a time."""
        self.places = self.affordable(places)
        self.slots, self.workspaces = np.zeros(1, np.uint32), []
        while (rows := (yield from self.moved_rows())) is None:
            self.places = self.affordable(self.places)
        parents = np.empty(1 + self.places * self.needs.parents, np.uint32)
        yield from self.copy_in_parallel(parents, self.parents[: self.size * self.needs.parents])
        self.rows, self.parents, self.layout = rows, parents, self.new_layout
        self.slots = aligned_zeros(slots_for(self.places), np.int64 if self.slot_bytes() == 8 else np.uint32)
        self.workspaces = []
        yield from self.index(self.size)

    def affordable(self, places: int) -> int:
        if places > MOST_STATES:
            raise Limit("memory", f"a compiled search holds at most {MOST_STATES:,} states")
        if self.size and not self.options.has_room_for(needed := self.bytes_at(places) + self.other_bytes()):
            raise out_of_memory(needed, self.limit)
        return places

    def shared(self, rows: range, work: Callable[[range, int, int], object]) -> Work[None]:
        """Call `work(some rows, worker, workers)` over all the rows, yielding between pieces."""
        workers = self.workers if len(rows) >= SHARED_FROM else 1
        self.workspace(workers - 1)
        for first in range(0, len(rows), step := 32 * BATCH * workers):
            in_phases(workers, partial(work, rows[first : first + step], workers=workers))  # type: ignore[call-arg]
            yield

    def index(self, count: int) -> Work[None]:
        """Put the first `count` rows, except those of the stage, in the slots."""
        return self.shared(range(self.stage, count), self.index_share)

    def index_share(self, numbers: range, worker: int, workers: int) -> None:
        firsts = np.arange(numbers.start, numbers.stop, BATCH)
        pieces = np.column_stack([firsts, np.minimum(BATCH, numbers.stop - firsts), firsts])
        self.on_table("claim", self.owner(worker, workers, self.slots, pieces))

    def owner(
        self, worker: int, workers: int, slots: NDArray[Any], pieces: NDArray[np.int64]
    ) -> GraphRegisters:
        """The registers with which a worker runs `claim` on its own share of these slots."""
        registers, blocks = copy(self.workspace(worker).registers), len(slots) // BLOCK
        registers.slots, registers.mask = address(slots), len(slots) - 1
        registers.pieces, registers.piece_count = address(pieces), len(pieces)
        registers.own_from, registers.own_to = (blocks * w // workers * BLOCK for w in (worker, worker + 1))
        return registers

    def copy_in_parallel(self, target: NDArray[Any], source: NDArray[Any]) -> Work[None]:
        def copy_share(some: range, worker: int, workers: int) -> None:
            share = slice(*(some.start + len(some) * w // workers for w in (worker, worker + 1)))
            target[share] = source[share]

        return self.shared(range(len(source)), copy_share)

    def moved_rows(self) -> Work[NDArray[np.int64] | None]:
        """Copy the rows to a new array. Return None if the new layout had to change on the way."""
        rows = np.empty((self.places + 2, self.new_layout.row_words), np.int64)
        if self.new_layout is self.layout:
            yield from self.copy_in_parallel(rows, self.rows[: self.size])
            return rows
        return rows if (yield from self.repack(self.rows, self.layout, rows[: self.size])) else None

    def repack(self, source: NDArray[np.int64], old: Layout, target: NDArray[np.int64]) -> Work[bool]:
        """Fill the target with rows in the new layout. Return False if that layout had to change."""
        new, moved = self.new_layout, 0
        mode = COPY if (old.state, old.key) == (new.state, new.key) else MIGRATE
        while moved < len(target) and self.new_layout is new:
            workspace = self.workspace()
            with workspace.reading(source, old.widths, old.key_words) as registers:
                status = workspace.search(mode, range(moved, len(target)))
            target[moved : registers.number] = workspace.candidates[: registers.number - moved]
            moved = registers.number
            if status != PAUSED and not self.make_room(status, registers):
                raise self.program.error_for(self.program.failure(status))
            yield
        return self.new_layout is new
