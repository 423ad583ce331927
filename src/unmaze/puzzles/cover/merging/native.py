"""A layer in arrays, which the kernel fills."""

from collections.abc import Iterable
from copy import copy
from typing import Any, Self

import numpy as np

from ...kernels.jit import Numbers
from .kernels import BATCH, Source, StepArrays, Target, expand
from .layers import LIMB_BITS, Edges, Layer, Rows
from .steps import NO_OPTION, Choice, Plan, Step

COPYING = Step([Choice(NO_OPTION, 0, 0, 0)], 0, 0, 0, [], 0)
MOST_WORK, MOST_EDGES = 2_000_000, 1 << 16
NO_EDGES = np.zeros((0, 3), np.int32)


def slots_for(capacity: int) -> int:
    return 1 << (3 * capacity // 2).bit_length()


class Scratch:
    """The memory that the layers of one search pass on, since new pages cost more than a step does."""

    def __init__(self, plan: Plan) -> None:
        most = max((len(step.choices) for step in plan.steps), default=1)
        self.children = np.empty((BATCH + most, plan.words + 3), np.int64)
        self.slots, self.spare = np.zeros(0, np.int32), np.zeros(0, np.int64)

    def words(self, count: int) -> Numbers:
        spare, self.spare = self.spare, self.spare[:0].copy()
        return spare if count <= len(spare) <= 4 * count else np.empty(count, np.int64)

    def empty_slots(self, count: int) -> Any:
        if not count <= len(self.slots) <= 4 * count:
            self.slots = np.empty(count, np.int32)
        self.slots[:count] = 0
        return self.slots[:count]


class NativeLayer(Layer):
    """A layer whose rows hold the counts for `sizes` sizes from `smallest` on, each of `limbs` limbs."""

    def __init__(self, plan: Plan, by_size: bool, rows: Rows) -> None:
        self.words, self.by_size, self.scratch = plan.words, by_size, Scratch(plan)
        self.step: StepArrays | None = None
        self.adopt(rows.trimmed())

    def adopt(self, rows: Rows) -> None:
        (self.size, self.sizes, self.limbs), self.smallest, self.unused = rows.counts.shape, rows.smallest, 0
        """`unused` is the number of sizes that a row has before `smallest`."""
        states = np.pad(rows.states, [(0, 0), (0, self.words - rows.states.shape[1])])
        self.array = np.hstack([states, rows.counts.reshape(self.size, self.sizes * self.limbs)])
        self.buffer, self.highest = self.array.ravel(), int(rows.counts[:, :, -1].max(initial=0))

    def __len__(self) -> int:
        return int(self.size)

    def bytes_for(self, states: int) -> int:
        return int(8 * states * (self.words + self.sizes * self.limbs) + 4 * slots_for(states))

    def counts(self) -> Numbers:
        first = self.words + self.unused * self.limbs
        columns = self.array[: self.size, first : first + self.sizes * self.limbs]
        return columns.reshape(self.size, self.sizes, self.limbs)

    def rows(self, numbers: Any = slice(None)) -> Rows:
        return Rows(self.array[: self.size, : self.words][numbers], self.counts()[numbers], self.smallest)

    def successor(self, step: Step, found: Rows | None = None) -> Self:
        while self.size and self.sizes > 1 and not self.counts()[:, -1].any():
            self.sizes -= 1
        while self.size and self.sizes > 1 and not self.counts()[:, 0].any():
            self.sizes, self.smallest, self.unused = self.sizes - 1, self.smallest + 1, self.unused + 1
        if found:  # the other engine may have laid its counts out otherwise, so make the two layers agree
            ours, layer = self.rows(), copy(self)
            smallest = min(self.smallest, found.smallest)
            end = max(rows.smallest + rows.counts.shape[1] for rows in (ours, found))
            limbs = 1 + max(self.limbs, (found := found.trimmed()).counts.shape[2])
            self.adopt(ours.padded(range(smallest, end), limbs))
            layer.adopt(found.padded(range(smallest, end + self.by_size), limbs))
        else:
            if (self.highest + 1) * self.size * len(step.choices) >> LIMB_BITS:  # a sum could overflow
                sizes = range(self.smallest, self.smallest + self.sizes)
                self.adopt(self.rows().padded(sizes, self.limbs + 1 + self.limbs // 8))
            layer = copy(self)
            layer.size, layer.sizes, layer.unused, layer.highest = 0, self.sizes + self.by_size, 0, 0
        layer.capacity, layer.step = 0, None
        return layer

    def reserve(self, capacity: int) -> None:
        source, size, width = self.source(), self.size, self.words + self.sizes * self.limbs
        self.buffer, self.capacity, self.size, self.unused = (
            self.scratch.words(capacity * width),
            capacity,
            0,
            0,
        )
        self.array = self.buffer[: capacity * width].reshape(capacity, width)
        self.slots = self.scratch.empty_slots(slots_for(capacity))
        if size:
            target = Target(self.array, self.slots, self.scratch.children, NO_EDGES)
            _, self.size, _, _ = expand(self.arrays_of(COPYING), source, 0, size, target, 0)

    def source(self) -> Source:
        return Source(self.array, self.words + self.unused * self.limbs, self.sizes * self.limbs, self.limbs)

    def arrays_of(self, step: Step) -> StepArrays:
        def as_words(numbers: Iterable[int]) -> Numbers:
            data = bytearray().join(number.to_bytes(8 * self.words, "little") for number in numbers)
            return np.frombuffer(data, "<i8").reshape(-1, self.words)

        _, conflicts, marks, increments = zip(*step.choices)
        masks = as_words([step.shared, step.required, step.leaving])
        tallies = np.array(step.tallies, np.int64).reshape(-1, 6)
        shift = self.limbs * self.by_size
        return StepArrays(as_words(conflicts), as_words(marks), as_words(increments), masks, tallies, shift)

    def expand(self, numbers: range, step: Step, target: Self, edges: Edges | None = None) -> int:
        target.step = target.step or self.arrays_of(step)
        room = NO_EDGES if edges is None else np.empty((MOST_EDGES + len(step.choices), 3), np.int32)
        work = len(step.choices) * (self.words + len(step.tallies)) + 2 * self.sizes * self.limbs
        numbers, into = (
            numbers[: 1 + MOST_WORK // (work + 8)],
            Target(target.array, target.slots, self.scratch.children, room),
        )
        first, target.size, highest, written = expand(
            target.step, self.source(), numbers.start, numbers.stop, into, target.size
        )
        target.highest |= highest
        if edges is not None:
            edges.append(room[:written].copy())
        return first

    def compacted(self) -> Self:
        layer = copy(self)
        layer.array = layer.buffer = self.array[: self.size].copy()
        self.release()
        layer.slots, layer.step = self.scratch.slots[:0].copy(), None
        return layer

    def release(self) -> None:
        self.scratch.spare = self.buffer
