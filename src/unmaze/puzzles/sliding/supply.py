"""Which tables a search gets: the best that the cache has, and better ones when it has earned them.

Tables are earned by searching without them for as long as they take to build, over all the boards that a
process solves. So the wait is never much more than twice the least possible.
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
from .guide import Guide
from .tables import Tables

PRICE = 1.0
"""Seconds of search that earn a second of building."""
PATIENCE = 6
"""Large tables are not built for a search whose `timeout` is less than so many times their price."""

loaded: dict[Tables, Guide] = {}
"""A process keeps all the small tables that it has used, and the last large ones."""
_seconds: defaultdict[Tables, float] = defaultdict(float)


@cache
def choices(shape: Shape, home: int) -> list[Tables]:
    small, large = (Tables(shape, home, is_large) for is_large in (False, True))
    return [small] if small.patterns == large.patterns else [small, large]


def load(tables: Tables, workers: int) -> Iterator[float]:
    """Put tables in `loaded`, built if need be. It yields the share done."""
    if tables not in loaded:
        for other in [other for other in [*loaded] if other.is_large and tables.is_large]:
            loaded.pop(other, None)
        loaded[tables] = Guide(tables, *(yield from tables.provide(workers)))


class Supply:
    def __init__(self, shape: Shape, home: int, options: Options, earlier_seconds: float) -> None:
        self.options, self.better = options, choices(shape, home)
        self.earlier_seconds = earlier_seconds

    def fits(self, tables: Tables) -> bool:
        is_there = tables in loaded and self.options.memory is None
        return is_there or tables.memory <= self.options.memory_limit

    def take(self, tables: Tables) -> Tables:
        self.better = self.better[self.better.index(tables) + 1 :]
        return tables

    def at_hand(self) -> Tables | None:
        for tables in reversed(self.better):
            if (tables in loaded or all(map(Path.is_file, tables.paths))) and self.fits(tables):
                return self.take(tables)
        return None

    def earned(self, seconds: float) -> Tables | None:
        """After so many more seconds of search."""
        if not self.better:
            return None
        tables, timeout = self.better[0], self.options.timeout
        _seconds[tables] += seconds
        price = PRICE * tables.seconds_to_build
        has_time = timeout is None or timeout > PATIENCE * price or not tables.is_large
        is_earned = _seconds[tables] + self.earlier_seconds >= price
        return self.take(tables) if is_earned and has_time and self.fits(tables) else None


class Building(Stepwise):
    """Stores tables under the loop, for its limits and its progress bar."""

    engine, stride = "native", 0

    def __init__(self, tables: Tables, options: Options) -> None:
        super().__init__()
        self.tables, self.options, self.share = tables, options, 0.0

    def run(self) -> Iterator[None]:
        if self.memory() > self.options.memory_limit:
            raise out_of_memory(self.memory(), self.options.memory_limit)
        for share in self.tables.provide(self.options.workers, must_store=True):
            self.share = max(share, self.share)
            self.nodes = int(self.share * self.tables.states)
            yield

    def memory(self) -> int:
        return self.tables.memory

    def figures(self) -> dict[str, Any]:
        return {"share": self.share}
