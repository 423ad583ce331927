"""What `distances` returns."""

from array import array
from collections import defaultdict
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice, repeat

from ..problem import Cost, State
from ..results import Result
from ..search.labels import real_path
from .best_first import BestFirst

CHUNK = 4096


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Distances(Result, Mapping[State, Cost]):
    """A read-only mapping from each state to its least cost. The states stay as the search kept them."""

    _search: BestFirst = field(repr=False)

    __eq__, __hash__ = Mapping.__eq__, None  # type: ignore[assignment]

    def __len__(self) -> int:
        return len(self._search.space)

    def __iter__(self) -> Iterator[State]:
        for first in range(0, len(self), CHUNK):
            yield from self._search.space.states(range(len(self))[first : first + CHUNK])

    def __getitem__(self, state: State) -> Cost:
        return self._search.cost_of(self._number(state))

    def __repr__(self) -> str:
        return f"Distances(states={len(self)}, engine={self.engine!r})"

    def values(self) -> ValuesView[Cost]:
        return Costs(self)

    def items(self) -> ItemsView[State, Cost]:
        return Items(self)

    def path(self, state: State) -> list[State]:
        """A cheapest path from a start to this state."""
        return real_path(self.problem, self._search.path_to(self._number(state)))

    def at(self, cost: Cost) -> list[State]:
        """The states whose least cost is just this."""
        return self._search.space.states(self._by_cost.get(cost, ()))

    def _number(self, state: State) -> int:
        if (number := self._search.space.find(state)) is None:
            raise KeyError(state)
        return number

    def _costs(self) -> Iterator[Cost]:
        return chain(repeat(0, self._search.starts), islice(self._search.cost, self._search.starts, None))

    @cached_property
    def _by_cost(self) -> Mapping[Cost, "array[int]"]:
        numbers: dict[Cost, array[int]] = defaultdict(partial(array, "I"))
        for number, cost in enumerate(self._costs()):
            numbers[cost].append(number)
        return numbers


class Costs(ValuesView[Cost]):
    _mapping: Distances

    def __iter__(self) -> Iterator[Cost]:
        return self._mapping._costs()

    def __contains__(self, cost: object) -> bool:
        return any(cost == own for own in self)


class Items(ItemsView[State, Cost]):
    _mapping: Distances

    def __iter__(self) -> Iterator[tuple[State, Cost]]:
        return zip(self._mapping, self._mapping._costs())
