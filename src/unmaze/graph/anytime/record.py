"""The best solution so far, and the bound that has been proved. Searches that take turns share them."""

from ...model.scores import Incumbent
from ...problem import Cost
from ...rounding import farthest_tie
from .criteria import Criterion


class Record:
    """What is known about the least cost of a solution: it lies between `bound` and `cost`."""

    def __init__(self, criterion: Criterion) -> None:
        self.criterion = criterion
        self.incumbent: Incumbent | None = None
        self.cost: Cost | None = None
        self.ceiling: Cost | None = None
        """A node is worth expanding if its estimate is below this: `cost`, less a margin for rounding."""
        self.bound: Cost | None = None
        """No solution that beats the incumbent costs less than this."""
        self.is_exhausted = False
        """Whether a search has run out of nodes, which proves the incumbent or that there is no solution."""

    def offer(self, found: Incumbent) -> None:
        cost = self.criterion.to_cost(found.value)
        if self.cost is None or cost < self.cost:
            self.incumbent, self.cost, self.ceiling = found, cost, farthest_tie(cost, -1)

    def prove(self, *estimates: Cost | None) -> None:
        """Raise the bound to the least of these estimates, which must cover all unexpanded nodes."""
        if (bound := least(*estimates)) is None:
            self.is_exhausted = True
        elif self.bound is None or bound > self.bound:
            self.bound = bound

    def rules_out(self, estimate: Cost | None) -> bool:
        return estimate is None or (self.ceiling is not None and estimate >= self.ceiling)

    @property
    def is_proved(self) -> bool:
        return self.is_exhausted or (self.bound is not None and self.rules_out(self.bound))

    @property
    def least_cost(self) -> Cost | None:
        """The cost that no solution can beat, if any is known."""
        if self.is_proved:
            return self.bound if self.cost is None else self.cost
        return self.bound

    def inherit(self, earlier: "Record") -> None:
        if earlier.incumbent:
            self.offer(earlier.incumbent)
        if earlier.bound is not None:
            self.prove(earlier.bound)


def least(*costs: Cost | None) -> Cost | None:
    return min((cost for cost in costs if cost is not None), default=None)
