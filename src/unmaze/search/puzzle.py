"""A built-in problem: a plain `Problem` that also offers tuned searches."""

from ..graph.breadth import Layers, Question
from ..problem import Problem
from ..results import First, Shortest
from ..runtime.options import Options
from ..runtime.tree import Job, Want


class Puzzle(Problem):
    """Each hook may return `None`, and the puzzle is then searched like any user's problem."""

    _has_cycles = False
    """Backtracking would never end, so it is refused."""

    _least_depth = 0
    """No solution lies higher, so a search that is cut above it need not go on."""

    def _is_large(self, question: Want | Question) -> bool:
        """Whether the interpreter is not worth a try."""
        return False

    def _native_job(self, want: Want, options: Options, scheme: str | None) -> Job | None:
        return None

    def _native_census(self, options: Options) -> Layers | None:
        return None

    def _first(self, options: Options) -> First | None:
        return None

    def _shortest(self, options: Options) -> Shortest | None:
        return None

    def _identity(self) -> str:
        """All that tells this puzzle from another. Checkpoints depend on it, so it must never change."""
        return repr(self)

    def _why_unreachable(self) -> str | None:
        """The reason that no goal can be reached, if one is known without a search."""
        return None
