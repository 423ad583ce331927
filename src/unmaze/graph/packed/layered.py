"""Counting paths where every move leads to the next layer, as in a dynamic program. Old layers are dropped.

    number    sentinels │ forgotten soon │ layer │ the next one, growing

The count of paths of each length is right in any graph. But a state that turns up in several layers is
expanded in each, and a cycle has no end. So a few old states stay as *sentinels*, and a move back to any
state that is still known makes the search start again as `AllPaths`.
"""

from collections.abc import Iterable, Iterator

from ...errors import Outgrown
from ..path_counting import DEPTH, IS_REPEATED, LAYER_END, NEXT, PAUSE_FROM, PathsByLayer
from ..space import Edge
from .counts import TOTAL
from .space import PackedSpace

KEPT, SENTINELS = 1 << 15, 32
"""How many states are expanded before any are forgotten; and how many of each forgotten range stay."""


class LayeredPaths(PathsByLayer[PackedSpace]):
    """Counts the paths to the goals a layer at a time. It raises `Outgrown` if a state is in two layers."""

    def __init__(self, space: PackedSpace, max_depth: int | None) -> None:
        super().__init__(space, max_depth)
        self.counts, self.progress[PAUSE_FROM] = space.counts(), KEPT
        self.begin([], [])
        self.counts.begin(len(space), range(len(space)))

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return self.space.forgotten + len(self.space)

    def run(self) -> Iterator[None]:
        space, progress, sentinels = self.space, self.progress, 0
        while True:
            yield from space.repeat(self.expand)
            self.total += self.counts.take_total()
            if not self.is_layered:
                raise Outgrown("a state is in two layers")
            if progress[NEXT] == len(space):
                return
            if self.max_depth is not None and progress[DEPTH] > self.max_depth:
                raise self.too_deep()
            if progress[NEXT] >= progress[PAUSE_FROM] and progress[LAYER_END] == len(space):
                old = range(sentinels, progress[NEXT])
                kept = old[:: -(-len(old) // SENTINELS)]
                sentinels += len(kept)
                space.forget(old, kept)
                self.counts.forget(old.start, len(old) - len(kept))
                progress[NEXT], progress[LAYER_END] = sentinels, len(space)
                progress[PAUSE_FROM] = max(KEPT // 2 + 8 * sentinels, space.store.places // 16)
            else:
                self.counts.enlarge()

    def record(self, first: int, stop: int, end: int, goals: list[int], edges: Iterable[Edge]) -> bool:
        space, counts = self.space, self.counts
        for number in range(first, stop):
            if counts.needs_room(number, len(space) - len(counts.slot)):
                return False
        space.commit()
        while len(counts.slot) < len(space):
            counts.slot.append(0)
        for number in goals:
            counts.add_to(TOTAL, number)
        for source, target, _ in edges:
            if target < end:
                self.progress[IS_REPEATED] = 1
                return False
            counts.add(target, source)
        for number in range(first, stop):
            counts.release(number)
        return True
