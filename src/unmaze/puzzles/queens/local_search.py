"""Finds one solution on a large board by a formula or by local search. A failure proves nothing."""

from collections.abc import Iterator
from random import Random
from typing import Any

from ...runtime.search import Stepwise
from .geometry import Columns, Square

STEP = 5000
STAIRCASE_BYTES, SEARCH_BYTES = 64, 140
"""The peak memory per row, for each method. With `unique`, the formula needs as much as the search."""


def staircase(n: int) -> Columns:
    """A solution for an empty board, n >= 4: two lines of knight's moves, adjusted if n % 6 is 2 or 3."""
    evens, odds = [*range(1, n, 2)], [*range(0, n, 2)]
    if n % 6 == 2:
        odds = [2, 0, *odds[3:], 4]
    elif n % 6 == 3:
        evens, odds = [*evens[1:], 1], [*odds[2:], 0, 2]
    return (*evens, *odds)


class LocalSearch(Stepwise):
    """Sosic and Gu's local search (1994): put a queen in each row and column, then swap to reduce attacks."""

    stride = 0

    def __init__(
        self, n: int, placed: tuple[Square, ...], blocked: tuple[Square, ...], unique: bool = False
    ) -> None:
        super().__init__()
        self.n, self.given, self.blocked = n, dict(placed), set(blocked)
        self.row_bytes = SEARCH_BYTES if placed or blocked or unique else STAIRCASE_BYTES
        self.solution: Columns | None = None

    def run(self) -> Iterator[None]:
        for _ in self.search():
            self.nodes += 1
            if self.nodes >= self.full or not self.nodes % STEP:
                yield
        self.nodes += 1

    def memory(self) -> int:
        """The memory that the search will need, so a board that is too large is stopped before it starts."""
        return self.n * self.row_bytes

    def figures(self) -> dict[str, Any]:
        return {"found": 0}

    def search(self) -> Iterator[None]:
        n, given, blocked, random = self.n, self.given, self.blocked, Random(0).random
        steps = staircase(n) if not given else ()
        if steps and not any(steps[row] == col for row, col in blocked):
            self.solution = steps
            return
        del steps
        rows, taken = [row for row in range(n) if row not in given], set(given.values())
        cols = [col for col in range(n) if col not in taken]
        rising, falling = [0] * 2 * n, [0] * 2 * n

        def attacks(row: int, col: int) -> int:
            return rising[row + col] + falling[row - col] + (bool(blocked) and (row, col) in blocked)

        def count(row: int, col: int, change: int) -> None:
            rising[row + col] += change
            falling[row - col] += change

        for square in given.items():
            count(*square, 1)
        attacked = []
        for at, row in enumerate(rows):  # most rows find a safe column among those that are left
            for _ in range(50):
                other = at + int(random() * (len(rows) - at))
                if not attacks(row, cols[other]):
                    break
            else:
                attacked.append(at)
            cols[at], cols[other] = cols[other], cols[at]
            count(row, cols[at], 1)
            yield

        for _ in range(150_000 + 20 * len(rows)):
            while attacked and attacks(rows[attacked[-1]], cols[attacked[-1]]) == 2:  # 2 is the queen itself
                attacked.pop()
            if not attacked:
                found = iter(cols)
                self.solution = tuple(given[row] if row in given else next(found) for row in range(n))
                return
            a, b = attacked[int(random() * len(attacked))], int(random() * len(rows))
            if a != b:
                before = 0
                for at in a, b:
                    count(rows[at], cols[at], -1)
                    before += attacks(rows[at], cols[at])
                after = attacks(rows[a], cols[b]) + attacks(rows[b], cols[a])
                if after + (abs(rows[a] - rows[b]) == abs(cols[a] - cols[b])) <= before:
                    cols[a], cols[b] = cols[b], cols[a]
                    attacked = [*{*attacked, b}]
                count(rows[a], cols[a], 1)
                count(rows[b], cols[b], 1)
                if attacks(rows[a], cols[a]) == 2:
                    attacked.remove(a)
            yield
