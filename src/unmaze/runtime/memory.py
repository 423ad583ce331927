"""How much memory there is, and how much Python's objects take."""

import gc
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ..errors import Limit
from . import cgroups
from .search import UNLIMITED, Notes

SAMPLE = 8
LONGEST_CYCLE = 8
"""A part that refers back to an owner this near, as in `game.effects[0].game`, is not followed round."""
YOUNG_OBJECTS = 5000


def available_memory() -> int:
    """The bytes still available: the least that the machine, the control groups and `ulimit` allow."""
    import psutil

    in_groups = cgroups.memory_left(psutil.Process().memory_info().rss)
    return max(int(min(psutil.virtual_memory().available, *in_groups, address_space_left())), 2)


def address_space_left(figure: str = "VmSize") -> float:
    """The bytes that `ulimit -v` still allows; or, with `VmPeak`, the fewest that were ever left."""
    if sys.platform != "linux":
        return math.inf
    import resource

    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) == resource.RLIM_INFINITY:
        return math.inf
    used = re.search(rf"{figure}:\s*(\d+)", Path("/proc/self/status").read_text("latin-1"))
    return limit - 1024 * int(used[1]) if used else math.inf


@contextmanager
def fewer_collections() -> Iterator[None]:
    """Make the garbage collector wait for more new objects, since a search keeps many that it makes."""
    before = gc.get_threshold()
    during = (YOUNG_OBJECTS, *before[1:]) if 0 < before[0] < YOUNG_OBJECTS else before
    if during != before:  # else the user has chosen so, or another search has
        gc.set_threshold(*during)
    try:
        yield
    finally:
        if gc.get_threshold() == during != before:
            gc.set_threshold(*before)


def out_of_memory(needed: int, limit: int) -> Limit:
    return Limit("memory", f"it needs {in_units(needed)} to go on, and may use {in_units(limit)}")


def in_units(size: float) -> str:
    if size >= 10**18:
        return f"10^{math.log10(size):.0f} bytes"
    for unit in "B", "kB", "MB", "GB", "TB", "PB":
        if size < 999.5 or unit == "PB":
            break
        size /= 1000
    return f"{size:.3g} {unit}"


class Gauge:
    """Estimates the bytes that the items of a growing collection keep alive.

    Items often grow as a search goes on, so each `read` measures a sample of the new ones.
    """

    count = size = 0

    def read(self, count: int, newest_first: Iterable[object]) -> int:
        if count < self.count:
            self.count = self.size = 0
        if new := count - self.count:
            self.size += new * mean_size([*islice(newest_first, min(new, SAMPLE))])
        self.count = count
        return self.size


def lister(notes: Notes, overhead: int = 8) -> Callable[[Iterable[Any]], list[Any]]:
    """The function that lists a state's children for one step of a search, as quickly as its limits allow."""
    most = notes.most_unweighed

    def listed(offered: Iterable[Any]) -> list[Any]:
        children = [*islice(rest := iter(offered), most)]
        return children if len(children) < most else all_children(chain(children, rest), notes, overhead)

    return list if most == UNLIMITED else listed


def all_children(offered: Iterable[Any], notes: Notes, overhead: int = 8) -> list[Any]:
    """The children as a new list. A long list's memory is checked, with `overhead` bytes for each child."""
    children = [*islice(rest := iter(offered), notes.most_unweighed)]
    if len(children) == notes.most_unweighed:
        gauge, count = Gauge(), 0
        while count < len(children):
            count = len(children)
            notes.require_room(gauge.read(count, reversed(children)) + count * overhead)
            children += islice(rest, 2 + count // 3)
    return children


def mean_size(sample: Sequence[object]) -> int:
    """The mean bytes that an object of the sample keeps alive. A shared part is divided among its owners."""
    [(_, _, sole)] = some_parts([object()])  # the references that counting adds vary with Python's version
    total = 0.0
    waiting: list[tuple[object, float, tuple[int, ...]]] = [(item, 1.0, (id(item),)) for item in sample]
    counted: dict[int, int] = {}  # each part's owners, counted before `waiting` becomes one of them
    for _ in range(2000):
        if not waiting:
            break
        item, share, lineage = waiting.pop(0)
        total += share * (sys.getsizeof(item) + 8)  # the allocator rounds up
        for part, step, references in some_parts(item):
            owners = counted.setdefault(id(part), 1 + references - sole)
            if (
                owners < 50
                and not isinstance(part, type | ModuleType | FunctionType)
                and id(part) not in lineage
            ):
                waiting.append((part, share * step / max(owners, 1), (*lineage[-LONGEST_CYCLE:], id(part))))
    return round(total / max(len(sample), 1))


def some_parts(item: object) -> list[tuple[object, int, int]]:
    """A sample of what an object refers to: each part, how many it stands for, and its reference count."""
    parts = gc.get_referents(item)
    if type(item).__name__ == "ndarray":  # a view keeps alive the array that it shows
        parts.append(item.base)  # type: ignore[attr-defined]
    step = 1 + len(parts) // 16
    return [(part, step, sys.getrefcount(part)) for part in parts[::step]]
