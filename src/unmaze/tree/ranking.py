"""The draws from a user's tree, ranked in the order in which Python's `moves` gives the children."""

from collections import Counter
from collections.abc import Generator
from dataclasses import replace
from itertools import islice

from ..errors import NotCompiled
from ..problem import state_of
from ..runtime.ranking import Draws, MarkedSweep, RankedTree, Stretch
from ..runtime.search import Notes
from ..runtime.tree import Job, Path, Root, Task
from .backtrack import Tree, interpreted_job

SHORTEST = 30
"""A stretch of so many nodes is listed by the interpreter."""
ROOTS, MOST_CHILDREN, MOST_LEVELS = 12, 2000, 50
LONGEST_INTERPRETED = 500
"""Where compiled code has an order of its own, the interpreter cuts up a stretch of at most so many nodes."""


def lister_for(tree: Tree) -> Job:
    """The interpreter's job that keeps the path to each solution, with the user's own states and moves."""
    return interpreted_job(replace(tree, want="first", notes=Notes()))


class PythonsOrder(RankedTree):
    """The draws from a tree that the `counter` walks in Python's order."""

    def __init__(self, counter: Job, tree: Tree, workers: int, draws: Draws) -> None:
        super().__init__(counter, lister_for(tree), SHORTEST, workers, draws.ranks, draws.count)

    def advance(self, nodes_left: int) -> None:
        super().advance(nodes_left)
        if self.notes.is_reordered:
            raise NotCompiled("compiled code has met a loop over a set, whose order only Python knows")


class AnyOrder(RankedTree):
    """The draws from a tree whose compiled `moves` loops over a set, in another order than Python's.

    So Python cuts a stretch into whole subtrees, and compiled code only counts those.
    """

    def __init__(self, compiled: Job, tree: Tree, workers: int, draws: Draws) -> None:
        self.compiled, self.tree, self.workers = compiled, tree, workers
        self.roots: dict[Path, Root] = {}
        """The subtrees that have been counted."""
        job = self.job_below({(at,): root for at, root in enumerate(tree.roots)})
        super().__init__(job, lister_for(tree), SHORTEST, workers, draws.ranks, draws.count)
        self.counter = interpreted_job(replace(tree, notes=Notes()))

    def job_below(self, above: dict[Path, Root]) -> Job:
        """A job with a task for each of about `ROOTS` subtrees, whose paths it leaves in `paths`."""
        assert self.compiled.below
        self.roots |= (roots := frontier(self.tree, above))
        self.paths, job = [*roots], self.compiled.below([*roots.values()])
        return replace(job, tasks=[Task((at,), (at + 1,), share=1 / len(roots)) for at in range(len(roots))])

    def count(self, sweep: MarkedSweep) -> Generator[None, None, list[Stretch]]:
        nodes, found = Counter[int](), Counter[int]()
        for stretch in (yield from super().count(sweep)):
            nodes[stretch.first[0]] += stretch.nodes
            found[stretch.first[0]] += stretch.found
        return [Stretch(path, next_sibling(path), nodes[at], found[at]) for at, path in enumerate(self.paths)]

    def cut_up(self, stretch: Stretch, last: int) -> Generator[None, None, list[Stretch]]:
        root = self.roots.pop(stretch.first, None)
        if root is None or stretch.nodes <= LONGEST_INTERPRETED:
            return (yield from super().cut_up(stretch, last))
        job = self.job_below({stretch.first: root})
        return (yield from self.count(MarkedSweep(job, self.workers)))


def next_sibling(path: Path) -> Path:
    return (*path[:-1], path[-1] + 1)


def frontier(tree: Tree, nodes: dict[Path, Root]) -> dict[Path, Root]:
    """About `ROOTS` nodes, in order, whose subtrees hold the same solutions as those of these nodes."""
    moves, goal = tree.problem.moves, tree.problem.goal
    assert goal is not None
    for _ in range(MOST_LEVELS):
        deeper: dict[Path, Root] = {}
        for at, (path, (state, depth)) in enumerate(nodes.items()):
            stays = len(deeper) + len(nodes) - at >= ROOTS or depth >= tree.deepest or goal(state)
            children = [] if stays else [*islice(moves(state), MOST_CHILDREN)]
            if 0 < len(children) < MOST_CHILDREN:
                deeper |= {(*path, i): Root(state_of(child), depth + 1) for i, child in enumerate(children)}
            else:
                deeper[path] = nodes[path]
        if deeper.keys() == nodes.keys():
            break
        nodes = deeper
    return nodes
