"""The solutions that a permutation of the options fixes, as the solutions of a smaller cover.

Such a solution is made of whole *orbits* of options, so each orbit that agrees with itself is one option of
the smaller cover. The items of an orbit of items then have the same holders, and one of them is enough.

An option holds an item once, but an orbit may hold an item with `times` more often. Such an orbit is *linked*
to some followers, which hold the item again. New primary items make that all or none:

                  link   1   2   item
    the orbit      x              x
    follower 1           x        x
    follower 2               x    x
    the absence    x     x   x

For a count by size, an orbit of several options has a follower for each. With the orbit or else its absence,
the links then add a constant to the size of every solution.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import gcd
from typing import TypeAlias

from ..table import ONCE, Table, Times
from .group import Permutation
from .mappings import usable_options

Column: TypeAlias = tuple[tuple[int, int], ...]
"""The orbits that hold an item, each with how often it does, or for a secondary item with its colour."""


class FixedSolutions:
    """Has the `table` of the smaller cover. With `by_size`, `size` can tell the sizes of its solutions."""

    def __init__(self, whole: Table, permutation: Permutation, by_size: bool) -> None:
        orbits = orbits_of(permutation, usable_options(whole))
        self.orbits = [orbit for orbit in orbits if is_consistent(whole, orbit)]
        primary, secondary = distinct_columns(whole, self.orbits)
        rows: list[dict[int, int]] = [{} for _ in self.orbits]
        repeats = defaultdict[int, dict[int, int]](dict)
        for item, (column, _) in enumerate(primary):
            for orbit, often in column:
                rows[orbit][item] = 0
                if often > 1:
                    repeats[orbit][item] = often - 1
        sizes = {*map(len, self.orbits)}
        self.scale = sizes.pop() if len(sizes) == 1 and not repeats else 1
        self.links, primary_count = 0, len(primary)
        for orbit, options in enumerate(self.orbits):
            again = repeats.get(orbit, {})
            is_uneven = by_size and len(options) != self.scale
            if followers := len(options) if is_uneven else max(again.values(), default=0):
                link, *turns = items = range(primary_count, primary_count + 1 + followers)
                rows[orbit][link] = 0
                for number, turn in enumerate(turns):
                    rows.append({turn: 0} | {item: 0 for item in again if number < again[item]})
                rows.append(dict.fromkeys(items, 0))
                self.links, primary_count = self.links + 1, items.stop
        for item, column in enumerate(secondary, primary_count):
            for orbit, colour in column:
                rows[orbit][item] = colour
        times = {item: pair for item, (_, pair) in enumerate(primary) if pair != ONCE}
        self.table = table = Table([*range(primary_count + len(secondary))], primary_count, times)
        for row in rows:
            table.entries.extend(row)
            table.colours.extend(table.palette[colour or None] for colour in row.values())
            table.starts.append(len(table.entries))

    def options(self, chosen: Iterable[int]) -> list[int]:
        """The options of the whole cover that a solution of the smaller one stands for."""
        return [option for orbit in chosen if orbit < len(self.orbits) for option in self.orbits[orbit]]

    def size(self, chosen: int) -> int:
        """The number of options that a solution of so many stands for."""
        return self.scale * chosen - self.links


def orbits_of(permutation: Permutation, options: Iterable[int]) -> Iterator[list[int]]:
    seen = set[int]()
    for option in options:
        if option not in seen:
            orbit = [option]
            while permutation[orbit[-1]] != option:
                orbit.append(permutation[orbit[-1]])
            seen.update(orbit)
            yield orbit


def is_consistent(table: Table, orbit: list[int]) -> bool:
    """Whether all the options of an orbit can be chosen together."""
    held, colours = Counter[int](), dict[int, int]()
    for option in orbit:
        for item, colour in table.options[option].items():
            held[item] += 1
            if colours.setdefault(item, colour) != colour:
                return False
            if not colour and held[item] > table.times.get(item, ONCE)[1]:
                return False
    return True


def distinct_columns(
    table: Table, orbits: list[list[int]]
) -> tuple[list[tuple[Column, Times]], list[Column]]:
    """The primary and the secondary items of the smaller cover, in the same order in every process."""
    columns: list[dict[int, int]] = [{} for _ in table.items]
    for number, orbit in enumerate(orbits):
        for option in orbit:
            for item, colour in table.options[option].items():
                column = columns[item]
                column[number] = column.get(number, 0) + 1 if item < table.primary_count else colour
    primary = (reduced(columns[item], table.times.get(item, ONCE)) for item in range(table.primary_count))
    secondary = {renumbered(column) for column in columns[table.primary_count :] if len(column) > 1}
    return [*dict.fromkeys(primary)], sorted(secondary)


def reduced(column: dict[int, int], times: Times) -> tuple[Column, Times]:
    """The same constraint with smaller numbers, so that fewer orbits need a link."""
    unit = gcd(*column.values()) or 1
    least, most = times
    if least <= min(column.values(), default=0) and most >= sum(column.values()) and times != ONCE:
        return tuple((orbit, 1) for orbit in column), (min(least, 1), len(column))
    if (least := -(-least // unit)) > (most := most // unit):
        unit, (least, most) = 1, times  # no solution, but every orbit must keep a primary item
    return tuple((orbit, often // unit) for orbit, often in column.items()), (least, most)


def renumbered(column: dict[int, int]) -> Column:
    numbers = {0: 0}
    return tuple((orbit, numbers.setdefault(colour, len(numbers))) for orbit, colour in column.items())
