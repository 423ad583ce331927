"""Breadth-first search, a layer at a time.

States are numbered as they are found, so one table is the queue, and a layer is a range of it:

    number    0 │ 1 2 │ 3 4 5 │ 6 7 8 9 …
                      └ layer ┘ └ the next one, growing

Each layer is first tested for a goal, and then expanded. `Breadth` is that plan, and each subclass
is a way to store the table.
"""

import sys
from abc import abstractmethod
from itertools import islice
from time import perf_counter
from typing import Any, Literal, TypeAlias

from ..errors import InputError, Limit, quoted
from ..problem import Problem, State
from ..runtime.memory import mean_size
from ..runtime.search import STEP_SECONDS, Pace, Search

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


class Breadth(Layers):
    def __init__(self, question: Question, max_depth: int | None) -> None:
        super().__init__()
        self.question, self.max_depth = question, max_depth
        self.testing, self.expanding = Pace(STEP_SECONDS / 2), Pace(STEP_SECONDS)
        self.layers = []
        self.goals: list[int] = []
        self.enter(range(1))

    @abstractmethod
    def test(self, numbers: range) -> int:
        """Add the goals among the first of these states to `goals`; return how many were tested."""

    @abstractmethod
    def expand(self, numbers: range, room: int) -> int:
        """Store the new children of the first of these states, about `room` of them at most.

        Returns how many states were expanded, and keeps `nodes` at the size of the table.
        """

    @abstractmethod
    def state(self, number: int) -> State: ...

    @abstractmethod
    def parent(self, number: int) -> int:
        """The state from which this one was first reached. Kept for `shortest` only."""

    @abstractmethod
    def ways(self, number: int) -> int:
        """The number of shortest paths to this state. Kept for `count_shortest` only."""

    def enter(self, layer: range) -> None:
        self.layer = self.unexpanded = layer
        self.untested = range(0) if self.question == "explore" else layer
        self.layers.append(len(layer))

    def advance(self, room: int) -> None:
        """A test and an expansion cost very different times, so each keeps its own pace."""
        full, now = self.nodes + room, perf_counter()
        deadline = now + STEP_SECONDS
        while not self.done and self.nodes < full and now < deadline:
            step, pace = (
                (self.test_some, self.testing) if self.untested else (self.expand_some, self.expanding)
            )
            began = now
            filled = step(pace.budget, full - self.nodes) == pace.budget
            now = perf_counter()
            if filled:
                pace.took(now - began)

    def test_some(self, most: int, room: int) -> int:
        tested = self.test(self.untested[:most])
        self.untested = self.untested[tested:]
        self.done = bool(self.goals) and (self.question == "shortest" or not self.untested)
        return tested

    def expand_some(self, most: int, room: int) -> int:
        if self.depth == self.last_layer:
            self.done = True
            return 0
        expanded = self.expand(self.unexpanded[:most], 1 if self.depth == self.max_depth else room)
        self.unexpanded = self.unexpanded[expanded:]
        following = range(self.layer.stop, self.nodes)
        if following and self.depth == self.max_depth:
            raise Limit("max_depth", f"there are states deeper than {self.depth}")
        if not self.unexpanded:
            if following:
                self.enter(following)
            else:
                self.done = True
        return expanded

    def path(self) -> list[State]:
        """The states from the start to the first goal."""
        numbers = self.goals[:1]
        while numbers[-1]:
            numbers.append(self.parent(numbers[-1]))
        return [self.state(number) for number in reversed(numbers)]

    def last(self, indices: list[int]) -> list[State]:
        return [self.state(self.layer[index]) for index in indices]


class InterpretedBreadth(Breadth):
    """The plain method, and the reference for every kernel."""

    def __init__(self, problem: Problem, question: Question, max_depth: int | None) -> None:
        super().__init__(question, max_depth)
        self.problem = problem
        # Python frees these in order. With the lists last, states and keys go in the order that they came,
        # and not at random: Ctrl-C is then answered several times sooner.
        self.seen = {start_key(problem)}
        self.numbers = dict.fromkeys(self.seen, 0)
        self.keys: list[Any] = []
        self.states = [problem.start]
        self.parents = [0]
        self.paths = [1]

    def test(self, numbers: range) -> int:
        goal, states = self.problem.goal, self.states
        assert goal is not None
        for number in numbers:
            if goal(states[number]):
                self.goals.append(number)
                if self.question == "shortest":
                    break
        return len(numbers)

    def expand(self, numbers: range, room: int) -> int:
        if self.question == "count_shortest":
            return self.expand_counting(numbers, room)
        moves, key = self.problem.moves, self.problem.key
        states, parents, seen = self.states, self.parents, self.seen
        linking, full = self.question == "shortest", len(states) + room
        for number in numbers:
            for child in moves(states[number]):
                name = key(child) if key else child
                if name not in seen:
                    seen.add(name)
                    states.append(child)
                    if key:
                        self.keys.append(name)
                    if linking:
                        parents.append(number)
            if len(states) >= full:
                break
        self.nodes = len(states)
        return number + 1 - numbers.start

    def expand_counting(self, numbers: range, room: int) -> int:
        moves, key = self.problem.moves, self.problem.key
        states, paths, following = self.states, self.paths, self.layer.stop
        full = len(states) + room
        for number in numbers:
            for child in moves(states[number]):
                known = self.numbers.setdefault(key(child) if key else child, len(states))
                if known == len(states):
                    states.append(child)
                    paths.append(paths[number])
                elif known >= following:
                    paths[known] += paths[number]
            if len(states) >= full:
                break
        self.nodes = len(states)
        return number + 1 - numbers.start

    def state(self, number: int) -> State:
        return self.states[number]

    def parent(self, number: int) -> int:
        return self.parents[number]

    def ways(self, number: int) -> int:
        return self.paths[number]

    def memory(self) -> int:
        names = self.numbers if self.question == "count_shortest" else self.seen
        keys = mean_size([*islice(names, 8)]) if self.problem.key else 0
        tables = self.states, self.keys, self.parents, self.paths, self.seen, self.numbers
        # A table is copied as it grows, so allow for two.
        return len(self.states) * (mean_size(self.states[-8:]) + keys) + 2 * sum(map(sys.getsizeof, tables))


def start_key(problem: Problem) -> Any:
    name = problem.key(problem.start) if problem.key else problem.start
    try:
        hash(name)
    except TypeError:
        raise InputError(
            f"breadth-first search must remember states, and {quoted(name)} is not hashable: "
            "use tuples, or give a key that returns one"
        ) from None
    return name
