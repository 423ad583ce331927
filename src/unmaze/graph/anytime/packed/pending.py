"""The children that wait to be admitted to a packed registry, in a table of fronts of their own."""

from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....compiler.marshalling.arrays import address, aligned_zeros
from ...packed.store import slots_for
from ..registry import LEAST_ROOM, room_for
from .expander import ESTIMATE, RANK
from .fronts import CHECKS, DOMINATED, REMOVES
from .store import NO_CUTOFF, Candidates, Cutoff, NodeStore


def best_of(numbers: NDArray[np.float64], width: int) -> tuple[NDArray[np.bool_], Cutoff]:
    """Mark the best `width` candidates by estimate, rank and place. Also give those of the next best."""
    estimates = np.ascontiguousarray(numbers[:, ESTIMATE])
    estimate = np.partition(estimates, width)[width]
    is_kept, tied = estimates < estimate, np.flatnonzero(estimates == estimate)
    wanted, ranks = width - np.count_nonzero(is_kept), numbers[tied, RANK]
    rank = np.partition(ranks, wanted)[wanted]
    is_kept[better := tied[ranks < rank]] = True
    is_kept[tied[ranks == rank][: wanted - len(better)]] = True
    return is_kept, (float(estimate), float(rank))


class Pending:
    """The pending children of one layer. The arrays are kept for the next."""

    def __init__(self, store: NodeStore, has_groups: bool) -> None:
        self.store, self.mode = store, (CHECKS | REMOVES) * has_groups
        self.allocate(0)

    def allocate(self, places: int) -> None:
        store, words = self.store, self.store.layout.row_words
        self.nbytes = 0
        if places:
            store.require_room(places * (8 * (words + store.words + 3) + 8) + 4 * slots_for(places))
        rows, numbers = np.empty((places, words), np.int64), np.empty((places, store.words + 3))
        self.nodes, self.links = (
            Candidates(rows, numbers, np.empty(places, np.uint32)),
            np.empty(places, np.uint32),
        )
        self.slots = aligned_zeros(slots_for(places), np.uint32)
        self.nbytes = sum(array.nbytes for array in (*self.nodes, self.links, self.slots))

    def begin(self, parents: int, width: int, ceiling: float | None) -> None:
        """Begin a layer, whose rows are in the store's present layout."""
        self.layout, self.width = self.store.layout, width
        self.cutoff: Cutoff = NO_CUTOFF if ceiling is None else (ceiling, -inf)
        self.dropped: float | None = None
        self.room = room_for(width)
        """How many more children may come before the next selection."""
        self.refill(None, min(self.room, 8 * parents + LEAST_ROOM))

    def refill(self, kept: Candidates | None, places: int) -> None:
        """Empty the table, with room for `places` children, and put back those that are `kept`."""
        if places > len(self.links) or self.nodes.rows.shape[1] != self.layout.row_words:
            self.allocate(places)
        self.places, self.table = places, self.store.table()
        table, slots, count = self.table, slots_for(places), len(kept.rows) if kept else 0
        table.rows, table.numbers, table.parents = self.nodes.addresses()
        table.links, table.slots, table.mask = address(self.links), address(self.slots), slots - 1
        self.slots[:slots], table.number_words = 0, self.store.words + 3
        if kept:
            arrays: Any = zip((*self.nodes, self.links), (*kept, 0))
            for array, values in arrays:
                array[:count] = values
            self.store.relink(table, self.nodes.rows[:count])
        table.size = count

    def take(self, found: Candidates) -> None:
        while len(found.rows):
            table, size = self.table, self.table.size
            table.places = min(self.places, size + self.room)
            found = found.at(slice(self.store.insert(table, found, self.mode, self.cutoff), None))
            self.room -= table.size - size
            if not self.room:
                kept = self.select()
                self.room = room_for(self.width) - len(kept.rows)
                self.refill(kept, self.places)
            elif table.size == self.places:
                self.refill(self.nodes.at(self.undominated()), min(2 * self.places, room_for(self.width)))

    def undominated(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.links[: self.table.size] != DOMINATED)

    def select(self) -> Candidates:
        """Copy out the best `width` children, in the order in which they came."""
        places = self.undominated()
        if len(places) > self.width:
            is_kept, self.cutoff = best_of(self.nodes.numbers.take(places, 0), self.width)
            places, self.dropped = places[is_kept], self.cutoff[0]
        return self.nodes.at(places)
