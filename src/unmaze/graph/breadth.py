"""Breadth-first search, a layer at a time.

States are numbered as they are found, so the space is the queue, and a layer is a range of it:

    number    0 │ 1 2 │ 3 4 5 │ 6 7 8 9 …
                      └ layer ┘ └ the next one, growing

Each layer is first tested for a goal, and then expanded. A space on disk may number a state a second time,
and remove the duplicate when it *settles*. That is safe: a duplicate has no new children.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from ..errors import Limit
from ..problem import State, starts_of
from ..runtime.frames import is_from_users_code
from ..runtime.search import UNLIMITED, Search
from .position import LayerPosition
from .space import GraphSearch, LayeredSpace, Needs, Work, lineage

Question: TypeAlias = Literal["shortest", "count_shortest", "explore"]

FARTHEST = 100
"""How many states of the last layer `explore` returns."""


class Layers(Search):
    """Any search that goes a layer at a time."""

    nodes = 1
    layers: list[int]
    last_layer: int | None = None
    """The depth at which the search ends, even if there are deeper states."""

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


class Answer(NamedTuple):
    """The outcome of a breadth-first search."""

    paths: int
    """The number of shortest paths. If they were not counted, it is 1 when there is any."""
    states: list[State]
    """The states of the first shortest path or, for `explore`, some of the farthest states."""


class Breadth(GraphSearch[LayeredSpace], Layers):
    """A breadth-first search that answers one `Question`, in any layered space."""

    def __init__(
        self,
        space: LayeredSpace,
        question: Question,
        max_depth: int | None,
        resume: Callable[["Breadth"], Work[None]] | None = None,
    ) -> None:
        """If `resume` is given, it fills the space and sets the position, and the starts are not added."""
        super().__init__(space, max_depth)
        self.question, self.resume, starts = question, resume, starts_of(space.problem)
        self.at, self.goals = LayerPosition(), list[int]()
        self.layers = self.at.layers
        self.answer: Answer | None = None
        self.is_at_rest = False
        """Whether the search is *at rest*: paused where its space and position agree, and can be saved."""
        self.size_before: int | None = None
        """The size of the space before the current expansion, if any. Later states cannot be saved."""
        is_counted = question == "count_shortest"
        needs = Needs(question != "explore", question == "shortest", is_counted, position=self.at)
        space.open(needs, starts)
        if not resume:
            space.add(starts)
            self.at.descend(len(space))
        self.ways = space.layer_counts() if is_counted else None
        """The number of shortest paths to each state."""

    def run(self) -> Iterator[None]:
        if self.resume:
            yield from self.resume(self)
            self.resume = None
        try:
            self.check_depth()
            if not self.answer:
                yield from self.search()
                yield from self.settle()
                self.answer = self.conclude()
        except BaseException as error:
            is_interruption = not isinstance(error, Exception) and is_from_users_code(error)
            self.is_at_rest = (isinstance(error, Limit) or is_interruption) and self.is_intact()
            raise

    def is_intact(self) -> bool:
        """Whether the search can be saved after an exception.

        Saving is impossible if a half-done expansion has left states that may still be duplicates.
        """
        space = self.space
        return space.is_intact and (space.settled == len(space) or self.savable_size() == len(space))

    def savable_size(self) -> int:
        return len(self.space) if self.size_before is None else min(self.size_before, len(self.space))

    def search(self) -> Work[None]:
        space, at, ways = self.space, self.at, self.ways
        while not (yield from self.has_goals()) and self.depth != self.last_layer:
            while at.unexpanded:
                self.is_at_rest = True
                yield
                self.is_at_rest = False
                if at.unexpanded:  # the rest of the layer may have been removed as duplicates
                    yield from self.expand()
            if self.depth == self.max_depth or space.should_settle():
                yield from space.settle()
            self.check_depth()
            if len(space) == at.layer.stop:
                return
            at.descend(len(space))
            if ways:
                ways.enter(at.layer)

    def has_goals(self) -> Work[bool]:
        if self.question != "explore" and self.at.unexpanded == self.at.layer:
            self.goals = yield from self.space.goals(self.at.layer, UNLIMITED if self.ways else 1)
        return bool(self.goals)

    def expand(self) -> Work[None]:
        space, at, ways = self.space, self.at, self.ways
        if self.depth == self.max_depth and space.settled == len(space):
            space.full = len(space) + 1
        self.size_before = len(space)
        expanded, found = yield from space.expand(at.unexpanded, at.layer.stop if ways else UNLIMITED)
        at.unexpanded = at.unexpanded[expanded:]
        if ways:
            for edges in found:
                ways.add_along(edges)
        self.size_before = None
        self.check_depth()

    def check_depth(self) -> None:
        if self.max_depth is not None and self.at.deepest(self.earlier_nodes + self.nodes) > self.max_depth:
            raise self.too_deep()

    def settle(self) -> Work[None]:
        if self.space.settled < len(self.space):
            yield from self.space.settle()
            yield from self.has_goals()  # settling may have renumbered the goals

    def conclude(self) -> Answer:
        if self.question == "explore":
            return Answer(0, super().farthest())
        if not self.goals:
            return Answer(0, [])
        if self.ways:
            return Answer(self.ways.total(self.goals), [])
        numbers = [*lineage(self.goals[0], self.space.parent, self.layers[0])]
        return Answer(1, self.space.states(numbers[::-1]))

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return max(0, self.space.settled - self.earlier_nodes)

    @property
    def paths(self) -> int:
        return self.answer.paths if self.answer else 0

    def path(self) -> list[State]:
        """The states from a start to the first goal."""
        assert self.answer
        return self.answer.states

    farthest = path

    def last(self, indices: list[int]) -> list[State]:
        return self.space.states([self.at.layer[index] for index in indices])

    def figures(self) -> dict[str, Any]:
        finished = self.at.finished(self.earlier_nodes + self.nodes)
        return {"layers": self.layers[:finished], "disk": self.space.disk()}
