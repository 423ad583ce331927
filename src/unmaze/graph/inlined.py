"""The interpreter's loops for the commonest searches, with the methods of the space and the queue inlined.

A call costs Python as much as a simple move does, so the general algorithms take several times as long as a
loop written by hand. These visit the same states in the same order, and the tests compare them.

Each loop yields after a budget of states. It also yields once the space is larger than `room`, even among the
children of one state. As in every engine, `moves` runs to its end before any child is looked at.
"""

import sys
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import accumulate, islice
from math import inf
from typing import Any

from ..model.heuristic import Heuristic, lower_bound
from ..problem import Cost, Move, added, price_of, starts_of
from ..rounding import farthest_tie
from ..runtime.memory import lister
from ..runtime.search import Pace, Stepwise
from .best_first import BestFirst
from .breadth import Breadth
from .interpreted import EDGE_BYTES, STATE_BYTES, InterpretedSpace
from .layered import SENTINELS
from .path_counting import endless_paths
from .space import GraphSearch, Needs, Space, Work

STRIDE = 4096
"""How many edges or states a count handles between two pauses, where it calls no function of the user's."""
FORGET_FROM = 1 << 16
"""How many states a count of paths expands before it drops old layers."""


def functions_of(space: Space) -> tuple[Any, Any, Any]:
    return space.problem.moves, space.problem.goal, space.problem.key


class InlinedBreadth(Breadth):
    """A `Breadth` for `shortest` or `explore`, with no `max_depth` and no checkpoint."""

    space: InterpretedSpace

    def search(self) -> Work[None]:
        space, at, has_goal = self.space, self.at, self.question == "shortest"
        moves, goal, key = functions_of(space)
        table, seen, keys, parents = space.table, space.seen, space.keys, space.parents
        size, end, first = len(table), 0, 0
        for budget in Pace().budgets():
            room, listed = space.room(), lister(space.notes, STATE_BYTES)
            for number in range(first, first := first + budget):
                if number == end:
                    if end == size:
                        return
                    if number:
                        at.descend(size)
                    end = size
                    if has_goal and end - number > space.testing.budget:
                        if (yield from self.has_goals()):
                            return
                    elif has_goal:
                        for tested in at.layer:
                            if goal(table[tested]):
                                self.goals.append(tested)
                                return
                children = moves(table[number])
                for child in children if type(children) is list else listed(children):
                    state = child
                    if type(child) is Move:
                        state, self.notes.has_labels = child.state, True
                    seen.add(name := key(state) if key else state)  # a test first would hash a new key twice
                    if len(seen) > size:
                        table.append(state)
                        size += 1
                        if key:
                            keys.append(name)
                        if has_goal:
                            parents.append(number)
                            space.children.append(child)
                        if size > room:
                            yield
                            room = space.room()
            if first == size:
                return
            yield


class InlinedBestFirst(BestFirst):
    """A `BestFirst` with no `ties` and no `max_depth`."""

    space: InterpretedSpace

    def search(self) -> Work[None]:
        space, goal, heuristic, cost, link = self.space, self.goal, self.heuristic, self.cost, self.link
        (moves, _, key), numbered, queue = functions_of(space), space.numbers.setdefault, self.queue.entries
        table, parents, arrivals, has_routes = space.table, space.parents, space.children, space.needs.routes
        size = len(table)
        for budget in Pace().budgets():
            room, listed = space.room(), lister(space.notes, EDGE_BYTES)
            for _ in range(budget):
                if not queue:
                    return
                estimate, _, number = heappop(queue)
                if link[number] > 0:
                    continue
                link[number] *= -1
                if goal is not None and goal(table[number]):
                    self.goals.append(number)
                    return
                self.expansions[0] += 1
                if estimate > self.highest:
                    self.highest = estimate
                paid, children = cost[number], moves(table[number])
                for child in children if type(children) is list else listed(children):
                    if type(child) is Move:
                        state, price = child.state, child.cost
                        if type(price) is not int or price < 0:
                            is_usual = type(price) is float and 0.0 <= price < inf
                            if not is_usual and (price := price_of(table[number], child)) is None:
                                continue
                        try:
                            total = paid + price
                        except TypeError:
                            total = added(paid, price)
                    else:
                        state, total = child, paid + 1
                    target = numbered(key(state) if key else state, size)
                    if target == size:
                        table.append(state)
                        cost.append(total)
                        link.append(~number)
                        size += 1
                        if child is not state:
                            space.notes.has_labels = True
                        if has_routes:
                            parents.append(number)
                            arrivals.append(child)
                    elif total >= cost[target]:
                        continue
                    elif link[target] < 0 or total < farthest_tie(cost[target], -1):
                        cost[target], link[target], state = total, ~number, table[target]
                    else:
                        continue
                    if heuristic is None:
                        heappush(queue, (total, 0, target))
                    else:
                        left = heuristic(state)
                        is_usual = (
                            left >= 0
                            if type(left) is int
                            else type(left) is type(total) is float and 0 <= left < inf
                        )
                        if is_usual or (left := lower_bound(left, state, total)) >= 0:
                            heappush(queue, (total + left, left, target))
                    if size > room:
                        yield
                        room = space.room()
            yield

    @property
    def least_cost(self) -> Cost:
        return self.highest  # the queue does not tell, since the search may have halted among some children


def best_first(
    space: Space, goal: Any, max_depth: int | None, heuristic: Heuristic | None = None
) -> BestFirst:
    is_inlined = isinstance(space, InterpretedSpace) and max_depth is None
    return (InlinedBestFirst if is_inlined else BestFirst)(space, goal, max_depth, heuristic)


class InlinedPaths(GraphSearch[InterpretedSpace]):
    """Counts the paths as `AllPaths` does, but forward from the starts, and while it finds the states.

    That count is right unless a move leads to a state that has already passed its count on. So the edges are
    kept, and in that case the count is made again in topological order.
    """

    total = 0
    is_layered = True
    """Whether every move so far has led to the next layer."""

    def __init__(self, space: InterpretedSpace, max_depth: int | None) -> None:
        super().__init__(space, max_depth)
        space.open(Needs(goal=True, edges=True), starts_of(space.problem))
        self.begin()

    def begin(self) -> None:
        space, self.total = self.space, 0
        space.add(starts_of(space.problem))
        self.starts, self.goals = len(space), space.column()
        self.first_new = space.column()
        """For each state, the number of the first that its moves added. The others follow that one."""
        self.sources, self.targets = space.column(), space.column()
        """The edges that led to a known state."""
        self.ways, self.passed_on = [1] * self.starts, 0
        """The number of paths to each state; and how many states have passed theirs on, and dropped it."""

    def run(self) -> Iterator[None]:
        if not (yield from self.explore()):
            yield from self.count_again()

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return self.space.forgotten + len(self.space)

    def advance(self, nodes_left: int) -> None:
        self.space.full = len(self.space) + nodes_left
        Stepwise.advance(self, nodes_left)

    def explore(self) -> Work[bool]:
        """Find every state and edge. Return whether the count is right."""
        space, ways, first_new = self.space, self.ways, self.first_new
        moves, goal, key = functions_of(space)
        table, numbered, sources, targets = space.table, space.numbers.setdefault, self.sources, self.targets
        size, end, depth, is_in_order = len(table), len(table), 0, True
        for budget in Pace().budgets():
            room, first, listed = space.room(), self.passed_on, lister(space.notes, STATE_BYTES)
            for number in range(first, first + budget):
                if number == end:
                    if end == size:
                        return is_in_order
                    if depth == self.max_depth:
                        raise self.too_deep()
                    end, depth = size, depth + 1
                    if number > FORGET_FROM and self.is_layered:
                        del ways, first_new, sources, targets  # so that they can be freed
                        return (yield from self.go_on_by_layers(number, depth)) or (yield from self.explore())
                first_new.append(size)
                parent, paths = table[number], ways[number]
                if goal(parent):
                    self.goals.append(number)
                    self.total += paths
                    continue
                children = moves(parent)
                for state in children if type(children) is list else listed(children):
                    if type(state) is Move:
                        state = state.state
                    target = numbered(key(state) if key else state, size)
                    if target == size:
                        table.append(state)
                        ways.append(paths)
                        size += 1
                    else:
                        sources.append(number)
                        targets.append(target)
                        room -= 1
                        if target < end:
                            self.is_layered, is_in_order = False, is_in_order and target > number
                        if is_in_order:
                            ways[target] += paths
                    if size > room:
                        yield
                        room = space.room()
            ways[first : first + budget], self.passed_on = [0] * budget, first + budget
            if self.passed_on == size:
                break
            yield
        return is_in_order

    def go_on_by_layers(self, first: int, depth: int) -> Work[bool]:
        """Count on from the layer at `first`, as `LayeredPaths` does, with only two layers in memory.

        If a state is in two layers, prepare to explore again from the start, and return False.
        """
        space, ways, sentinels = self.space, self.ways, set[Any]()
        moves, goal, key = functions_of(space)
        table, numbers, unsampled = space.table, space.numbers, FORGET_FROM
        numbered = numbers.setdefault
        for column in self.goals, self.first_new, self.sources, self.targets:
            column.clear()
        number = end = first
        size, depth, self.passed_on = len(table), depth - 1, 0
        for budget in Pace().budgets():
            room, listed = space.room(), lister(space.notes, STATE_BYTES)
            for _ in range(budget):
                if number == end:
                    if end == size:
                        return True
                    if not numbers.keys().isdisjoint(sentinels):
                        self.is_layered, space.forgotten = False, 0
                        space.clear()
                        self.begin()
                        return False
                    if depth == self.max_depth:
                        raise self.too_deep()
                    if (unsampled := unsampled + end) > FORGET_FROM:
                        sentinels.update(islice(numbers, 0, None, 1 + len(numbers) // SENTINELS))
                        unsampled = 0
                    del table[:end], ways[:end]
                    numbers.clear()
                    space.forgotten, space.full, room = space.forgotten + end, space.full - end, room - end
                    number, end, size, depth = 0, size - end, size - end, depth + 1
                parent, paths = table[number], ways[number]
                number += 1
                if goal(parent):
                    self.total += paths
                    continue
                children = moves(parent)
                for state in children if type(children) is list else listed(children):
                    if type(state) is Move:
                        state = state.state
                    target = numbered(key(state) if key else state, size)
                    if target < size:
                        ways[target] += paths
                        continue
                    table.append(state)
                    ways.append(paths)
                    size += 1
                    if size > room:
                        yield
                        room = space.room()
            yield
        raise AssertionError("the budgets never end")

    def count_again(self) -> Work[None]:
        """Count a state once all its parents are counted (Kahn, 1962). Those after a cycle never are."""
        ways, first_new, targets = self.ways, self.first_new, self.targets
        size, starts = len(ways), self.starts
        waiting, known = [0] * starts + [1] * (size - starts), [0] * (size + 1)
        for at in range(0, len(targets), STRIDE):
            for source, target in zip(self.sources[at : at + STRIDE], targets[at : at + STRIDE]):
                known[source + 1] += 1
                waiting[target] += 1
            yield
        first_known = [*accumulate(known)]
        first_new.append(size)

        def children(number: int) -> list[int]:
            new = range(first_new[number], first_new[number + 1])
            return [*new, *targets[first_known[number] : first_known[number + 1]]]

        ways[:] = [1] * starts + [0] * (size - starts)
        ready = [start for start in range(starts) if not waiting[start]]
        for at, number in enumerate(ready):
            paths = ways[number]
            for child in children(number):
                ways[child] += paths
                ways[number] = 0  # a goal has no children, and so keeps its count
                waiting[child] -= 1
                if not waiting[child]:
                    ready.append(child)
            if not at % STRIDE:
                yield
        if stuck := [goal for goal in self.goals if waiting[goal]]:
            back = {child: number for number in range(size) if waiting[number] for child in children(number)}
            raise endless_paths(self.space, stuck[0], back)
        self.total = sum(ways[goal] for goal in self.goals)

    def memory(self) -> int:
        live = len(self.ways) - self.passed_on
        return super().memory() + 2 * sys.getsizeof(self.ways) + live * sys.getsizeof(self.ways[-1])
