"""A* on a registry: it drops dominated nodes, and those that cannot beat the record.

A packed registry expands the first few nodes of its queue together. So the first solution need not be the
best, and the search goes on until the queue holds nothing better.
"""

from collections.abc import Iterator

from .registry import RegistrySearch

MOST_AT_ONCE, SHARE = 4096, 40
"""A batch has at most one node for each `SHARE` expanded so far, since some of them may prove needless."""
CHILDREN = 64
"""The children that a node is taken to have, so that a batch does not go far past `max_nodes`."""


class BoundedBestFirst(RegistrySearch):
    """A best-first search. Its `nodes` are those that it has registered."""

    @property
    def nodes(self) -> int:  # type: ignore[override]
        return len(self.registry)

    def run(self) -> Iterator[None]:
        registry, record, parents = self.registry, self.record, None
        while True:
            registry.enqueue((yield from registry.layer_after(parents)))
            record.prove(first := registry.first_estimate(), registry.cut)
            if record.is_proved:
                return
            if record.rules_out(first) or (registry.cut is not None and registry.cut < first):
                raise self.too_deep()
            yield
            most = min(MOST_AT_ONCE, registry.expanded // SHARE, (self.full - self.nodes) // CHILDREN)
            parents = registry.dequeue(max(most, 1))
