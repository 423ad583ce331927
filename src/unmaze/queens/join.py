"""Counting queens on an empty board by joining halves: the units of work, and the walk through them."""

from functools import lru_cache
from math import gcd

import numpy as np
from numpy.typing import NDArray

from ..native.arrays import aligned_zeros
from ..native.lanes import LANES
from ..runtime.tree import Position, Task, Walk
from .join_kernels import BLOCK, CHUNKS, KEY_BITS, MIDDLE_SHIFT, WEIGHT_SHIFT, Bench, join
from .kernels import PILE

SIZES = range(13, 25)
"""Below, backtracking is done sooner. Above, one unit would be too long a step."""
PART_BITS = {21: 4, 22: 5, 23: 7, 24: 8}
"""A long unit is cut into parts, by the tops' keys. Checkpoints depend on this and on `units`."""
BYTES_PER_HALF = 36


def most_halves(n: int) -> int:
    """A guess at the most halves of one unit. The bench grows if it is too low."""
    return int(200_000 * 2.6 ** (n - 20)) + 1000


def join_memory(n: int, workers: int) -> int:
    """Each thread may hold a few benches, and the units are picked from all sets of columns."""
    return 3 * workers * BYTES_PER_HALF * most_halves(n) + (12 << n - n % 2)


def column_sets(columns: list[int], count: int) -> NDArray[np.int64]:
    """Every set of `count` of these columns, as masks, in rising order."""
    picks = np.flatnonzero(np.bitwise_count(np.arange(1 << len(columns), dtype=np.uint32)) == count)
    return sum((picks >> at & 1) << col for at, col in enumerate(columns)) + np.zeros_like(picks)


@lru_cache(1)
def units(n: int) -> NDArray[np.int64]:
    """One unit for each family of solutions that symmetry makes alike, weighted by the family's size."""
    h = n // 2
    columns = [col for col in range(n) if col != h or n % 2 == 0]  # if n is odd, with a queen in the centre
    sets, every = column_sets(columns, h), sum(1 << col for col in columns)
    mirrored = sum((sets >> col & 1) << n - 1 - col for col in columns)
    images = np.stack([sets, mirrored, sets ^ every, mirrored ^ every])
    weights = 4 // np.count_nonzero(images == sets, axis=0)
    families = [(sets | h << MIDDLE_SHIFT | weights << WEIGHT_SHIFT)[sets == images.min(axis=0)]]
    for middle in range(h - 1) if n % 2 else ():
        sets = column_sets([col for col in columns if col != middle], h - 1)
        families.append(sets | 1 << h | middle << MIDDLE_SHIFT | 8 << WEIGHT_SHIFT)
    listed = np.concatenate(families)
    # Neighbours in the list are of like size. Scattered, any stretch of them is a fair sample.
    stride = next(
        step for step in range(len(listed) * 618 // 1000, 2 * len(listed) + 2) if gcd(step, len(listed)) == 1
    )
    return listed[np.arange(len(listed)) * stride % len(listed)]


def new_bench(n: int, capacity: int) -> Bench:
    capacity = (capacity | 2047) + 353  # rows a multiple of 4 kB apart would contend for the cache
    return Bench(
        piles=aligned_zeros(n // 2 * PILE, np.uint32),
        halves=np.empty(2 * capacity, np.uint32),
        sorted=np.empty((2, 2, capacity), np.uint32),
        rows=np.empty((CHUNKS, capacity), np.uint16),
        starts=np.zeros((2, (1 << KEY_BITS) + 2), np.int64),
        planes=aligned_zeros(2 * BLOCK, np.uint32),
        tables=aligned_zeros(CHUNKS * LANES << (n + 1) // 3, np.uint32),
        ready=np.array([-1, 0]),
    )


class JoinWalk(Walk):
    """The tree is flat: the root has a child for each part of each unit."""

    def __init__(self, n: int, listed: NDArray[np.int64], task: Task) -> None:
        super().__init__(task)
        self.n, self.units, self.part_bits = n, listed, PART_BITS.get(n, 0)
        self.width = len(listed) << self.part_bits
        self.at, self.stop = (*task.first, 0)[1], min((*task.stop, self.width)[1], self.width)
        self.bench = new_bench(n, most_halves(n))

    def advance(self, budget: int) -> None:
        self.at, found, nodes, had_room = join(
            self.n, self.units, self.part_bits, self.at, self.stop, budget, self.bench
        )
        self.found, self.nodes, self.done = self.found + found, self.nodes + nodes, self.at >= self.stop
        if not had_room:
            self.bench = new_bench(self.n, len(self.bench.halves))

    def position(self) -> Position:
        return Position((0, self.at), (1, self.width))
