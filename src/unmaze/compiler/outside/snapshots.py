"""Snapshots, which tell whether Python's objects still hold the very objects that they held before."""

import ctypes
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, repeat
from operator import call, is_not, ne
from typing import Any, TypeAlias

from ..types.base import UNKNOWN

Reader: TypeAlias = Callable[[], Iterator[Any]]
"""Gives an iterator that reads nothing until it is advanced, and that runs no Python code."""
LONG = 2000


class Changed(Exception):
    """Another thread, or a signal's handler, has changed something that a call has read."""

    def __str__(self) -> str:
        return "another thread or a signal's handler changed its data during the call"


class Snapshot:
    def __init__(self) -> None:
        self.readings: list[tuple[Reader, tuple[Any, ...], Callable[[Any, Any], bool]]] = []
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

    def entry(self, holder: Any, name: str) -> Any:
        """Take what a namespace has under a name, or `UNKNOWN`."""
        self.holders.append(holder.get)
        self.names.append(name)
        self.entries.append(value := holder.get(name, UNKNOWN))
        return value

    def differences(self) -> Iterator[bool]:
        """A test for each thing that was taken. No other thread can run while `any` reads them."""
        readings = [map(differ, read(), seen) for read, seen, differ in self.readings]
        return chain(self.of_entries(), *readings)

    def of_entries(self) -> Iterator[bool]:
        return map(is_not, map(call, self.holders, self.names, repeat(UNKNOWN)), self.entries)

    def holds(self) -> bool:
        if any(self.of_entries()):
            return False
        for read, seen, differ in self.readings:
            if differ is is_not and len(seen) > LONG:
                if addresses_in(now := tuple(read())) != addresses_in(seen) or len(now) != len(seen):
                    return False
            elif any(map(differ, read(), seen)):
                return False
        return True


def addresses_in(items: tuple[Any, ...]) -> bytes:
    """A tuple's own memory, which is compared ten times as fast as its items are by `is`."""
    start = id(items) + tuple.__basicsize__
    return ctypes.string_at(start, len(items) * tuple.__itemsize__)
