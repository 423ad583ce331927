"""One step of the frontier method as a Numba kernel. It finds the same states as `InterpretedLayer`.

rows       │ a state's words │ the limbs of its count, for each size │
slots      a hash table with linear probing: the number + 1 of a row, or 0
children   │ a child's words │ its source │ its choice │ its hash │    a batch, so that cache misses overlap
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.bits import prefetch
from ...kernels.jit import Numbers, inline, kernel
from .layers import LIMB_BITS

BATCH = 128
SOURCE, CHOICE, HASH = range(3)
SHARED, REQUIRED, LEAVING = range(3)
SHIFT, MASK, LOWEST, MOST, LEAST, HIGHEST_ALIKE = range(6)
LIMB_MASK = (1 << LIMB_BITS) - 1
MIXER = 0x9E3779B97F4A7C15 - 2**64


class StepArrays(NamedTuple):
    """A `Step`, with each integer as a row of words."""

    conflicts: Numbers
    marks: Numbers
    increments: Numbers
    masks: Numbers
    tallies: Numbers
    shift: int
    """The number of words by which an option moves a count: those of one size, or 0."""


class Source(NamedTuple):
    rows: Numbers
    counts_from: int
    """The first column of the counts to read. Sizes that no state has are left out."""
    count_words: int
    limbs: int


class Target(NamedTuple):
    rows: Numbers
    slots: NDArray[np.int32]
    children: Numbers
    edges: NDArray[np.int32]
    """Room for the moves, unless it is empty."""


@kernel
def expand(
    step: StepArrays, source: Source, first: int, stop: int, target: Target, size: int
) -> tuple[int, int, int, int]:
    """Expand the states from `first` up to `stop`, while the target and its `edges` have room.

    Returns the first state left, the target's size, the OR of the top limbs written, and the edges written.
    """
    words, choices, children = step.masks.shape[1], len(step.conflicts), target.children
    mask, highest, written = len(target.slots) - 1, 0, 0
    while True:
        room = len(target.rows) - size
        room = min(room, len(target.edges) - written) if len(target.edges) else room
        count, before = 0, first
        while first < stop and count < BATCH and count + choices <= room:
            count = add_children(step, source.rows, first, target, count)
            first += 1
        if first == before:
            return first, size, highest, written
        for at in range(count):
            likely = target.slots[children[at, words + HASH] & mask]
            prefetch(target.rows, (likely - 1) * target.rows.shape[1])
        for at in range(count):
            number = find_or_add(target, at, words, size)
            size += number == size
            shift = step.shift if children[at, words + CHOICE] else 0
            highest |= add_count(source, children[at, words + SOURCE], target.rows, number, words + shift)
            if len(target.edges):
                edges = target.edges
                edges[written, 0], edges[written, 1] = (
                    children[at, words + SOURCE],
                    children[at, words + CHOICE],
                )
                edges[written, 2] = number
                written += 1


@inline
def add_children(step: StepArrays, rows: Numbers, number: int, target: Target, count: int) -> int:
    """Write a state's children from `children[count]` on, and return where they end."""
    words, children, head = step.masks.shape[1], target.children, rows[number, 0]
    is_taken = 0
    for word in range(words):
        is_taken |= rows[number, word] & step.masks[SHARED, word]
    for choice in range(1 if is_taken else len(step.conflicts)):
        if head & step.conflicts[choice, 0]:
            continue
        faults = 0
        for word in range(words):
            state = rows[number, word]
            child = children[count, word] = (state | step.marks[choice, word]) + step.increments[choice, word]
            faults |= state & step.conflicts[choice, word] | step.masks[REQUIRED, word] & ~child
        if faults or not settle_tallies(step.tallies, children, count):
            continue
        mixed = 0
        for word in range(words):
            children[count, word] &= ~step.masks[LEAVING, word]
            mixed = (mixed ^ children[count, word]) * MIXER
            mixed = (mixed ^ mixed >> 32) * MIXER
        children[count, words + SOURCE], children[count, words + CHOICE] = number, choice
        children[count, words + HASH] = mixed >> 32
        prefetch(target.slots, mixed >> 32 & len(target.slots) - 1)
        count += 1
    return count


@inline
def settle_tallies(tallies: Numbers, children: Numbers, at: int) -> bool:
    for item in range(len(tallies)):
        word, shift = tallies[item, SHIFT] >> 6, tallies[item, SHIFT] & 63
        held = children[at, word] >> shift & tallies[item, MASK]
        if held < tallies[item, LOWEST] or held > tallies[item, MOST]:
            return False
        if tallies[item, LEAST] < held <= tallies[item, HIGHEST_ALIKE]:
            children[at, word] -= held - tallies[item, LEAST] << shift
    return True


@inline
def find_or_add(target: Target, at: int, words: int, size: int) -> int:
    """The number of a child's row. A new row has the number `size`, and a count of 0."""
    rows, slots, children = target.rows, target.slots, target.children
    place = children[at, words + HASH] & len(slots) - 1
    while slots[place]:
        number, difference = np.int64(slots[place]) - 1, 0
        for word in range(words):
            difference |= rows[number, word] ^ children[at, word]
        if not difference:
            return int(number)
        place = place + 1 & len(slots) - 1
    slots[place] = size + 1
    for word in range(rows.shape[1]):
        rows[size, word] = children[at, word] if word < words else 0
    return size


@inline
def add_count(source: Source, number: int, rows: Numbers, target: int, column: int) -> int:
    """Add a state's count to that of a child, from this column on. Return the OR of the top limbs."""
    theirs, ours, highest = source.rows[number, source.counts_from :], rows[target, column:], 0
    if source.limbs == 1:
        for at in range(source.count_words):
            ours[at] += theirs[at]
            highest |= ours[at]
        return highest
    for first in range(0, source.count_words, source.limbs):
        total = 0
        for at in range(first, first + source.limbs):
            total = ours[at] + theirs[at] + (total >> LIMB_BITS)
            ours[at] = total & LIMB_MASK
        highest |= total
    return highest
