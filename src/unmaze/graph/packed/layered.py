"""Counting paths where every move leads to the next layer, as in a dynamic program. Old layers are dropped.

    number    sentinels │ forgotten soon │ layer │ the next one, growing

The count of paths of each length is right in any graph. But a state that turns up in several layers is
expanded in each, and a cycle has no end. So a few old states stay as *sentinels*, and a move back to any
state that is still known hands the problem to `path_counting`.
"""

from collections.abc import Iterator

from ...errors import Limit, Outgrown
from ...problem import starts_of
from ..path_counting import DEPTH, IS_REPEATED, LAYER_END, NEXT
from ..space import GraphSearch, Needs
from .space import PackedSpace

FORGET_AT = 4
KEPT, SENTINELS = 1 << 15, 32
"""The states that are found before any are forgotten; and how many of each forgotten range stay."""


class LayeredPaths(GraphSearch[PackedSpace]):
    """Counts the paths to the goals a layer at a time. It raises `Outgrown` if a state is in two layers."""

    space: PackedSpace

    def __init__(self, space: PackedSpace, max_depth: int | None) -> None:
        super().__init__(space, max_depth)
        self.goal, starts = space.problem.goal, starts_of(space.problem)
        self.counts, self.marks, self.forgotten = space.counts(), space.column(5), 0
        space.open(Needs(goal=True, edges=True, steps=[self.expand]), starts)
        space.add(starts)
        self.marks[LAYER_END], self.marks[FORGET_AT] = len(space), KEPT
        self.counts.begin(len(space), range(len(space)))

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return self.forgotten + len(self.space)

    @property
    def is_layered(self) -> bool:
        return not self.marks[IS_REPEATED]

    def run(self) -> Iterator[None]:
        space, marks, sentinels = self.space, self.marks, 0
        self.total = 0
        while True:
            yield from space.repeat(self.expand)
            self.total += self.counts.take_total()
            if marks[IS_REPEATED]:
                raise Outgrown("a state is in two layers")
            if marks[NEXT] == len(space):
                return
            if self.max_depth is not None and marks[DEPTH] > self.max_depth:
                raise Limit("max_depth", f"there are states deeper than {self.max_depth}")
            if marks[NEXT] >= marks[FORGET_AT] and marks[LAYER_END] == len(space):
                old = range(sentinels, marks[NEXT])
                kept = old[:: -(-len(old) // SENTINELS)]
                sentinels, dropped = sentinels + len(kept), len(old) - len(kept)
                space.forget(old, kept)
                self.counts.forget(old.start, dropped)
                self.forgotten, space.full = self.forgotten + dropped, space.full - dropped
                marks[NEXT], marks[LAYER_END] = sentinels, len(space)
                marks[FORGET_AT] = max(KEPT // 2 + 8 * sentinels, space.store.places // 16)
            else:
                self.counts.enlarge()

    def expand(self) -> bool:
        """Expand the next few states. Return True, which ends `repeat`, if Python has something to do."""
        space, counts, marks = self.space, self.counts, self.marks
        first, end = marks[NEXT], marks[LAYER_END]
        stop = min(first + space.batch(), end)
        if first == stop or (self.max_depth is not None and marks[DEPTH] > self.max_depth):
            return True
        goals, others = [], []
        for number in range(first, stop):
            if counts.is_cramped(number, 0):
                return True
            if self.goal(space.state(number)):  # type: ignore[misc]
                goals.append(number)
            else:
                others.append(number)
        edges = space.edges(others)
        if counts.is_cramped(first, len(space) - len(counts.slot)):
            return True
        space.commit()
        while len(counts.slot) < len(space):
            counts.slot.append(0)
        for number in goals:
            counts.add_to_total(number)
        for source, target, _ in edges:
            if target < end:
                marks[IS_REPEATED] = 1
                return True
            counts.add(target, source)
        for number in range(first, stop):
            counts.release(number)
        marks[NEXT] = stop
        if stop == end:
            marks[LAYER_END], marks[DEPTH] = len(space), marks[DEPTH] + 1
        return bool(stop == end and stop >= marks[FORGET_AT])
