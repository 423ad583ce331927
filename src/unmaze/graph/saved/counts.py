"""Some states' counts of paths, in a form that both engines read and write."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

LIMB_BITS = 62
LIMB_MASK = (1 << LIMB_BITS) - 1


class CountPage(NamedTuple):
    """A count for each of some states; or, in a count by cost, one for each cost of each state."""

    limbs: NDArray[np.int64]
    """A row for each count: its digits of `LIMB_BITS` bits, the lowest first."""
    lengths: NDArray[np.int64] | None = None
    """For each state, the number of its costs."""
    costs: list[Any] | None = None
    indices: NDArray[np.int64] | None = None
    """For each count, the index of its cost in `costs`."""

    @staticmethod
    def of(counts: Sequence[int]) -> "CountPage":
        shifts = range(0, max(counts, default=0).bit_length() + 1, LIMB_BITS)
        return CountPage(np.array([[n >> shift & LIMB_MASK for n in counts] for shift in shifts], np.int64).T)

    @staticmethod
    def of_costs(counts: Sequence[dict[Any, int]]) -> "CountPage":
        places: dict[tuple[type, Any], int] = {}  # equal costs of two types may give unequal sums
        indices = [places.setdefault((type(cost), cost), len(places)) for terms in counts for cost in terms]
        limbs = CountPage.of([count for terms in counts for count in terms.values()]).limbs
        costs = [cost for _, cost in places]
        return CountPage(limbs, np.array([*map(len, counts)], np.int64), costs, np.array(indices, np.int64))

    def counts(self) -> list[Any]:
        """For each state its count, or a dict from its costs to their counts."""
        numbers = whole_numbers(self.limbs)
        if self.lengths is None or self.costs is None or self.indices is None:
            return numbers
        terms = zip(map(self.costs.__getitem__, self.indices.tolist()), numbers)
        return [dict(islice(terms, length)) for length in self.lengths.tolist()]


def whole_numbers(limbs: NDArray[np.int64]) -> list[int]:
    """The integer in each row of limbs."""
    numbers: list[int] = limbs[:, -1].tolist()
    for column in limbs.T[-2::-1]:
        numbers = [(high << LIMB_BITS) + low for high, low in zip(numbers, column.tolist())]
    return numbers
