"""The sliding puzzle on any rectangle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias, Unpack

from ..errors import InputError, quoted
from ..results import NO_SEARCH, Result
from ..runtime.options import Keywords, Options
from ..runtime.tree import Want
from ..search.breadth import Breadth, Question
from ..search.engines import breadth_first
from ..search.puzzle import Puzzle
from .board import Shape, Tiles
from .reader import read_board

BoardLike: TypeAlias = str | Iterable[Iterable[int]] | Iterable[int]

TABLE_CELLS = 12


@dataclass(frozen=True, kw_only=True, repr=False)
class Slides(Result):
    length: int | None
    moves: str | None
    """The way that each tile moves: `U`, `D`, `L` or `R`."""
    tiles: list[int] | None
    """The number on each tile that moves."""
    optimal: bool
    reason: str | None
    """Why there is no solution."""
    path: Sequence[Tiles] | None
    layers: list[int] | None


class Sliding(Puzzle):
    """Slide tiles into the blank until the board is the goal.

    A board is text, such as `"1 2 3/4 0 5"`, or a list of rows; 0 is the blank. `goal` is `"last"` or
    `"first"`, for tiles in order and the blank at that end, or a board. A state is a flat tuple.
    """

    _has_cycles = True

    def __init__(self, board: BoardLike, *, goal: BoardLike = "last") -> None:
        self._shape, start = read_board(board)
        self._target = target = goal_tiles(self._shape, goal)
        self.rows, self.cols = self._shape.rows, self._shape.cols
        super().__init__(start, self._shape.neighbours, lambda tiles: tiles == target)

    def __repr__(self) -> str:
        usual = self._target == goal_tiles(self._shape, "last")
        goal = "" if usual else f", goal={self._shape.text(self._target)!r}"
        return f"Sliding({self._shape.text(self.start)!r}{goal})"

    def solve(self, method: Literal["auto", "bfs"] = "auto", **options: Unpack[Keywords]) -> Slides:
        """The moves that solve the board. `"bfs"` searches even a board that is known to have none."""
        if method not in ("auto", "bfs"):
            raise InputError(f"method must be 'auto' or 'bfs', not {quoted(method)}")
        checked = Options.of("solve", options)
        reason = self._why_unreachable()
        facts, path, layers = NO_SEARCH, None, None
        if method == "bfs" or not reason:
            run = breadth_first(self, "shortest", checked)
            search = run.finish()
            facts, path, layers = run.facts(), search.path() if search.goals else None, search.layers
        steps = [(before.index(0), after.index(0), before) for before, after in pairwise(path or [])]
        letters = [{cell: letter for letter, cell in moves.items()} for moves in self._shape.sources]
        return Slides(
            length=len(steps) if path else None,
            moves="".join(letters[blank][source] for blank, source, _ in steps) if path else None,
            tiles=[before[source] for _, source, before in steps] if path else None,
            optimal=bool(path),
            reason=reason,
            path=path,
            layers=layers,
            problem=self,
            **facts,
        )

    def _why_unreachable(self) -> str | None:
        return self._shape.why_unreachable(self.start, self._target)

    def _is_large(self, question: Want | Question) -> bool:
        return question == "explore" and self._shape.cells > 8 and not self._shape.is_line

    def _native_breadth(self, question: Question, options: Options) -> Breadth | None:
        bounded = options.max_depth is not None or options.max_nodes is not None
        if self._shape.cells > TABLE_CELLS and not self._shape.is_line and not bounded:
            raise InputError(
                f"a {self._shape} board is too large for breadth-first search, which stores every state"
            )
        return None


def goal_tiles(shape: Shape, goal: BoardLike) -> Tiles:
    if isinstance(goal, str) and goal.isalpha():
        if goal not in ("last", "first"):
            raise InputError(f"the goal must be 'last', 'first' or a board, not {quoted(goal)}")
        return (*range(1, shape.cells), 0) if goal == "last" else tuple(range(shape.cells))
    try:
        goal_shape, tiles = read_board(goal)
    except InputError as error:
        raise InputError(f"in the goal, {error}") from None
    if goal_shape != shape:
        raise InputError(f"the goal is {goal_shape}, but the board is {shape}")
    return tiles
