"""Snapshots, which tell whether Python's objects still hold the very objects that they held before."""

import ctypes
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, chain, repeat
from operator import call, is_not, ne
from typing import Any, TypeAlias

from ..marshalling.set_tables import SetObject, are_sets_known
from ..types.base import UNKNOWN
from ..types.libm import c_function

Reader: TypeAlias = Callable[[], Iterator[Any]]
"""Gives an iterator that reads nothing until it is advanced, and that runs no Python code."""
LONG_LIST = 32
BYTES = memoryview((ctypes.c_char * (sys.maxsize & -8)).from_address(0)).cast("B")
WORDS = BYTES.cast("q")
"""All of memory."""


class Changed(Exception):
    """Another thread, or a signal's handler, has changed something that a call has read."""

    def __str__(self) -> str:
        return "another thread or a signal's handler changed its data during the call"


class Snapshot:
    def __init__(self) -> None:
        self.readings: list[tuple[Reader, Iterable[Any], Callable[[Any, Any], bool]]] = []
        self.kept: list[object] = []
        self.holders: list[Any] = []
        self.names: list[str] = []
        self.entries: list[Any] = []

    def take(self, read: Reader, differ: Callable[[Any, Any], bool] = is_not) -> tuple[Any, ...]:
        self.readings.append((read, seen := tuple(read()), differ))
        return seen

    def each(self, function: Callable[..., Any], things: Iterable[Any], *more: Any) -> tuple[Any, ...]:
        """Take `function(thing, *more)` for each thing."""
        return self.take(partial(map, function, things, *map(repeat, more)))

    def lengths(self, things: Iterable[Any], length: Callable[[Any], int] = len) -> tuple[int, ...]:
        return self.take(partial(map, length, things), ne)

    def items(self, things: Iterable[Any], iterate: Callable[[Any], Iterable[Any]]) -> tuple[Any, ...]:
        """Take the items of all the things. Their `lengths` must have been taken."""
        return self.take(lambda: chain.from_iterable(map(iterate, things)))

    def lists(self, things: Sequence[Any], lengths: Sequence[int]) -> tuple[Any, ...]:
        """Take the items of some lists. Long ones are later compared as memory, which is quicker."""
        if sum(lengths) < LONG_LIST * len(things) or not is_layout_known():
            return self.items(things, list.__iter__)
        seen, sizes = tuple(chain.from_iterable(things)), [8 * length for length in lengths]
        starts, fields = (
            [*accumulate(sizes, initial=id(seen) + tuple.__basicsize__)],
            [*map(items_of, things)],
        )

        def read() -> Iterator[Any]:
            """No thread can run between a list's length and its memory, and the first difference ends it."""
            compared = map(compare_memory(), map(WORDS.__getitem__, fields), starts, sizes)
            return chain(map(ne, map(len, things), lengths), compared)

        self.readings.append((read, repeat(0), ne))
        self.kept.append(seen)
        return seen

    def tables(self, sets: Sequence[Any]) -> None:
        """Take the size and the fill of some sets' tables. The order of a copy depends on them."""
        offsets = [object.__basicsize__ + field.offset for field in (SetObject.fill, SetObject.mask)]
        places = [id(each) + offset >> 3 for offset in offsets for each in sets] if are_sets_known() else []
        self.take(partial(map, WORDS.__getitem__, places), ne)
        self.kept.append(sets)

    def entry(self, holder: Any, name: str) -> Any:
        """Take what a namespace has under a name, or `UNKNOWN`."""
        self.holders.append(holder.get)
        self.names.append(name)
        self.entries.append(value := holder.get(name, UNKNOWN))
        return value

    def differences(self) -> Iterator[bool]:
        """A test for each thing that was taken. No other thread can run while `any` reads them."""
        readings = [map(differ, read(), seen) for read, seen, differ in self.readings]
        return chain(
            map(is_not, map(call, self.holders, self.names, repeat(UNKNOWN)), self.entries), *readings
        )

    def holds(self) -> bool:
        return not any(self.differences())


def items_of(items: list[Any]) -> int:
    """The index in `WORDS` of the pointer to a list's items."""
    return id(items) + object.__basicsize__ + 8 >> 3


@cache
def compare_memory() -> Any:
    """C's `memcmp`, called without freeing the GIL."""
    arguments = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t
    return ctypes.PYFUNCTYPE(ctypes.c_int, *arguments)(c_function("memcmp"))


@cache
def is_layout_known() -> bool:
    """Whether lists and tuples are laid out as in CPython, with a GIL."""
    if not are_sets_known():
        return False
    row = tuple(items := [cache, partial])
    return (
        WORDS[WORDS[items_of(items)] + 8 >> 3] == WORDS[id(row) + tuple.__basicsize__ + 8 >> 3] == id(partial)
    )
