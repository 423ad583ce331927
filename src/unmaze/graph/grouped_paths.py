"""Counting paths by their goals or their costs, in any graph without a cycle on the way to a goal.

`AllPaths` counts backward, which finds any such cycle, and puts the states on paths in topological order. A
second count then goes forward in that order, so that each goal gets the paths that end at it.
"""

from collections.abc import Iterable

from ..errors import NotCompiled
from .path_counting import HAS_OTHER_PRICE, OTHER_PRICE, STRIDE, AllPaths, Resume
from .path_totals import By
from .space import Edge, Space, Step, Work


class GroupedPaths(AllPaths):
    """An `AllPaths` that also counts the paths for each value of `by`."""

    def __init__(self, space: Space, max_depth: int | None, by: By, resume: Resume = None) -> None:
        self.prices, self.left = space.column(1), space.column(1)
        """The price of each link, if the count is by cost; and how many states a pass has yet to handle."""
        super().__init__(space, max_depth, by, resume)

    def prepare_steps(self) -> list[Step]:
        self.make_counts()
        return [*super().prepare_steps(), self.count_edges, self.pass_forward]

    def search(self) -> Work[None]:
        yield from super().search()
        self.left[0] = self.counter.on_paths
        yield from self.space.repeat(self.count_edges)
        self.counts.begin(len(self.space), range(self.starts))
        self.left[0], self.total = self.counter.on_paths, 0
        while self.left[0]:
            yield from self.space.repeat(self.pass_forward, self.collect_and_yield)
            yield from self.collect()
            if self.left[0]:
                self.enlarge()

    def collect_and_yield(self) -> Work[None]:
        yield from self.collect()
        yield

    def explore(self) -> Work[None]:
        yield from super().explore()
        if self.progress[HAS_OTHER_PRICE]:
            raise NotCompiled(OTHER_PRICE)

    def record(self, first: int, stop: int, end: int, goals: list[int], edges: Iterable[Edge]) -> bool:
        if not self.has_prices:
            return AllPaths.record(self, first, stop, end, goals, edges)
        listed = list(edges)
        self.space.commit()
        for _, _, price in listed:
            if not self.accepts(price):
                return False
        for _, _, price in listed:
            self.prices.append(self.counts.stored(price))
        return AllPaths.record(self, first, stop, end, goals, listed)

    def count_edges(self) -> bool:
        """Note how many edges leave each state towards a goal, so that its count can go after the last."""
        left, order, waiting = self.left, self.counter.order, self.counter.waiting
        self.space.commit()
        for _ in range(STRIDE):
            if not left[0]:
                return True
            left[0] -= 1
            for source in self.links.sources(order[left[0]]):
                waiting[source] += 1
        return False

    def pass_forward(self) -> bool:
        left, links, counts, waiting = self.left, self.links, self.counts, self.counter.waiting
        self.space.commit()
        for _ in range(STRIDE):
            if not left[0]:
                return True
            number = self.counter.order[left[0] - 1]
            for link in links.into(number):
                if counts.needs_room(links.source[link], 1):
                    return True
                if self.has_prices and counts.needs_span(number, links.source[link], self.prices[link]):
                    return True
            for link in links.into(number):
                source = links.source[link]
                if self.has_prices:
                    counts.add_priced(number, source, self.prices[link])
                else:
                    counts.add(number, source)
                waiting[source] -= 1
                if not waiting[source]:
                    counts.release(source)
            if not waiting[number]:  # only a goal has no edge towards a goal
                self.reached.append(number)
            left[0] -= 1
        return False
