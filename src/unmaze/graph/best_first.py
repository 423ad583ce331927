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


class BestFirst(GraphSearch[Space]):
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
        self.queue, self.cost = space.queue(), space.column(1, is_narrow=False)
        self.goals, self.expanded = space.column(), space.column(1, is_narrow=False)
        self.link = space.column()
        """0 for a state not yet reached; or else its parent's number plus 1, negated while it waits in the
        queue.
        """
        self.depth = None if max_depth is None else space.column()
        self.ties = Links(space) if ties else None
        self.counter = PathCounter(space, self.ties) if self.ties else None
        steps = [self.settle, *(self.counter.steps if self.counter else [])]
        space.open(
            Needs(
                goal=goal is not None,
                edges=True,
                prices=True,
                steps=steps,
                read_at_targets=[self.cost, self.link],
            ),
            starts,
        )
        space.add(starts)
        self.starts = len(space)
        self.make_room()
        for start, state in enumerate(space.states(range(self.starts))):
            self.reach(start, 0, still_to_pay(heuristic, state, 0) if heuristic else 0, start)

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
        """Deal with the first few states of the queue, which have one estimate."""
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
        offers, known = [], len(link)
        for parent, child, price in space.edges(waiting):
            total = cost[parent] + price
            if (
                child >= known
                or not link[child]
                or (total < cost[child] if self.ties is None else total <= cost[child])
            ):
                left = (
                    0 if self.heuristic is None else still_to_pay(self.heuristic, space.state(child), total)
                )
                offers.append((parent, child, total, left, total + left))  # if that is to overflow, then now
        space.commit()
        queue.pop(len(first))
        self.expanded[0] += len(waiting)
        self.make_room()
        for number in waiting:
            link[number] = abs(link[number])
        for parent, child, total, left, _ in offers:
            if not link[child] or total < cost[child]:
                self.reach(child, total, left, parent)
            if self.ties is not None and total == cost[child]:
                self.ties.add(parent, child)
        return False

    def make_room(self) -> None:
        for number in range(len(self.link), len(self.space)):
            self.link.append(0)
            if number:
                self.cost.append(self.cost[0])  # any number of the right kind
            if self.depth is not None:
                self.depth.append(-1)
            if self.ties is not None:
                self.ties.latest.append(0)

    def reach(self, number: int, total: Cost, left: Cost, parent: int) -> None:
        """Note the cheapest way to a state so far. A start is its own parent."""
        self.cost[number], self.link[number] = total, -1 - parent
        if self.depth is not None:
            self.depth[number] = self.depth[parent] + 1
        if self.ties is not None:
            self.ties.latest[number] = 0
        if left >= 0:
            self.queue.push(total + left, left, number)

    def cost_of(self, number: int) -> Cost:
        return self.cost[number] if number >= self.starts else 0

    def path_to(self, number: int) -> list[Any]:
        return self.space.states(
            [*lineage(number, lambda child: abs(self.link[child]) - 1, self.starts)][::-1]
        )

    def figures(self) -> dict[str, Any]:
        if len(self.goals):
            return {"cost": self.cost_of(self.goals[0])}
        return {"cost": self.queue.entries[0][0] if len(self.queue.entries) else None}
