"""The queens problem: a queen in each row, and no two on a column or a diagonal."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from ...errors import InputError, listed, quoted, whole_number
from ...files import FileName, read_text
from ...results import First
from ...runtime.loop import Run
from ...runtime.options import Options
from ...runtime.puzzle import Puzzle, Question, Tuned
from ...runtime.tree import Job
from .geometry import MAX_N, SYMMETRIES, Columns, Square, Symmetry, attacked_in, image, lines_through
from .local_search import LocalSearch

INTERPRETED_N = 10_000
"""The largest n for the interpreter, whose `moves` keeps a bit for each square."""
ORDERED_N = 20
"""Up to this n, solutions come in lexicographic order."""
LOCAL_SEARCH_FROM = 40
"""With at least this many rows to fill, local search finds a solution sooner than backtracking does."""
WORD_N = 32
"""The largest n for the queens kernels, which keep a row in a 32-bit word."""


class Queens(Puzzle):
    """Put `n` queens on an n-by-n board so that no two attack each other.

    Squares are `(row, col)`, from 0: `placed` must hold a queen, and `blocked` must not. A solution
    is a tuple of each row's column. `unique` keeps one solution, the first, of those that a rotation
    or reflection of the problem maps to each other.

    >>> from unmaze import Queens, first
    >>> first(Queens(6, placed=[(0, 2)])).solution
    (2, 5, 1, 4, 0, 3)
    """

    def __init__(
        self, n: int, *, placed: Iterable[Square] = (), blocked: Iterable[Square] = (), unique: bool = False
    ) -> None:
        self.n = self._least_depth = whole_number("n", n, 1, MAX_N)
        self.placed = squares_on(self.n, "placed", placed)
        self.blocked = squares_on(self.n, "blocked", blocked)
        self.unique = bool(unique)
        require_no_attacks(self.placed, self.blocked)
        super().__init__((), self._moves, self._is_solution)

    @classmethod
    def read(cls, path: FileName) -> Self:
        r"""The problem in a CSPLib `.param` file, in JSON, or on a board drawn in text.

        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> from unmaze import Queens
        >>> with TemporaryDirectory() as folder:
        ...     path = Path(folder, "board.txt")
        ...     _ = path.write_text(".Q..\n....\n....\n...x\n")
        ...     Queens.read(path)
        Queens(4, placed=((0, 1),), blocked=((3, 3),))
        """
        from .reader import read_instance

        n, placed, blocked = read_instance(read_text(path))
        return cls(n, placed=placed, blocked=blocked)

    def __repr__(self) -> str:
        given = {"placed": self.placed, "blocked": self.blocked, "unique": self.unique}
        return f"Queens({self.n}{''.join(f', {k}={quoted(value)}' for k, value in given.items() if value)})"

    def _moves(self, columns: Columns) -> Iterator[Columns]:
        row = len(columns)
        if row < self.n:
            free = self._allowed[row] & ~attacked_in(row, enumerate(columns))
            while free:
                bit = free & -free
                free ^= bit
                yield (*columns, bit.bit_length() - 1)

    def _is_solution(self, columns: Columns) -> bool:
        return len(columns) == self.n and (not self.unique or columns == self._canonical(columns))

    def _canonical(self, solution: Columns) -> Columns:
        return min(image(solution, symmetry) for symmetry in self._symmetries)

    @cached_property
    def _allowed(self) -> list[int]:
        """For each row, a bit for each column that the placed and blocked squares leave open."""
        if self.n > INTERPRETED_N:
            raise InputError(f"row-by-row search in the interpreter takes n up to {INTERPRETED_N:,}")
        rows = [((1 << self.n) - 1) & ~attacked_in(row, self.placed) for row in range(self.n)]
        for row, col in self.blocked:
            rows[row] &= ~(1 << col)
        for row, col in self.placed:
            rows[row] = 1 << col
        return rows

    @cached_property
    def _symmetries(self) -> list[Symmetry]:
        """The rotations and reflections that map this problem to itself."""
        return [
            symmetry
            for symmetry in SYMMETRIES
            if all(
                {symmetry.apply(square, self.n) for square in squares} == set(squares)
                for squares in (self.placed, self.blocked)
            )
        ]

    def _identity(self) -> str:
        return f"queens {self.n} {self.placed} {self.blocked} {self.unique}"

    def _tuned(self, question: Question, options: Options) -> Tuned:
        if question in ("shortest", "explore"):
            return Tuned(is_large=self.n > ORDERED_N)

        def job(scheme: str | None) -> Job | None:
            from .jobs import native_job

            return native_job(self, question, options, scheme)

        is_open = not self.blocked and self.n - len(self.placed) >= 11
        is_large = self.n > ORDERED_N or (question == "count" and is_open)
        return Tuned(lambda: self._by_local_search(options) if question == "first" else None, job, is_large)

    def _draw(self, draws: Any, stages: Any) -> tuple[int, list[Columns]]:
        from .sampling import draw

        return draw(self, draws, stages)

    @property
    def _is_mostly_free(self) -> bool:
        free = self.n - len(self.placed)
        return free >= LOCAL_SEARCH_FROM and 2 * len(self.blocked) < free**2

    def _by_local_search(self, options: Options) -> First | None:
        if not self._is_mostly_free or options.engine == "python" or options.max_depth is not None:
            return None
        search = LocalSearch(self.n, self.placed, self.blocked, self.unique)
        run = Run(replace(options, engine="python"), lambda native, _: search)
        if (solution := run.finish().solution) is None:
            return None
        solution = self._canonical(solution) if self.unique else solution
        return First(solution=solution, path=None, problem=self, **run.facts())


def squares_on(n: int, name: str, given: Any) -> tuple[Square, ...]:
    """Check that the squares are on the board, and return them sorted and without repeats."""
    squares = set()
    for square in listed(name, given, "a collection of (row, col) squares"):
        pair = tuple(square) if isinstance(square, Iterable) else ()
        if len(pair) != 2 or not all(hasattr(part, "__index__") for part in pair):
            raise InputError(f"{name} must hold (row, col) pairs of whole numbers, not {quoted(square)}")
        row, col = map(int, pair)
        if not (0 <= row < n and 0 <= col < n):
            raise InputError(
                f"the {name} square {quoted(row)},{quoted(col)} is off the board: "
                f"rows and columns run from 0 to {n - 1}"
            )
        squares.add((row, col))
    return tuple(sorted(squares))


def require_no_attacks(placed: Iterable[Square], blocked: Iterable[Square]) -> None:
    for row, col in sorted(set(placed) & set(blocked)):
        raise InputError(f"the square {row},{col} is both placed and blocked")
    holders: dict[tuple[str, int], Square] = {}
    for row, col in placed:
        for line in lines_through((row, col)):
            if line in holders:
                other = "{},{}".format(*holders[line])
                raise InputError(f"the queens at {other} and {row},{col} attack each other along a {line[0]}")
            holders[line] = row, col
