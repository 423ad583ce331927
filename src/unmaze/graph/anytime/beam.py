"""Complete anytime beam search (Zhang, 1998), as Kuroiwa and Beck (2023) use it for dynamic programming.

A *pass* is a breadth-first search that keeps only the best few nodes of each layer. Each pass is wider than
the last, until one drops no node that could beat the record. A pass remembers all its layers, so it also
ends where moves can lead back. Under a `timeout`, the last pass gets the width that the time left allows.
"""

from collections.abc import Iterator
from itertools import count
from math import inf, isqrt
from time import perf_counter

from ...problem import Cost
from ..space import Work
from .record import least
from .registry import Registry, RegistrySearch

NARROW = 64
"""Below this width a pass takes hardly longer than the one before, so the width grows faster."""
FIRST_DEPTH = 1000
"""A beam may follow a path without end. So until it has a solution, a pass that has dropped a node gives up
at this depth, times the square root of its width."""
LAST_LEAP, SAFETY = 6, 0.85
"""The last pass is up to this many times as wide as the one before, and may take this share of the time."""


class BeamSearch(RegistrySearch):
    """A series of passes of beam search. Its `nodes` are those that it has expanded."""

    def __init__(self, registry: Registry, max_depth: int | None, width: int = 1) -> None:
        super().__init__(registry, max_depth)
        self.width, self.share = width, 1.0
        """`share` is the fraction of the time until the deadline that this search will get."""
        self.seconds, self.resumed = 0.0, 0.0
        """The time that the present pass has taken, up to the moment at which it was last `resumed`."""
        self.last_depth = self.last_width = 0

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return self.registry.expanded

    def advance(self, nodes_left: int) -> None:
        self.registry.most_expanded, self.resumed = self.nodes + nodes_left, perf_counter()
        super().advance(nodes_left)
        self.seconds += perf_counter() - self.resumed - self.notes.compiling

    def run(self) -> Iterator[None]:
        while True:
            dropped = yield from self.one_pass()
            if self.record.is_proved:
                return
            if self.record.rules_out(dropped):
                raise self.too_deep()
            leap = self.time_left()
            factor = leap if 2 < leap < LAST_LEAP else 4 if self.width < NARROW else 2
            self.last_width, self.width = self.width, int(self.width * factor)
            self.seconds, self.resumed = self.notes.compiling, perf_counter()
            self.registry.clear()

    def time_left(self) -> float:
        """The time that this search still has, as a multiple of what the present pass has taken."""
        now = perf_counter()
        spent = max(self.seconds + now - self.resumed - self.notes.compiling, 1e-6)
        return SAFETY * self.share * (self.notes.deadline + self.notes.compiling - now) / spent

    def one_pass(self) -> Work[Cost | None]:
        """Search with the present width. Return the least estimate of the nodes that were dropped for it."""
        registry, record, parents, dropped = self.registry, self.record, None, None
        width, widths = self.width, 0
        for depth in count():
            if self.notes.deadline < inf and self.last_depth // 4 < depth < self.last_depth:
                affordable = self.time_left() * widths / (self.last_depth - depth)
                width = int(min(self.width, max(self.last_width, affordable)))
            layer = yield from registry.layer_after(parents, width)
            parents, dropped, widths = layer.nodes, least(dropped, layer.dropped), widths + width
            record.prove(layer.least, dropped, registry.cut)
            is_lost = dropped is not None and not record.incumbent and depth > FIRST_DEPTH * isqrt(self.width)
            if not len(parents) or record.is_proved or is_lost:
                break
            yield
        self.last_depth = depth
        return dropped
