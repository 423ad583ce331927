"""The store of a `DiskSpace`. It stays within `memory`, and repacks the log when its layout changes."""

from functools import cache

import numpy as np

from ...compiler.program import Program
from ...runtime.options import Options
from ..space import Needs, Work
from .layout import Layout
from .log import Log, StoredArray
from .store import BATCH, MOST_STATES, Store
from .table import BLOCK

FEWEST = 2048


@cache
def rows_within(budget: int, row_bytes: int) -> int:
    """The most rows that fit in `budget` bytes with a hash table that is at most three quarters full."""
    tables = range(BLOCK.bit_length() + 1, MOST_STATES.bit_length())
    return max(min(3 << bits - 2, (budget - (4 << bits)) // row_bytes) for bits in tables)


class NoRoomToRepack(Exception):
    """Raised when the rows need a new layout, and there is no room for two copies of them."""


class Window(Store):
    """The part of a `DiskSpace` that is in memory."""

    def __init__(self, log: Log, program: Program, layout: Layout, needs: Needs, options: Options) -> None:
        super().__init__(program, layout, needs, options)
        self.log, self.count_bytes = log, 8 * needs.edges

    def most(self) -> int:
        """The number of rows that fit in memory, with their slots, beside what the threads use."""
        row_bytes = 8 * self.new_layout.row_words + 4 * self.needs.parents + self.count_bytes + 1
        return max(FEWEST, rows_within(self.limit * 7 // 8, row_bytes))

    def affordable(self, places: int) -> int:
        """The size to grow to. The last growth is large, so the old rows take at most half the memory."""
        most = self.most()
        if self.new_layout is not self.layout and self.size - self.stage > most // 2:
            raise NoRoomToRepack
        if places > self.places >= most:  # for one state with a great many children
            return places
        return max(most if 2 * places > most else places, self.size, 3 * BATCH)

    def moved_rows(self) -> Work[np.ndarray | None]:
        layout = self.new_layout
        if stale := [page for page in self.log.pages if page.layout is not layout]:
            self.log.file = self.log.new_file()
        for page in stale:
            old, rows = page.rows.read(), np.empty((len(page.numbers), layout.row_words), np.int64)
            if not (yield from self.repack(np.concatenate([old, old[:1], old[:1]]), page.layout, rows)):
                return None
            page.rows, page.layout = StoredArray(self.log.file, rows), layout
            page.parents = page.parents and StoredArray(self.log.file, page.parents.read())
        return (yield from super().moved_rows())
