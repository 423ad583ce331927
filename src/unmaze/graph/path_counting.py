"""Counting paths with one visit to each state: a state's count is the sum of its children's counts.

The count goes back from the goals, so it meets only states on a path to one. A state is counted once all
its children are (Kahn, 1962). A state that is never counted is on a cycle, or leads to one.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

from ..errors import InputError, Limit, quoted
from ..problem import Cost, starts_of
from ..runtime.frames import is_from_users_code
from ..runtime.search import Pace, Stepwise
from .path_totals import By, add_values
from .plain_counts import PlainPathCounts
from .space import Column, Edge, GraphSearch, Needs, Space, Step, Work

STRIDE = 256
"""The number of states that one step of the count handles."""
NEXT, LAYER_END, DEPTH, IS_REPEATED, PAUSE_FROM, HAS_PAUSED, HAS_OTHER_PRICE = range(7)
"""The indices in `PathsByLayer.progress`.

They hold the next state to expand, the end of its layer, its depth, whether any move has led to the same
layer or an earlier one, the number of states from which the step pauses after each layer (0 for never),
whether it has just done so, and whether it has met a price that the counts do not accept.
"""
OTHER_PRICE = "paths are counted by cost in the interpreter, unless the costs are integers below 2**30"

Resume: TypeAlias = Callable[[Any], Work[None]] | None


class Links:
    """For each state, a linked list of the edges that lead to it. A link's number begins at 1."""

    def __init__(self, space: Space) -> None:
        self.latest, self.source, self.earlier = space.column(), space.column(1), space.column(1)

    def add(self, source: int, target: int) -> None:
        self.earlier.append(self.latest[target])
        self.latest[target] = len(self.source)
        self.source.append(source)

    def into(self, target: int) -> Iterator[int]:
        link = self.latest[target]
        while link:
            yield link
            link = self.earlier[link]

    def sources(self, target: int) -> Iterator[int]:
        link = self.latest[target]
        while link:
            yield self.source[link]
            link = self.earlier[link]


class PathCounter:
    """Counts the paths from the starts to the goals, going backward along `Links`."""

    def __init__(self, space: Space, links: Links) -> None:
        self.space, self.links, self.counts = space, links, space.counts()
        self.order, self.waiting = space.column(1), space.column(1)
        """A queue of states; and for each state, how many of its edges are still to be counted."""
        self.ends, self.starts = space.column(2), space.column(1)
        """The indices at which the queue begins and ends; and how many states keep their counts."""
        self.steps = [self.discover, self.pass_on]

    def count(self, starts: int, goals: Column, keeps_all: bool = False) -> Work[None]:
        """Count the paths. Only the starts' counts are kept, unless it `keeps_all`."""
        self.starts[0] = len(self.space) if keeps_all else starts
        self.order *= len(self.space)
        self.waiting *= len(self.space)
        for at, goal in enumerate(goals):
            self.order[at] = goal
        self.ends[1] = len(goals)
        yield from self.space.repeat(self.discover)
        self.on_paths = self.ends[1]
        """The number of states on a path to a goal. They are the first items of `order`."""
        self.counts.begin(len(self.space), goals)
        self.ends[0], self.ends[1] = 0, len(goals)
        yield from self.space.repeat(self.pass_on)
        while self.ends[0] < self.ends[1]:
            self.counts.enlarge()
            yield from self.space.repeat(self.pass_on)
        if self.ends[1] < self.on_paths:
            stuck = [number for number, edges in enumerate(self.waiting) if edges]
            onward = {source: target for target in stuck for source in self.links.sources(target)}
            raise endless_paths(self.space, stuck[0], onward)
        self.total = sum(map(self.counts.get, range(starts)))

    def discover(self) -> bool:
        order, waiting, ends = self.order, self.waiting, self.ends
        self.space.commit()
        for _ in range(STRIDE):
            if ends[0] == ends[1]:
                return True
            for source in self.links.sources(order[ends[0]]):
                waiting[source] += 1
                if waiting[source] == 1:
                    order[ends[1]] = source
                    ends[1] += 1
            ends[0] += 1
        return False

    def pass_on(self) -> bool:
        order, waiting, ends, counts = self.order, self.waiting, self.ends, self.counts
        self.space.commit()
        for _ in range(STRIDE):
            if ends[0] == ends[1]:
                return True
            number = order[ends[0]]
            if counts.needs_room(number, sum(1 for _ in self.links.sources(number))):
                return True
            for source in self.links.sources(number):
                counts.add(source, number)
                waiting[source] -= 1
                if not waiting[source]:
                    order[ends[1]] = source
                    ends[1] += 1
            if number >= self.starts[0]:
                counts.release(number)
            ends[0] += 1
        return False

    def paths(self, goals: Column) -> Iterator[tuple[list[int], list[int]]]:
        """Yield each path's state numbers, and which of the parallel edges leads to each state."""
        for goal in goals:
            path, turns, untried = list[int](), list[int](), [iter([(goal, 0)])]
            while untried:
                if (edge := next(untried[-1], None)) is None:
                    untried.pop()
                    del path[-1:], turns[-1:]
                    continue
                path.append(edge[0])
                turns.append(edge[1])
                untried.append(numbered(self.links.sources(edge[0])))
                if edge[0] < self.starts[0]:
                    yield path[::-1], [0, *turns[:0:-1]]


def endless_paths(space: Space, number: int, neighbour: dict[int, int]) -> InputError:
    """The error for a cycle. Each uncounted state has an uncounted neighbour, so follow them to a repeat."""
    seen = set()
    while number not in seen:
        seen.add(number)
        number = neighbour[number]
    return InputError(f"there is no end to the paths: {quoted(space.states([number])[0])} is on a cycle")


def numbered(sources: Iterator[int]) -> Iterator[tuple[int, int]]:
    """Yield each source, with the number of times that it has appeared before."""
    counts: dict[int, int] = {}
    for source in sources:
        counts[source] = turn = counts.get(source, -1) + 1
        yield source, turn


class PathAnswer(NamedTuple):
    """The outcome of a count of paths."""

    paths: int
    totals: dict[Any, int]
    """The number of paths for each value of `by`."""


class PathsByLayer(GraphSearch[Space]):
    """The base class of the searches that expand every state breadth first, to count the paths to the goals.

    A path ends at the first goal on it, so goals are not expanded.
    """

    total = 0
    answer: PathAnswer | None = None
    is_at_rest = False
    """Whether the search is paused between steps, where it can be saved."""

    def __init__(self, space: Space, max_depth: int | None, by: By = None) -> None:
        super().__init__(space, max_depth)
        self.goal, self.progress, self.are_goals = space.problem.goal, space.column(7), space.column()
        self.is_grouped, self.has_prices = by is not None, by == "cost"
        self.reached = space.column()
        """The goals whose counts are complete, and are yet to be added to `totals`."""

    def make_counts(self) -> None:
        """Make the counts of the paths from the starts."""
        self.counts: Any = self.space.cost_counts() if self.has_prices else self.space.counts()

    def begin(self, steps: list[Step], read_at_targets: list[Column], by: By, resume: Resume) -> None:
        """Open the space, for `expand` and these other steps. Add the starts, unless `resume` is given."""
        starts, steps = starts_of(self.space.problem), [self.expand, *steps]
        needs = Needs(True, edges=True, prices=self.has_prices, steps=steps, read_at_targets=read_at_targets)
        self.space.open(needs, starts)
        self.by, self.resume, self.totals = by, resume, dict[Any, int]()  # after `open`: no step reads these
        self.collecting = Pace()
        self.space.add([] if resume else starts)
        self.starts = self.progress[LAYER_END] = len(self.space)

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return max(0, self.space.forgotten + len(self.space) - self.earlier_nodes)

    def advance(self, nodes_left: int) -> None:
        self.space.full = len(self.space) + nodes_left
        Stepwise.advance(self, nodes_left)

    def memory(self) -> int:
        counts = getattr(self, "counts", None)
        return super().memory() + (counts.memory() if isinstance(counts, PlainPathCounts) else 0)

    def run(self) -> Iterator[None]:
        if self.resume:
            yield from self.resume(self)
            self.resume = None
        try:
            if not self.answer:
                yield from self.search()
        except BaseException as error:
            is_interruption = not isinstance(error, Exception) and is_from_users_code(error)
            self.is_at_rest = (isinstance(error, Limit) or is_interruption) and self.space.is_intact
            raise
        self.answer, self.is_at_rest = PathAnswer(self.total, self.totals), True
        if self.max_depth is not None and self.progress[DEPTH] - 1 > self.max_depth:
            raise self.too_deep()  # an earlier run went deeper

    @abstractmethod
    def search(self) -> Work[None]: ...

    def explore(self) -> Work[None]:
        """Expand states until the step has something for `search` to do."""
        yield from self.pause()
        yield from self.space.repeat(self.expand, self.pause)

    def pause(self) -> Work[None]:
        """Rest between steps, and then let threads do what they can, short of the layer's last state."""
        progress = self.progress
        while True:
            yield from self.collect()
            self.is_at_rest = True
            yield
            self.is_at_rest = False
            if not self.space.share(
                self.expand, range(progress[NEXT], progress[LAYER_END] - 1), self.are_goals
            ):
                return

    def collect(self) -> Work[None]:
        """Add the counts of the goals that have been `reached` to the totals."""
        reached, by = self.reached, self.by
        while len(reached):
            counts, began = self.counts, perf_counter()
            most = min(len(reached), self.collecting.budget, counts.most_at_once())
            numbers = reached[len(reached) - most :]
            if callable(by):
                values, amounts = [by(state) for state in self.space.states(numbers)], counts.of(numbers)
            else:
                values, amounts = [*(by_cost := counts.by_cost(numbers))], [*by_cost.values()]
            add_values(self.totals, values, amounts)
            self.total += sum(amounts)
            counts.release_all(numbers)
            del reached[len(reached) - most :]
            if len(reached):
                self.collecting.took(perf_counter() - began)
                yield

    def enlarge(self) -> None:
        if growth := self.counts.growth():
            self.notes.require_room(growth)
        self.counts.enlarge()

    def accepts(self, price: Cost) -> bool:
        if self.counts.accepts(price):
            return True
        self.progress[HAS_OTHER_PRICE] = 1
        return False

    @property
    def is_layered(self) -> bool:
        return not self.progress[IS_REPEATED]

    def expand(self) -> bool:
        """Expand the next few states. Return True, which ends `repeat`, if `run` has something to do."""
        space, progress = self.space, self.progress
        first, end = progress[NEXT], progress[LAYER_END]
        stop = min(first + space.batch(), end)
        if first == stop or (self.max_depth is not None and progress[DEPTH] > self.max_depth):
            return True
        goals, others, is_tested = [], [], len(self.are_goals) > 0
        for number in range(first, stop):
            if self.are_goals[number - first] > 0 if is_tested else bool(self.goal(space.state(number))):  # type: ignore[misc]
                goals.append(number)
            else:
                others.append(number)
        if not self.record(first, stop, end, goals, space.edges(others)):
            return True
        progress[NEXT] = stop
        if stop < end:
            return False
        progress[LAYER_END], progress[DEPTH] = len(space), progress[DEPTH] + 1
        progress[HAS_PAUSED] = 1 if 0 < progress[PAUSE_FROM] <= stop else 0
        return bool(progress[HAS_PAUSED])

    @abstractmethod
    def record(self, first: int, stop: int, end: int, goals: list[int], edges: Iterable[Edge]) -> bool:
        """Commit the states from `first` up to `stop`, in a layer that ends at `end`; or return False."""


class AllPaths(PathsByLayer):
    """Finds and keeps every state and edge, and then counts the paths."""

    def __init__(self, space: Space, max_depth: int | None, by: By = None, resume: Resume = None) -> None:
        super().__init__(space, max_depth, by)
        self.links, self.goals = Links(space), space.column()
        self.counter = PathCounter(space, self.links)
        self.begin(self.prepare_steps(), [self.links.latest], by, resume)
        for _ in range(self.starts):
            self.links.latest.append(0)

    def prepare_steps(self) -> list[Step]:
        return [*self.counter.steps]

    def search(self) -> Work[None]:
        yield from self.explore()
        if self.progress[NEXT] < len(self.space):
            raise self.too_deep()
        self.is_at_rest = True  # counting changes nothing that a checkpoint holds
        yield from self.counter.count(self.starts, self.goals)
        self.total = self.counter.total

    def record(self, first: int, stop: int, end: int, goals: list[int], edges: Iterable[Edge]) -> bool:
        space, links = self.space, self.links
        space.commit()
        for number in goals:
            self.goals.append(number)
        for _ in range(len(links.latest), len(space)):
            links.latest.append(0)
        for source, target, _ in edges:
            links.add(source, target)
            if target < end:
                self.progress[IS_REPEATED] = 1
        return True
