"""Additive pattern tables (Korf and Felner, 2002), built by breadth-first search and kept in the cache.

The tiles are split into patterns. A pattern's table has the fewest moves of its own tiles that bring them
home, so the tables add up to a lower bound. That is at least the tiles' Manhattan distance, and of the same
parity, so only the number of *detours* is kept: half the difference, in four bits.

    file:  │ the table of each pattern, by (cells, rank of the order) │ CRC-32 of its name and all that │
"""

import errno
import mmap
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from math import factorial, perm
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from ..errors import InputError
from ..files import replacing
from ..native.cache import cache_folder
from ..native.jit import kernel
from ..runtime.memory import in_units
from ..runtime.options import Options
from ..runtime.progress import announce
from ..runtime.search import Stepwise
from .board import Shape
from .flood import Flood

Bytes: TypeAlias = NDArray[np.uint8]

SUFFIX = ".table1"
SMALL_PATTERN = 6
PIECE = 1 << 25
NOTICED_ENTRIES, SLOW_ENTRIES = 10**6, 10**8
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_loaded: dict[Path, tuple[object, Bytes]] = {}
"""Tables that this process has checked, with the state that their file was then in."""


def folder() -> Path:
    return cache_folder() / "tables"


@dataclass(frozen=True)
class Tables:
    """The small or the large tables for a shape that is no wider than tall, and the blank's home in it."""

    shape: Shape
    home: int
    is_large: bool

    @cached_property
    def patterns(self) -> list[list[int]]:
        """Compact groups of cells, filled from the end that is far from the blank."""
        cells = [cell for cell in range(self.shape.cells) if cell != self.home]
        size = (len(cells) + 1) // 2
        if not self.is_large:
            size = min(size, SMALL_PATTERN)
            if self.shape.cols == 4:  # the top row, then the left half, then the right
                cells.sort(key=lambda cell: cell >= 4 and 1 + cell % 4 // 2)
        return [sorted(cells[max(0, end - size) : end]) for end in range(len(cells), 0, -size)]

    @property
    def path(self) -> Path:
        size = "large" if self.is_large else "small"
        return folder() / f"{self.shape.cols}x{self.shape.rows}-blank{self.home}-{size}{SUFFIX}"

    @property
    def entries(self) -> list[int]:
        return [perm(self.shape.cells, len(pattern)) for pattern in self.patterns]

    @property
    def memory_to_build(self) -> int:
        return 2 * max(self.entries) + sum(self.entries) // 2

    def stamp(self) -> object:
        with suppress(OSError):
            status = self.path.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None

    def load(self) -> Generator[float, None, Bytes | None]:
        """The tables, if the cache has them whole. Every byte is checked: one could hide a solution."""
        if (stamp := self.stamp()) == _loaded.get(self.path, [False])[0]:
            return _loaded[self.path][1]
        try:
            with self.path.open("rb") as file:
                data = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        except (OSError, ValueError):
            return None
        if len(data) != sum(self.entries) // 2 + 4 or data[-4:].tobytes() != (
            yield from self.checksum(data[:-4])
        ):
            return None
        _loaded[self.path] = stamp, data
        return data

    def checksum(self, data: Bytes) -> Generator[float, None, bytes]:
        crc = zlib.crc32(self.path.name.encode())
        for begin in range(0, len(data), PIECE):
            crc = zlib.crc32(data[begin : begin + PIECE].data, crc)
            yield 1.0
        return crc.to_bytes(4, "little")

    def provide(self, workers: int, must_store: bool = False) -> Generator[float, None, Bytes]:
        """The tables, built and stored if need be. It yields the share done, every moment."""
        if (data := (yield from self.load())) is not None:
            return data
        if (entries := sum(self.entries)) > NOTICED_ENTRIES:
            wait = "about a minute" if entries > SLOW_ENTRIES else "a few seconds"
            announce(f"building {in_units(entries // 2)} of pattern tables, once: this takes {wait}")
        try:
            with ExitStack() as stack:
                folder().mkdir(parents=True, exist_ok=True)
                while not try_to_lock(stack, self.path):
                    yield 0.0
                if (data := (yield from self.load())) is None:  # unless another process has just built them
                    data = yield from self.build(workers)
                    checksum = yield from self.checksum(data)
                    with replacing(self.path) as file:
                        for begin in range(0, len(data), PIECE):
                            file.write(data[begin : begin + PIECE].data)
                            yield 1.0
                        file.write(checksum)
        except OSError as error:
            if must_store or error.errno in DISK_FULL:
                raise InputError(
                    f"cannot store {sum(self.entries) // 2:,} bytes of tables in {str(folder())!r}: "
                    f"{error.strerror}. UNMAZE_CACHE names another folder"
                ) from None
        if (stored := (yield from self.load())) is not None:
            return stored
        data = (yield from self.build(workers)) if data is None else data
        data.flags.writeable = False
        _loaded[self.path] = self.stamp(), data
        return data

    def build(self, workers: int) -> Generator[float, None, Bytes]:
        data, done = np.zeros(sum(self.entries) // 2, np.uint8), 0
        for pattern, entries in zip(self.patterns, self.entries):
            for share in fill(
                self.shape, pattern, self.home, workers, data[done // 2 : (done + entries) // 2]
            ):
                yield (done + share * entries) / sum(self.entries)
            done += entries
        return data


class Building(Stepwise):
    """Provides tables under the loop, for its limits and its progress bar."""

    engine, stride = "native", 0

    def __init__(self, tables: Tables, options: Options) -> None:
        super().__init__()
        self.tables, self.workers, self.share = tables, options.workers, 0.0

    def run(self) -> Iterator[None]:
        for share in self.tables.provide(self.workers, must_store=True):
            self.share = share or self.share
            self.nodes = int(self.share * sum(self.tables.entries))
            yield

    def memory(self) -> int:
        return self.tables.memory_to_build

    def figures(self) -> dict[str, Any]:
        return {"share": self.share}


def try_to_lock(stack: ExitStack, path: Path) -> bool:
    try:
        stack.enter_context(FileLock(f"{path}.lock", timeout=0.05))
    except Timeout:
        return False
    return True


def fill(shape: Shape, pattern: list[int], home: int, workers: int, table: Bytes) -> Iterator[float]:
    flood = Flood(shape, {cell: cell for cell in pattern}, home, workers, with_depths=True)
    states, depth = len(flood.sizes) * factorial(len(pattern)), 0
    while depth < (depth := len(flood.layers)):
        for _ in flood.next_layer():
            yield 0.9 * sum(flood.layers) / states
    orders = np.array([*permutations(pattern)], np.uint8)
    distances = np.array(
        [[shape.distance(a, b) for b in range(shape.cells)] for a in range(shape.cells)], np.uint8
    )
    masks, step = np.array(flood.layouts.masks), 1 + (1 << 22) // len(orders)
    for begin in range(0, len(masks), step):
        rows = slice(begin, begin + step)
        count_detours(flood.depths[rows], masks[rows], orders, distances, table, begin * len(orders))
        yield 0.9 + 0.1 * begin / len(masks)


@kernel
def count_detours(
    depths: Bytes, masks: NDArray[np.int64], orders: Bytes, distances: Bytes, table: Bytes, at: int
) -> None:
    for row in range(len(masks)):
        cells = np.array([cell for cell in range(len(distances)) if masks[row] >> cell & 1])
        ours = distances[cells]
        for rank in range(len(orders)):
            manhattan = 0
            for place in range(len(cells)):
                manhattan += ours[place, orders[rank, place]]
            table[at >> 1] |= min((depths[row, rank] - manhattan) >> 1, 15) << 4 * (at & 1)
            at += 1
