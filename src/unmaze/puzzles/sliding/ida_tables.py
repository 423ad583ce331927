"""One round of IDA* on pattern tables, for boards of up to 25 cells.

A plain search would spend nearly all its time waiting for the tables to come from memory. So this one pops a
block of nodes at once, prefetches the entries of all their children, and only then reads them. The stack
stays in depth-first order, so its top is the walk's position.

    a node:  │ automaton's entry │ depth │ slack, 2 words │ tiles, 4 words │ slots … │ ways, 2 bits each … │

A *detour* is a move that raises a pattern's entry, and so adds 2 to the bound of each partition with that
pattern. The *slack* has a word for each view, with a byte for each partition: 128 plus the detours allowed.

Few nodes get deep in the tree, so it is cheap to allow one more detour there. Then a round usually meets a
solution of the next bound, if there is one, and the next round, which is the largest, need not be run.
"""

from functools import partial

import numpy as np

from ...compiler.marshalling.arrays import aligned_zeros
from ...runtime.tree import Job, Path, Task
from ..kernels.bits import copy_line, prefetch
from ..kernels.jit import Numbers, inline, kernel
from .ida_rounds import BoundedRound, job_of
from .move_pruning import CELL, CELL_BITS
from .pattern_heuristic import (
    BASE,
    LOOKUP_WORDS,
    MEMBER,
    ROW_BITS,
    SLOT,
    SUMS,
    Arrays,
    PatternHeuristic,
    bit_at,
    moved,
)
from .patterns import CUTS, MOST_TILES

ENTRY, DEPTH, SLACK, TILES, SLOTS = 0, 1, 2, 4, 8
PARENT, WAY, TILE, ASKED = 4, 5, 6, 8
"""A child not yet checked against the bound has a node's first four words, these, and two per look-up."""
VIEW_WORDS = 2 * len(CUTS)
CHILD_WORDS = ASKED + 2 * VIEW_WORDS
ONES = 0x0101010101010101
BLOCK = 32
ALL_WAYS, NEVER = 0b1111, 1 << 30
STRICT_SHARE = 0.45
"""The bound is strict down to this share of its depth. Deeper nodes may make one more detour."""


def table_job(heuristic: PatternHeuristic, labels: list[int]) -> tuple[Job, int]:
    """Returns the job for a round of IDA* on these tables, and the board's lower bound."""
    slots, bounds = heuristic.evaluate(labels)
    nothing = np.zeros(8, np.int64)
    expand_stack(heuristic.arrays, nothing, nothing, (nothing,) * 3, 0, 0, 0, 0, 0, 0)  # loads the kernel
    return job_of(partial(TableRound, heuristic, labels, slots, bounds), native=True), max(map(max, bounds))


class TableRound(BoundedRound):
    """Walks one task of a round, with pattern tables as the heuristic."""

    def __init__(
        self,
        heuristic: PatternHeuristic,
        labels: list[int],
        slots: list[int],
        bounds: list[list[int]],
        task: Task,
    ) -> None:
        super().__init__(task)
        self.arrays, self.trail, self.size = heuristic.arrays, SLOTS + len(slots), 0
        self.stack = new_stack(32 * BLOCK, (self.trail + (self.bound + 2) // 32 + 8) // 8 * 8)
        self.goal = np.zeros(self.stack.shape[1], np.int64)
        lengths = BLOCK * len(self.goal), (4 * BLOCK + 1) * CHILD_WORDS, 4 * BLOCK
        self.scratch = tuple(aligned_zeros(length, np.int64) for length in lengths)
        root, blank = self.stack[0], labels.index(heuristic.tables.home)
        slack = [[128 + (self.bound + 2 - least) // 2 for least in view] for view in bounds]
        root[ENTRY], root[SLOTS : self.trail] = blank << CELL_BITS | blank, slots
        root[SLACK:TILES] = words(
            b"".join(bytes(view).ljust(8, b"\xff") for view in slack).ljust(16, b"\xff")
        )
        root[TILES:SLOTS] = words(bytes(labels).ljust(32, b"\0"))

    def enter(self) -> None:
        """Go down to the task's first node, and leave the task's later nodes on the stack."""
        first, stop, self.size = self.task.first[1:], self.task.stop[1:], 1
        for depth, way in enumerate(first):
            end = way + 1 if depth < len(stop) - 1 else stop[-1] if depth == len(stop) - 1 else 4
            self.expand(1, (1 << end) - (1 << way))
            if not self.size or self.next_ways() != first[: depth + 1]:
                break

    def work(self, budget: int) -> None:
        if not self.size:
            self.enter()
        if self.size:
            self.nodes += self.expand(budget, ALL_WAYS)
        self.done = not self.size

    def expand(self, budget: int, ways: int) -> int:
        if self.size + 4 * BLOCK > len(self.stack):
            self.stack, old = new_stack(2 * len(self.stack), self.stack.shape[1]), self.stack
            self.stack[: len(old)] = old
        lenient = NEVER if self.findings.is_within(self.bound + 2) else int(self.bound * STRICT_SHARE)
        limits = self.bound, lenient, ways, budget
        self.size, nodes = expand_stack(
            self.arrays, self.stack.ravel(), self.goal, self.scratch, self.size, self.trail, *limits
        )
        if self.goal[DEPTH]:
            self.findings.offer(self.ways_to(self.goal))
            self.goal[DEPTH] = 0
        return nodes

    def ways_to(self, node: Numbers) -> Path:
        trail = node[self.trail :].tolist()
        return tuple([trail[move >> 5] >> 2 * (move & 31) & 3 for move in range(node[DEPTH])])

    def next_ways(self) -> Path:
        return self.ways_to(self.stack[self.size - 1]) if self.size else self.task.first[1:]


def words(data: bytes) -> Numbers:
    return np.frombuffer(data, "<i8")


def new_stack(nodes: int, width: int) -> Numbers:
    """A stack whose nodes begin at cache lines."""
    return aligned_zeros(nodes * width, np.int64).reshape(nodes, width)


@kernel
def expand_stack(
    arrays: Arrays,
    stack: Numbers,
    goal: Numbers,
    scratch: tuple[Numbers, ...],
    size: int,
    trail: int,
    bound: int,
    lenient: int,
    ways: int,
    budget: int,
) -> tuple[int, int]:
    """Expand nodes from the top of the stack. Returns its new size and the number of nodes generated.

    It stops early after it copies a solution to `goal`. With a budget of 1 it expands only the top node.
    """
    width, nodes = len(goal), 0
    block, children, survivors = scratch
    views = 1 + (arrays.first_lookup[32] < arrays.first_lookup[64])
    while size and (size + 4 * BLOCK) * width <= len(stack):
        parents = min(min(size, BLOCK), budget)
        size -= parents
        copy(stack, size * width, block, 0, parents * width)
        count = generate_children(arrays, block, parents, width, ways, children, survivors)
        nodes += count
        for view in range(views):
            for at in range(count):
                prefetch_entries(arrays, block, children, survivors[at], view)
            judged, count = count, 0
            for at in range(judged):
                child = survivors[count] = survivors[at]
                count += is_in_bound(arrays, children, child, view, lenient)
        for at in range(count):
            node = (size + at) * width
            push_child(arrays, block, children, survivors[at], views, trail, width, stack, node)
            depth = stack[node + DEPTH]
            if depth + 2 * (stack[node + SLACK] & 127) == bound + 2 and not 0 < goal[DEPTH] <= depth:
                copy(stack, node, goal, 0, width)
        size += count
        if nodes >= budget or budget == 1 or goal[DEPTH]:
            break
    return size, nodes


@inline
def copy(source: Numbers, at: int, target: Numbers, to: int, count: int) -> None:
    for word in range(0, count, 8):
        copy_line(source, at + word, target, to + word)


@inline
def generate_children(
    arrays: Arrays, block: Numbers, parents: int, width: int, ways: int, children: Numbers, survivors: Numbers
) -> int:
    """List the moves that the automaton allows, in reverse order of the tree, and return their number."""
    count = 0
    for at in range(parents):
        parent = at * width
        state = block[parent + ENTRY] >> CELL_BITS
        for way in range(3, -1, -1):
            entry, child = arrays.automaton[4 * state + way], count * CHILD_WORDS
            children[child + ENTRY] = entry
            children[child + PARENT] = parent
            children[child + WAY] = way
            count += (entry >= 0) & ways >> way
    for at in range(count):
        child = survivors[at] = at * CHILD_WORDS
        parent, cell = children[child + PARENT], children[child + ENTRY] & CELL
        children[child + TILE] = block[parent + TILES + (cell >> 3)] >> 8 * (cell & 7) & CELL
        children[child + DEPTH] = block[parent + DEPTH] + 1
        children[child + SLACK] = block[parent + SLACK]
        children[child + SLACK + 1] = block[parent + SLACK + 1]
    return count


@inline
def lookups_of(arrays: Arrays, children: Numbers, child: int, view: int) -> tuple[int, int, int]:
    """Where the look-ups of a child's moved tile begin and end, and where the child stores their results."""
    tile = 32 * view + children[child + TILE]
    begin, end = arrays.first_lookup[tile], arrays.first_lookup[tile + 1]
    return begin, end, child + ASKED + VIEW_WORDS * view


@inline
def prefetch_entries(arrays: Arrays, block: Numbers, children: Numbers, child: int, view: int) -> None:
    """Apply a child's move in each slot that has the moved tile, and prefetch the new table entries."""
    parent, way = children[child + PARENT], children[child + WAY] ^ 2 * view
    begin, end, asked = lookups_of(arrays, children, child, view)
    for number in range(begin, end):
        lookup = number * LOOKUP_WORDS
        slot = block[parent + SLOTS + arrays.lookups[lookup + SLOT]]
        rank = slot >> 2 & 0xFFFF
        place = arrays.places[rank * MOST_TILES + arrays.lookups[lookup + MEMBER]]
        layout, rank = moved(arrays, slot >> 32, rank, place, way)
        address = arrays.lookups[lookup + BASE] + layout * arrays.lookups[lookup + ROW_BITS] + rank
        prefetch(arrays.bits, address >> 3)
        children[asked] = layout << 32 | rank << 2 | slot & 3
        children[asked + 1] = address
        asked += 2


@inline
def is_in_bound(arrays: Arrays, children: Numbers, child: int, view: int, lenient: int) -> bool:
    """Read a child's table entries, subtract its detours from the slack, and say if it is in bound."""
    slack = children[child + SLACK + view]
    begin, end, asked = lookups_of(arrays, children, child, view)
    for number in range(begin, end):
        slot = children[asked]
        is_raised = ~(slot + 1 >> 1 ^ bit_at(arrays, children[asked + 1])) & 1
        children[asked] = slot & ~3 | slot + 2 * is_raised - 1 & 3
        slack -= arrays.lookups[number * LOOKUP_WORDS + SUMS] & -is_raised
        asked += 2
    children[child + SLACK + view] = slack
    return bool((slack - ONES * (children[child + DEPTH] < lenient)) >> 7 & ONES == ONES)


@inline
def push_child(
    arrays: Arrays,
    block: Numbers,
    children: Numbers,
    child: int,
    views: int,
    trail: int,
    width: int,
    stack: Numbers,
    node: int,
) -> None:
    """Write a child to the stack as a full node, and prefetch what its own children will need."""
    parent, tile = children[child + PARENT], children[child + TILE]
    entry, move = children[child + ENTRY], block[parent + DEPTH]
    prefetch(arrays.automaton, 4 * (entry >> CELL_BITS))
    copy(block, parent, stack, node, width)
    for word in range(TILES):
        stack[node + word] = children[child + word]
    blank = block[parent + ENTRY] & CELL
    word, shift = TILES + (blank >> 3), 8 * (blank & 7)
    stack[node + word] = block[parent + word] & ~(CELL << shift) | tile << shift
    word = trail + (move >> 5)
    stack[node + word] = block[parent + word] | children[child + WAY] << 2 * (move & 31)
    for view in range(views):
        begin, end, asked = lookups_of(arrays, children, child, view)
        for number in range(begin, end):
            slot = children[asked]
            stack[node + SLOTS + arrays.lookups[number * LOOKUP_WORDS + SLOT]] = slot
            prefetch(arrays.moves, (slot >> 32) * MOST_TILES * 4)
            prefetch(arrays.moves, (slot >> 32) * MOST_TILES * 4 + 16)
            asked += 2
