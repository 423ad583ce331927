"""A registry holds the nodes of a search, and for each group its *front*: the nodes that none dominates.

A search gives it some nodes, and gets the layer of their children. Each child takes these steps:

    prune    it is dropped if its estimate cannot beat the record, or is beyond the beam's cutoff
    sift     it is dropped if a registered node dominates it
    pend     it joins the *pending* children, unless one of those dominates it, and drops those it dominates
    select   whenever `room_for(width)` children are pending, the best `width` stay, which sets the cutoff
    admit    the children that are left at the end are registered
"""

from abc import ABC, abstractmethod
from collections.abc import Sized
from typing import Any, NamedTuple

from ...errors import Limit
from ...problem import Cost, State
from ...runtime.search import UNLIMITED, Notes, Stepwise
from ..space import Work
from .record import Record

LEAST_ROOM = 256


def room_for(width: int) -> int:
    return max(2 * width, LEAST_ROOM)


class Layer(NamedTuple):
    """The children that a registry has admitted."""

    nodes: Sized
    least: Cost | None
    """The least estimate among the nodes, or None if there are none."""
    dropped: Cost | None
    """The least estimate among the children that did not fit the width, or None if all did."""


class Registry(ABC):
    """The nodes of one search. It offers the record each solution that it is asked to expand."""

    engine: str
    notes: Notes
    record: Record
    expanded = 0
    most_expanded = UNLIMITED
    """The count of `expanded` at which work must yield, so that the caller can check its limit on nodes."""
    cut: Cost | None = None
    """The least estimate among the children that were dropped for being deeper than `max_depth`."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def layer_after(self, parents: Any, width: int = UNLIMITED) -> Work[Layer]:
        """Expand nodes, and admit the best `width` of their children; or with None, of the starts."""

    @abstractmethod
    def clear(self) -> None: ...

    # A priority queue, by estimate and then rank. In a tie the newest node is first.

    @abstractmethod
    def enqueue(self, layer: Layer) -> None:
        """Queue the layer that was admitted last."""

    @abstractmethod
    def dequeue(self, most: int) -> Sized:
        """Take the first node, and perhaps more, up to `most`. A node that has been dominated is skipped."""

    @abstractmethod
    def first_estimate(self) -> Cost | None: ...

    @abstractmethod
    def memory(self) -> int: ...

    def samples(self) -> list[State]:
        return []

    def close(self) -> None:  # noqa: B027
        """Let go of the nodes. The record's incumbent stays usable."""


class RegistrySearch(Stepwise):
    """The base class of the searches that work on a registry. Each ends once its record is proved."""

    def __init__(self, registry: Registry, max_depth: int | None) -> None:
        self.registry, self.record, self.max_depth = registry, registry.record, max_depth
        self.notes, self.engine = registry.notes, registry.engine

    @property
    def expanded(self) -> int:
        return self.registry.expanded

    def too_deep(self) -> Limit:
        return Limit("max_depth", f"a better solution may lie deeper than {self.max_depth}")

    def memory(self) -> int:
        return self.registry.memory()

    def samples(self) -> list[State]:
        return self.registry.samples()

    def close(self) -> None:
        super().close()
        self.registry.close()
