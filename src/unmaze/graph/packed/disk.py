"""A packed space that goes on when memory is full, by delayed detection of duplicates (Stern and Dill, 1998).

    number   0 …                                │ … settled │ tentative …
             └ the log, on disk ────────────────┘└ the window, in memory ┘
    row                          │ stage        │ …

The window is an ordinary packed space, which knows nothing of the log. To *settle* is to read the log once,
and remove from the window whatever is in both. States of the log are expanded in the window's first rows,
the *stage*, a page at a time. So the disk is only read and written in order, and holds each state once.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiler.marshalling.arrays import address
from ...errors import Limit
from ...problem import Problem, State
from ...runtime.options import Options
from ...runtime.search import UNLIMITED
from ...runtime.threads import in_phases
from ..position import LayerPosition
from ..saved.names import Names
from ..saved.packets import Integers, Page
from ..space import Expansion, LayeredSpace, Needs, Work
from .counts import KeptCounts, added
from .log import Log, LogPage, StoredArray
from .serializer import PackedSerializer
from .space import PackedSpace
from .window import NoRoomToRepack, Window

PAGE_BYTES = 1 << 20
PAGES_AT_ONCE = 16
PIECE = 1 << 17
"""The number of rows that NumPy handles at a time, so that its copies stay small."""
LOG_RATIO, WIDE_LOG_RATIO = 8, 64
"""Settling waits until the log is at most this many times as large as the unsettled states.

`WIDE_LOG_RATIO` applies after a wait that wasted work, by expanding duplicates.
"""
WRAP = 1 << 32
"""The numbers of parents are stored modulo this."""


class DiskSpace(LayeredSpace):
    """A layered space that keeps its newest states in memory, and the rest in a log on disk."""

    engine = "native"
    store: Window

    def __init__(self, problem: Problem, options: Options, samples: list[State], names: Names | None) -> None:
        super().__init__(problem)
        assert options.disk
        self.log, self.workers = Log(options.disk), options.workers
        self.window = PackedSpace(problem, options, samples, partial(Window, self.log))
        self.notes, self.serializer = self.window.notes, names and PackedSerializer(self.window, names)
        self.staged: LogPage | None = None
        self.checked, self.ratio = 0, LOG_RATIO
        self.counts: Integers = np.zeros(0, np.int64)
        """The number of shortest paths to the state in each row."""

    def open(self, needs: Needs, roots: list[State]) -> None:
        self.needs, self.at = needs, needs.position or LayerPosition()
        self.window.open(replace(needs, numbers=True), roots)
        self.store = self.window.store  # type: ignore[assignment]

    def close(self) -> None:
        self.log.close()

    # Numbers and rows

    @property
    def offset(self) -> int:
        """The amount to add to a row of the window to get its state's number."""
        return len(self.log) - self.store.stage

    def __len__(self) -> int:
        return self.store.size + self.offset

    @property
    def settled(self) -> int:
        return self.checked if self.log.pages else len(self)

    @property
    def is_intact(self) -> bool:
        return self.window.is_intact and self.store.new_layout is self.store.layout

    def memory(self) -> int:
        return min(self.store.memory() + self.store.size * self.store.count_bytes, self.store.limit)

    def disk(self) -> int:
        return self.log.nbytes()

    def rows_of(self, numbers: range) -> range:
        """The rows of the first few of these states. A page of the log is read into the stage if needed."""
        if numbers.start >= len(self.log):
            return range(numbers.start - self.offset, numbers.stop - self.offset)
        page = self.log.pages[self.log.index(numbers.start)]
        first, length = page.numbers.start, len(page.numbers)
        if page is not self.staged:
            self.store.rows[:length], self.staged = page.rows.read(), page
            if page.parents:
                self.store.parents[:length] = page.parents.read()
            if page.counts:
                self.put_counts(0, page.counts.read())
        return range(numbers.start - first, min(numbers.stop - first, length))

    def row_of(self, number: int) -> int:
        return self.rows_of(range(number, number + 1)).start

    def add(self, states: list[State]) -> None:
        self.window.add(states)

    def states(self, numbers: Sequence[int]) -> list[State]:
        return [self.window.state(self.row_of(number)) for number in numbers]

    def parent(self, number: int) -> int:
        return number - (number - self.window.parent(self.row_of(number))) % WRAP

    def parents_in(self, rows: range, first: int) -> Integers:
        numbers = np.arange(first, first + len(rows))
        return numbers - (numbers - self.store.parents[rows.start : rows.stop]) % WRAP

    # Counts

    def layer_counts(self) -> KeptCounts:
        self.put_counts(0, np.ones(len(self), np.int64))
        return KeptCounts(self.counts_of, self.forget_counts)

    def counts_of(self, numbers: range) -> Integers:
        rows = self.rows_of(numbers)
        return self.all_counts()[rows.start : rows.stop]

    def all_counts(self) -> Integers:
        if len(self.counts) != self.store.places:
            old, self.counts = self.counts[: self.store.size], np.zeros(self.store.places, self.counts.dtype)
            self.counts[: len(old)] = old
        return self.counts

    def put_counts(self, row: int, counts: Integers) -> None:
        self.counts = self.all_counts().astype(np.result_type(self.counts, counts), copy=False)
        self.counts[row : row + len(counts)] = counts

    def forget_counts(self, layer: range) -> None:
        before = layer.start - sum(self.at.layers[-2:-1])
        self.counts[max(before - self.offset, self.store.stage) : max(layer.start - self.offset, 0)] = 0
        for page in self.log.pages[self.log.index(before) : self.log.index(layer.start)]:
            page.counts = None
        if self.counts.dtype == object and len(self) >= layer.stop:
            self.store.count_bytes = 48 + int(self.counts_of(layer)[0]).bit_length() // 7

    # Searching

    def goals(self, numbers: range, most: int = UNLIMITED) -> Work[list[int]]:
        found = list[int]()
        while numbers and len(found) < most:
            rows = self.rows_of(numbers)
            try:
                goals = yield from self.window.goals(rows, most - len(found))
            except NoRoomToRepack:
                yield from self.spill_and_repack()
                found, numbers = [], self.at.layer
                continue
            found, numbers = found + [row + numbers.start - rows.start for row in goals], numbers[len(rows) :]
        return found

    def expand(self, numbers: range, edges_from: int = UNLIMITED, is_backward: bool = False) -> Expansion:
        store, most = self.store, self.store.most()
        room = most - most // 16 - store.size
        is_at_limit = len(self) > self.full > self.settled + 1 and self.is_worth_settling(WIDE_LOG_RATIO)
        if (room <= most // 32 and store.size > store.stage) or is_at_limit:
            yield from self.spill()
            return 0, []
        if len(self) + most - numbers.start >= WRAP and self.needs.parents:
            raise Limit("disk", f"two layers of a search for a path hold at most {WRAP:,} states")
        rows, size = self.rows_of(numbers), store.size
        self.window.full = size + max(1, room if self.log.pages else min(room, self.full - size))
        try:
            count, found = yield from self.window.expand(rows, max(edges_from - self.offset, 0))
        except NoRoomToRepack:
            count, found = -1, []
        if self.needs.parents:
            store.parents[size : store.size] += (numbers.start - rows.start) % WRAP
        if count < 0:
            yield from self.spill_and_repack()
        edges: Any
        for edges in found * self.needs.edges:
            self.counts = added(self.all_counts(), edges.targets, self.counts[edges.sources])
        return max(count, 0), []

    def spill_and_repack(self) -> Work[None]:
        """Move the whole window to the log, and then adopt the new layout for which there was no room."""
        yield from self.spill(may_keep=False)
        yield from self.store.rebuild(self.store.places)

    # Settling

    def is_worth_settling(self, ratio: int) -> bool:
        return (len(self) - self.settled) * ratio >= len(self.log)

    def should_settle(self) -> bool:
        """Whether to settle now. A layer that is partly on disk must be settled before it is expanded.

        With keys, every layer must be settled, since states with one key may have different children.
        """
        is_needed = self.store.layout.key is not None or len(self.log) > self.at.layer.stop
        return is_needed or self.is_worth_settling(self.ratio)

    def settle(self) -> Work[None]:
        if self.settled < len(self):
            yield from self.spill()

    def spill(self, may_keep: bool = True) -> Work[None]:
        """Settle, and move the window to the log.

        The last layers stay in memory if they are small: when moves can be undone, children repeat only them.
        """
        if self.settled < len(self):
            yield from self.remove_duplicates()
        recent = self.at.layer.start - sum(self.at.layers[-2:-1])
        stays = may_keep and len(self.log) <= recent and len(self) - recent <= self.store.most() // 4
        yield from self.write_out(recent if stays else len(self))

    def remove_duplicates(self) -> Work[None]:
        is_old, pages = np.zeros(self.store.size, np.bool_), self.log.pages
        counted = self.log.index(self.at.layer.stop) if self.needs.edges else len(pages)
        workers = self.workers if len(self.log) >= PIECE else 1

        def mark_share(some: list[LogPage], worker: int) -> None:
            for page in some[worker::workers]:
                self.mark(page, is_old)

        self.store.workspace()
        for first in range(0, counted, step := PAGES_AT_ONCE * workers):
            in_phases(workers, partial(mark_share, pages[first : min(first + step, counted)]))
            yield
        file, totals = self.log.new_file(), list[StoredArray]()
        for page in pages[counted:]:
            totals.append(StoredArray(file, self.with_new_paths(page, *self.mark(page, is_old))))
            yield
        for page, counts in zip(pages[counted:], totals):
            page.counts, self.staged = counts, None
        self.compact(is_old)

    def mark(self, page: LogPage, is_old: NDArray[np.bool_]) -> tuple[Integers, Integers]:
        """Flag the window's rows that a page has too. Return indices in the page, and their rows or -1."""
        states = page.rows.read()
        indices, rows = np.empty(len(states), np.uint32), np.empty(len(states), np.int64)
        registers = copy(self.store.workspace().registers)
        registers.candidates, registers.count, registers.flags = address(states), len(states), address(is_old)
        registers.sources, registers.hashes = address(indices), address(rows)
        count = self.store.on_table("mark", registers)
        return indices[:count], rows[:count]

    def with_new_paths(self, page: LogPage, indices: Integers, rows: Integers) -> Integers:
        assert page.counts
        found = (rows >= 0) & (indices >= max(0, self.at.layer.stop - page.numbers.start))
        return added(page.counts.read(), indices[found], self.all_counts()[rows[found]])

    def compact(self, is_old: NDArray[np.bool_]) -> None:
        store, offset, size = self.store, self.offset, self.settled - self.offset
        removed = np.flatnonzero(is_old[: max(0, self.at.layer.stop - offset)]) + offset
        for first in range(size, store.size, PIECE):
            rows = range(first, min(first + PIECE, store.size))
            if len(removed) and self.needs.parents:
                parents = self.parents_in(rows, first + offset)
                store.parents[first : rows.stop] = parents - np.searchsorted(removed, parents)
            kept = first + np.flatnonzero(~is_old[first : rows.stop])
            for column in self.columns():
                column[size : size + len(kept)] = column.take(kept, 0)
            size += len(kept)
        self.shrink(size)
        self.at.remove(removed)  # type: ignore[arg-type]
        self.checked, self.ratio = len(self), WIDE_LOG_RATIO if len(removed) else LOG_RATIO

    def columns(self) -> Iterator[NDArray[Any]]:
        yield self.store.rows
        if self.needs.parents:
            yield self.store.parents
        if self.needs.edges:
            yield self.all_counts()

    def shrink(self, size: int) -> None:
        if self.needs.edges:
            self.all_counts()[size : self.store.size] = 0
        self.window.forgotten, self.store.size = self.window.forgotten + self.store.size - size, size

    def write_out(self, stop: int) -> Work[None]:
        """Move the states numbered below `stop` to the log. If the disk is full, nothing changes."""
        store, log, offset, file = self.store, self.log, self.offset, self.log.new_file()
        page_rows = min(PAGE_BYTES // store.rows.strides[0], min(store.most(), store.places) // 8)
        stage = store.stage or 1 + page_rows
        pages, size = list[LogPage](), len(self)
        for first in range(len(log), stop, stage):
            numbers = range(first, min(first + stage, stop))
            rows = slice(first - offset, numbers.stop - offset)
            parents = StoredArray(log.file, store.parents[rows]) if self.needs.parents else None
            has_counts = self.needs.edges and numbers.stop > self.at.layer.start
            counts = StoredArray(file, self.all_counts()[rows]) if has_counts else None
            states = StoredArray(log.file, store.rows[rows])
            pages.append(LogPage(numbers, store.layout, states, parents, counts))
            yield
        if pages:
            for column in self.columns():
                kept = column[stop - offset : store.size].copy()
                column[:stage], column[stage : stage + len(kept)] = column[0], kept
            self.shrink(stage + size - stop)
            log.pages += pages
            store.stage, self.checked, self.staged = stage, size, None
        store.slots[:] = 0
        yield from store.index(store.size)

    # For a checkpoint

    def page(self, numbers: range) -> Page:
        assert self.serializer
        rows = self.rows_of(numbers)
        packet = self.serializer.page(rows).packet
        parents = self.parents_in(rows[: packet.length], numbers.start) if self.needs.parents else None
        return Page(packet, parents)

    def restore(self, page: Page) -> Work[None]:
        """Add saved states. The window is kept under half full, so that it can be repacked."""
        assert self.serializer
        store = self.store
        for part in page.cut(range(0, page.packet.length, 1 + store.most() // 16), self.serializer.names):
            if store.size - store.stage > store.most() // 4:
                yield from self.write_out(len(self))
            row = store.size
            yield from self.serializer.restore(part._replace(counts=None))
            if part.counts is not None:
                self.put_counts(row, part.counts)
            self.checked = len(self)
