"""A built-in problem: a plain `Problem` that also offers tuned searches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ..errors import InputError, NotCompiled
from ..problem import Problem, State
from .options import Options

Question: TypeAlias = Literal["first", "all", "count", "shortest", "explore"]


@dataclass(frozen=True)
class Tuned:
    """A puzzle's own ways to answer a question. Where one gives None, it is searched like any problem."""

    result: Callable[[], Any] = lambda: None
    """The whole answer, by a method that has its own loop."""
    native: Callable[..., Any] = lambda *scheme: None
    """A search in compiled code: for a tree the `Job`, given a checkpoint's scheme or None."""
    is_large: bool = False
    """Whether the interpreter is not worth a try."""


class Puzzle(Problem):
    _has_cycles = False
    """Backtracking would never end, so it is refused."""

    _least_depth = 0
    """No solution lies higher, so a search that is cut above it need not go on."""

    _why_interpreted: str | None = None
    """Why only its tuned searches are native, if its `moves` is not for the compiler."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("start", "moves", "goal", "key") and name in vars(self):
            raise InputError(
                f"the {name} of a built-in puzzle cannot be changed, since its own searches would not see "
                "that: make a Problem of its parts"
            )
        super().__setattr__(name, value)

    def _tuned(self, question: Question, options: Options) -> Tuned:
        return Tuned()

    def _identity(self) -> str:
        """All that tells this puzzle from another. Checkpoints depend on it, so it must never change."""
        return repr(self)

    def _naming(self) -> Sequence[Any] | None:
        """The names in its states that `_identity` leaves out, since a count does not depend on them."""
        return None

    def _why_unreachable(self) -> str | None:
        """The reason that no goal can be reached, if one is known without a search."""
        return None

    def _indices(self, solution: State) -> Sequence[int]:
        """A solution as a checkpoint keeps it. `_chosen` reads that."""
        return tuple(solution)

    def _chosen(self, indices: Sequence[int]) -> State:
        return tuple(indices)


def tuned(problem: Problem, question: Question, options: Options) -> Tuned:
    return problem._tuned(question, options) if isinstance(problem, Puzzle) else Tuned()


def require_compilable(problem: Problem) -> None:
    if isinstance(problem, Puzzle) and problem._why_interpreted:
        raise NotCompiled(problem._why_interpreted)
