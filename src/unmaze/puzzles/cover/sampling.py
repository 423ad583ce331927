"""Uniform draws from a cover's solutions.

Each method ranks them in an order of its own. So that a seed always gives the same draws, the method is
chosen by the number of solutions and of subproblems, and never by the clock, the engine or the memory.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...runtime.loop import Run
from ...runtime.race import Race
from ...runtime.ranking import Draws
from ...runtime.stages import Stages
from ...search import sampling
from .model import Chosen, Cover

SOME_STATES, SOLUTIONS_PER_STATE = 1 << 20, 64
"""A diagram may have a state for each solution up to `SOME_STATES`, and beyond that one for so many."""


class Counted(NamedTuple):
    """A count, and what it has shown of the quickest way to search."""

    total: int
    is_native: bool
    has_merged: bool


def draw(cover: Cover, draws: Draws, stages: Stages) -> tuple[int, list[Chosen]]:
    """The count and the draws. With symmetries, each class has equally many ranks among Burnside's terms."""
    terms = cover._burnside_terms()
    counts = [counted(term.cover, stages) for term in terms]
    sizes = [term.weight * count.total for term, count in zip(terms, counts)]
    ranks, by_rank = draws.first_ranks(sum(sizes)), dict[int, Chosen]()
    for term, count, (first, stop) in zip(terms, counts, pairwise(accumulate(sizes, initial=0))):
        own = sorted({rank for rank in ranks if first <= rank < stop})
        solutions = solutions_at(term.cover, count, [(rank - first) // term.weight for rank in own], stages)
        by_rank.update(zip(own, map(term.canonical, solutions)))
    return sum(sizes) // sum(term.weight for term in terms), [by_rank[rank] for rank in ranks]


def counted(cover: Cover, stages: Stages) -> Counted:
    search = sampling.counted(cover, stages)
    return Counted(search.count, search.engine == "native", isinstance(search, Race) and search.has_won)


def solutions_at(cover: Cover, count: Counted, ranks: list[int], stages: Stages) -> list[Chosen]:
    if not ranks:
        return []
    total, is_native, has_merged = count
    if total <= sampling.FEW:
        every = from_diagram(cover, range(total), stages, is_native, None) if has_merged else None
        every = sorted(every or sampling.all_solutions(cover, stages), key=lambda it: [*cover._indices(it)])
        return [every[rank] for rank in ranks]
    most_states = max(min(total, SOME_STATES), total // SOLUTIONS_PER_STATE)
    return from_diagram(cover, ranks, stages, is_native, most_states) or sampling.in_tree_order(
        cover, lambda total: iter(ranks), len(ranks), stages
    )


def from_diagram(
    cover: Cover, ranks: Sequence[int], stages: Stages, is_large: bool, most_states: int | None
) -> list[Chosen] | None:
    """The solutions with these ranks in a diagram, or None if that has more than `most_states`.

    With no such limit, the result is None if the diagram does not fit in memory.
    """
    from .merging.diagram import DiagramDraws

    table = cover._table.without_set_order()

    def make(native: bool, before: object) -> DiagramDraws:
        return DiagramDraws(table, native, options.memory_limit * 3 // 4, most_states, ranks)

    with stages.next() as options:
        run = Run(options, make, is_large)
        diagram = run.finish()
    stages.add(run)
    return [*map(cover._chosen, diagram.drawn)] or None
