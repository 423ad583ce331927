"""How large a tree is, from random probes: Knuth's method (1975), stratified by depth as in Chen's (1992).

A probe keeps a few nodes at each depth, each standing for many. It searches a fixed number of nodes below
each one for real, which is cheap in compiled code, and passes the branches that it did not reach on to the
depths where they lie. Every probe is unbiased, and the spread among probes gives the range.
"""

import math
from collections import defaultdict
from collections.abc import Generator, Iterator
from fractions import Fraction
from random import Random
from statistics import stdev
from time import perf_counter
from typing import NamedTuple

from ..results import Range
from .search import Stepwise
from .sweep import Sweep
from .tree import Job, Path, Task, branches_cut

EFFORT_SECONDS = 1.5
"""An estimate's work, in seconds at `Job.nodes_per_second`. It is counted in nodes, so a seed repeats it."""
PATIENCE_SECONDS = 5.0
KEPT = 6
"""The number of nodes that a probe keeps at each depth."""
VISITS = 6000
"""About how many subtrees the probes search, in all."""
FEWEST_PROBES = 3
SPEED_ERROR = 1.5
"""The factor by which the speed, which is measured only at the start, may be wrong."""


class Branches(NamedTuple):
    """Sibling nodes, each of which stands for `weight` nodes."""

    path: Path
    """A path that begins with the path of their parent. Sharing it keeps a deep probe small."""
    children: range
    weight: Fraction
    symmetry: int


class Estimator(Stepwise):
    """A search that estimates a job's count, nodes and time from random probes."""

    stride = 0

    def __init__(self, job: Job, workers: int, seed: int | None) -> None:
        self.job, self.workers, self.random = job, workers, Random(seed)
        self.notes, self.engine = job.notes, job.engine
        self.effort = int(job.nodes_per_second * EFFORT_SECONDS)
        self.reach = max(2, self.effort // VISITS)
        self.seconds, self.spent = 0.0, 0
        self.heaviest = Fraction(0)

    def advance(self, nodes_left: int) -> None:
        began, before = perf_counter(), self.notes.compiling
        super().advance(nodes_left)
        self.seconds += perf_counter() - began - (self.notes.compiling - before)

    def run(self) -> Iterator[None]:
        # Starting the real count gives the speed, and for a small tree the exact answer.
        trial, marks = Sweep(self.job, "count", self.workers), [(0, 0.0)]
        while not trial.done and self.nodes < self.effort // 3 and self.seconds < PATIENCE_SECONDS / 4:
            trial.advance(min(self.full, self.effort // 3) - self.nodes)
            self.nodes = trial.nodes
            yield
            marks.append((trial.nodes, self.seconds))
        # The first moments go to setting up, which a long count does only once.
        early_nodes, early_seconds = marks[0 if trial.done else (len(marks) - 1) // 2]
        speed = max(trial.nodes - early_nodes, 1) / (self.seconds - early_seconds)
        counts: list[Fraction] = []
        sizes: list[Fraction] = []
        while not trial.done and (
            len(counts) < FEWEST_PROBES or (self.spent < self.effort and self.seconds < PATIENCE_SECONDS)
        ):
            count, size = yield from self.probe()
            counts.append(count / self.job.divisor)
            sizes.append(size)
        if trial.done:
            self.count, self.total_nodes = Range(*[trial.count] * 3), Range(*[trial.nodes] * 3)
        else:
            # If no probe saw a solution, the statistical rule of three bounds how many were missed.
            missed = math.ceil(3 * self.heaviest / len(counts))
            self.count = (
                spread(counts, trial.count)
                if any(counts)
                else Range(trial.count, trial.count, trial.count + missed)
            )
            self.total_nodes = spread(sizes, trial.nodes)
        value, low, high = (nodes / speed if nodes < 1e300 else math.inf for nodes in self.total_nodes)
        self.total_seconds = Range(value, low / SPEED_ERROR, high * SPEED_ERROR)

    def probe(self) -> Generator[None, None, tuple[Fraction, Fraction]]:
        count = size = Fraction(0)
        strata: defaultdict[int, list[Branches]] = defaultdict(list)
        for task in self.job.tasks:
            siblings = range(task.first[-1], task.stop[-1])
            strata[len(task.first) - 1].append(Branches(task.first, siblings, Fraction(1), task.weight))
        while strata:
            level = min(strata)
            for node, weight, symmetry in self.sample(strata.pop(level), level):
                task = Task(node, (*node[:-1], node[-1] + 1), symmetry)
                walk = self.job.open(task)
                while not walk.done and walk.nodes < self.reach:
                    before = walk.nodes
                    walk.advance(self.reach - walk.nodes)
                    self.nodes += walk.nodes - before
                    yield
                if walk.cut:
                    raise branches_cut()
                self.spent += walk.nodes + self.reach // 2  # opening a task has its cost too
                self.heaviest = max(self.heaviest, weight * symmetry)
                count, size = count + weight * symmetry * walk.found, size + weight * walk.nodes
                if not walk.done:
                    position = walk.position()
                    for depth, left, _ in position.pending(task):
                        if left:
                            strata[depth].append(Branches(position.path, left, weight, symmetry))
        return count, size

    def sample(self, stratum: list[Branches], depth: int) -> Iterator[tuple[Path, Fraction, int]]:
        """Yield all the nodes if they are few; otherwise a systematic sample, in proportion to weight."""
        if sum(len(branches.children) for branches in stratum) <= KEPT:
            yield from (
                ((*b.path[:depth], child), b.weight, b.symmetry) for b in stratum for child in b.children
            )
            return
        step = sum((b.weight * len(b.children) for b in stratum), Fraction(0)) / KEPT
        at = step * Fraction(self.random.random())
        for path, children, weight, symmetry in stratum:
            while at < weight * len(children):
                yield (*path[:depth], children[int(at / weight)]), step, symmetry
                at += step
            at -= weight * len(children)


def spread(samples: list[Fraction], known: int) -> Range:
    """The mean, with Student's interval on its logarithm. Probes are skewed, so the upper side is wider."""
    mean = sum(samples) / Fraction(len(samples))
    error = stdev(float(sample / mean) for sample in samples) / math.sqrt(len(samples))
    margin = error * (2 + 5 / (len(samples) - 1))
    bounds = mean, mean / Fraction(math.exp(margin)), mean * Fraction(math.exp(1.25 * margin))
    return Range(*(max(known, round(bound)) for bound in bounds))
