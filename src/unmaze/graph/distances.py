"""What `distances` returns."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice, repeat
from typing import Any

from ..problem import Cost, Problem, State
from ..results import Result
from ..rounding import PROMISE_SHARE, margin
from .interpreted import InterpretedSpace
from .paths import Paths
from .space import Column, Space, lineage

CHUNK = 4096
ADDITION_ERROR = 2.0**-53
"""The largest relative error of one addition of floats."""


@dataclass(frozen=True)
class CostTree:
    """Each state's least cost and its parent, in the columns of the search that found them."""

    space: Space
    cost: Column
    link: Column
    starts: int

    def costs(self) -> Iterator[Cost]:
        return chain(repeat(0, self.starts), islice(self.cost, self.starts, None))

    def states(self) -> Iterator[State]:
        numbers = range(len(self.space))
        return chain.from_iterable(self.space.states(numbers[at : at + CHUNK]) for at in numbers[::CHUNK])

    def lineage(self, number: int) -> list[int]:
        return [*lineage(number, lambda child: abs(self.link[child]) - 1, self.starts)]

    def __reduce__(self) -> tuple[Any, ...]:
        """Machine code cannot be pickled, so a copy always has an interpreted space."""
        columns = [*self.states()], [*self.costs()], [*self.link]
        return plain_tree, (self.space.problem, *columns, self.starts)


def plain_tree(
    problem: Problem, states: list[State], cost: list[Cost], link: list[int], starts: int
) -> CostTree:
    space = InterpretedSpace(problem)
    space.add(states)
    return CostTree(space, cost, link, starts)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Distances(Result, Mapping[State, Cost]):
    """The result of `distances`: a read-only mapping from each state to its least cost.

    `path(state)` gives a cheapest path, and `at(cost)` the states at one cost. The states stay in the
    search's space, and are not copied to a dict.
    """

    _tree: CostTree = field(repr=False)

    __eq__, __hash__ = Mapping.__eq__, None  # type: ignore[assignment]

    def __len__(self) -> int:
        return len(self._tree.space)

    def __iter__(self) -> Iterator[State]:
        return self._tree.states()

    def __getitem__(self, state: State) -> Cost:
        number = self._number(state)
        return self._tree.cost[number] if number >= self._tree.starts else 0

    def __contains__(self, state: object) -> bool:
        return self._tree.space.find(state) is not None

    def get(self, state: State, default: Any = None) -> Any:
        return self[state] if state in self else default  # noqa: SIM401

    def __repr__(self) -> str:
        return f"Distances(states={len(self)}, engine={self.engine!r})"

    def values(self) -> ValuesView[Cost]:
        return Costs(self)

    def items(self) -> ItemsView[State, Cost]:
        return Items(self)

    def path(self, state: State) -> list[State]:
        """A cheapest path from a start to this state."""
        return Paths(self._tree.space).through(self._tree.lineage(self._number(state))[::-1])

    def at(self, cost: Cost) -> list[State]:
        """The states whose least cost is `cost`, or differs from it only by the rounding of floats."""
        numbers = [*self._by_cost.get(cost, ())]
        for near in self._costs_near(cost):
            gap, size = abs(float(near) - float(cost)) - margin(float(near)), ADDITION_ERROR * float(near)
            numbers += (
                n for n in self._by_cost[near] if gap <= 0 or gap <= size * len(self._tree.lineage(n))
            )
        return self._tree.space.states(sorted(numbers))

    def _costs_near(self, cost: Cost) -> list[Cost]:
        try:
            low, high = (float(cost) * (1 + side * PROMISE_SHARE) for side in (-1, 1))
        except (TypeError, ValueError, OverflowError):
            return []
        near = self._in_order[bisect_left(self._in_order, low) : bisect_right(self._in_order, high)]
        return [own for own in near if own != cost and (isinstance(own, float) or isinstance(cost, float))]

    def _number(self, state: State) -> int:
        if (number := self._tree.space.find(state)) is None:
            raise KeyError(state)
        return number

    @cached_property
    def _by_cost(self) -> Mapping[Cost, "array[int]"]:
        numbers: dict[Cost, array[int]] = defaultdict(partial(array, "I"))
        for number, cost in enumerate(self._tree.costs()):
            numbers[cost].append(number)
        return numbers

    @cached_property
    def _in_order(self) -> list[Cost]:
        return sorted(self._by_cost)

    @cached_property
    def _by_key(self) -> dict[Any, Cost]:
        """The table as a dict, which compiled code reads when another search uses it, say as a heuristic."""
        keys = map(self.problem.key, self) if self.problem.key else self
        return dict(zip(keys, self._tree.costs()))


class Costs(ValuesView[Cost]):
    """The view that `Distances.values` returns. It reads the costs without looking up any state."""

    _mapping: Distances

    def __iter__(self) -> Iterator[Cost]:
        return self._mapping._tree.costs()

    def __contains__(self, cost: object) -> bool:
        return any(cost == own for own in self)


class Items(ItemsView[State, Cost]):
    """The view that `Distances.items` returns. It reads the costs without looking up any state."""

    _mapping: Distances

    def __iter__(self) -> Iterator[tuple[State, Cost]]:
        return zip(self._mapping, self._mapping._tree.costs())
