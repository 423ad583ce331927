"""Breadth-first search, a layer at a time.

States are numbered as they are found, so the space is the queue, and a layer is a range of it:

    number    0 │ 1 2 │ 3 4 5 │ 6 7 8 9 …
                      └ layer ┘ └ the next one, growing

Each layer is first tested for a goal, and then expanded.
"""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from ..errors import Limit
from ..problem import State, starts_of
from ..runtime.search import UNLIMITED, Search
from .space import GraphSearch, Needs, Space, lineage

Question: TypeAlias = Literal["shortest", "count_shortest", "explore"]

FARTHEST = 100
"""How many states of the last layer `explore` returns."""


class Layers(Search):
    """Any search that goes a layer at a time."""

    nodes = 1
    layers: list[int]
    last_layer: int | None = None
    """The depth at which it is done, even if there are deeper states."""

    @abstractmethod
    def last(self, indices: list[int]) -> list[State]:
        """Some states of the last layer, by their indices in it, which are in rising order."""

    @property
    def depth(self) -> int:
        return len(self.layers) - 1

    def farthest(self) -> list[State]:
        return self.last([*range(min(self.layers[-1], FARTHEST))])

    def figures(self) -> dict[str, Any]:
        return {"layers": self.layers.copy()}


class Breadth(GraphSearch, Layers):  # type: ignore[override]
    def __init__(self, space: Space, question: Question, max_depth: int | None) -> None:
        super().__init__(space, max_depth)
        self.question, starts = question, starts_of(space.problem)
        needs = Needs(
            goal=question != "explore", parents=question == "shortest", edges=question == "count_shortest"
        )
        space.open(needs, starts)
        space.add(starts)
        self.layer, self.layers, self.goals = range(len(space)), [len(space)], list[int]()
        self.ways = space.layer_counts() if needs.edges else None
        """The number of shortest paths to each state."""

    def run(self) -> Iterator[None]:
        space, ways = self.space, self.ways
        while True:
            if self.question != "explore":
                self.goals = yield from space.goals(self.layer, UNLIMITED if ways else 1)
            if self.goals or self.depth == self.last_layer:
                return
            unexpanded = self.layer
            while unexpanded:
                yield
                if self.depth == self.max_depth:
                    space.full = len(space) + 1
                expanded, found = yield from space.expand(unexpanded, self.layer.stop if ways else UNLIMITED)
                unexpanded = unexpanded[expanded:]
                if ways:
                    for edges in found:
                        ways.add_along(edges)
                if len(space) > self.layer.stop and self.depth == self.max_depth:
                    raise Limit("max_depth", f"there are states deeper than {self.depth}")
            if len(space) == self.layer.stop:
                return
            self.layer = range(self.layer.stop, len(space))
            self.layers.append(len(self.layer))
            if ways:
                ways.enter(self.layer)

    def path(self) -> list[State]:
        """The states from a start to the first goal."""
        return self.space.states([*lineage(self.goals[0], self.space.parent, self.layers[0])][::-1])

    def last(self, indices: list[int]) -> list[State]:
        return self.space.states([self.layer[index] for index in indices])
