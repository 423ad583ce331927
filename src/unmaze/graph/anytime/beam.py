"""Complete anytime beam search (Zhang, 1998), as Kuroiwa and Beck (2023) use it for dynamic programming.

A *pass* is a breadth-first search that keeps only the best few nodes of each layer. Each pass is wider than
the last, until one drops no node that could beat the record. A pass remembers all its layers, so it also
ends where moves can lead back.
"""

from collections.abc import Iterator
from itertools import count
from math import isqrt

from ...problem import Cost
from ..space import Work
from .record import least
from .registry import Registry, RegistrySearch

NARROW = 64
"""Below this width a pass takes hardly longer than the one before, so the width grows faster."""
FIRST_DEPTH = 1000
"""A beam may follow a path without end. So until it has a solution, a pass that has dropped a node gives up
at this depth, times the square root of its width."""


def wider(width: int) -> int:
    return width * (4 if width < NARROW else 2)


class BeamSearch(RegistrySearch):
    """A series of passes of beam search. Its `nodes` are those that it has expanded."""

    def __init__(self, registry: Registry, max_depth: int | None, width: int = 1) -> None:
        super().__init__(registry, max_depth)
        self.width = width

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return self.registry.expanded

    def advance(self, nodes_left: int) -> None:
        self.registry.most_expanded = self.nodes + nodes_left
        super().advance(nodes_left)

    def run(self) -> Iterator[None]:
        while True:
            dropped = yield from self.one_pass()
            if self.record.is_proved:
                return
            if self.record.rules_out(dropped):
                raise self.too_deep()
            self.width = wider(self.width)
            self.registry.clear()

    def one_pass(self) -> Work[Cost | None]:
        """Search with the present width. Return the least estimate of the nodes that were dropped for it."""
        registry, record, parents, dropped = self.registry, self.record, None, None
        for depth in count():
            layer = yield from registry.layer_after(parents, self.width)
            parents, dropped = layer.nodes, least(dropped, layer.dropped)
            record.prove(layer.least, dropped, registry.cut)
            is_lost = dropped is not None and not record.incumbent and depth > FIRST_DEPTH * isqrt(self.width)
            if not len(parents) or record.is_proved or is_lost:
                break
            yield
        return dropped
