"""Counts of any size, for the states of a packed space."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiler.marshalling.columns import Column
from ..saved.counts import LIMB_BITS, CountPage, whole_numbers
from .limbs import add_limbs

TOTAL = 1
LIMBS_AT_ONCE = 1 << 18


class PackedPathCounts:
    """The `PathCounts` of a packed space. Only nonzero counts take room, so they stay in the CPU's cache.

    slot     for each state, the number of its count; count 0 is always 0, and count 1 is a running total
    limbs    │ count 0 │ count 1 │ …    each is `width` limbs (digits of 62 bits), the lowest first
    free     the numbers of the counts that are not in use, which are 0
    """

    def __init__(self, column: Callable[..., Column]) -> None:
        self.slot, self.limbs = column(1), column(is_narrow=False)
        self.free, self.width = column(), column(1)

    def begin(self, states: int, ones: Iterable[int]) -> None:
        numbers = np.fromiter(ones, np.int64)
        self.slot.replace(np.zeros((states, 1), np.int32), states)
        self.free.replace(self.free.rows, 0)
        self.slot.rows[numbers, 0] = np.arange(len(numbers)) + 2
        self.lay_out(np.array([0, 0] + [1] * len(numbers))[:, None], 1)

    def states(self) -> int:
        return len(self.slot)

    def extend(self, states: int) -> None:
        while len(self.slot) < states:
            self.slot.append(self.free.pop())

    def needs_room(self, source: int, targets: int) -> bool:
        """Whether `enlarge` must come first: too few counts are free, or a sum could overflow."""
        return len(self.free) < targets or self.limbs[(self.slot[source] + 1) * self.width[0] - 1] >> 30 > 0

    def growth(self) -> int:
        return 0

    def enlarge(self) -> None:
        counts = self.table()
        if (counts[:, -1] >> 30).any():
            self.lay_out(np.pad(counts, [(0, 0), (0, 1 + self.width[0] // 4)]), 0)
        else:
            self.lay_out(counts, len(counts))

    def lay_out(self, counts: NDArray[np.int64], more: int) -> None:
        free = np.concatenate([len(counts) + np.arange(more), self.free.rows[: len(self.free), 0]])
        self.free.replace(np.resize(free, len(counts) + more).astype(np.int32)[:, None], len(free))
        limbs = np.pad(counts, [(0, more), (0, 0)]).reshape(-1, 1)
        self.limbs.replace(limbs, len(limbs))
        self.width[0] = counts.shape[1]

    def add(self, target: int, source: int) -> None:
        if not self.slot[target]:
            self.slot[target] = self.free.pop()
        self.add_to(self.slot[target], source)

    def add_to(self, slot: int, source: int) -> None:
        width = self.width[0]
        add_limbs(self.limbs, slot * width, self.slot[source] * width, width)

    def add_to_total(self, source: int) -> None:
        self.add_to(TOTAL, source)

    def release(self, number: int) -> None:
        slot, width = self.slot[number], self.width[0]
        for at in range(width):
            self.limbs[slot * width + at] = 0
        self.free.append(slot)

    def get(self, number: int) -> int:
        return whole_number(self.limbs_in(self.slot[number]))

    def slots_of(self, numbers: Sequence[int]) -> NDArray[np.int32]:
        """The slots of these states. One that has not been given a count yet has the slot 0."""
        is_range = isinstance(numbers, range)
        chosen = np.arange(numbers[0], numbers[-1] + 1) if is_range else np.array(numbers, np.int64)
        return np.where(chosen < len(self.slot), self.slot.rows[:, 0].take(chosen, mode="clip"), 0)

    def table(self) -> NDArray[np.int64]:
        rows: NDArray[np.int64] = self.limbs.rows[: len(self.limbs)].reshape(-1, self.width[0])
        return rows

    def of(self, numbers: Sequence[int]) -> list[int]:
        return whole_numbers(self.table()[self.slots_of(numbers)])

    def release_all(self, numbers: Sequence[int]) -> None:
        free, slots = self.free, self.slots_of(numbers)
        self.table()[slots] = 0
        free.reserve(len(slots))
        free.rows[len(free) : len(free) + len(slots), 0] = slots
        free.replace(free.rows, len(free) + len(slots))

    def most_at_once(self) -> int:
        return 1 + LIMBS_AT_ONCE // int(self.width[0])

    def page(self, numbers: Sequence[int]) -> CountPage:
        return CountPage(self.table()[self.slots_of(numbers)])

    def append(self, page: CountPage) -> None:
        states, free, slot = len(page.limbs), self.free, self.slot
        width = 1 + int(np.flatnonzero(page.limbs.any(0)).max(initial=0))
        if (wanted := width + bool((page.limbs[:, width - 1] >> 30).any())) > self.width[0]:
            self.lay_out(np.pad(self.table(), [(0, 0), (0, wanted - self.width[0])]), 0)
        if len(free) < states:
            self.lay_out(self.table(), max(states, len(self.table())))
        slots = free.rows[len(free) - states : len(free), 0]
        self.table()[slots, :width] = page.limbs[:, :width]
        slot.reserve(states)
        slot.rows[len(slot) : len(slot) + states, 0] = slots
        slot.replace(slot.rows, len(slot) + states)
        free.replace(free.rows, len(free) - states)

    def take_total(self) -> int:
        total, self.limbs_in(TOTAL)[:] = whole_number(self.limbs_in(TOTAL)), 0
        return total

    def limbs_in(self, slot: int) -> Any:
        return self.limbs.rows[slot * self.width[0] :][: self.width[0], 0]

    def forget(self, first: int, count: int) -> None:
        """Remove `count` states, starting at `first`. Their counts must already be released."""
        slots, size = self.slot.rows, len(self.slot)
        slots[first : size - count] = slots[first + count : size]
        self.slot.replace(slots, size - count)


def whole_number(limbs: NDArray[np.int64]) -> int:
    return sum(int(limbs[at]) << LIMB_BITS * at for at in np.flatnonzero(limbs).tolist())


class EdgeArrays(NamedTuple):
    """Edges, as two parallel arrays of state numbers."""

    sources: NDArray[np.uint32]
    targets: NDArray[np.int64]

    def first_into(self, targets: range) -> tuple[int, int] | None:
        hits = np.flatnonzero((targets.start <= self.targets) & (self.targets < targets.stop))
        return (int(self.sources[hits[0]]), int(self.targets[hits[0]])) if len(hits) else None


def added(counts: NDArray[Any], targets: NDArray[np.int64], amounts: NDArray[Any]) -> NDArray[Any]:
    """Add amounts to the counts at `targets`: in 64 bits while they surely fit, then as Python's integers."""
    are_words = counts.dtype != object and len(targets)
    if are_words and int(counts[targets].max()) + int(amounts.max()) * len(amounts) >= 2**63:
        counts = counts.astype(object)
    np.add.at(counts, targets, amounts.astype(counts.dtype, copy=False))
    return counts


class PackedLayerCounts:
    """The `LayerCounts` of a packed space, in a NumPy array."""

    def __init__(self, roots: int) -> None:
        self.first, self.counts = 0, np.ones(roots, np.int64)
        """The number of the layer's first state; and the count of each state from that one on."""

    @property
    def nbytes(self) -> int:
        return self.counts.nbytes

    def enter(self, layer: range) -> None:
        self.first, self.counts = layer.start, self.counts[layer.start - self.first :]

    def reach(self, stop: int) -> None:
        if len(self.counts) < stop - self.first:
            old, self.counts = self.counts, np.zeros(2 * (stop - self.first), self.counts.dtype)
            self.counts[: len(old)] = old

    def add_along(self, edges: EdgeArrays) -> None:
        if len(edges.sources):
            self.reach(int(edges.targets.max()) + 1)
            amounts = self.counts[edges.sources - self.first]
            self.counts = added(self.counts, edges.targets - self.first, amounts)

    def total(self, numbers: Iterable[int]) -> int:
        return sum(int(self.counts[number - self.first]) for number in numbers)

    def of(self, numbers: range) -> NDArray[Any]:
        self.reach(numbers.stop)
        return self.counts[numbers.start - self.first : numbers.stop - self.first]

    def put(self, first: int, counts: NDArray[Any]) -> None:
        self.counts = self.counts.astype(np.result_type(self.counts, counts), copy=False)
        self.of(range(first, first + len(counts)))[:] = counts


class KeptCounts:
    """The `LayerCounts` of a space that adds up the counts itself, since it renumbers its states."""

    def __init__(self, of: Callable[[range], NDArray[Any]], enter: Callable[[range], None]) -> None:
        self.of, self.enter = of, enter

    def add_along(self, edges: Any) -> None:
        raise AssertionError("its space gives no edges")

    def put(self, first: int, counts: Any) -> None:
        raise AssertionError("its space restores the counts")

    def total(self, numbers: list[int]) -> int:
        total, known, counts = 0, range(0), np.zeros(0)
        for number in numbers:
            if number not in known:
                counts = self.of(range(number, numbers[-1] + 1))
                known = range(number, number + len(counts))
            total += int(counts[number - known.start])
        return total
