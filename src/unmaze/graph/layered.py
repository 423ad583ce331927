"""Counting paths where every move leads to the next layer, as in a dynamic program. Old layers are dropped.

    number    sentinels │ forgotten soon │ layer │ the next one, growing

The count of paths of each length is right in any graph. But a state that turns up in several layers is
expanded in each, and a cycle has no end. So a few old states stay as *sentinels*, and a move back to any
state that is still known makes the search start again as `AllPaths`.
"""

from collections.abc import Iterable

from ..errors import Limit, NotCompiled, Outgrown, Restart
from .path_counting import (
    DEPTH,
    HAS_OTHER_PRICE,
    HAS_PAUSED,
    IS_REPEATED,
    LAYER_END,
    NEXT,
    OTHER_PRICE,
    PAUSE_FROM,
    PathsByLayer,
    Resume,
)
from .path_totals import By
from .space import Edge, Space, Work

KEPT, SENTINELS = 1 << 15, 32
"""How many states are expanded before any are forgotten; and how many of each forgotten range stay."""
REPEATED = "a state is in two layers"


class LayeredPaths(PathsByLayer):
    """Counts the paths to the goals a layer at a time, and gives up if a state is in two layers."""

    sentinels = 0

    def __init__(self, space: Space, max_depth: int | None, by: By = None, resume: Resume = None) -> None:
        super().__init__(space, max_depth, by)
        self.make_counts()
        self.progress[PAUSE_FROM] = KEPT
        self.begin([], [], by, resume)
        self.counts.begin(len(space), range(len(space)))

    def search(self) -> Work[None]:
        space, progress = self.space, self.progress
        while self.is_layered:
            yield from self.explore()
            yield from self.collect()
            if progress[HAS_OTHER_PRICE]:
                raise NotCompiled(OTHER_PRICE)
            if not self.is_layered:
                break
            if progress[NEXT] == len(space):
                return
            if self.max_depth is not None and progress[DEPTH] > self.max_depth:
                raise self.too_deep()
            if progress[HAS_PAUSED]:
                self.forget()
            else:
                self.enlarge()
        raise Outgrown(REPEATED) if self.engine == "native" else Restart(Limit("memory", REPEATED))

    def forget(self) -> None:
        space, progress = self.space, self.progress
        old = range(self.sentinels, progress[NEXT])
        kept = old[:: -(-len(old) // SENTINELS)]
        self.sentinels += len(kept)
        space.forget(old, kept)
        self.counts.forget(old.start, len(old) - len(kept))
        progress[NEXT], progress[LAYER_END], progress[HAS_PAUSED] = self.sentinels, len(space), 0
        progress[PAUSE_FROM] = max(KEPT // 2 + 8 * self.sentinels, space.places // 16)

    def collect(self) -> Work[None]:
        yield from super().collect()
        self.total += self.counts.take_total()

    def record(self, first: int, stop: int, end: int, goals: list[int], edges: Iterable[Edge]) -> bool:
        space, counts = self.space, self.counts
        for number in range(first, stop):
            if counts.needs_room(number, len(space) - counts.states()):
                return False
        space.commit()
        counts.extend(len(space))
        if self.has_prices:
            listed = list(edges)
            for source, target, price in listed:
                if not self.is_onward(target, end) or not self.accepts(price):
                    return False
                if counts.needs_span(target, source, price):
                    return False
            for source, target, price in listed:
                counts.add_priced(target, source, price)
        else:
            for source, target, _ in edges:
                if not self.is_onward(target, end):
                    return False
                counts.add(target, source)
        following = first
        for goal in goals:
            if self.is_grouped:
                self.reached.append(goal)
                self.release(following, goal)
                following = goal + 1
            else:
                counts.add_to_total(goal)
        self.release(following, stop)
        return True

    def is_onward(self, target: int, end: int) -> bool:
        if target < end:
            self.progress[IS_REPEATED] = 1
        return target >= end

    def release(self, first: int, stop: int) -> None:
        for number in range(first, stop):
            self.counts.release(number)
