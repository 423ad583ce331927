"""Finds paths by their ranks in the order of backtracking, from each state's number of paths to a goal.

The paths go down together by Python's own `moves`, since compiled code may give children in another order.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain
from typing import Any, TypeAlias

from ..problem import starts_of, state_of
from ..runtime.memory import lister, mean_size
from ..runtime.ranking import DRAW_BYTES, Draws
from ..runtime.search import Pace
from .path_counting import NEXT, AllPaths
from .space import Space, Work

MOST_AT_ONCE, MOST_FORCED = 1024, 16
LEAST_MERGING = 0.03
"""States merge if this fraction of the moves lead to a state that is already known."""


class Unranked(Exception):
    """The states that `moves` gives are not those that were counted, so equal states cannot be merged."""


Branch: TypeAlias = tuple[Any, int, int, list[int]]
"""A path from a start: its trail, how many solutions come before it and below it, and the ranks drawn there.

A *trail* is a pair: the last child as `moves` gave it, and the trail before that or None.
"""


class RankedPaths(AllPaths):
    """Counts the paths from each state, and then finds those that are drawn."""

    def __init__(self, space: Space, max_depth: int | None, draws: Draws) -> None:
        super().__init__(space, max_depth)
        self.draws, self.by_rank, self.size = draws, dict[int, list[Any]](), 0
        self.drawn: list[list[Any]] | None = None
        """Each draw's path, as `moves` gave it; or None if the search has failed."""

    @property
    def does_merge(self) -> bool:
        """Whether some states have merged, or else all have been found."""
        new = len(self.space) - self.starts
        return self.progress[NEXT] == len(self.space) or len(self.links.source) > (1 + LEAST_MERGING) * new

    def run(self) -> Iterator[None]:
        yield from self.space.repeat(self.expand)
        if self.progress[NEXT] < len(self.space):
            raise self.too_deep()
        yield from self.counter.count(self.starts, self.goals, keeps_all=True)
        try:
            yield from self.draw()
        except Unranked:
            self.by_rank.clear()

    def draw(self) -> Work[None]:
        space, starts = self.space, starts_of(self.space.problem)
        if space.problem.key:
            starts = [*{space.key_of(start): start for start in starts[::-1]}.values()][::-1]
        self.total = sum(counts := self.paths_from(starts))
        ranks = self.draws.first_ranks(self.total)
        branches = divided([(None, 0, self.total, sorted({*ranks}))], [starts], counts)
        for budget in Pace().budgets():
            if not (some := branches[-min(budget, MOST_AT_ONCE) :]):
                break
            branches[-len(some) :] = self.descend(some)
            yield
        self.drawn = [self.by_rank[rank] for rank in ranks]

    def descend(self, branches: list[Branch]) -> list[Branch]:
        """Take each branch past its next choice, or keep its path if it has come to a goal."""
        moves, goal, listed = self.space.problem.moves, self.goal, lister(self.notes)
        assert goal is not None
        inner, families, steps = [], [], 0
        for trail, before, paths, ranks in branches:
            for forced in range(MOST_FORCED + 1):  # an only child has its parent's count
                if goal(state := state_of(trail[0])):
                    if paths != 1:
                        raise Unranked
                    self.by_rank[before] = unwound(trail)
                    break
                if len(children := listed(moves(state))) != 1 or forced == MOST_FORCED:
                    inner.append((trail, before, paths, ranks))
                    families.append(children)
                    break
                trail = children[0], trail
            steps += 1 + forced
        self.size += steps * (DRAW_BYTES // 2 + mean_size([trail[0]]))
        return divided(inner, families, self.paths_from([*map(state_of, chain.from_iterable(families))]))

    def paths_from(self, states: list[Any]) -> list[int]:
        if -1 in (numbers := self.space.numbers_of(states)):
            raise Unranked
        return self.counter.counts.of(numbers)

    def memory(self) -> int:
        return super().memory() + self.size


def divided(branches: list[Branch], families: list[list[Any]], counts: list[int]) -> list[Branch]:
    """Share each branch's ranks among its children, which have so many paths each."""
    below, unread = list[Branch](), iter(counts)
    for (trail, before, paths, ranks), children in zip(branches, families):
        first, end = 0, before + paths
        for child, count in zip(children, unread):
            if (stop := bisect_left(ranks, before + count, first)) > first:
                below.append(((child, trail), before, count, ranks[first:stop]))
            before, first = before + count, stop
        if before != end:
            raise Unranked
    return below


def unwound(trail: Any) -> list[Any]:
    path = []
    while trail:
        child, trail = trail
        path.append(child)
    return path[::-1]
