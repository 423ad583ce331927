"""An exact cover problem with its items and colours numbered, in flat arrays."""

from array import array
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self, TypeAlias

Times: TypeAlias = tuple[int, int]
"""The least and the most options that may hold a primary item."""
ONCE = 1, 1
LARGE_ENTRIES = 100_000
"""With more entries than this, a search does not begin in the interpreter."""


class Palette(dict[Any, int]):
    """Numbers the colours in the order in which they are met. `None`, for no colour, is 0."""

    def __init__(self) -> None:
        super().__init__({None: 0})

    def __missing__(self, colour: Hashable) -> int:
        return self.setdefault(colour, len(self))


@dataclass
class Table:
    """The options, as *entries*: one for each item of each option. Primary items have the lowest numbers.

    A checkpoint whose functions read a `Cover` depends on the names of this class, its fields and `Palette`.

    starts    0         3     5
    entries   │ 0  1  4 │ 2  4 │ …
    colours   │ 0  0  1 │ 0  2 │ …
    """

    items: list[Any]
    primary_count: int
    times: dict[int, Times]
    """The multiplicities of the primary items that are not held exactly once."""
    starts: "array[int]" = field(default_factory=partial(array, "i", [0]))
    entries: "array[int]" = field(default_factory=partial(array, "i"))
    colours: "array[int]" = field(default_factory=partial(array, "i"))
    palette: Palette = field(default_factory=Palette)

    @property
    def option_count(self) -> int:
        return len(self.starts) - 1

    def written(self, option: int) -> list[tuple[Any, Hashable]]:
        """An option's items with their colours, as they were given."""
        entries = range(self.starts[option], self.starts[option + 1])
        return [(self.items[self.entries[at]], self.colour_names[self.colours[at]]) for at in entries]

    @cached_property
    def colour_names(self) -> list[Hashable]:
        return [*self.palette]

    @cached_property
    def options(self) -> list[dict[int, int]]:
        """For each option, the colour of each of its items."""
        return [dict(zip(self.entries[a:b], self.colours[a:b])) for a, b in pairwise(self.starts)]

    @cached_property
    def rows(self) -> list[tuple[int, ...]]:
        """For each option, its items. The garbage collector ignores tuples of integers, unlike lists."""
        entries = tuple(self.entries)
        return [entries[a:b] for a, b in pairwise(self.starts)]

    @cached_property
    def holders(self) -> list[tuple[int, ...]]:
        """For each item, the options that hold it, in order."""
        holders: list[list[int]] = [[] for _ in self.items]
        for option, row in enumerate(self.rows):
            for item in row:
                holders[item].append(option)
        return [*map(tuple, holders)]

    def columns(self) -> list[tuple[list[int], list[int]]]:
        """For each item: the options that hold it, and their colours, renumbered from 1 within the item."""
        columns: list[tuple[list[int], list[int]]] = [([], []) for _ in self.items]
        for option, (first, end) in enumerate(pairwise(self.starts)):
            for at in range(first, end):
                holders, colours = columns[self.entries[at]]
                holders.append(option)
                colours.append(self.colours[at])
        for _, colours in columns[self.primary_count :]:
            numbers = {0: 0}
            colours[:] = [numbers.setdefault(colour, len(numbers)) for colour in colours]
        return columns

    def with_secondary_sorted(self) -> Self:
        """The same problem, with its items numbered as in every other table that has the same `digest`."""
        return self.renumbered([*range(self.primary_count), *self.sorted_secondary()])

    def without_set_order(self) -> Self:
        """The same problem, in a form that is the same in every process even if the options are sets."""
        firsts: dict[tuple[int, ...], int] = {}  # primary items with equal holders are in a set's order
        primary = range(self.primary_count)
        keys = [(firsts.setdefault(self.holders[item], item), self.times.get(item, ONCE)) for item in primary]
        return self.renumbered([*sorted(primary, key=keys.__getitem__), *self.sorted_secondary()])

    def sorted_secondary(self) -> list[int]:
        return sorted(range(self.primary_count, len(self.items)), key=self.columns().__getitem__)

    def renumbered(self, order: list[int]) -> Self:
        """The same problem with its items in this order, within each option too."""
        numbers, entries, colours = sorted(range(len(order)), key=order.__getitem__), array("i"), array("i")
        for a, b in pairwise(self.starts):
            for item, colour in sorted(zip(map(numbers.__getitem__, self.entries[a:b]), self.colours[a:b])):
                entries.append(item)
                colours.append(colour)
        items, times = [self.items[item] for item in order], {numbers[at]: n for at, n in self.times.items()}
        return replace(self, items=items, times=times, entries=entries, colours=colours)

    def digest(self) -> str:
        """A digest of all that decides the search tree. Checkpoints store it, so it must never change."""
        import hashlib  # loading it would slow down every small search

        columns = self.columns()
        shape: list[Any] = [columns[: self.primary_count], sorted(columns[self.primary_count :])]
        if self.times:
            shape.append(sorted(self.times.items()))
        return hashlib.sha256(repr(tuple(shape)).encode()).hexdigest()
