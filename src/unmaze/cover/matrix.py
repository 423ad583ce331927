"""An exact cover problem as arrays, and the two forms in which the kernel can hold it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..native.lanes import LANES

Indices = NDArray[np.int32]
Bits = NDArray[np.uint32]

MOST_DENSE = 1 << 14
"""The dense form has a bit for each pair of options."""
GROUP = 8
"""The sparse form keeps the best item of each 2**GROUP, so that it need not look at all."""


class Dense(NamedTuple):
    """A bit for each option. A level lists the words, other than 0, of the options still possible.

    holders[word, item]   │ item 0 │ item 1 │ … │    so one vector counts the options of many items
    """

    holders: Bits
    compatible: Bits
    """For each option, those that may be chosen with it."""
    weights: Indices
    """For each option, how many primary items it has."""
    words: Bits
    places: Indices
    """With `words`, for each level: each word that is not 0, and where it belongs."""
    sizes: Indices
    """For each level: the number of those words, and of primary items not yet covered."""


class Sparse(NamedTuple):
    """Knuth's dancing cells. An *entry* is one item of one option, and each item has its live ones first:

    cells   │ item 0: live live live · dead dead │ item 1: live · dead dead │ …
    """

    option_starts: Indices
    entries: Indices
    """For each entry: its item, its option, its colour, and where it now is in `cells`."""
    cells: Indices
    items: Indices
    """For each item: where its cells start, how many are live, and whether it needs no cover."""
    trail: Indices
    """How many options are ruled out, and then which, in order."""
    marks: Indices
    """For each level, how many were when it began."""
    best: NDArray[np.int64]
    """For each group of primary items: the least of (live options, item), or -1 if that is out of date."""
    weights: Indices
    """For each option, how many primary items it has."""
    uncovered: Indices
    """For each level, how many primary items its option leaves to cover."""


@dataclass(frozen=True)
class Matrix:
    """The entries, sorted by item. Primary items come first, and a colour of 0 is none."""

    items: Indices
    options: Indices
    colours: Indices
    option_count: int
    primary_count: int

    @classmethod
    def of_columns(
        cls, columns: Iterable[tuple[list[int], list[int]]], option_count: int, primary_count: int
    ) -> Self:
        lengths, options, colours = [], [], []
        for holders, their_colours in columns:
            lengths.append(len(holders))
            options += holders
            colours += their_colours
        items = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        return cls(
            items, np.array(options, np.int32), np.array(colours, np.int32), option_count, primary_count
        )

    @property
    def deepest(self) -> int:
        return min(self.option_count, self.primary_count)

    @property
    def is_best_dense(self) -> bool:
        """A dense node costs a vector for every 32 options and 16 items; a sparse one, what it rules out."""
        covered = max(1, int(np.count_nonzero(self.items < self.primary_count)))
        depth = max(1, self.primary_count * self.option_count / covered)
        vectors = (self.option_count // 32 + 1) * (self.primary_count // 16 + 1)
        return (
            max(self.option_count, self.primary_count) <= MOST_DENSE
            and vectors < 6 * len(self.items) / depth + 30
        )

    def weights(self) -> Indices:
        primary = self.options[self.items < self.primary_count]
        return np.bincount(primary, minlength=self.option_count).astype(np.int32)

    def dense(self) -> Dense:
        words = self.option_count // 32 + 1

        def as_words(masks: list[int]) -> Bits:
            data = bytearray().join(mask.to_bytes(4 * words, "little") for mask in masks)
            return np.frombuffer(data, "<u4").reshape(len(masks), words)

        entries = [*zip(self.items.tolist(), self.options.tolist(), self.colours.tolist())]
        holders: defaultdict[int, int] = defaultdict(int)
        sharers: defaultdict[tuple[int, int], int] = defaultdict(int)
        for item, option, colour in entries:
            holders[item] |= 1 << option
            sharers[item, colour] |= bool(colour) << option
        everything = (1 << self.option_count) - 1
        compatible = [everything] * self.option_count
        for item, option, colour in entries:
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

    def sparse(self) -> Sparse:
        item_count = max(self.primary_count, int(self.items.max(initial=0)) + 1)
        where = np.argsort(self.options, kind="stable").astype(np.int32)
        entries = np.stack([self.items[where], self.options[where], self.colours[where], where], axis=1)
        cells = np.empty_like(where)
        cells[where] = np.arange(len(where))
        live = np.bincount(self.items, minlength=item_count)
        items = np.stack([np.cumsum(live) - live, live, np.arange(item_count) >= self.primary_count], axis=1)
        starts = np.searchsorted(entries[:, 1], np.arange(self.option_count + 1)).astype(np.int32)
        trail, marks = np.zeros(self.option_count + 1, np.int32), np.zeros(self.deepest + 2, np.int32)
        best = np.full((self.primary_count >> GROUP) + 1, -1, np.int64)
        uncovered = np.full_like(marks, self.primary_count)
        return Sparse(
            starts, entries, cells, items.astype(np.int32), trail, marks, best, self.weights(), uncovered
        )
