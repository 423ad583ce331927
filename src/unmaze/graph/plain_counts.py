"""Counts of paths, for the states of an interpreted space."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ..problem import Cost, added
from ..runtime.memory import mean_size
from .path_totals import FloatSum

if TYPE_CHECKING:
    from .saved.counts import CountPage


class PlainPathCounts:
    """The `PathCounts` of an interpreted space, in a list of Python's integers."""

    def __init__(self) -> None:
        self.counts: list[Any] = []
        self.total = 0

    def begin(self, states: int, ones: Iterable[int]) -> None:
        self.counts = [0] * states
        for number in ones:
            self.counts[number] = 1

    def needs_room(self, source: int, targets: int) -> bool:
        return False

    def growth(self) -> int:
        return 0

    def enlarge(self) -> None:
        raise AssertionError("Python's integers are never short of room")

    def add(self, target: int, source: int) -> None:
        self.counts[target] += self.counts[source]

    def release(self, number: int) -> None:
        self.counts[number] = 0

    def get(self, number: int) -> int:
        return int(self.counts[number])

    def of(self, numbers: Sequence[int]) -> list[Any]:
        return [self.counts[number] if number < len(self.counts) else 0 for number in numbers]

    def release_all(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            self.release(number)

    def states(self) -> int:
        return len(self.counts)

    def extend(self, states: int) -> None:
        self.counts += [0] * (states - len(self.counts))

    def add_to_total(self, source: int) -> None:
        self.total += self.counts[source]

    def take_total(self) -> int:
        total, self.total = self.total, 0
        return total

    def forget(self, first: int, count: int) -> None:
        del self.counts[first : first + count]

    def most_at_once(self) -> int:
        return 1 << 12

    def page(self, numbers: Sequence[int]) -> "CountPage":
        from .saved.counts import CountPage

        return CountPage.of(self.of(numbers))

    def append(self, page: "CountPage") -> None:
        self.counts += page.counts()

    def memory(self) -> int:
        sample = self.counts[:: 1 + len(self.counts) // 256]
        live = [count for count in sample if count]
        return sys.getsizeof(self.counts) + len(self.counts) * len(live) * mean_size(live) // (
            len(sample) or 1
        )


class PlainCostCounts(PlainPathCounts):
    """The `CostCounts` of an interpreted space. Each state has a dict from costs to counts, or 0 for none."""

    def begin(self, states: int, ones: Iterable[int]) -> None:
        self.counts = [0] * states
        for number in ones:
            self.counts[number] = {0: 1}

    def accepts(self, price: Cost) -> bool:
        return True

    def stored(self, price: Cost) -> Cost:
        return price

    def needs_span(self, target: int, source: int, price: Cost) -> bool:
        return False

    def add_priced(self, target: int, source: int, price: Any) -> None:
        ours = self.counts[target] = self.counts[target] or {}
        step = FloatSum(price) if isinstance(price, float) else price
        for cost, count in self.counts[source].items():
            try:
                total = cost + step
            except TypeError:
                total = added(cost, price)
            ours[total] = ours.get(total, 0) + count

    def by_cost(self, numbers: Sequence[int]) -> dict[Cost, int]:
        totals: dict[Cost, int] = {}
        for number in numbers:
            for cost, count in self.counts[number].items():
                totals[cost] = totals.get(cost, 0) + count
        return totals

    def page(self, numbers: Sequence[int]) -> "CountPage":
        from .saved.counts import CountPage

        return CountPage.of_costs([terms or {} for terms in self.of(numbers)])
