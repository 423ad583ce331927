"""Uniform draws from the solutions of a queens problem, which are ranked in lexicographic order."""

from ...runtime.ranking import Draws
from ...runtime.stages import Stages
from ...search import sampling
from .geometry import Columns
from .model import Queens


def draw(queens: Queens, draws: Draws, stages: Stages) -> tuple[int, list[Columns]]:
    """The count and the draws. With `unique`, a draw is made again unless it is the first of its class."""
    total = sampling.counted(queens, stages).count
    if not (total and draws.count):
        return total, []
    if total <= sampling.FEW:
        every = sorted(sampling.all_solutions(queens, stages))
        return total, [every[rank] for rank in draws.first_ranks(total)]
    plain = Queens(queens.n, placed=queens.placed, blocked=queens.blocked)
    accept = queens._is_solution if queens.unique else None
    return total, sampling.in_tree_order(plain, draws.ranks, draws.count, stages, accept)
