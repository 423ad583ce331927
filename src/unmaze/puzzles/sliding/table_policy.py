"""Decides which pattern tables a search uses: the best in the cache, and better ones once they are worth it.

A process builds tables when its search time without them, summed over all boards, reaches their build time.
As in the ski rental problem, the total time is then never much more than twice the least possible.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...runtime.memory import out_of_memory
from ...runtime.options import Options
from ...runtime.search import Stepwise
from .board import Shape
from .pattern_heuristic import PatternHeuristic
from .pattern_tables import PatternTables

SEARCH_PER_BUILD = 1.0
"""Tables are built after this many seconds of search for each second that building them takes."""
TIMEOUT_FACTOR = 6
"""Large tables are not built if the search's `timeout` is less than this many times their building time."""

loaded: dict[PatternTables, PatternHeuristic] = {}
"""The tables in memory. A process keeps all the small ones that it has used, and the last large ones."""
_seconds: defaultdict[PatternTables, float] = defaultdict(float)


@cache
def choices(shape: Shape, home: int) -> list[PatternTables]:
    small, large = (PatternTables(shape, home, is_large) for is_large in (False, True))
    return [small] if small.patterns == large.patterns else [small, large]


def load(tables: PatternTables, workers: int) -> Iterator[float]:
    """Load or build tables, and put them in `loaded`. It yields the share done."""
    if tables not in loaded:
        for other in [other for other in [*loaded] if other.is_large and tables.is_large]:
            loaded.pop(other, None)
        loaded[tables] = PatternHeuristic(tables, *(yield from tables.load_or_build(workers)))


class TablePolicy:
    """Chooses the pattern tables for one search, small before large, within its memory and time limits."""

    def __init__(self, shape: Shape, home: int, options: Options, earlier_seconds: float) -> None:
        self.options, self.better = options, choices(shape, home)
        self.earlier_seconds = earlier_seconds

    def fits(self, tables: PatternTables) -> bool:
        is_there = tables in loaded and self.options.memory is None
        return is_there or tables.memory <= self.options.memory_limit

    def take(self, tables: PatternTables) -> PatternTables:
        self.better = self.better[self.better.index(tables) + 1 :]
        return tables

    def best_cached(self) -> PatternTables | None:
        for tables in reversed(self.better):
            if (tables in loaded or all(map(Path.is_file, tables.paths))) and self.fits(tables):
                return self.take(tables)
        return None

    def worth_building(self, seconds: float) -> PatternTables | None:
        """Count `seconds` more of search, and return the next better tables if it is time to build them."""
        if not self.better:
            return None
        tables, timeout = self.better[0], self.options.timeout
        _seconds[tables] += seconds
        threshold = SEARCH_PER_BUILD * tables.seconds_to_build
        has_time = timeout is None or timeout > TIMEOUT_FACTOR * threshold or not tables.is_large
        is_worth_it = _seconds[tables] + self.earlier_seconds >= threshold
        return self.take(tables) if is_worth_it and has_time and self.fits(tables) else None


class TableBuild(Stepwise):
    """Builds and stores tables as if it were a search, to get the runtime's limits and progress bar."""

    engine, stride = "native", 0

    def __init__(self, tables: PatternTables, options: Options) -> None:
        super().__init__()
        self.tables, self.options, self.share = tables, options, 0.0

    def run(self) -> Iterator[None]:
        if self.memory() > self.options.memory_limit:
            raise out_of_memory(self.memory(), self.options.memory_limit)
        for share in self.tables.load_or_build(self.options.workers, must_store=True):
            self.share = max(share, self.share)
            self.nodes = int(self.share * self.tables.states)
            yield

    def memory(self) -> int:
        return self.tables.memory

    def figures(self) -> dict[str, Any]:
        return {"share": self.share}
