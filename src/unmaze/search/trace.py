"""The two searches, told step by step."""

import sys
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from ..errors import Limit
from ..graph.plain import PlainSpace
from ..problem import Problem, State
from ..results import Event
from ..runtime.loop import Run
from ..runtime.memory import mean_size
from ..runtime.options import Options
from ..runtime.search import Search
from ..tree.backtrack import CYCLE_DEPTH, endless_path

EXHAUSTED = object()


class Story(Search):
    """Advances by one event, so that nothing happens before the caller asks for it."""

    def __init__(self, problem: Problem, max_depth: int | None) -> None:
        super().__init__()
        self.problem, self.max_depth = problem, max_depth
        self.event: Event | None = None
        self.events = self.tell()

    @abstractmethod
    def tell(self) -> Iterator[Event]: ...

    def advance(self, room: int) -> None:
        self.event = next(self.events, None)
        self.done = self.event is None


def events(story: Story, options: Options) -> Iterator[Event]:
    run = Run(
        replace(options, engine="python", progress=options.progress or False), lambda native, before: story
    )
    while not story.done:
        run.step()
        run.progress.close()
        if story.event:
            yield story.event


def up_to(solutions: int | None, steps: Iterator[Event]) -> Iterator[Event]:
    found = 0
    while found != solutions and (event := next(steps, None)):
        found += event.kind == "solution"
        yield event


class BacktrackStory(Story):
    """Every node is stepped into, may prove a solution or a dead end, and is stepped back from."""

    found = 0

    def tell(self) -> Iterator[Event]:
        moves, goal = self.problem.moves, self.problem.goal
        assert goal is not None
        path: list[State] = []
        untried = [iter([self.problem.start])]
        cut = False
        while path or not self.nodes:
            state = next(untried[-1], EXHAUSTED)
            if state is EXHAUSTED:
                untried.pop()
                yield Event("step back", path.pop(), len(path))
                continue
            depth, children = len(path), []
            self.nodes += 1
            yield Event("step in", state, depth)
            if goal(state):
                self.found += 1
                yield Event("solution", state, depth)
            elif not (children := [*moves(state)]):
                yield Event("dead end", state, depth)
            elif depth == self.max_depth:
                cut, children = True, []
            elif self.max_depth is None and depth + 1 == CYCLE_DEPTH:
                raise endless_path()
            path.append(state)
            untried.append(iter(children))
        if cut:
            raise Limit("max_depth", "deeper branches were cut, and may hold solutions")

    def figures(self) -> dict[str, Any]:
        return {"found": self.found}

    def memory(self) -> int:
        return self.event.depth * (200 + 2 * mean_size([self.event.state])) if self.event else 0


class BreadthStory(Story):
    """Every state is queued, and taken in turn; the first goal taken ends the story.

    `shortest` tests a whole layer before it expands any of it. Given that search's `last_layer`, the
    story does the same work, and so calls `moves` on no state that the search did not.
    """

    def __init__(self, problem: Problem, max_depth: int | None, last_layer: int | None = None) -> None:
        super().__init__(problem, max_depth)
        self.last_layer = last_layer
        self.seen = {PlainSpace(problem).key_of(problem.start)}
        self.layers = [1]

    def tell(self) -> Iterator[Event]:
        moves, goal, key = self.problem.moves, self.problem.goal, self.problem.key
        queue = deque([(self.problem.start, 0)])
        cut = False
        self.nodes = 1
        yield Event("enqueue", self.problem.start, 0)
        while queue:
            if queue[0][1] == len(self.layers):
                self.layers.append(len(queue))
            state, depth = queue.popleft()
            yield Event("dequeue", state, depth)
            if goal and goal(state):
                yield Event("solution", state, depth)
                return
            for child in () if depth == self.last_layer else moves(state):
                name = key(child) if key else child
                if name in self.seen:
                    yield Event("already seen", child, depth + 1)
                elif depth == self.max_depth:
                    cut = True
                else:
                    self.seen.add(name)
                    self.nodes += 1
                    queue.append((child, depth + 1))
                    yield Event("enqueue", child, depth + 1)
        if cut:
            raise Limit("max_depth", f"there are states deeper than {self.max_depth}")

    def figures(self) -> dict[str, Any]:
        return {"layers": self.layers.copy()}

    def memory(self) -> int:
        return len(self.seen) * mean_size([*islice(self.seen, 8)]) + 2 * sys.getsizeof(self.seen)
