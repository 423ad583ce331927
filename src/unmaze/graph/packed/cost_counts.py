"""Counts of paths by their costs, for the states of a packed space. The costs are small integers."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ...compiler.marshalling.columns import Column
from ...errors import NotCompiled
from ..saved.counts import LIMB_BITS, LIMB_MASK, CountPage, whole_numbers
from .counts import PackedPathCounts
from .limbs import add_limbs, clear_limbs, move_limbs, prefetch_limbs

COST_LIMIT = 1 << 30
SPARSE, SMALL_SPAN, SMALL_BYTES = 64, 1 << 12, 1 << 26
"""Counts may take `SPARSE` times the room that their costs need; or more, within the other two limits."""
TOO_SPARSE = "the costs of the paths are too large, or too far apart, to count in an array"


class PackedCostCounts(PackedPathCounts):
    """The `CostCounts` of a packed space. Beside each count is a polynomial, with a term for each cost.

    terms            │ polynomial 0 │ polynomial 1 │ …   each has room for `span` counts of `width` limbs
    least, length    for each polynomial, the cost of its first term, and the number of its terms

    No term exceeds the whole count, so no carry leaves a term, and polynomials are added as long integers.
    """

    def __init__(self, column: Callable[..., Column]) -> None:
        super().__init__(column)
        self.terms, self.least, self.length = column(is_narrow=False), column(), column()
        self.span, self.wanted_span = column(1), column(1)

    def begin(self, states: int, ones: Iterable[int]) -> None:
        super().begin(states, ones)
        counts = self.limbs.rows[: len(self.limbs)]
        self.terms.replace(counts.copy(), len(counts))
        self.least.replace(np.zeros((len(counts), 1), np.int32), len(counts))
        self.length.replace(counts.astype(np.int32), len(counts))
        self.span[0] = 1

    def accepts(self, price: Any) -> bool:
        return type(price) is int and price < COST_LIMIT

    def stored(self, price: Any) -> int:
        return int(price)

    def needs_span(self, target: int, source: int, price: Any) -> bool:
        if not self.slot[target]:
            self.slot[target] = self.free.pop()
        ours, theirs, width = self.slot[target], self.slot[source], self.width[0]
        least, length = self.least[ours], self.length[ours]
        prefetch_limbs(self.terms, theirs * self.span[0] * width, self.length[theirs] * width)
        low = self.least[theirs] + int(price)
        high = low + self.length[theirs]
        if length and least <= low and high <= least + length:
            return False
        if length:
            low, high = min(low, least), max(high, least + length)
        if high - low > self.span[0] or high >= COST_LIMIT:
            self.wanted_span[0] = high - low if high < COST_LIMIT else COST_LIMIT
            return True
        if length and low < least:
            at, shift = ours * self.span[0] * width, (least - low) * width
            move_limbs(self.terms, at + shift, at, length * width)
            clear_limbs(self.terms, at, shift)
        self.least[ours], self.length[ours] = low, high - low
        return False

    def add_priced(self, target: int, source: int, price: Any) -> None:
        ours, theirs, width, span = self.slot[target], self.slot[source], self.width[0], self.span[0]
        self.add_to(ours, source)
        at = ours * span + self.least[theirs] + int(price) - self.least[ours]
        add_limbs(self.terms, at * width, theirs * span * width, self.length[theirs] * width)

    def release(self, number: int) -> None:
        slot, width = self.slot[number], self.width[0]
        clear_limbs(self.terms, slot * self.span[0] * width, self.length[slot] * width)
        self.length[slot] = 0
        PackedPathCounts.release(self, number)

    def polynomials(self) -> Any:
        return self.terms.rows[: len(self.terms)].reshape(len(self.least), self.span[0], -1)

    def growth(self) -> int:
        return 2 * self.terms.nbytes

    def enlarge(self) -> None:
        if self.wanted_span[0] > self.span[0]:
            self.widen(self.wanted_span[0], int(self.polynomials().any(2).sum(1).max()))
        else:
            super().enlarge()
            self.lay_out_terms(self.span[0])

    def widen(self, span: int, most_terms: int) -> None:
        is_large = span > SMALL_SPAN or span * self.limbs.nbytes > SMALL_BYTES
        if span >= COST_LIMIT or (is_large and span > SPARSE * most_terms):
            raise NotCompiled(TOO_SPARSE)
        self.lay_out_terms(span + span // 2)

    def lay_out_terms(self, span: int) -> None:
        """Give the polynomials this span, and the number and the width of the whole counts."""
        old, slots = self.polynomials(), len(self.limbs) // self.width[0]
        new = np.zeros((slots, span, self.width[0]), np.int64)
        new[: old.shape[0], : old.shape[1], : old.shape[2]] = old
        self.terms.replace(new.reshape(-1, 1), new.size)
        self.span[0] = span
        for column in self.least, self.length:
            column.replace(np.pad(column.rows[: len(column)], [(0, slots - len(column)), (0, 0)]), slots)

    def by_cost(self, numbers: Sequence[int]) -> dict[Any, int]:
        page = self.page(numbers)
        assert page.costs is not None and page.indices is not None
        return dict(zip(page.costs, whole_numbers(sums(page.limbs, page.indices, len(page.costs)))))

    def release_all(self, numbers: Sequence[int]) -> None:
        slots = self.slots_of(numbers)
        self.polynomials()[slots] = self.length.rows[slots] = 0
        super().release_all(numbers)

    def most_at_once(self) -> int:
        return 1 + super().most_at_once() // int(self.span[0])

    def page(self, numbers: Sequence[int]) -> CountPage:
        slots = self.slots_of(numbers)
        terms = self.polynomials()[slots]
        owners, places = np.nonzero(is_used := terms.any(2))
        costs, indices = np.unique(self.least.rows[slots[owners], 0] + places, return_inverse=True)
        return CountPage(terms[owners, places], is_used.sum(1), costs.tolist(), indices)

    def append(self, page: CountPage) -> None:
        assert page.lengths is not None and page.costs is not None and page.indices is not None
        if not all(map(self.accepts, page.costs)):
            raise NotCompiled(TOO_SPARSE)
        states, costs = len(page.lengths), np.array(page.costs, np.int64)[page.indices]
        owners = np.repeat(np.arange(states), page.lengths)
        least, stop = np.full(states, COST_LIMIT), np.zeros(states, np.int64)
        np.minimum.at(least, owners, costs)
        np.maximum.at(stop, owners, costs + 1)
        least = np.minimum(least, stop)
        super().append(CountPage(sums(page.limbs, owners, states)))
        if len(self.terms) != len(self.limbs) * self.span[0]:
            self.lay_out_terms(self.span[0])
        if (span := int((stop - least).max())) > self.span[0]:
            self.widen(span, int(page.lengths.max()))
        slots, width = self.slots_of(range(len(self.slot) - states, len(self.slot))), self.width[0]
        self.least.rows[slots, 0], self.length.rows[slots, 0] = least, stop - least
        limbs = page.limbs[:, :width]
        self.polynomials()[slots[owners], costs - least[owners], : limbs.shape[1]] = limbs


def sums(limbs: Any, groups: Any, count: int) -> Any:
    """Add up the rows of limbs in each of so many groups. Half limbs are added, so that none overflows."""
    half = LIMB_BITS // 2
    low, high = np.zeros((2, count, limbs.shape[1] + 1), np.int64)
    np.add.at(low[:, :-1], groups, limbs & (1 << half) - 1)
    np.add.at(high[:, :-1], groups, limbs >> half)
    low += (high & (1 << half) - 1) << half
    for at in range(limbs.shape[1]):
        low[:, at + 1] += (high[:, at] >> half) + (low[:, at] >> LIMB_BITS)
    return low & LIMB_MASK
