"""Splits the queens count into one subproblem for each set of columns that the top half may use.

On an even board this uses only four symmetries, but it makes each half only once, which suits small boards.
"""

from functools import lru_cache
from math import gcd

import numpy as np

from ..kernels.jit import Numbers
from .geometry import attacked_in
from .half_boards import DiagonalKey
from .subproblems import Batch, Subproblems

MIDDLE_SHIFT, WEIGHT_SHIFT = 32, 40
"""A subproblem is one word: the top half's columns, the middle row's column if n is odd, and a weight."""
KEY_BITS = {21: 4, 22: 5, 23: 7, 24: 8}
"""Only version 1 checkpoints use these sizes. They split a subproblem by a *key* of this many bits."""
KEY_DIAGONALS = [2, 6, 1, 5, 3, 7, 0, 4]
"""The diagonal for each bit of a key, highest first. 0 to 3 lean right, and 4 to 7 lean left."""
MOST_KEYS = {24: 32}
"""The most keys to count in one step, where all of a subproblem's keys would take too long."""


class ByColumnSet(Subproblems):
    scheme = "halves"

    def __init__(self, n: int) -> None:
        self.n, self.middle_rows, self.key_bits = n, n % 2, KEY_BITS.get(n, 0)
        self.memory = listing_memory(n)
        self.listed = listing(n)
        self.places = range(len(self.listed) << self.key_bits)
        self.boards = np.array([board_around(n, middle) for middle in range(n // 2 + 1)])
        self.is_bottom = -(np.arange(n) >= n // 2).astype(np.int64)

    def batch(self, first: int, stop: int) -> Batch:
        # Take an aligned power of two of keys, since one mask can select them by their high bits.
        keys = MOST_KEYS.get(self.n, 1 << self.key_bits)
        while first % keys or first + keys > stop:
            keys //= 2
        is_whole = keys == 1 << self.key_bits
        subproblems = self.listed[first >> self.key_bits :][: (stop - first) // keys if is_whole else 1]
        boards = self.boards[subproblems >> MIDDLE_SHIFT & 31]
        boards &= subproblems[:, None] ^ self.is_bottom
        return Batch(boards, subproblems >> WEIGHT_SHIFT, self.key(first, keys), keys)

    def key(self, first: int, keys: int) -> DiagonalKey:
        masks, values, h = [0, 0], [0, 0], self.n // 2
        for place, diagonal in zip(range(self.key_bits - 1, keys.bit_length() - 2, -1), KEY_DIAGONALS):
            leans_left, offset = divmod(diagonal, 4)
            bit = h - 3 + offset + (self.middle_rows if leans_left else 1)
            masks[leans_left] |= 1 << bit
            values[leans_left] |= (first >> place & 1) << bit
        return DiagonalKey(masks[0], values[0], masks[1], values[1])


def board_around(n: int, middle: int) -> list[int]:
    """The open squares of each row. If n is odd, the middle row has a queen in the column `middle`."""
    h, every = n // 2, (1 << n) - 1
    if n % 2 == 0:
        return [every] * n
    return [every & ~attacked_in(row, [(h, middle)]) & ~((row <= middle) << h) for row in range(n)]


def listing_memory(n: int) -> int:
    """The peak memory of `listing`, which filters an array of all the sets of columns."""
    return (24 if n % 2 else 12) << n - n % 2


@lru_cache(1)
def listing(n: int) -> Numbers:
    """List one subproblem from each class that symmetry makes equal, weighted by the size of the class."""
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
    # Shuffle, so that any range is a fair sample. Checkpoints fix this stride, unlike `ByMiddleRows.stride`.
    stride = next(
        step for step in range(len(listed) * 618 // 1000, 2 * len(listed) + 2) if gcd(step, len(listed)) == 1
    )
    return listed[np.arange(len(listed)) * stride % len(listed)]


def column_sets(columns: list[int], count: int) -> Numbers:
    """Every set of `count` of these columns, as masks, in rising order."""
    picks = np.flatnonzero(np.bitwise_count(np.arange(1 << len(columns), dtype=np.uint32)) == count)
    return sum((picks >> at & 1) << col for at, col in enumerate(columns)) + np.zeros_like(picks)
