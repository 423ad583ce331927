"""Additive pattern databases (Korf and Felner, 2002), here called *tables*. They are kept in the cache.

A pattern's table has the fewest moves of the pattern's own tiles that bring them to their goal cells. So the
tables of a partition add up to a lower bound. A table tells apart the regions that the blank may be in, so a
move changes an entry by exactly one. Only the entry's second bit is stored, which is enough to say whether it
goes up or down (as in Clausecker's 24puzzle).

A pattern's file holds that bit for each layout and rank, in the order that `BitmapBFS` gives them.
"""

import errno
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from math import comb, factorial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ... import cache
from ...errors import InputError
from ...files import replacing
from ...runtime.checkpoint.locks import Lock
from ...runtime.memory import in_units
from ...runtime.progress import announce
from ..kernels.jit import Bytes
from .bitmap_bfs import BitmapBFS
from .board import Shape
from .move_pruning import build_automaton
from .patterns import Pattern, patterns_for
from .ranking import layouts_of

Steps: TypeAlias = Generator[float, None, NDArray[Any]]
"""A generator that does long work in short steps. It yields the share done, and returns an array."""

SUFFIX = ".table2"
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

SMALL_PLACINGS, LARGE_PLACINGS = 7_000_000, 600_000_000
"""The most placements of tiles in one table. Above 16 cells, all together may have `MANY` times as many."""
MANY = 4
SMALL_BOARDS, LARGE_BOARDS = 10_000, 1_000_000
"""How many boards are searched from each cell, to build the automaton for move pruning."""
NOTICED_STATES = 10**6
SECONDS_PER_STATE, SECONDS_PER_BOARD = 2.5e-8, 2e-7


def folder() -> Path:
    return cache.cache_folder() / "tables"


@dataclass(frozen=True)
class PatternTables:
    """Describes the small or the large tables for the `shape` and `home` of an `Orientation`."""

    shape: Shape
    home: int
    is_large: bool

    @cached_property
    def patterns(self) -> list[Pattern]:
        most = LARGE_PLACINGS if self.is_large else SMALL_PLACINGS
        return patterns_for(self.shape, self.home, most, most * (MANY if self.shape.cells > 16 else 1))

    @property
    def boards(self) -> int:
        return LARGE_BOARDS if self.is_large and self.shape.cells > 16 else SMALL_BOARDS

    @property
    def paths(self) -> list[Path]:
        """The cache files: first the automaton's, and then each pattern's."""
        names = [
            f"moves{self.boards}",
            *(f"blank{self.home}-" + "_".join(map(str, p)) for p in self.patterns),
        ]
        return [folder() / f"{self.shape.cols}x{self.shape.rows}-{name}{SUFFIX}" for name in names]

    def layouts(self, count: int) -> int:
        """Estimate the number of layouts of `count` tiles. Tiles cut a narrow board into more regions."""
        cells = self.shape.cells
        return int(comb(cells, count) * (1 + 30 * (count / cells) ** 2 / self.shape.cols))

    @cached_property
    def states(self) -> int:
        return sum(self.layouts(count) * factorial(count) for count in map(len, self.patterns))

    @cached_property
    def seconds_to_build(self) -> float:
        return 0.2 + self.states * SECONDS_PER_STATE + self.boards * self.shape.cells * SECONDS_PER_BOARD

    @property
    def memory(self) -> int:
        """Estimate the peak memory: the tables, two more copies of one, the layouts and the automaton."""
        layouts = sum(map(self.layouts, {*map(len, self.patterns)}))
        return int(self.states / 8 * (1.1 + 2 / len(self.patterns))) + 400 * layouts + 100 * self.boards

    def sizes(self) -> list[int]:
        """The bytes of each pattern's table."""
        counts = map(len, self.patterns)
        return [len(layouts_of(self.shape, n).cells) * 8 * -(-factorial(n) // 64) for n in counts]

    def load_or_build(
        self, workers: int, must_store: bool = False
    ) -> Generator[float, None, tuple[Bytes, Bytes]]:
        """Returns the automaton, and all the tables in one array. Each is stored as soon as it is built."""
        sizes, paths, is_announced = self.sizes(), self.paths, self.states < NOTICED_STATES

        def build(number: int) -> Steps:
            nonlocal is_announced
            if not is_announced:
                is_announced, size = True, in_units(sum(sizes))
                wait = "a few seconds" if self.seconds_to_build < 15 else "a minute or two"
                announce(f"building {size} of pattern tables, once: this takes {wait}")
            if number == 0:
                return build_automaton(self.shape, self.boards)
            return build_table(self.shape, self.patterns[number - 1], self.home, workers)

        def part(number: int, size: int | None) -> Steps:
            steps = load_or_build_file(paths[number], size, partial(build, number), must_store)
            return within(steps, number, len(paths))

        automaton, bits, end = (yield from part(0, None)), np.empty(sum(sizes), np.uint8), 0
        for number, size in enumerate(sizes, 1):
            bits[end : end + size] = yield from part(number, size)
            end += size
        return automaton, bits


def within(steps: Steps, part: int, parts: int) -> Steps:
    """Run `steps` as one of several equal parts, and yield the share of the whole that is done."""
    try:
        while True:
            yield (part + next(steps)) / parts
    except StopIteration as end:
        return np.asarray(end.value)
    finally:
        steps.close()


def build_table(shape: Shape, pattern: Pattern, home: int, workers: int) -> Steps:
    bfs = BitmapBFS(shape, {cell: cell for cell in pattern}, home, workers)
    table, depth = np.zeros_like(bfs.rows), 0
    while depth < (depth := len(bfs.layers)):
        for _ in bfs.next_layer(table if depth & 2 else table[:0]):
            yield sum(bfs.layers) / (len(table) * bfs.row_bits)
    return table.astype("<u8", copy=False)


def load(path: Path, size: int | None) -> Generator[float, None, Bytes | None]:
    """The data in a cache file, or None if it is missing or damaged. It yields the share done."""
    with suppress(OSError):
        data = np.empty(size or cache.data_size(path), np.uint8)
        yield from cache.read_into(path, data.data)
        return data
    return None


def load_or_build_file(path: Path, size: int | None, build: Callable[[], Steps], must_store: bool) -> Steps:
    """Load a file's data. If it is missing or damaged, build it and try to store it."""
    if (data := (yield from load(path, size))) is not None:
        return data
    lock = Lock(Path(f"{path}.lock"))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        while not lock.acquire(timeout=0.05):
            yield 0.0
        if (data := (yield from load(path, size))) is None:  # unless another process has just built it
            data = (yield from build()).ravel().view(np.uint8)
            with replacing(path) as file:  # atomic, as a table that exists is taken to be ready
                yield from (1.0 for _ in cache.write_to(file, path, data.data))
    except OSError as error:
        if must_store or error.errno in DISK_FULL:
            raise InputError(
                f"cannot store tables in {str(path.parent)!r}: {error.strerror}. "
                "UNMAZE_CACHE names another folder"
            ) from None
    finally:
        lock.release()
    return (yield from build()).ravel().view(np.uint8) if data is None else data
