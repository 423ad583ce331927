"""Threads that expand a stretch of states together, and number their children just as one thread would.

    gather   each thread takes the next few states, expands them, and drops the children that the table has.
             What is left is a *piece* of `found`. Pieces are then sorted by their first parents.
    claim    each thread owns some blocks of a scratch table, and flags the first of equal children there
    place    each thread copies the flagged rows of some pieces to the end of the store
    index    each thread owns some blocks of the table, and puts the new rows in them

A `KeyTable` holds no row numbers, so if it has room the children claim their slots directly in it.
No two threads write to one word, and none takes a lock for a state.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from threading import Lock
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ...compiler.marshalling.arrays import address, aligned_zeros
from ...runtime.threads import in_phases
from ..space import Work
from .counts import EdgeArrays
from .expander import PAUSED, TEST, GraphRegisters
from .store import BATCH, Store, Workspace, slots_for

ROUND_SECONDS = 0.06
QUOTA = 1 << 16
"""A round (one call of `ThreadPool.expand`) ends once it has kept this many children for each thread."""


class FoundRows(NamedTuple):
    """A piece of `ThreadPool.found`: the children kept from one range of parents."""

    parents: range
    first: int
    """The index in `found` of the piece's first row."""
    length: int


class ThreadPool:
    """Shares the expansion and the goal tests of a packed space among threads."""

    def __init__(self, store: Store, workers: int) -> None:
        self.store, self.workers, self.lock = store, workers, Lock()
        self.strides: dict[int, int] = {}
        """For each mode, how many states make a batch."""
        self.found, self.scratch = np.zeros((0, 0), np.int64), np.zeros(0, np.uint32)

    def distribute(self, mode: int, numbers: range, keep: Callable[[range, Workspace], bool]) -> int:
        """Search batches of the states until `keep` returns False. Return the first state not reached."""
        workspaces = [*map(self.store.workspace, range(self.workers))]
        deadline = perf_counter() + ROUND_SECONDS
        following, end = numbers.start, numbers.stop

        def work(worker: int) -> None:
            nonlocal following, end
            workspace, registers = workspaces[worker], workspaces[worker].registers
            while True:
                with self.lock:
                    stride = self.strides.get(mode, 64)
                    left, following = range(following, min(following + stride, end)), following + stride
                if not left:
                    return
                while left:
                    status, reached = workspace.search(mode, left), registers.number
                    if reached < left.stop and status == PAUSED:
                        self.strides[mode] = 1 + (reached - left.start) * 3 // 4
                    elif len(left) == stride and 2 * registers.count < BATCH:
                        self.strides[mode] = min(stride + 1 + stride // 4, 4 * BATCH)
                    wants_more = keep(range(left.start, reached), workspace)
                    left = range(reached, left.stop)
                    if status != PAUSED or not wants_more or perf_counter() > deadline:
                        with self.lock:
                            end = min(end, reached if left else following)
                        return

        in_phases(self.workers, work)
        return end

    def goals(self, numbers: range, most: int) -> tuple[int, list[int]]:
        found: list[int] = []

        def keep(tested: range, workspace: Workspace) -> bool:
            found.extend(workspace.sources[: workspace.registers.count].tolist())
            return len(found) < most

        reached = self.distribute(TEST, numbers, keep)
        return reached, sorted(number for number in found if number < reached)[:most]

    def expand(
        self, mode: int, numbers: range, edges_from: int, nodes_left: int
    ) -> Work[tuple[int, list[EdgeArrays]]]:
        """Expand one round, which finds at most `nodes_left` children, plus a batch for each thread."""
        store = self.store
        reached, pieces = self.gather(mode, numbers, edges_from, nodes_left)
        is_direct = store.slots.itemsize == 8 and store.size + self.filled <= store.places
        table = np.array([(piece.first, piece.length, 0) for piece in pieces], np.int64).reshape(-1, 3)
        new = self.claim(table, is_direct)
        if store.needs.edges and edges_from < store.size:
            new = self.without_known(pieces)
        firsts = store.size + np.cumsum([0, *new])
        while firsts[-1] > store.places:
            yield from store.grow()
        return reached, self.place(pieces, firsts.tolist(), is_direct)

    def gather(
        self, mode: int, numbers: range, edges_from: int, nodes_left: int
    ) -> tuple[int, list[FoundRows]]:
        store, pieces, self.filled = self.store, list[FoundRows](), 0
        words = store.layout.row_words
        quota = min(QUOTA * self.workers, nodes_left, store.limit // 16 // (8 * words + 16))
        if self.found.shape[1] != words or len(self.found) < quota + self.workers * store.capacity:
            self.found = np.empty((length := quota + self.workers * store.capacity, words), np.int64)
            self.sources, self.flags = np.empty(length, np.uint32), np.empty(length, np.uint8)

        def keep(parents: range, workspace: Workspace) -> bool:
            count = store.sift(workspace, edges_from)
            with self.lock:
                first, self.filled = self.filled, self.filled + count
                pieces.append(FoundRows(parents, first, count))
            self.found[first : first + count] = workspace.candidates[:count]
            self.sources[first : first + count] = workspace.sources[:count]
            return self.filled < quota

        reached = self.distribute(mode, numbers, keep)
        kept = [piece for piece in pieces if piece.length and piece.parents.stop <= reached]
        return reached, sorted(kept, key=lambda piece: piece.parents.start)

    def claim(self, pieces: np.ndarray, is_direct: bool) -> np.ndarray:
        """Flag the first of equal children, and return how many are flagged in each piece."""
        store, length = self.store, 0 if is_direct else slots_for(self.filled + 1)
        if len(self.scratch) < length:
            self.scratch = aligned_zeros(length, np.uint32)
        slots = store.slots if is_direct else self.scratch[:length]
        tables = [pieces.copy() for _ in range(self.workers)]

        def work(worker: int) -> None:
            registers = store.owner(worker, self.workers, slots, tables[worker])
            self.scratch[:length][registers.own_from : registers.own_to] = 0
            registers.rows, registers.flags = address(self.found), address(self.flags)
            store.on_table("claim", registers, slots.itemsize)

        in_phases(self.workers, work)
        new: np.ndarray = sum(table[:, 2] for table in tables)  # type: ignore[assignment]
        return new

    def own_pieces(self, pieces: list[FoundRows], worker: int) -> Iterator[tuple[int, GraphRegisters]]:
        """Yield the index of each of a worker's pieces, and registers that have its rows as candidates."""
        registers, row_bytes = copy(self.store.workspace(worker).registers), self.found.strides[0]
        found, sources, flags = address(self.found), address(self.sources), address(self.flags)
        for at in range(worker, len(pieces), self.workers):
            _, first, registers.count = pieces[at]
            registers.candidates = found + first * row_bytes
            registers.sources, registers.flags = sources + 4 * first, flags + first
            yield at, registers

    def find(self, pieces: list[FoundRows], numbers: np.ndarray, worker: int) -> None:
        """Look up a worker's pieces in the table, and write each child's number, or -1, in `numbers`."""
        for at, registers in self.own_pieces(pieces, worker):
            registers.hashes = address(numbers[pieces[at].first :])
            self.store.on_table("find", registers)

    def without_known(self, pieces: list[FoundRows]) -> np.ndarray:
        """Unflag the children that the table has, which were kept for their edges. Count the rest again."""
        numbers, flags = np.empty(self.filled, np.int64), self.flags[: self.filled]
        in_phases(self.workers, partial(self.find, pieces, numbers))
        flags &= numbers < 0
        return np.array([np.count_nonzero(flags[at : at + length]) for _, at, length in pieces], np.int64)

    def place(self, pieces: list[FoundRows], firsts: list[int], is_direct: bool) -> list[EdgeArrays]:
        store, has_edges = self.store, self.store.needs.edges
        store.workspace(self.workers - 1)  # growing drops the workspaces, and threads must not make them

        def place(worker: int) -> None:
            for at, registers in self.own_pieces(pieces, worker):
                registers.size = firsts[at]
                store.on_table("place", registers)

        index = partial(store.index_share, range(firsts[0], firsts[-1]), workers=self.workers)
        targets = np.empty(self.filled * has_edges, np.int64)
        find = partial(self.find, pieces, targets)
        in_phases(self.workers, place, *[index] * (not is_direct), *[find] * has_edges)
        store.size = firsts[-1]
        parts = (slice(first, first + length) for _, first, length in pieces if has_edges)
        return [EdgeArrays(self.sources[part], targets[part]) for part in parts]
