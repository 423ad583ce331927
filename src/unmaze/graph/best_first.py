"""Dijkstra's algorithm, and A*: always expand the state whose cost so far, plus the heuristic, is least.

A state that is reached more cheaply is simply queued again, and its older entry is passed over when that
comes up. So the heuristic need not be consistent.

Sums of floats that differ only by rounding are a tie. Where ties are counted, each cost is kept with the
error of its additions, so that the length of a path makes no difference to what counts as one.
"""

from collections.abc import Iterator
from heapq import nsmallest
from typing import Any

from ..errors import Limit
from ..model.heuristic import Heuristic, still_to_pay
from ..model.routes import Route, cost_of, route_of, route_to_cost
from ..problem import Cost, State, added, starts_of
from ..rounding import farthest_tie, margin, rounding_error
from .path_counting import Links, PathCounter
from .space import GraphSearch, Needs, Space, Work, lineage


class BestFirst(GraphSearch[Space]):
    """A best-first search, which ends at the first goal, or with `ties` once it has every cheapest path.

    If `goal` is None, it finds the least cost of every state.
    """

    def __init__(
        self,
        space: Space,
        goal: Any,
        max_depth: int | None,
        heuristic: Heuristic | None = None,
        ties: bool = False,
    ) -> None:
        super().__init__(space, max_depth)
        self.goal, self.heuristic, starts = goal, heuristic, starts_of(space.problem)
        self.queue, self.cost = space.queue(), space.column(1, is_narrow=False)
        self.goals, self.expansions = space.column(), space.column(1, is_narrow=False)
        self.highest: Cost = 0
        """The highest estimate that has been seen first in the queue. No goal costs less."""
        self.link = space.column()
        """For each state: 0 until it is reached, and then its parent's number plus 1.

        The value is negated while the state waits in the queue.
        """
        self.depth = None if max_depth is None else space.column()
        self.error = space.column(is_narrow=False) if ties else None
        """The rounding error of each cost: the exact sum of its moves, minus the cost."""
        self.first_child = space.column(1)
        """The number of the first state that is not a start."""
        self.ties = Links(space) if ties else None
        self.counter = PathCounter(space, self.ties) if self.ties else None
        steps = [self.expand_cheapest, *(self.counter.steps if self.counter else [])]
        space.open(
            Needs(
                goal=goal is not None,
                edges=True,
                prices=True,
                routes=goal is not None and not ties,
                steps=steps,
                read_at_targets=[self.cost, self.link],
            ),
            starts,
        )
        space.add(starts)
        self.start_count = self.first_child[0] = len(space)
        self.make_room()
        for start, state in enumerate(space.states(range(self.start_count))):
            self.reach(start, 0, 0.0, still_to_pay(heuristic, state, 0) if heuristic else 0, start)

    def run(self) -> Iterator[None]:
        yield from self.search()
        if len(self.queue.entries) and not self.is_settled(self.queue.entries[0][0]):
            raise Limit(
                "max_depth", f"there are states as cheap as any answer, and deeper than {self.max_depth}"
            )
        if self.counter:
            yield from self.counter.count(self.start_count, self.goals)

    def search(self) -> Work[None]:
        return self.space.repeat(self.expand_cheapest)

    def is_settled(self, estimate: Cost) -> bool:
        """Whether a goal is found, and no queue entry with this cost plus heuristic can change the answer."""
        return len(self.goals) > 0 and (
            self.ties is None or self.compare_cost(estimate, 0.0, self.goals[0]) > 0
        )

    def expand_cheapest(self) -> bool:
        """Expand the first few states of the queue, which share one estimate. True ends `repeat`."""
        space, queue, cost, link = self.space, self.queue, self.cost, self.link
        if not len(queue.entries) or self.is_settled(queue.entries[0][0]):
            return True
        first, waiting = queue.first(space.batch()), []
        for number in first:
            if link[number] > 0:
                continue
            if self.depth is not None and self.depth[number] > self.max_depth:
                return True
            if self.goal is not None and self.goal(space.state(number)):
                space.commit()
                link[number] *= -1
                self.goals.append(number)
                return False
            waiting.append(number)
        offers, known, first_child = [], len(link), self.first_child[0]
        for parent, child, price in space.edges(waiting):
            total = added(cost[parent], price) if parent >= first_child else 0 + price
            error = 0.0 if self.ties is None else self.error_after(parent, price, total)
            excess = -1 if child >= known or not link[child] else self.compare_cost(total, error, child)
            # A move whose cost is lost in rounding must not tie with the path to an expanded state.
            if excess < 0 or (excess == 0 and (link[child] < 0 or not price)):
                left = (
                    0 if self.heuristic is None else still_to_pay(self.heuristic, space.state(child), total)
                )
                offers.append((parent, child, total, error, left, total + left))  # sum must precede commit
        space.commit()
        queue.pop(len(first))
        self.expansions[0] += len(waiting)
        self.make_room()
        for number in waiting:
            link[number] = abs(link[number])
        for parent, child, total, error, left, _ in offers:
            excess = self.compare_cost(total, error, child) if link[child] else -1
            if excess < 0:
                self.reach(child, total, error, left, parent)
            if self.ties is not None and excess <= 0:
                self.add_tie(parent, child, total)
        return False

    def compare_cost(self, total: Cost, error: float, number: int) -> int:
        """Give -1 if `total` improves on the state's cost, 0 for a tie if ties are kept, and else 1."""
        least = self.cost[number]
        if self.error is None:  # only a real saving is worth expanding a state again
            return -1 if total < least and (self.link[number] < 0 or total < farthest_tie(least, -1)) else 1
        if not (isinstance(total, float) or isinstance(least, float)):
            return int(total > least) - int(total < least)
        gap, most = float(total) - float(least) + (error - self.error[number]), margin(float(least))
        return int(gap > most) - int(gap < -most)

    def error_after(self, parent: int, price: Cost, total: Cost) -> float:
        if self.error is None or not isinstance(total, float):
            return 0.0
        return float(self.error[parent] + rounding_error(float(self.cost[parent]), float(price)))

    def add_tie(self, parent: int, child: int, total: Cost) -> None:
        """Record an edge that ties. Of the sums that tie, the least is kept as the child's cost."""
        if self.ties is not None and self.error is not None:
            self.ties.add(parent, child)
            if total < self.cost[child]:
                self.error[child] += float(self.cost[child]) - float(total)
                self.cost[child] = total

    def make_room(self) -> None:
        for number in range(len(self.link), len(self.space)):
            self.link.append(0)
            if number:
                self.cost.append(self.cost[0])  # a placeholder of the column's type
            if self.depth is not None:
                self.depth.append(-1)
            if self.ties is not None:
                self.ties.latest.append(0)
            if self.error is not None:
                self.error.append(0.0)

    def reach(self, number: int, total: Cost, error: float, left: Cost, parent: int) -> None:
        """Record a state's cost and parent (a start is its own), and queue it unless no goal is in reach."""
        self.cost[number], self.link[number] = total, -1 - parent
        if self.depth is not None:
            self.depth[number] = self.depth[parent] + 1
        if self.ties is not None:
            self.ties.latest[number] = 0
        if self.error is not None:
            self.error[number] = error
            self.queue.push(total + error if isinstance(total, float) else total, 0, number)
        elif left >= 0:
            self.queue.push(total + left, left, number)

    def cost_of(self, number: int) -> Cost:
        return self.cost[number] if number >= self.start_count else 0

    def numbers_to(self, number: int) -> list[int]:
        return [*lineage(number, lambda child: abs(self.link[child]) - 1, self.start_count)][::-1]

    def route(self) -> Route | None:
        """The moves to the first goal."""
        if not len(self.goals):
            return None
        space, numbers, cost = self.space, self.numbers_to(self.goals[0]), self.cost_of(self.goals[0])
        if (first := space.arrivals(numbers)) and cost_of(route := route_of(first)) == cost:
            return route
        return route_to_cost(space.problem, space.states(numbers), cost)

    def frontier(self, most: int) -> list[tuple[Cost, State]]:
        """Some of the cheapest states that were reached and never expanded, with their costs."""
        waiting = self.space.negatives(self.link)
        numbers = nsmallest(most, map(int, waiting[:: 1 + len(waiting) // (10 * most)]), self.cost_of)
        return [*zip(map(self.cost_of, numbers), self.space.states(numbers))]

    def expanded_at(self, state: State) -> Cost | None:
        number = self.space.find(state)
        return self.cost_of(number) if number is not None and self.link[number] > 0 else None

    @property
    def expanded(self) -> int:
        return int(self.expansions[0])

    @property
    def least_cost(self) -> Cost:
        """A cost that no goal can beat. It never falls, even if the heuristic is inconsistent."""
        if len(self.goals):
            return self.cost_of(self.goals[0])
        if len(self.queue.entries):
            self.highest = max(self.highest, self.queue.entries[0][0])
        return self.highest

    def figures(self) -> dict[str, Any]:
        return {"cost": self.least_cost}
