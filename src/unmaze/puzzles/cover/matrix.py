"""An exact cover problem as NumPy arrays, and the dense and sparse forms that the kernels work on.

The form is chosen by what a node is expected to cost in each. Both count towards `memory`, as does each
thread's copy. With too little memory, the search takes the sparse form, and then a single thread.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...runtime.setup import Setup
from ..kernels.jit import Numbers
from ..kernels.lanes import LANES
from .table import Table, Times

Indices = NDArray[np.int32]
Bits = NDArray[np.uint32]

MOST_DENSE = 1 << 14
"""The most options or items for the dense form, which needs a bit for each pair of options."""
AT_ONCE = 1 << 12
BYTES_PER_ENTRY, BYTES_PER_OPTION = 60, 30
"""The memory that the matrix and its sparse form take while they are built."""
GROUP = 8
"""The sparse form caches the best item in each group of 2**GROUP items, so that it need not scan them all."""


class Dense(NamedTuple):
    """The matrix as bitsets of options. Each level keeps only the nonzero words of its set of live options.

    holders[word, item]   │ item 0 │ item 1 │ … │    so one vector counts the options of many items
    """

    holders: Bits
    compatible: Bits
    """For each option, those that may be chosen with it."""
    weights: Indices
    """For each option, how many primary items it has."""
    words: Bits
    places: Indices
    """For each level: `words` has the nonzero words of its bitset, and `places` has their indices in it."""
    sizes: Indices
    """For each level: the number of those words, and of primary items not yet covered."""


class Sparse(NamedTuple):
    """The matrix as Knuth's dancing cells. An *entry* is one item of one option. Live entries come first:

    cells   │ item 0: live live live · dead dead │ item 1: live · dead dead │ …
    """

    option_starts: Indices
    entries: Indices
    """For each entry: its item, its option, its colour, and where it now is in `cells`."""
    cells: Indices
    items: Indices
    """For each item: where its cells start, how many are live, and whether it needs no cover."""
    trail: Indices
    """The number of options that are ruled out, followed by those options in order."""
    marks: Indices
    """For each level, the length of the trail when the level began."""
    best: Numbers
    """For each group of primary items: the minimum of (live options, item), or -1 if that is out of date."""
    weights: Indices
    """For each option, how many primary items it has."""
    uncovered: Indices
    """For each level, how many primary items its option leaves to cover."""


class Multiplicities(NamedTuple):
    """The counts for a search with multiplicities, which it keeps beside the dense or the sparse form.

    The last primary item is a dummy that every option holds. The search branches on it when no other item
    needs more options.
    """

    need: Indices
    """For each primary item, how many more options must hold it. It is below 0 once more than enough do."""
    slack: Indices
    """For each primary item, its most minus its least. The item is full when `need + slack` is 0."""
    is_shared: NDArray[np.bool_]
    """For each primary item, whether its most is other than 1."""
    starts: Indices
    members: Indices
    """The primary items of each option, without the dummy. `starts` says where each option's begin."""
    totals: Numbers
    """For each level: the sum of the positive needs, the room left in all items, and the item branched on."""


@dataclass(frozen=True)
class Matrix:
    """A problem's entries, sorted by option. Primary items have the lowest numbers. Colour 0 is no colour."""

    items: Indices
    options: Indices
    colours: Indices
    option_count: int
    primary_count: int
    times: Indices | None = None
    """The least and the most for each primary item, as two rows; or None without multiplicities."""

    @classmethod
    def of(cls, table: Table) -> Self:
        options = np.repeat(np.arange(table.option_count, dtype=np.int32), np.diff(table.starts))
        items, colours = np.asarray(table.entries, np.int32), np.asarray(table.colours, np.int32)
        matrix = cls(items, options, colours, table.option_count, table.primary_count)
        return matrix.with_times(table.times) if table.times else matrix

    def with_times(self, given: dict[int, Times]) -> Self:
        """Add the dummy item of `Multiplicities`, and empty the options that can never be chosen."""
        extra, times = self.primary_count, np.ones((self.primary_count + 1, 2), np.int32)
        times[[*given]], times[extra] = np.minimum([*given.values()], self.option_count + 1), 0
        is_useful = self.weights() > 0
        is_useful[self.options[np.isin(self.items, np.flatnonzero(times[:extra, 1] == 0))]] = False
        kept, useful = is_useful[self.options], np.flatnonzero(is_useful)
        items, options, colours = self.items[kept], self.options[kept], self.colours[kept]
        places = np.searchsorted(options, useful)
        return replace(
            self,
            items=np.insert(items + (items >= extra), places, extra),
            options=np.insert(options, places, useful),
            colours=np.insert(colours, places, 0),
            primary_count=extra + 1,
            times=times.T.copy(),
        )

    @property
    def deepest(self) -> int:
        return min(self.option_count, self.primary_count if self.times is None else int(self.times[1].sum()))

    @property
    def is_best_dense(self) -> bool:
        """Whether dense is quicker. Its nodes cost a vector per 32 options and 16 items, whatever is live."""
        covered = max(1, int(np.count_nonzero(self.items < self.primary_count)))
        needed = self.primary_count if self.times is None else int(self.times[0].sum())
        depth = max(1, needed * self.option_count / covered)
        vectors = (self.option_count // 32 + 1) * (self.primary_count // 16 + 1)
        return (
            max(self.option_count, self.primary_count) <= MOST_DENSE
            and vectors < 6 * len(self.items) / depth + 30
        )

    def bytes_to_build(self, is_dense: bool) -> int:
        """An estimate of the peak memory for the matrix and one of its forms, while that is built."""
        own = BYTES_PER_ENTRY * len(self.items) + BYTES_PER_OPTION * self.option_count
        if not is_dense:
            return own
        coloured = len(np.unique(self.items.astype(np.int64) << 32 | self.colours))
        masks = 3 * (self.option_count + self.primary_count) + 2 * (coloured + self.deepest)
        return own + masks * (self.option_count // 8 + 50)

    def starts(self, options: Indices) -> Indices:
        """The index at which each option's entries begin, followed by the end of the last option's."""
        return np.bincount(options + 1, minlength=self.option_count + 1).cumsum(dtype=np.int32)

    def entries(self, setup: Setup) -> Iterator[tuple[int, int, int]]:
        for first in range(0, len(self.items), AT_ONCE):
            setup.check()
            arrays = self.items, self.options, self.colours
            yield from zip(*(array[first : first + AT_ONCE].tolist() for array in arrays))

    def weights(self) -> Indices:
        primary = self.options[self.items < self.primary_count]
        return np.bincount(primary, minlength=self.option_count).astype(np.int32)

    def dense(self, setup: Setup) -> Dense:
        words = self.option_count // 32 + 1

        def as_words(masks: list[int]) -> Bits:
            data = bytearray().join(mask.to_bytes(4 * words, "little") for mask in masks)
            return np.frombuffer(data, "<u4").reshape(len(masks), words)

        holders: defaultdict[int, int] = defaultdict(int)
        sharers: defaultdict[tuple[int, int], int] = defaultdict(int)
        for item, option, colour in self.entries(setup):
            holders[item] |= 1 << option
            sharers[item, colour] |= bool(colour) << option
        everything = (1 << self.option_count) - 1
        compatible = [everything] * self.option_count
        shared = set() if self.times is None else {*np.flatnonzero(self.times[1] != 1).tolist()}
        for item, option, colour in self.entries(setup):
            if item not in shared:
                compatible[option] &= ~holders[item] | sharers[item, colour]
        columns = as_words(
            [
                holders[item] * (item < self.primary_count)
                for item in range(self.primary_count + -self.primary_count % LANES)
            ]
        )
        levels = np.zeros((self.deepest + 2, words + 1), np.uint32)
        levels[0, :words] = as_words([everything])[0]
        places, sizes = np.zeros(levels.shape, np.int32), np.zeros((len(levels), 2), np.int32)
        places[0], sizes[0] = range(words + 1), (words, self.primary_count)
        return Dense(columns.T.copy(), as_words(compatible), self.weights(), levels, places, sizes)

    def sparse(self, setup: Setup) -> Sparse:
        item_count = max(self.primary_count, int(self.items.max(initial=0)) + 1)
        numbers = np.arange(len(self.items), dtype=np.int32)
        cells = np.sort(self.items.astype(np.int64) << 32 | numbers).astype(np.int32)  # quicker than argsort
        setup.check()
        entries = np.stack([self.items, self.options, self.colours, numbers], axis=1)
        entries[cells, -1] = numbers
        setup.check()
        live = np.bincount(self.items, minlength=item_count)
        items = np.stack([np.cumsum(live) - live, live, np.arange(item_count) >= self.primary_count], axis=1)
        starts = self.starts(self.options)
        trail, marks = np.zeros(self.option_count + 1, np.int32), np.zeros(self.deepest + 2, np.int32)
        best = np.full((self.primary_count >> GROUP) + 1, -1, np.int64)
        uncovered = np.full_like(marks, self.primary_count)
        return Sparse(
            starts, entries, cells, items.astype(np.int32), trail, marks, best, self.weights(), uncovered
        )

    def needs(self) -> Multiplicities:
        assert self.times is not None
        least, most = self.times
        need = np.pad(least, (0, -len(least) % LANES))
        slack = np.append(most[:-1] - least[:-1], np.int32(1))
        is_member = self.items < self.primary_count - 1
        totals = np.zeros((self.deepest + 2, 3), np.int64)
        totals[0, :2] = least.sum(), most.sum()
        starts = self.starts(self.options[is_member])
        return Multiplicities(need, slack, most != 1, starts, self.items[is_member], totals)
