"""The sliding puzzle on any rectangle."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import fields
from random import Random
from typing import Literal, Self, TypeAlias, Unpack

from ...errors import InputError, quoted, whole_number
from ...graph.breadth import Layers
from ...results import Shortest
from ...runtime.memory import in_units
from ...runtime.options import Keywords, LayerKeywords, Options
from ...runtime.puzzle import Puzzle, Question, Tuned
from . import checker, generator, solver
from .board import Shape, Tiles, in_rows, places
from .reader import read_board
from .routes import Slides

BoardLike: TypeAlias = str | Iterable[Iterable[int]] | Iterable[int]

MOST_GENERATED = 1_000_000
GOALS = "last", "first", "spiral"


class Sliding(Puzzle):
    """Slide tiles into the blank until the board is the goal.

    A board is text, such as `"1 2 3/4 0 5"`, or a list of rows; 0 is the blank. `goal` is `"last"` or
    `"first"`, for tiles in order and the blank at that end; `"spiral"`, for tiles clockwise from the top
    left to the blank; or a board. It is `"last"` unless the text gives one. A state is a flat tuple.

    >>> from unmaze import Sliding, shortest
    >>> shortest(Sliding("1 2 3/0 4 5")).path
    [(1, 2, 3, 0, 4, 5), (1, 2, 3, 4, 0, 5), (1, 2, 3, 4, 5, 0)]
    """

    _has_cycles = True

    def __init__(self, board: BoardLike, *, goal: BoardLike | None = None) -> None:
        self._shape, start, own_goal, _ = read_board(board)
        self._target = target = goal_tiles(self._shape, (own_goal or "last") if goal is None else goal)
        self.rows, self.cols = self._shape.rows, self._shape.cols
        super().__init__(start, self._shape.neighbours, lambda tiles: tiles == target)

    def __repr__(self) -> str:
        usual = self._target == goal_tiles(self._shape, "last")
        goal = "" if usual else f", goal={self._shape.text(self._target)!r}"
        return f"Sliding({self._shape.text(self.start)!r}{goal})"

    def solve(
        self, method: Literal["auto", "bfs", "ida", "quick"] = "auto", **options: Unpack[LayerKeywords]
    ) -> Slides:
        """The moves that solve the board: by default the fewest up to 16 cells, and few above that.

        >>> from unmaze import Sliding
        >>> result = Sliding("0 2 3/1 4 5").solve()
        >>> result.moves, result.tiles, result.optimal
        ('ULL', [1, 4, 5], True)
        """
        checked = Options.of("solve", options, refused=["workers"] if options.get("client") else [])
        return solver.solve(self, method, checked)

    def check(self, moves: str | Iterable[str | int]) -> checker.Verdict:
        """Whether the moves solve the board, and if not, why. They are letters or tile numbers.

        >>> from unmaze import Sliding
        >>> board = Sliding("0 2 3/1 4 5")
        >>> board.check("ULL").solved
        True
        >>> board.check([1, 5]).illegal
        2
        """
        return checker.check(self._shape, self.start, self._target, moves)

    @classmethod
    def generate(
        cls,
        rows: int,
        cols: int,
        *,
        length: int | None = None,
        count: int = 1,
        seed: int | None = None,
        goal: BoardLike = "last",
        **options: Unpack[Keywords],
    ) -> list[Self]:
        """Distinct, uniformly random solvable boards; with `length`, ones whose optimum is exactly that.

        >>> from unmaze import Sliding
        >>> boards = Sliding.generate(2, 3, length=5, count=2, seed=1)
        >>> [board.solve().length for board in boards]
        [5, 5]
        """
        shape = Shape(whole_number("rows", rows, 1), whole_number("cols", cols, 1))
        target, count = goal_tiles(shape, goal), whole_number("count", count, 0, MOST_GENERATED)
        length = None if length is None else whole_number("length", length, 0)
        rng = Random(None if seed is None else whole_number("seed", seed, 0))
        boards = generator.generate(shape, target, count, length, rng, Options.of("generate", options))
        goal = goal if isinstance(goal, str) else in_rows(target, cols)
        return [cls(in_rows(board, cols), goal=goal) for board in boards]

    def _tuned(self, question: Question, options: Options) -> Tuned:
        if question == "explore":
            is_large = self._shape.cells > 8 and not self._shape.is_line
            return Tuned(native=lambda: self._exploration(options), is_large=is_large)
        return Tuned(lambda: self._shortest(options)) if question == "shortest" else Tuned()

    def _shortest(self, options: Options) -> Shortest:
        found = solver.solve(self, "auto", options, must_be_optimal=True)
        return Shortest(**{f.name: getattr(found, f.name) for f in fields(Shortest) if f.name[0] != "_"})

    def _why_unreachable(self) -> str | None:
        return self._shape.why_unreachable(self.start, self._target)

    def _exploration(self, options: Options) -> Layers | None:
        """The search on bitmaps, or None if the general search is better or has begun the checkpoint."""
        shape = self._shape
        if shape.is_line or options.client or (options.checkpoint and shape.cells <= solver.SMALL_CELLS):
            return None
        with ExitStack() as stack:
            folder = None
            if options.checkpoint:
                from ...runtime.checkpoint.folder import Folder

                folder = stack.enter_context(closing(Folder(options.checkpoint)))
            is_new = folder is None or folder.record is None
            if is_new and not self._suits_bitmaps(options):
                return None
            from .exploration import SEARCH, BitmapExploration

            if folder and folder.record and folder.record.get("search") != SEARCH:
                return None
            exploration = BitmapExploration(shape, self.start, options, folder)
            stack.pop_all()
        return exploration

    def _suits_bitmaps(self, options: Options) -> bool:
        shape = self._shape
        if options.max_nodes or (options.max_depth is not None and shape.cells > generator.BITMAP_CELLS):
            return False
        if options.disk and shape.bitmap_bytes > options.memory_limit:
            return False
        if options.memory is None and shape.bitmap_bytes > options.memory_limit:
            raise InputError(
                f"a census of {shape} is too large: it needs {in_units(shape.bitmap_bytes)}, and may use "
                f"{in_units(options.memory_limit)}. With a max_depth, it gives the first layers"
            )
        return True


def goal_tiles(shape: Shape, goal: BoardLike) -> Tiles:
    if isinstance(goal, str) and goal.isalpha():
        if goal not in GOALS:
            raise InputError(f"the goal must be 'last', 'first', 'spiral' or a board, not {quoted(goal)}")
        last = (*range(1, shape.cells), 0)
        if goal == "spiral":
            return tuple(last[step] for step in places(shape.spiral()))
        return last if goal == "last" else tuple(range(shape.cells))
    try:
        goal_shape, tiles, *_ = read_board(goal)
    except InputError as error:
        raise InputError(f"in the goal, {error}") from None
    if goal_shape != shape:
        raise InputError(f"the goal is {goal_shape}, but the board is {shape}")
    return tiles
