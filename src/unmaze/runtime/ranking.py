"""Finds a tree's solutions by their *ranks*: their places in the order of backtracking, from 0.

The count notes where each of its steps began, and how many solutions it found. So each rank lies in a known
*stretch* of a few milliseconds. That is counted again in shorter stretches, and the last of them is listed.
"""

from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from random import Random
from time import perf_counter
from typing import Any, NamedTuple

from ..errors import InputError
from .memory import Gauge
from .search import STEP_SECONDS, Pace, Stepwise
from .sweep import Piece, Sweep
from .tree import Job, Path, Task, Walk

PARTS = 8
"""The number of stretches into which a longer one is cut."""
NODES_PER_LEVEL = 4
"""A stretch has at least so many nodes for each level of its depth, since a deep position is slow to find."""
SPARE_DRAWS = 8
"""If draws may be refused, so many are made at once for each that is wanted."""
STRETCH_BYTES, INDEX_BYTES, DRAW_BYTES = 200, 8, 200


@dataclass(frozen=True)
class Draws:
    """The draws that a call wants. They depend only on the seed and on the number of solutions."""

    count: int
    seed: int

    def ranks(self, total: int) -> Iterator[int]:
        """Independent and uniform ranks, without end unless there are no solutions."""
        random = Random(self.seed)
        while total:
            yield random.randrange(total)

    def first_ranks(self, total: int) -> list[int]:
        return [*islice(self.ranks(total), self.count)]


class Stretch(NamedTuple):
    """So many nodes from `first` on, in a task that ends at `stop`, with so many solutions among them."""

    first: Path
    stop: Path
    nodes: int
    found: int


class MarkedSweep(Sweep):
    """A count that keeps the stretches in which it has found solutions."""

    def __init__(self, job: Job, workers: int) -> None:
        super().__init__(job, "count", workers)
        self.stretches: list[Stretch] = []
        self.growing: dict[Piece, Stretch] = {}
        self.size = 0

    def put_back(self, piece: Piece) -> None:
        walk = piece.walk
        assert walk is not None
        first, stop, nodes, found = self.growing.pop(piece, (piece.task.first, piece.task.stop, 0, 0))
        stretch = Stretch(first, stop, nodes + walk.nodes, found + walk.found)
        super().put_back(piece)
        if piece in self.pieces:
            if stretch.nodes < NODES_PER_LEVEL * len(first):
                self.growing[piece] = stretch
                return
            self.growing[piece] = Stretch(walk.position().path, stop, 0, 0)
        if stretch.found:
            self.stretches.append(stretch)
            self.size += STRETCH_BYTES + INDEX_BYTES * len(first)

    def memory(self) -> int:
        return super().memory() + self.size


class RankedTree(Stepwise):
    """Counts a tree's solutions, and then finds those that are drawn.

    `lister` walks the same tree as `counter`, and is used for stretches of at most `shortest` nodes.
    With `accept`, the draws that it refuses are made again; there must be some that it takes.
    """

    is_depth_first = True

    def __init__(
        self,
        counter: Job,
        lister: Job,
        shortest: int,
        workers: int,
        ranks: Callable[[int], Iterator[int]],
        wanted: int,
        accept: Callable[[Any], bool] | None = None,
    ) -> None:
        self.counter, self.lister, self.shortest = counter, lister, shortest
        self.ranks, self.wanted, self.accept = ranks, wanted, accept
        self.sweep, self.notes, self.engine = MarkedSweep(counter, workers), counter.notes, counter.engine
        self.drawn: list[Any] = []
        """Each draw: a solution, or the path to one if the lister keeps paths."""
        self.by_rank: dict[int, Any] = {}
        self.paces, self.gauge = {"count": Pace(STEP_SECONDS / 2), "list": Pace()}, Gauge()

    @property
    def total(self) -> int:
        return self.sweep.total

    def run(self) -> Iterator[None]:
        stretches = yield from self.count(self.sweep)
        ranks, spare = self.ranks(self.total), SPARE_DRAWS if self.accept else 1
        while self.total and (lacking := self.wanted - len(self.drawn)):
            batch = [*islice(ranks, spare * lacking)]
            yield from self.find_among(stretches, 0, sorted({*batch} - self.by_rank.keys()))
            found = map(self.by_rank.__getitem__, batch)
            self.drawn += islice(filter(self.accept, found) if self.accept else found, lacking)

    def count(self, sweep: MarkedSweep) -> Generator[None, None, list[Stretch]]:
        while not sweep.done:
            before = sweep.nodes
            sweep.advance(max(1, self.full - self.nodes))
            self.nodes += sweep.nodes - before
            yield
        return sorted(sweep.stretches)

    def find_among(
        self, stretches: Iterable[Stretch], before: int, ranks: list[int], longest: float = float("inf")
    ) -> Iterator[None]:
        """Find these sorted ranks, in stretches that follow `before` solutions."""
        for stretch in stretches:
            inside = ranks[bisect_left(ranks, before) : bisect_left(ranks, before + stretch.found)]
            # A kernel that takes large steps may leave a stretch as long as it was.
            if inside and self.shortest * len(inside) < stretch.nodes < longest:
                parts = yield from self.cut_up(stretch, inside[-1] - before)
                yield from self.find_among(parts, before, inside, stretch.nodes)
            elif inside:
                yield from self.list_ranks(stretch, before, inside)
            before += stretch.found

    def cut_up(self, stretch: Stretch, last: int) -> Generator[None, None, list[Stretch]]:
        """Count a stretch again in parts, until more than `last` solutions have been found."""
        walk, parts = self.open(self.counter, stretch), list[Stretch]()
        while last >= 0:
            first = self.unfinished(walk).position().path if parts else stretch.first
            nodes = found = 0
            while (left := 1 + stretch.nodes // PARTS - nodes) > 0 and found <= last:
                nodes += self.step(walk, left, self.paces["count"])
                found, walk.found = found + walk.found, 0
                yield
            parts.append(Stretch(first, stretch.stop, nodes, found))
            last -= found
        return parts

    def list_ranks(self, stretch: Stretch, before: int, ranks: list[int]) -> Iterator[None]:
        walk, wanted = self.open(self.lister, stretch), {*ranks}
        while before <= ranks[-1]:
            self.step(walk, 1 + stretch.nodes // PARTS, self.paces["list"])
            for solution in walk.solutions:
                if before in wanted:
                    self.by_rank[before] = walk.path or solution
                before += 1
            walk.solutions = []
            yield

    def open(self, job: Job, stretch: Stretch) -> Walk:
        walk = job.open(Task(stretch.first, stretch.stop))
        walk.findings = self.sweep.findings
        return walk

    def step(self, walk: Walk, most: int, pace: Pace) -> int:
        """Advance a walk briefly, and return the nodes that it has visited."""
        began, budget = perf_counter(), max(1, min(most, pace.budget, self.full - self.nodes))
        self.unfinished(walk).advance(budget)
        if budget == pace.budget <= 2 * walk.nodes or perf_counter() - began > pace.seconds:
            pace.took(perf_counter() - began)
        nodes, walk.nodes = walk.nodes, 0
        self.nodes += nodes
        return nodes

    def unfinished(self, walk: Walk) -> Walk:
        if walk.done:
            raise InputError("the search found fewer solutions than before: the functions must be pure")
        return walk

    def figures(self) -> dict[str, Any]:
        return self.sweep.figures()

    def samples(self) -> list[Any]:
        return self.sweep.samples()

    def memory(self) -> int:
        found = self.gauge.read(len(self.by_rank), reversed(self.by_rank.values()))
        return self.sweep.memory() + found + DRAW_BYTES * len(self.by_rank)
