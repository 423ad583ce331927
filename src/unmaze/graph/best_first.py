"""Dijkstra's algorithm, and A*: always expand the state whose cost so far, plus the heuristic, is least.

A state that is reached more cheaply is simply queued again, and its older entry is passed over when that
comes up. So the heuristic need not be consistent.
"""

from collections.abc import Iterator
from typing import Any

from ..errors import Limit
from ..problem import Cost, starts_of
from ..search.heuristic import Heuristic, still_to_pay
from .dag import Links, PathCounter
from .space import GraphSearch, Needs, Space, lineage


class BestFirst(GraphSearch):
    """It ends at the first goal, or with `ties` once it has every cheapest way to one.

    It may have no goal.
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
        self.queue, self.cost = space.queue(), space.column(is_narrow=False)
        self.parent, self.goals, self.expanded = (
            space.column(),
            space.column(),
            space.column(1, is_narrow=False),
        )
        self.depth = None if max_depth is None else space.column()
        self.ties = Links(space) if ties else None
        self.counter = PathCounter(space, self.ties) if self.ties else None
        steps = [self.settle, *(self.counter.steps if self.counter else [])]
        space.open(Needs(goal=goal is not None, edges=True, prices=True, steps=steps), starts)
        space.add(starts)
        self.starts = len(space)
        for start, state in enumerate(space.states(range(self.starts))):
            self.reach(start, 0, still_to_pay(heuristic, state, 0) if heuristic else 0, -1)

    def run(self) -> Iterator[None]:
        yield from self.space.repeat(self.settle)
        if len(self.queue.entries) and not self.is_settled(self.queue.entries[0][0]):
            raise Limit(
                "max_depth", f"there are states as cheap as any answer, and deeper than {self.max_depth}"
            )
        if self.counter:
            yield from self.counter.count(self.starts, self.goals)

    def is_settled(self, estimate: Cost) -> bool:
        return len(self.goals) > 0 and (self.ties is None or estimate > self.cost[self.goals[0]])

    def settle(self) -> bool:
        """Deal with the first state of the queue."""
        space, queue, cost = self.space, self.queue, self.cost
        if not len(queue.entries):
            return True
        estimate, left, number = queue.entries[0]
        paid = cost[number]
        if self.is_settled(estimate):
            return True
        if paid + left < estimate:
            queue.pop()
            return False
        if self.depth is not None and self.depth[number] > self.max_depth:
            return True
        if self.goal is not None and self.goal(space.state(number)):
            space.commit()
            queue.pop()
            self.goals.append(number)
            return False
        offers = []
        for _, child, price in space.edges(number, number + 1):
            total = paid + price
            if child >= len(cost) or (total < cost[child] if self.ties is None else total <= cost[child]):
                left = (
                    0 if self.heuristic is None else still_to_pay(self.heuristic, space.state(child), total)
                )
                offers.append((child, total, left, total + left))  # if that is to overflow, then now
        space.commit()
        queue.pop()
        self.expanded[0] += 1
        for child, total, left, _ in offers:
            if child >= len(cost) or total < cost[child]:
                self.reach(child, total, left, number)
            if self.ties is not None and total == cost[child]:
                self.ties.add(number, child)
        return False

    def reach(self, number: int, total: Cost, left: Cost, parent: int) -> None:
        """Note the cheapest way to a state so far."""
        put(self.cost, number, total)
        put(self.parent, number, parent)
        if self.depth is not None:
            put(self.depth, number, 0 if parent < 0 else self.depth[parent] + 1)
        if self.ties is not None:
            put(self.ties.latest, number, 0)
        if left >= 0:
            self.queue.push((total + left, left, number))

    def cost_of(self, number: int) -> Cost:
        return self.cost[number] if number >= self.starts else 0

    def path_to(self, number: int) -> list[Any]:
        return self.space.states([*lineage(number, self.parent.__getitem__, self.starts)][::-1])

    def figures(self) -> dict[str, Any]:
        if len(self.goals):
            return {"cost": self.cost_of(self.goals[0])}
        return {"cost": self.queue.entries[0][0] if len(self.queue.entries) else None}


def put(column: Any, number: int, value: Cost) -> None:
    if number == len(column):
        column.append(value)
    else:
        column[number] = value
