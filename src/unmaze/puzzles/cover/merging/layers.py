"""A layer: the states after some steps, in the order in which they were found, each with its count.

When solutions are counted by their size, a count is a polynomial: one coefficient for each number of options.
"""

from abc import ABC, abstractmethod
from copy import copy
from math import log2
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .steps import NO_OPTION, Plan, Step

LIMB_BITS = 62
STATE_BYTES, MOST_CHILDREN = 150, 20_000


class Rows(NamedTuple):
    """A layer in the form that a checkpoint stores."""

    states: NDArray[np.int64]
    """For each state, its words."""
    counts: NDArray[np.int64]
    """For each state and each size from `smallest` on, the limbs of its count, the lowest first."""
    smallest: int

    def whole_numbers(self) -> NDArray[Any]:
        """For each state and each size, the count as an integer of Python's."""
        limbs = self.counts.astype(object)
        return sum(limbs[:, :, at] << LIMB_BITS * at for at in range(limbs.shape[2]))  # type: ignore[return-value]

    def padded(self, sizes: range, limbs: int) -> "Rows":
        """The same counts, with room for these sizes and so many limbs."""
        before, (_, own_sizes, own_limbs) = self.smallest - sizes.start, self.counts.shape
        more = [(0, 0), (before, len(sizes) - own_sizes - before), (0, limbs - own_limbs)]
        return Rows(self.states, np.pad(self.counts, more), sizes.start)

    def trimmed(self) -> "Rows":
        """The same counts, without the top limbs that none of them needs."""
        limbs = 1 + int(np.flatnonzero(self.counts.any(axis=(0, 1))).max(initial=0))
        return self._replace(counts=self.counts[:, :, :limbs])


START = Rows(np.zeros((1, 1), np.int64), np.ones((1, 1, 1), np.int64), 0)
Edges = list[NDArray[np.int32]]
"""Moves between two layers, in pieces. Each row is │ source │ the index of the choice │ target │."""


class Layer(ABC):
    """A layer, which is filled as the target of one step, and then read as the source of the next."""

    capacity = 0
    """The most states that the layer may hold as a target."""

    @abstractmethod
    def __init__(self, plan: Plan, by_size: bool, rows: Rows) -> None: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def bytes_for(self, states: int) -> int: ...

    @abstractmethod
    def successor(self, step: Step, found: Rows | None = None) -> Self:
        """A layer for this one's children, with any that a checkpoint has `found`, and no capacity yet."""

    @abstractmethod
    def reserve(self, capacity: int) -> None: ...

    @abstractmethod
    def expand(self, numbers: range, step: Step, target: Self, edges: Edges | None = None) -> int:
        """Add the children of some of these states, of which one at least must fit. Return the first left."""

    @abstractmethod
    def rows(self, numbers: Any = slice(None)) -> Rows:
        """The states in a slice, or at an array of indices."""

    def release(self) -> None:  # noqa: B027
        """Note that the layer will not be read again."""

    def compacted(self) -> Self:
        """The layer in as little memory as can be. This one will not be read again."""
        return self


class InterpretedLayer(Layer):
    """A layer of Python's integers. The coefficients of a count lie side by side in one of them."""

    def __init__(self, plan: Plan, by_size: bool, rows: Rows) -> None:
        self.plan, self.by_size = plan, by_size
        self.shift = 2 + int(sum(log2(len(step.choices)) for step in plan.steps)) if by_size else 0
        """The bits of one coefficient, which is less than the number of ways to choose."""
        self.count_bytes = 0
        self.adopt(rows)

    def adopt(self, rows: Rows) -> None:
        self.states = [int.from_bytes(words.astype("<i8").tobytes(), "little") for words in rows.states]
        self.counts = [
            sum(count << self.shift * size for size, count in enumerate(counts, rows.smallest))
            for counts in rows.whole_numbers()
        ]
        self.numbers = {state: number for number, state in enumerate(self.states)}

    def __len__(self) -> int:
        return len(self.states)

    def bytes_for(self, states: int) -> int:
        return states * (STATE_BYTES + 8 * self.plan.words + self.count_bytes)

    def successor(self, step: Step, found: Rows | None = None) -> Self:
        layer, self.numbers = copy(self), {}
        layer.states, layer.counts, layer.numbers, layer.capacity = [], [], {}, 0
        if found:
            layer.adopt(found)
        layer.count_bytes = max(self.counts[-1:], default=0).bit_length() // 7
        return layer

    def reserve(self, capacity: int) -> None:
        self.capacity = capacity

    def expand(self, numbers: range, step: Step, target: Self, edges: Edges | None = None) -> int:
        choices, shared, required, leaving, tallies, _ = step
        states, counts, numbered, moves = target.states, target.counts, target.numbers.setdefault, []
        every = [(index, *choice) for index, choice in enumerate(choices)]
        numbers = numbers[: max(1, min(target.capacity - len(target), MOST_CHILDREN) // len(choices))]
        for number in numbers:
            state, count = self.states[number], self.counts[number]
            for index, option, conflicts, marks, increments in every[:1] if state & shared else every:
                if state & conflicts or (child := (state | marks) + increments) & required != required:
                    continue
                for shift, mask, lowest, most, least, highest_alike in tallies:
                    if not lowest <= (held := child >> shift & mask) <= most:
                        break
                    if least < held <= highest_alike:
                        child -= held - least << shift
                else:
                    if (at := numbered(child := child & ~leaving, len(states))) == len(states):
                        states.append(child)
                        counts.append(0)
                    counts[at] += count if option == NO_OPTION else count << self.shift
                    if edges is not None:
                        moves.append((number, index, at))
        if edges is not None:
            edges.append(np.array(moves, np.int32).reshape(-1, 3))
        return numbers.stop

    def rows(self, numbers: Any = slice(None)) -> Rows:
        chosen = np.arange(len(self))[numbers].tolist()
        words = b"".join(self.states[at].to_bytes(8 * self.plan.words, "little") for at in chosen)
        counts = np.array([self.counts[at] for at in chosen], object).reshape(-1, 1)
        if self.by_size:
            sizes = range(1 + int(counts.max(initial=0)).bit_length() // self.shift)
            counts = np.hstack([counts >> self.shift * size & (1 << self.shift) - 1 for size in sizes])
        places = range(1 + int(counts.max(initial=0)).bit_length() // LIMB_BITS)
        limbs = np.dstack([counts >> LIMB_BITS * place & (1 << LIMB_BITS) - 1 for place in places])
        return Rows(np.frombuffer(words, "<i8").reshape(-1, self.plan.words), limbs.astype(np.int64), 0)
