"""A built-in problem: a plain `Problem` that also offers tuned searches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from ..errors import InputError, NotCompiled
from ..problem import Problem, State
from .options import Options

Question: TypeAlias = Literal["first", "all", "count", "shortest", "explore"]


class Term(NamedTuple):
    """One of the counts of which a puzzle's count is the weighted average."""

    weight: int
    make: Callable[[], tuple[Problem, Callable[[int], int]]]
    """Makes the problem to count, and a function from the `len` of its solutions to that of the puzzle's."""


@dataclass(frozen=True)
class Tuned:
    """A puzzle's own ways to answer a question. If one returns None, the general search is used."""

    result: Callable[[], Any] = lambda: None
    """Returns the whole result, by a method that has its own loop."""
    native: Callable[..., Any] = lambda *scheme: None
    """Returns a compiled search. For a tree it takes a checkpoint's scheme or None, and returns a `Job`."""
    is_large: bool = False
    """Whether the search is so large that the interpreter's trial should be skipped."""
    interpreted: Callable[[], Any] = lambda: None
    """Returns a `Job` for the interpreter, which must walk the same tree as `moves`."""
    shortcut: Callable[[bool, bool, Any], Any] | None = None
    """For a count: makes a `Shortcut`, given whether it is native, whether it is by `len`, and any save."""
    terms: Callable[[bool], Sequence[Term]] = lambda by_size: ()
    """For a count: the terms to count in the puzzle's place, if any, given whether it is by `len`."""


class Puzzle(Problem):
    """The base class of the built-in problems, which can offer tuned searches through `_tuned`."""

    _has_cycles = False
    """Whether moves can lead back to a state. Backtracking would then never end, so it is refused."""

    _is_tree = False
    """Whether one path leads to each solution, with one move that costs 1 for each of its items."""

    _least_depth = 0
    """A lower bound on the depth of a solution. With a smaller `max_depth`, a search can stop early."""

    _why_interpreted: str | None = None
    """The reason that the puzzle's `moves` must not be compiled, if any. Tuned searches compile anyway."""

    _hides_futures = False
    """Whether the moves from a state depend on more than it shows, so that no `dominance` can be trusted."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("start", "moves", "goal", "key") and name in vars(self):
            raise InputError(
                f"the {name} of a built-in puzzle cannot be changed, since its own searches would not see "
                "that: make a Problem of its parts"
            )
        super().__setattr__(name, value)

    def _tuned(self, question: Question, options: Options) -> Tuned:
        return Tuned()

    def _draw(self, draws: Any, stages: Any) -> tuple[int, list[State]]:
        """For `sample`: the number of solutions, and those that are drawn."""
        raise InputError(
            f"there is no end to the paths: the moves of {type(self).__name__} can go in a cycle"
        )

    def _compilable_form(self) -> Problem:
        """A problem with the same tree, whose `moves` and `goal` can be compiled if any can."""
        return self

    def _identity(self) -> str:
        """A text that identifies this puzzle. Checkpoints depend on it, so it must never change."""
        return repr(self)

    def _naming(self) -> Sequence[Any] | None:
        """The names in the puzzle's states that `_identity` leaves out, since a count ignores them."""
        return None

    def _why_unreachable(self) -> str | None:
        """The reason that no goal can be reached, if one is known without a search."""
        return None

    def _indices(self, solution: State) -> Sequence[int]:
        """A solution as the indices that a checkpoint stores. `_chosen` is the inverse."""
        return tuple(solution)

    def _chosen(self, indices: Sequence[int]) -> State:
        return tuple(indices)


def tuned(problem: Problem, question: Question, options: Options) -> Tuned:
    return problem._tuned(question, options) if isinstance(problem, Puzzle) else Tuned()


def allows_dominance(problem: Problem) -> bool:
    return not (isinstance(problem, Puzzle) and problem._hides_futures)


def compilable_form(problem: Problem) -> Problem:
    return problem._compilable_form() if isinstance(problem, Puzzle) else problem


def require_compilable(problem: Problem) -> None:
    if isinstance(problem, Puzzle) and problem._why_interpreted:
        raise NotCompiled(problem._why_interpreted)
