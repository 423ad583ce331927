"""What a count of paths adds up: one number, or one for each cost, or for each value of a function."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, Literal, Self, TypeAlias

from ..errors import InputError, quoted
from ..problem import Cost, State
from ..rounding import farthest_tie, rounding_error

By: TypeAlias = Callable[[State], Hashable] | Literal["cost"] | None


class FloatSum(float):
    """A float that carries its rounding error into further sums, so that a long path's cost is as exact."""

    __slots__ = ("error",)
    error: float

    def __new__(cls, value: float, error: float = 0.0) -> Self:
        self = super().__new__(cls, value)
        self.error = error
        return self

    def __add__(self, other: Any) -> "FloatSum":
        total = float(self) + (float(other) if isinstance(other, float) else other)
        if total - total:  # an overflow
            return FloatSum(total)
        error = rounding_error(float(self), float(other)) + self.error + getattr(other, "error", 0.0)
        return FloatSum(total + error, rounding_error(total, error))

    __radd__ = __add__


def add_values(totals: dict[Any, int], values: Sequence[Any], counts: Sequence[int]) -> None:
    """Add each count to the total of its value. If a value is not hashable, nothing is added."""
    for value in values:
        try:
            hash(value)
        except TypeError:
            raise InputError(f"by must give a hashable value, such as a tuple, not {quoted(value)}") from None
    for value, count in zip(values, counts, strict=True):
        totals[value] = totals.get(value, 0) + count


def in_order(totals: dict[Any, int], by: By) -> dict[Any, int]:
    """The totals, sorted by value if the values can be sorted. Costs that tie become one."""
    if by == "cost":
        return without_ties(totals)
    with suppress(TypeError):
        return dict(sorted(totals.items()))
    return totals


def without_ties(totals: dict[Cost, int]) -> dict[Cost, int]:
    """Merge the costs that differ only by rounding. An exact cost stands for them, or else the shortest."""
    ties: list[list[Any]] = []
    for cost in sorted(totals):
        if not ties or (cost > farthest_tie(ties[-1][0], 1) and farthest_tie(cost, -1) > ties[-1][0]):
            ties.append([])
        ties[-1].append(cost)

    def plainest(costs: list[Any]) -> Any:
        exact = [cost for cost in costs if not isinstance(cost, float)]
        return exact[0] if exact else min(map(float, costs), key=lambda cost: len(repr(cost)))

    return {plainest(costs): sum(totals[cost] for cost in costs) for costs in ties}
