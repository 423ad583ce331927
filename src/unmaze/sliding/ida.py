"""IDA* (Korf, 1985) on pattern tables, for boards of up to 16 cells.

Nearly all of its time would go to waiting for the tables. So the depth-first search takes a block of nodes
off its stack at once, asks for all their children's entries, and only then reads them.

A node has one *view* of the board, or two if the board can be mirrored in its diagonal, since the same
tables then give a second bound. A view is four words, and the last three have a field for each pattern:

    │ labels, 4 bits a cell │ cells, 16 bits each │ ranks, 16 bits each │ detours, 16 bits each │
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, combinations
from math import factorial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import Limit
from ..native.bits import lowest, popcount, prefetch
from ..native.jit import inline, kernel
from ..runtime.options import Options
from ..runtime.threads import in_parallel
from .board import Shape, Tiles
from .flood import rank_of
from .frame import Frame
from .routes import RouteSearch
from .tables import Bytes, Tables

Numbers = NDArray[np.int64]

LABELS, CELLS, RANKS, DETOURS = range(4)
BLANK, DEPTH, MANHATTAN, TRAIL = range(8, 12)
"""After the two views. The trail is every move so far, two bits each; the blank's word has the last too."""
NODE_WORDS = 16
BLOCK = 32
STACK = 160 * 4 * BLOCK
STEP_NODES = 400_000

NODES_WITHOUT_TABLES = 1_000_000
SECONDS_WORTH_LARGE_TABLES = 25.0
"""About what they take to build: so the wait is never much more than twice the least possible."""
_seconds_on: defaultdict[Tables, float] = defaultdict(float)


class Guide(NamedTuple):
    """What the kernel knows of the shape and the patterns."""

    sources: Numbers
    """For each cell and each way (up, down, left, right), the cell there, or -1."""
    distances: Numbers
    seen_as: Numbers
    """For each view, where it has each cell."""
    pattern_of: Numbers
    members: Numbers
    """For each pattern, a bit for each of its labels."""
    rows: Numbers
    """For each pattern and each set of cells, where its ranks begin in the tables."""


@cache
def guide_to(shape: Shape, home: int, tables: Tables | None) -> Guide:
    cells, patterns = range(shape.cells), tables.patterns if tables else []
    mirror = [cell % shape.cols * shape.cols + cell // shape.cols for cell in cells]
    views = [[*cells], mirror][: bool(tables) * (1 + (shape.rows == shape.cols and mirror[home] == home))]
    rows = np.zeros((len(patterns), 1 << 16), np.int64)
    for row, pattern, begin in zip(rows, patterns, accumulate(tables.entries if tables else [], initial=0)):
        masks = [sum(1 << cell for cell in chosen) for chosen in combinations(cells, len(pattern))]
        row[masks] = begin + np.arange(len(masks)) * factorial(len(pattern))
    return Guide(
        np.array([[sources.get(way, -1) for way in "DURL"] for sources in shape.sources]),
        np.array([[shape.distance(a, b) for b in cells] for a in cells]),
        np.array(views, np.int64).reshape(-1, shape.cells),
        np.array([sum(at for at, pattern in enumerate(patterns) if cell in pattern) for cell in cells]),
        np.array([sum(1 << cell for cell in pattern) for pattern in patterns], np.int64),
        rows,
    )


class TableSearch(RouteSearch):
    """Searches with the best tables at hand, and gets better ones when it has worked long enough for them."""

    engine = "native"

    def __init__(
        self, shape: Shape, start: Tiles, goal: Tiles, options: Options, eager: bool = False
    ) -> None:
        self.frame, self.options, self.eager = Frame(shape, goal), options, eager
        self.labels = self.frame.labels(start)
        self.small, self.large = (Tables(self.frame.shape, self.frame.home, large) for large in (False, True))
        self.building: float | None = None
        self.use(None, NO_TABLES)
        deepen(self.guide, self.data, np.zeros((1, NODE_WORDS), np.int64), 0, 0, 0)  # loads the kernel
        super().__init__()

    def use(self, tables: Tables | None, data: Bytes) -> None:
        self.tables, self.data, self.guide = tables, data, guide_to(self.frame.shape, self.frame.home, tables)

    def fetch(self, tables: Tables, may_build: bool) -> Iterator[None]:
        """Load or build tables. That time is not the search's."""
        steps = tables.provide(self.options.workers) if may_build else tables.load()
        while True:
            began = perf_counter()
            try:
                self.building = next(steps)
            except StopIteration as end:
                if end.value is not None:
                    self.use(tables, end.value)
                self.building = None
                return
            finally:
                self.notes.compiling += perf_counter() - began
            yield

    def better_tables(self) -> Tables | None:
        options = self.options
        if self.tables is None:
            return self.small if self.eager or self.nodes > NODES_WITHOUT_TABLES else None
        is_worth_it = (
            _seconds_on[self.small] > SECONDS_WORTH_LARGE_TABLES
            and self.large.patterns != self.tables.patterns
        )
        has_time = options.timeout is None or options.timeout > 6 * SECONDS_WORTH_LARGE_TABLES
        return (
            self.large
            if is_worth_it and has_time and self.large.memory_to_build < options.memory_limit
            else None
        )

    def run(self) -> Iterator[None]:
        for tables in self.large, self.small:
            if self.tables is None and sum(tables.entries) // 2 < (self.options.memory or 1 << 40):
                yield from self.fetch(tables, may_build=False)
        root, bound = self.root()
        while self.route is None:
            if self.options.max_depth is not None and bound > self.options.max_depth:
                raise Limit("max_depth", f"every solution has at least {bound} moves")
            waiting = root[None]
            while len(waiting) and self.route is None and not self.better_tables():
                waiting = self.work_on(waiting, bound)
                if self.route is None and (self.nodes > STEP_NODES // 4 or self.nodes >= self.full):
                    yield
            if self.route is None and not len(waiting):
                bound += 2
            elif self.route is None and (better := self.better_tables()):
                yield from self.fetch(better, may_build=True)
                root, least = self.root()
                bound = max(bound, least)

    def root(self) -> tuple[Numbers, int]:
        """The start as a node, and the lower bound on its length."""
        guide, home, words, detours = self.guide, self.frame.home, [0] * NODE_WORDS, [0]
        tiles = [(cell, label) for cell, label in enumerate(self.labels) if label != home]
        words[LABELS] = sum(label << 4 * cell for cell, label in tiles)
        for view, seen_as in enumerate(guide.seen_as.tolist()):
            seen = sorted((seen_as[cell], seen_as[label]) for cell, label in tiles)
            words[4 * view + LABELS] = sum(label << 4 * cell for cell, label in seen)
            detours.append(0)
            for pattern, members in enumerate(guide.members.tolist()):
                cells, order = zip(*((cell, label) for cell, label in seen if members >> label & 1))
                mask, rank = sum(1 << cell for cell in cells), rank_of([*order])
                entry = int(guide.rows[pattern, mask]) + rank
                own = int(self.data[entry >> 1]) >> 4 * (entry & 1) & 15
                detours[-1] += own
                for field, value in (CELLS, mask), (RANKS, rank), (DETOURS, own):
                    words[4 * view + field] |= value << 16 * pattern
        words[BLANK] = self.labels.index(home) | 4 << 4
        words[MANHATTAN] = sum(self.frame.shape.distance(*tile) for tile in tiles)
        if words[MANHATTAN] == 0:
            self.route = []
        return np.array(words, np.uint64).view(np.int64), words[MANHATTAN] + 2 * max(detours)

    def work_on(self, waiting: Numbers, bound: int) -> Numbers:
        """Search below these nodes for a moment, and return those that are left."""
        began, room = perf_counter(), max(1, self.full - self.nodes)
        workers = min(self.options.workers, 1 + len(waiting) // BLOCK)
        outcomes: list[Any] = [None] * workers

        def work(worker: int) -> None:
            ours = waiting[worker::workers]
            stack = np.empty((len(ours) + STACK, NODE_WORDS), np.int64)
            stack[: len(ours)] = ours
            budget = min(STEP_NODES, room // workers + 1)
            size, nodes, is_solved = deepen(self.guide, self.data, stack, len(ours), bound, budget)
            outcomes[worker] = stack[:size], nodes, is_solved

        in_parallel(workers, work)
        for left, nodes, is_solved in outcomes:
            self.nodes += nodes
            if is_solved:
                self.route = self.frame.route(self.follow(left[-1].tolist()))
        if self.tables:
            _seconds_on[self.tables] += perf_counter() - began
        left = np.concatenate([left for left, _, _ in outcomes])
        return left if workers == 1 else left[np.argsort(left[:, DEPTH], kind="stable")]

    def follow(self, node: list[int]) -> Iterator[int]:
        blank, sources = self.labels.index(self.frame.home), self.guide.sources.tolist()
        for move in range(node[DEPTH]):
            blank = sources[blank][node[TRAIL + move // 32] >> 2 * (move % 32) & 3]
            yield blank

    def memory(self) -> int:
        return self.data.nbytes * (self.tables == self.large)

    def figures(self) -> dict[str, Any]:
        return {"found": 0, "share": self.building}


NO_TABLES = np.frombuffer(b"\0", np.uint8)


@kernel
def deepen(
    guide: Guide, tables: Bytes, stack: Numbers, size: int, bound: int, budget: int
) -> tuple[int, int, bool]:
    """Returns the stack's new size, the nodes made, and whether the top node is the goal."""
    block = np.empty((BLOCK, NODE_WORDS), np.int64)
    entries = np.empty((4 * BLOCK, 4), np.int64)
    nodes = 0
    while size and nodes < budget:
        count = min(size, BLOCK)
        size -= count
        for at in range(count):
            copy(stack, size + at, block, at)
        end = size
        for at in range(count):
            for way in range(4):
                if way ^ 1 != block[at, BLANK] >> 4 and guide.sources[block[at, BLANK] & 15, way] >= 0:
                    copy(block, at, stack, end)
                    slide(guide, tables, stack[end], way, entries[end - size])
                    end += 1
        nodes += end - size
        first = size
        for at in range(first, end):
            length = (
                stack[at, DEPTH]
                + stack[at, MANHATTAN]
                + 2 * read_detours(guide, tables, stack[at], entries[at - first])
            )
            copy(stack, at, stack, size)
            size += length <= bound
            if stack[at, MANHATTAN] == 0 and length <= bound:
                return size, nodes, True
    return size, nodes, False


@inline
def copy(source: Numbers, at: int, target: Numbers, to: int) -> None:
    for word in range(NODE_WORDS):
        target[np.uint64(to), word] = source[np.uint64(at), word]


@inline
def slide(guide: Guide, tables: Bytes, node: Numbers, way: int, entries: Numbers) -> None:
    """Move the blank, and ask for each view's entry of the pattern whose tile moved."""
    blank = node[BLANK] & 15
    source = guide.sources[blank, way]
    label = node[LABELS] >> 4 * source & 15
    node[MANHATTAN] += guide.distances[blank, label] - guide.distances[source & 15, label]
    node[TRAIL + (node[DEPTH] >> 5 & 7)] |= way << 2 * (node[DEPTH] & 31)
    node[DEPTH] += 1
    node[BLANK] = source | way << 4
    if len(guide.seen_as) == 0:
        node[LABELS] ^= label << 4 * source ^ label << 4 * blank
    for view in range(len(guide.seen_as)):
        at, seen_as = 4 * view, guide.seen_as[view]
        was, now, tile = seen_as[source & 15], seen_as[blank], seen_as[label] & 15
        pattern = guide.pattern_of[tile] & 3
        node[at + LABELS] ^= tile << 4 * was ^ tile << 4 * now
        node[at + CELLS] ^= (1 << was | 1 << now) << 16 * pattern
        cells, rank = node[at + CELLS] >> 16 * pattern & 0xFFFF, node[at + RANKS] >> 16 * pattern & 0xFFFF
        if (way >> 1) == view:  # vertical in this view, so the order may have changed
            old, rank = rank, rank_in(node[at + LABELS], cells, guide.members[pattern])
            node[at + RANKS] ^= (old ^ rank) << 16 * pattern
        entries[2 * view], entries[2 * view + 1] = guide.rows[pattern, cells] + rank, 16 * pattern
        prefetch(tables, entries[2 * view] >> 1)


@inline
def rank_in(labels: int, cells: int, later: int) -> int:
    rank = 0
    for left in range(popcount(cells), 1, -1):
        bit = 1 << (labels >> 4 * lowest(cells) & 15)
        rank = rank * left + popcount(later & bit - 1)
        later, cells = later ^ bit, cells & cells - 1
    return rank


@inline
def read_detours(guide: Guide, tables: Bytes, node: Numbers, entries: Numbers) -> int:
    """Put the entries that were asked for in the node, and return the larger view's sum."""
    most = 0
    for view in range(len(guide.seen_as)):
        entry, shift = entries[2 * view], entries[2 * view + 1]
        own = tables[np.uint64(entry >> 1)] >> 4 * (entry & 1) & 15
        detours = node[4 * view + DETOURS] = node[4 * view + DETOURS] & ~(15 << shift) | own << shift
        most = max(most, (detours + (detours >> 16) + (detours >> 32)) & 0xFF)
    return most
