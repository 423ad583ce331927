"""Moving packets into and out of any space, by way of Python objects."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ...errors import InputError, quoted
from ..space import Space, Work
from .hashing import stable_hash
from .names import Names
from .packets import Integers, Packet, Page

PICKLED_AT_ONCE = 1 << 14


class Pages(Protocol):
    """What a checkpoint needs of a space."""

    def page(self, numbers: range) -> Page:
        """A page of the first few of these states, with their parents if the space keeps those."""

    def restore(self, page: Page) -> Work[None]:
        """Add a page of states that are all new. Unless they were already expanded, they share a layer."""


class Serializer:
    """Reads and writes the states of a space as pickled packets."""

    def __init__(self, space: Space, names: Names) -> None:
        self.space, self.names = space, names

    def packet(self, numbers: Integers | range) -> Packet:
        states, key = self.space.states([*map(int, numbers)]), self.space.key_of
        packet = Packet.pickled(states, self.names)
        for state, copy in zip(states, packet.states(self.names), strict=True):
            if len({key(state), key(copy)}) > 1:
                raise InputError(
                    f"a copy of the state {quoted(state)} is another state, so it cannot be saved or sent: "
                    "give its class an __eq__ and a __hash__, or give the problem a key"
                )
        return packet

    def adopt_layout(self, packet: Packet) -> None:
        """Prepare an empty space to take in packets of this one's form quickly."""

    def load(self, packet: Packet) -> Work[Integers]:
        """Add the states that are new, and give the number of each, if the space keeps numbers."""
        states = packet.states(self.names)
        self.space.add(states)
        return self.numbers(states)
        yield

    def look_up(self, packet: Packet) -> Work[Integers]:
        """The number of each state in the packet, or -1 if the space does not have it."""
        return self.numbers(packet.states(self.names))
        yield

    def numbers(self, states: Sequence[Any]) -> Integers:
        return np.array([-1 if at is None else at for at in map(self.space.find, states)], np.int64)

    def page(self, numbers: range) -> Page:
        some = numbers[: self.most_at_once()]
        parents = np.array(self.space.parents[some.start : some.stop], np.int64)
        packet = self.packet(some)
        return Page(packet, parents if self.space.needs.parents else None)

    def most_at_once(self) -> int:
        return PICKLED_AT_ONCE

    def restore(self, page: Page) -> Work[None]:
        space, first = self.space, len(self.space)
        yield from self.load(page.packet)
        if len(space) != first + page.packet.length:
            raise InputError("the checkpoint is for another problem: two of its states are now the same")
        if page.parents is not None:
            self.set_parents(first, page.parents)
        if page.counts is not None:
            assert space.ways
            space.ways.put(first, page.counts)

    def set_parents(self, first: int, parents: Integers) -> None:
        self.space.parents[first:] = parents.tolist()

    def digests(self, numbers: range) -> Integers:
        """A hash of each state's key, which is the same in every process that has the same `numbering`."""
        keys = map(self.space.key_of, self.space.states(numbers))
        return np.array([stable_hash(key, self.names) for key in keys], np.int64)

    def numbering(self) -> dict[str, int]:
        """The numbers that stand for objects in compiled keys, by name. All workers must agree on them."""
        return {}
